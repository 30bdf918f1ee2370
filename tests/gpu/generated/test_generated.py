#!/usr/bin/env python3
"""Random kernels give the same output traced as untraced, at every detail and under jitter.

The GPU tests run one module for each set of compiler flags. For more, from tests/gpu:

    python3 -m generated.test_generated --modules 250
"""

import os
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from checks import Test
from generated.kernels import COMPILERS, build_module
from workspace import Failure, Unavailable, argument_parser, open_workspace

DETAILS = {
    "pipeline": ["--detail", "pipeline"],
    "outline": ["--detail", "outline"],
    "full": ["--detail", "full"],
    "jitter": ["--jitter=1"],
}
# The first launch records every warp, the second mutes some, and the third is the original again.
OPTIONS = ["--no-report", "--no-metrics", "--launch-skip", "0", "--launch-count", "2"]
LEAST_TRACED = 0.98
MODULES_IN_PROCESS = 4
TIMEOUT = 180


def hashes(run):
    """By kernel."""
    found = {}
    for kernel, _, value in map(str.split, run.stdout.splitlines()):
        found.setdefault(kernel, []).append(value)
    return found


def compare(test, seeds, details):
    """Counts the kernels' runs by outcome: "traced", or the reason why not."""
    space, outcomes = test.space, Counter()
    if not shutil.which(os.environ.get("HT_NVCC", "nvcc")):
        raise Unavailable("nvcc is not installed")
    command = [*space.program("generated"), *(build_module(seed, space.folder) for seed in seeds)]

    def untraced():
        return hashes(space.run(command, test.name, timeout=TIMEOUT).succeeded())

    plain = untraced()
    for detail in details:
        name = f"{test.name}_{detail}"
        words = [space.tracer, "-o", space.trace(name), *OPTIONS, *DETAILS[detail], *command]
        traced = hashes(space.run(words, name, timeout=TIMEOUT).succeeded())
        facts = space.program_facts(name)
        # A kernel that multiplies nothing has an outline with no events.
        launches = Counter(
            launch["kernel"]
            for launch in facts["launches"]
            if launch["events"] or detail == "outline"
        )
        reasons = {note["subject"]: note["text"] for note in facts["parts"][0]["notes"]}
        for kernel, expected in plain.items():
            if traced.get(kernel) != expected:
                varies = untraced().get(kernel) != expected
                test.check(
                    False, f"{kernel} differs {'by itself' if varies else f'at {detail} detail'}"
                )
            reason = reasons.get(kernel, "launches are missing")
            test.check(launches[kernel] == 2 or "hazard" not in reason, f"{kernel}: {reason}")
            outcomes["traced" if launches[kernel] == 2 else reason] += 1
    return outcomes


def tensor_cycles(test, detail):
    """By kernel, of its first launch, where every warp's are known."""
    return {
        launch["kernel"]: sum(
            site["math_cycles"] if detail == "outline" else site["count"] * site["tensor_cycles"]
            for site in launch["sites"]
        )
        for launch in test.space.facts(f"{test.name}_{detail}")["launches"]
        if not (launch["ordinal"] or launch["lost_records"] or launch["uncounted_spans"])
    }


def all_are_traced(seed, test):
    outcomes = compare(test, [seed], DETAILS)
    test.equal("outcomes", list(outcomes), ["traced"])
    faults = test.space.report(f"{test.name}_full")["faults"]
    test.equal("faults", [fault["explanation"] for fault in faults], [])
    outlined, detailed = (tensor_cycles(test, detail) for detail in ("outline", "pipeline"))
    for kernel in outlined.keys() & detailed.keys():
        test.equal(f"{kernel}'s tensor cycles in outline", outlined[kernel], detailed[kernel])
    test.remarks.append(f"the work of {len(outlined.keys() & detailed.keys())} kernels compared")


def tests():
    for seed in range(len(COMPILERS)):
        yield f"generated_{seed}", partial(all_are_traced, seed)


def run_batch(space, details, seeds):
    test, outcomes = Test(f"generated_{seeds[0]}", space), Counter()
    try:
        outcomes = compare(test, seeds, details)
    except (Failure, RuntimeError) as failure:
        test.problems.append(f"modules {seeds[0]} to {seeds[-1]}: {failure}")
    for problem in test.problems:
        print("FAIL", problem, flush=True)
    return outcomes, len(test.problems)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first module's seed")
    parser.add_argument("--modules", type=int, default=len(COMPILERS))
    parser.add_argument("--detail", choices=DETAILS, help="only this one")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.modules)
    batches = [
        seeds[at : at + MODULES_IN_PROCESS] for at in range(0, len(seeds), MODULES_IN_PROCESS)
    ]
    details = [arguments.detail] if arguments.detail else DETAILS
    with open_workspace(arguments) as space, ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(partial(run_batch, space, details), batches))
    outcomes = sum((counts for counts, _ in results), Counter())
    problems = sum(count for _, count in results)
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
    print(f"{problems} problems in {outcomes.total()} comparisons")
    return int(problems > 0 or outcomes["traced"] < LEAST_TRACED * outcomes.total())


if __name__ == "__main__":
    sys.exit(main())
