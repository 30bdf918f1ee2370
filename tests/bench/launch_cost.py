#!/usr/bin/env python3
"""Times, one by one, what a twin pays once a launch: its added parameter, its stores at entry and
exit to memory that is or is not in L2, the timer, and code that has left the caches.

No kernel is patched. Each stands in for one part, and CUPTI times them by turns.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))

from workspace import argument_parser, open_workspace


def main():
    with open_workspace(argument_parser(__doc__).parse_args()) as space:
        command = [*space.program("launch-cost"), "parts"]
        space.record("parts", ["--no-report", "--no-metrics"], command).succeeded()
        facts = space.run([space.build / "tests/trace-facts", space.trace("parts"), "--summary"])
    times = defaultdict(list)
    for launch in json.loads(facts.succeeded().stdout)["kernel_times"]:
        if launch["kernel"].startswith("cost_"):
            times[launch["kernel"].removeprefix("cost_")].append(launch["duration_ns"])
    plain = statistics.median(times.pop("plain"))
    print(f"{'plain':24} {plain:6.0f} ns")
    for part, durations in times.items():
        low, middle, high = (time - plain for time in statistics.quantiles(durations))
        print(f"{part:24} {middle:+6.0f} ns (quartiles {low:+.0f} to {high:+.0f})")


if __name__ == "__main__":
    main()
