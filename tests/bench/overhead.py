#!/usr/bin/env python3
"""Measures the kernel time that tracing adds, in outline and at the default detail, on every SM.

Each workload runs under the tracer, once for each detail, in bursts of launches with a rest before
each in which the tracer drains. A burst is queued behind a pause, so the host's speed plays no
part. Only a burst's last launch counts, and in every other burst it is traced. Each traced time,
from CUPTI, is compared with the mean of the untraced ones before and after it, which cancels a
drift in the clock. The spread is the quartiles of those ratios; the noise is the median difference
between neighbouring untraced launches.
"""

import json
import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import pairwise, product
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

BURST, REST_MS, LEAD_CYCLES = 4, 5, 3_000_000
SHORT = ["m=1536", "n=2816", "k=1024"]  # one wave of 128x256 tiles: about 15 us
BENCHMARKS = {
    **{workload_name(*workload): (*workload,) for workload in WORKLOADS},
    "fp8_promoted": ("torch", "torch_fp8_blocks"),
    "many_loads": ("patterns", "boxes_16"),
    "mma_gemm": ("warp-mma", "gemm", "size=4096"),
    "mma_attention": ("warp-mma", "attention", "steps=128"),
    "decode_small": ("torch", "torch_matmul", "m=16", "n=2048", "k=2048"),
    "decode_medium": ("torch", "torch_matmul", "m=8", "n=4096", "k=4096"),
    "decode_large": ("torch", "torch_matmul", "m=32", "n=6144", "k=4096"),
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

PLANTED = "timed_", "bound_"
LONG_US, SHORT_US = 50, 25


@dataclass
class Result:
    name: str
    detail: str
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

    @property
    def added_us(self):
        return self.untraced_us * self.added_pct / 100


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
    pacing += [f"rest_ms={REST_MS}", f"lead_cycles={LEAD_CYCLES}"]
    selection = ["-s", BURST - 1, "--launch-every", 2 * BURST, "-c", pairs + 1]
    options = ["--no-report", "--no-metrics", "--detail", detail, *selection]
    command = [*space.program(program), *words, *pacing]
    run = space.record(f"{name}_{detail}", options, command).succeeded()
    facts = space.facts(f"{name}_{detail}", "--summary")
    traced, untraced = timed_launches(facts)
    low, middle, high = statistics.quantiles(added_pcts(traced, untraced), method="inclusive")
    noise = statistics.median(100 * abs(b / a - 1) for a, b in pairwise(untraced[1:]))
    launch = facts["launches"][-1]
    return Result(
        name=name,
        detail=detail,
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
        f"{'workload':20} {'detail':8} {'untraced':>11} {'added':>16} {'spread':>14} {'noise':>6}"
        f" {'events':>9}"
    )
    for row in results:
        low, high = row.quartiles_pct
        print(
            f"{row.name:20} {row.detail:8} {row.untraced_us:8.1f} us {row.added_us:+5.1f} us"
            f" {row.added_pct:+6.1f}% {low:+5.1f} to {high:+5.1f} {row.noise_pct:5.1f}%"
            f" {row.events:9}"
            + ("" if row.added_cycles_pct is None else f"  {row.added_cycles_pct:+.1f}% in cycles")
            + (f"  ({row.lost_records} records lost)" if row.lost_records else "")
        )


def print_summary(results, detail):
    rows = [row for row in results if row.detail == detail and not row.name.startswith(PLANTED)]
    if added := [row.added_pct for row in rows if row.untraced_us > LONG_US]:
        print(
            f"{rows[0].device}, {detail}: median {statistics.median(added):+.1f}%,"
            f" worst {max(added):+.1f}% over {len(added)} kernels of more than {LONG_US} us"
        )
    if added := [row.added_us for row in rows if row.untraced_us < SHORT_US]:
        print(
            f"{rows[0].device}, {detail}: median {statistics.median(added):+.2f} us,"
            f" worst {max(added):+.2f} us over {len(added)} kernels of less than {SHORT_US} us"
        )


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--pairs", type=int, default=5, help="traced launches to time")
    parser.add_argument(
        "--detail",
        action="append",
        choices=["outline", "pipeline", "full"],
        help="may be given several times (default: outline and pipeline)",
    )
    parser.add_argument("--json", type=Path, help="also write every time to this file")
    arguments = parser.parse_args()
    names = [name for name in BENCHMARKS if re.search(arguments.filter, name)]
    if not names or arguments.pairs < 3:
        parser.error("it takes at least one workload and three pairs")
    results, failed = [], False
    details = arguments.detail or ["outline", "pipeline"]
    runs = [(name, detail) for detail, name in product(details, names)]
    # No more at once, since each process takes up to 1 GB of the GPU's memory.
    with open_workspace(arguments) as space, ThreadPoolExecutor(len(BENCHMARKS)) as pool:
        jobs = [pool.submit(measure, space, name, arguments.pairs, detail) for name, detail in runs]
        for (name, detail), job in zip(runs, jobs, strict=True):
            try:
                results.append(job.result())
            except (Failure, Unavailable) as reason:
                print(f"{name}, {detail}: {reason}")
                failed |= isinstance(reason, Failure)
    print_table(results)
    for detail in details:
        print_summary(results, detail)
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(row) for row in results]) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
