#!/usr/bin/env python3
"""Times both sides of every pair, and traces each "before", into a folder of --keep for each half.

With a filter, the other kernels' earlier recordings stay.
"""

import json
import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from catalog import HALVES, KERNELS, Kernel, Side

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "gpu"))

from workspace import Failure, Unavailable, Workspace, argument_parser, open_workspace

# The programs start side by side, and after one launch each waits to have the GPU to itself.
PACING = ["launches=14", "alone_from=1", "hash_all=0"]
# A cold traced launch comes before the one to judge.
TRACED = ["-s", 1, "--launch-every", 6, "-c", 2]
# For an "after", a trace only tells which kernel of the timeline is the one to time.
NAMED = ["-s", 1, "-c", 1, "--sms", 0, "--no-metrics"]
SETTLING_LAUNCHES = 3

Timing = dict[str, object]


def measure(space: Workspace, name: str, side: Side, options: list[object]) -> Timing:
    """The untraced launches' durations, from CUPTI, or why there are none."""
    try:
        space.record_fixture(name, options, side.program, [*side.words, *PACING]).succeeded()
        facts = space.facts(name, "--summary")
    except (Failure, Unavailable) as reason:
        print(f"{side}: {reason}", flush=True)
        return {"dropped": str(reason)}
    launch = facts["launches"][0]
    times = [time for time in facts["kernel_times"] if time["kernel"] == launch["kernel"]]
    untraced = [time["duration_ns"] for time in times[SETTLING_LAUNCHES:] if not time["traced"]]
    return {"device": launch["device"], "ns": statistics.median(untraced), "all_ns": untraced}


def record(space: Workspace, kernels: list[Kernel], counters: str) -> dict[Side, Timing]:
    jobs: dict[Side, tuple[str, list[object]]] = {}
    for kernel in kernels:
        jobs[kernel.before] = f"{kernel.half}/{kernel.name}", [*TRACED, counters]
    for kernel in kernels:
        for change in kernel.changes:
            jobs.setdefault(change.after, (f"after/{kernel.name}.{change.name}", NAMED))

    def job(side: Side) -> Timing:
        name, options = jobs[side]
        return measure(space, name, side, options)

    sides = sorted(jobs, key=str)
    with ThreadPoolExecutor(16) as pool:
        return dict(zip(sides, pool.map(job, sides), strict=True))


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--no-metrics", action="store_true", help="trace without SM counters")
    arguments = parser.parse_args()
    if not arguments.keep:
        parser.error("--keep must name the directory")
    kernels = [kernel for kernel in KERNELS if re.search(arguments.filter, kernel.name)]
    if not kernels:
        parser.error(f"no kernel in catalog.py matches {arguments.filter}")
    with open_workspace(arguments) as space:
        for folder in (*HALVES, "after"):
            (space.folder / folder).mkdir(exist_ok=True)
        timings = record(space, kernels, "--no-metrics" if arguments.no_metrics else "--metrics")
        for kernel in kernels:
            times = {
                "before": timings[kernel.before],
                "after": {change.name: timings[change.after] for change in kernel.changes},
            }
            path = space.folder / kernel.half / f"{kernel.name}.json"
            path.write_text(json.dumps(times) + "\n")
    return int(any("dropped" in timing for timing in timings.values()))


if __name__ == "__main__":
    sys.exit(main())
