#!/usr/bin/env python3
"""Times both sides of every pair, and traces each "before", into a folder of --keep for each half.

A filter is matched against HALF/KERNEL, so `held_out/` records that half. The other
kernels' earlier recordings stay.
"""

import json
import re
import statistics
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from catalog import HALVES
from terms import Kernel, Side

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


def record(space: Workspace, kernels: dict[str, Kernel], counters: str) -> bool:
    """Writes each kernel's times once it has them, so a run that is cut off keeps those."""
    befores = {kernel.before: path for path, kernel in kernels.items()}
    jobs: dict[Side, Future[Timing]] = {}
    with ThreadPoolExecutor(16) as pool:

        def start(side: Side, name: str) -> None:
            if side in jobs:
                return
            own = befores.get(side)
            name, options = (own, [*TRACED, counters]) if own else (name, NAMED)
            jobs[side] = pool.submit(measure, space, name, side, options)

        for path, kernel in kernels.items():
            start(kernel.before, path)
            for change in kernel.changes:
                start(change.after, f"after/{kernel.name}.{change.name}")
        for path, kernel in kernels.items():
            times = {
                "before": jobs[kernel.before].result(),
                "after": {change.name: jobs[change.after].result() for change in kernel.changes},
            }
            (space.folder / f"{path}.json").write_text(json.dumps(times) + "\n")
    return not any("dropped" in job.result() for job in jobs.values())


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--no-metrics", action="store_true", help="trace without SM counters")
    arguments = parser.parse_args()
    if not arguments.keep:
        parser.error("--keep must name the directory")
    every = {f"{half}/{kernel.name}": kernel for half in HALVES for kernel in HALVES[half]}
    kernels = {path: kernel for path, kernel in every.items() if re.search(arguments.filter, path)}
    if not kernels:
        parser.error(f"no HALF/KERNEL matches {arguments.filter}")
    with open_workspace(arguments) as space:
        for folder in (*HALVES, "after"):
            (space.folder / folder).mkdir(exist_ok=True)
        whole = record(space, kernels, "--no-metrics" if arguments.no_metrics else "--metrics")
    return int(not whole)


if __name__ == "__main__":
    sys.exit(main())
