#!/usr/bin/env python3
"""Runs the tests that need a Hopper GPU. Exits 77 where there is none."""

import os
import re
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import test_awkward
import test_bad_input
import test_outline
import test_scale
import test_structure
import test_truth
import test_variety
import test_workloads
from checks import Test
from faults import test_faults
from generated import test_generated
from jitter import test_jitter
from lines import test_lines
from programs import test_cuda, test_frameworks, test_unnoticed
from warp_mma import test_warp_mma
from workspace import Failure, Unavailable, argument_parser, open_workspace

# The slowest to start come first, and those that want the GPU to themselves come last.
SUITES = [test_frameworks, test_variety, test_generated, test_cuda, test_unnoticed]
SUITES += [test_outline, test_warp_mma, test_jitter]
SUITES += [test_structure, test_workloads, test_faults]
SUITES += [test_lines, test_awkward, test_bad_input, test_truth, test_scale]
ONE_AT_A_TIME = "scale_", "program_memory"
LINE_WIDTH = 220


def run_test(space, name, function):
    test, start = Test(name, space), time.monotonic()
    try:
        function(test)
    except Unavailable as reason:
        return "skip", name, 0.0, str(reason)
    except Failure as failure:
        test.problems.append(str(failure))
    except Exception as error:  # noqa: BLE001 (one broken test must not lose the other results)
        place = traceback.extract_tb(error.__traceback__)[-1]
        test.problems.append(f"{error!r} in {place.name}, line {place.lineno}")
    row = "FAIL" if test.problems else "ok", name, time.monotonic() - start
    with (space.folder / "results.txt").open("a") as results:
        print(*row[:2], *test.problems[:20], *test.remarks, sep="\n    ", file=results)
    return *row, "; ".join(test.problems or test.remarks)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count(), 16))
    parser.add_argument("--list", action="store_true", help="only name the tests")
    arguments = parser.parse_args()
    tests = [test for suite in SUITES for test in suite.tests()]
    tests = [test for test in tests if re.search(arguments.filter, test[0])]
    if not tests:
        parser.error("no test matches the filter")
    if arguments.list:
        print(*(name for name, _ in tests), sep="\n")
        return 0
    start = time.monotonic()
    with open_workspace(arguments) as space, ThreadPoolExecutor(arguments.jobs) as pool:
        shared = [test for test in tests if not test[0].startswith(ONE_AT_A_TIME)]
        rows = list(pool.map(lambda test: run_test(space, *test), shared))
        rows += [run_test(space, *test) for test in tests if test not in shared]
    for outcome, name, seconds, text in sorted(rows, key=lambda row: row[0] == "FAIL"):
        print(f"{outcome:4} {name:30} {seconds:4.0f} s  {text}"[:LINE_WIDTH].rstrip())
    counts = Counter(row[0] for row in rows)
    print(
        f"{counts['ok']} passed, {counts['FAIL']} failed, {counts['skip']} skipped"
        f" in {time.monotonic() - start:.0f} s"
    )
    return 1 if counts["FAIL"] else 0


if __name__ == "__main__":
    sys.exit(main())
