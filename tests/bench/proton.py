#!/usr/bin/env python3
"""Compares the time that hopper-trace and Triton's Proton add to one Triton matmul.

Proton has two scopes in the main loop, a 32-bit clock, and one warp of each warpgroup recording:
its cheapest mode. For each detail, one process runs bursts of four launches whose last is, by
turns, plain, traced, plain and under Proton. CUPTI times them all, and the ratios are taken as in
overhead.py.
"""

import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))

from workspace import HERE, argument_parser, open_workspace

BURST, ROUNDS = 4, 8
PLAIN_A_ROUND = 4 * BURST - 1


def compare(space, depth, detail):
    """Returns the lines to print."""
    name = f"proton_{depth}_{detail}"
    program = [sys.executable, "-B", HERE / "libraries/proton_matmul.py", depth, BURST, ROUNDS]
    # Each kernel is launched once to compile it, and the first round is cold.
    selection = ["-k", "plain", "-s", 2 * BURST, "--launch-every", PLAIN_A_ROUND]
    options = ["--no-report", "--no-metrics", "--detail", detail, *selection]
    space.record(name, options, program).succeeded()
    launches = [
        x for x in space.facts(name, "--summary")["kernel_times"] if "matmul" in x["kernel"]
    ]
    timed = launches[2:][BURST - 1 :: BURST][4:]
    if not all(x["traced"] for x in timed[1::4]) or any(
        "plain" in x["kernel"] for x in timed[3::4]
    ):
        sys.exit("the launches did not take turns")
    times = [launch["duration_ns"] for launch in timed]
    lines = [f"{depth} depth, {statistics.median(times[::2]) / 1000:.1f} us:"]
    for tool, first in (detail, 1), ("Proton", 3):
        places = range(first, len(times) - 1, 4)
        added = [100 * (2 * times[i] / (times[i - 1] + times[i + 1]) - 1) for i in places]
        low, middle, high = statistics.quantiles(added, method="inclusive")
        lines.append(f"  {tool:12} {middle:+5.1f}% (quartiles {low:+.1f} to {high:+.1f})")
    return lines


def main():
    arguments = argument_parser(__doc__).parse_args()
    depths = [depth for depth in ("constant", "variable") if re.search(arguments.filter, depth)]
    with open_workspace(arguments) as space, ThreadPoolExecutor() as pool:
        runs = product(depths, ("outline", "pipeline"))
        for lines in pool.map(lambda run: compare(space, *run), runs):
            print(*lines, sep="\n")


if __name__ == "__main__":
    main()
