#!/usr/bin/env python3
"""Measures the kernel time that tracing adds, at one level of detail, on every SM.

Each workload runs under the tracer in bursts of launches, with a rest before each burst in which
the tracer drains. Only a burst's last launch counts, and in every other burst it is traced. Each
traced time, from CUPTI, is compared with the mean of the untraced ones before and after it, which
cancels a drift in the clock. The spread is the quartiles of those ratios; the noise is the median
difference between neighbouring untraced launches.
"""

import json
import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))

from workspace import (
    WORKLOADS,
    Failure,
    Unavailable,
    argument_parser,
    open_workspace,
    workload_name,
)

BURST = 4
SHORT = ["m=1536", "n=2816", "k=1024"]  # one wave of 128x256 tiles: about 15 us
BENCHMARKS = {
    **{workload_name(*workload): (*workload,) for workload in WORKLOADS},
    "short_cutlass": ("cutlass", "cooperative", *SHORT),
    "short_ladder": ("ladder", "specialized", *SHORT),
    # These time themselves too, in the SMs' own cycles, which no change of the clock can hide.
    "timed_pair": ("planted", "pair", "rounds=4", "steps=64"),
    "timed_ping_pong": ("planted", "ping_pong", "rounds=8", "steps=64", "epilogue=3000"),
    "timed_short": ("planted", "pair", "steps=24"),
    # Where a latency sets the pace, and not the tensor cores, nothing hides a probe.
    "bound_by_ring": ("planted", "solo", "stages=2"),
    "bound_by_issue": ("planted", "solo_last_drained"),
    "bound_by_producer": ("planted", "solo_last", "before_free_wait=800"),
}

EXTREMES = "short_", "timed_", "bound_"


@dataclass
class Result:
    name: str
    device: str
    untraced_us: float
    added_pct: float
    quartiles_pct: tuple[float, float]
    noise_pct: float
    added_cycles_pct: float | None
    events: int
    lost_records: int
    traced_ns: list[int]
    untraced_ns: list[int]


def timed_launches(facts):
    """The bursts' last launches, without the first traced one, which is cold."""
    kernel = facts["launches"][0]["kernel"]
    times = [item for item in facts["kernel_times"] if item["kernel"] == kernel]
    last = times[BURST - 1 :: BURST][1:]
    untraced, traced = last[::2], last[1::2]
    if any(item["traced"] for item in untraced) or not all(item["traced"] for item in traced):
        pattern = "".join("T" if item["traced"] else "." for item in times)
        raise Failure(f"the launches did not alternate: {pattern}")
    return [[item["duration_ns"] for item in items] for items in (traced, untraced)]


def added_pcts(traced, untraced):
    """The first untraced time was taken beside the other workloads."""
    neighbours = pairwise([untraced[1], *untraced[1:]])
    pairs = zip(traced, neighbours, strict=True)
    return [100 * (2 * time / sum(around) - 1) for time, around in pairs]


def added_cycles(run, case):
    last = [cycles for (cycles,) in run.measured(case).values()][BURST - 1 :: BURST][1:]
    return statistics.median(added_pcts(last[1::2], last[::2])) if last else None


def measure(space, name, pairs, detail):
    program, *words = BENCHMARKS[name]
    # The workloads start side by side, and after two bursts each waits to be alone.
    pacing = [f"burst={BURST}", f"launches={2 * BURST * (pairs + 1)}", f"alone_from={2 * BURST}"]
    selection = ["-s", BURST - 1, "--launch-every", 2 * BURST, "-c", pairs + 1]
    options = ["--no-report", "--no-metrics", "--detail", detail, *selection]
    run = space.record(name, options, [*space.program(program), *words, *pacing]).succeeded()
    facts = space.facts(name, "--summary")
    traced, untraced = timed_launches(facts)
    low, middle, high = statistics.quantiles(added_pcts(traced, untraced), method="inclusive")
    noise = statistics.median(100 * abs(b / a - 1) for a, b in pairwise(untraced[1:]))
    launch = facts["launches"][-1]
    return Result(
        name=name,
        device=launch["device"],
        untraced_us=statistics.median(untraced[1:]) / 1000,
        added_pct=middle,
        quartiles_pct=(low, high),
        noise_pct=noise,
        added_cycles_pct=added_cycles(run, words[0]),
        events=launch["event_count"],
        lost_records=launch["lost_records"],
        traced_ns=traced,
        untraced_ns=untraced[1:],
    )


def print_table(results):
    print(
        f"{'workload':22} {'untraced':>11} {'added':>7} {'spread':>14} {'noise':>6} {'events':>9}"
    )
    for row in results:
        low, high = row.quartiles_pct
        print(
            f"{row.name:22} {row.untraced_us:8.1f} us {row.added_pct:+6.1f}%"
            f" {low:+5.1f} to {high:+5.1f} {row.noise_pct:5.1f}% {row.events:9}"
            + ("" if row.added_cycles_pct is None else f"  {row.added_cycles_pct:+.1f}% in cycles")
            + (f"  ({row.lost_records} records lost)" if row.lost_records else "")
        )
    if added := [row.added_pct for row in results if not row.name.startswith(EXTREMES)]:
        print(
            f"{results[0].device}: median {statistics.median(added):+.1f}%,"
            f" worst {max(added):+.1f}% over the {len(added)} whole-size workloads"
        )


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--pairs", type=int, default=9, help="traced launches to time")
    parser.add_argument("--detail", choices=["pipeline", "full"], default="pipeline")
    parser.add_argument("--json", type=Path, help="also write every time to this file")
    arguments = parser.parse_args()
    names = [name for name in BENCHMARKS if re.search(arguments.filter, name)]
    if not names or arguments.pairs < 3:
        parser.error("it takes at least one workload and three pairs")
    results, failed = [], False
    with open_workspace(arguments) as space, ThreadPoolExecutor(len(names)) as pool:
        settings = arguments.pairs, arguments.detail
        for name, job in [(n, pool.submit(measure, space, n, *settings)) for n in names]:
            try:
                results.append(job.result())
            except (Failure, Unavailable) as reason:
                print(f"{name}: {reason}")
                failed |= isinstance(reason, Failure)
    print_table(results)
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(row) for row in results]) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
