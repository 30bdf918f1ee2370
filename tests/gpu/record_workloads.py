#!/usr/bin/env python3
"""Records third-party kernels, with SM counters, into --keep.

The small recordings are those of tests/recordings/. They are all of open-source kernels: a trace
holds parts of its kernel's code.
"""

import re
import sys
from concurrent.futures import ThreadPoolExecutor

from workspace import WORKLOADS, Failure, Unavailable, argument_parser, open_workspace
from workspace import workload_name as name_of

# As with the planted kernels, a cold traced launch comes before the one to judge.
OPTIONS = ["--metrics", "-s", 1, "--launch-every", 4, "-c", 2]
PACING = ["launches=12", "alone_from=1"]
SMALL = ["m=2048", "k=1024", "length=1024"]


def recordings():
    for program, case in WORKLOADS:
        name = name_of(program, case)
        if program != "ladder":
            yield f"{name}_large", program, [case]
        if name.startswith(("cutlass", "triton")):
            yield name, program, [case, *SMALL]
    yield "triton_pointers_one_stage", "torch", ["triton_pointers", "stages=1", *SMALL]


def record(space, name, program, words):
    try:
        space.record_fixture(name, OPTIONS, program, [*words, *PACING]).succeeded()
        launch = space.facts(name, "--summary")["launches"][-1]
    except (Failure, Unavailable) as reason:
        print(f"{name}: {reason}")
        return False
    print(f"{name}: {launch['event_count']} events, {len(launch['metrics'])} counters")
    return True


def main():
    parser = argument_parser(__doc__)
    arguments = parser.parse_args()
    if not arguments.keep:
        parser.error("--keep must name the directory")
    chosen = [item for item in recordings() if re.search(arguments.filter, item[0])]
    with open_workspace(arguments) as space, ThreadPoolExecutor(16) as pool:
        return int(not all(list(pool.map(lambda item: record(space, *item), chosen))))


if __name__ == "__main__":
    sys.exit(main())
