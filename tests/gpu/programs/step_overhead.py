"""What a step pays for the tracer once its chosen launches are done.

Processes take turns on the GPU: plain ones, traced ones for each --timeline, and ones with CUPTI
alone, which no tool can do without. Python processes differ in speed, so each kind has several, and
a second kind of plain ones shows the noise. With the small batch the host limits a training step,
and with the large one the GPU does. The other two are a graph of 200 small kernels, and Triton's
do_bench on a GEMM. Run it as `python3 -m programs.step_overhead [REGEX]` from tests/gpu.
"""

import contextlib
import random
import re
import statistics
import subprocess
import time

from workspace import argument_parser, open_workspace

from .test_frameworks import pytorch

# The steps in a turn, and the turns of each process.
WORKS = {"8": (3, 40), "48": (2, 10), "graph": (20, 40), "do_bench": (1, 2)}
WARM_STEPS, WARM_LAUNCHES, COPIES = 60, 1000, 3


def kinds_of_process(space, copy):
    """The words that start each kind's command."""
    cupti = space.run([space.tracer, "doctor", "--path", "cupti"]).succeeded().stdout.strip()
    bare = ["env", f"CUDA_INJECTION64_PATH={space.build}/tests/libbare-cupti.so"]
    bare.append(f"HOPPER_TRACE_CUPTI={cupti}")
    tracer = [space.tracer, "--no-report", "--no-metrics", "--timeline"]
    return {
        "plain": [],
        "plain again": [],
        "CUPTI, timing off": [*bare, f"BARE_CUPTI_LAUNCHES={WARM_LAUNCHES}"],
        "sampled": [*tracer, "sampled", "-o", space.trace(f"sampled_{copy}"), "--"],
        "CUPTI, timing on": bare,
        "full": [*tracer, "full", "-o", space.trace(f"full_{copy}"), "--"],
    }


def ask(process, work, steps):
    print(work, steps, file=process.stdin, flush=True)


def take_round(processes, work, steps):
    """The mean time of a step, for each kind."""
    times = {kind: 0 for kind, _ in processes}
    for kind, process in random.sample(processes, len(processes)):
        ask(process, work, steps)
        times[kind] += float(process.stdout.readline()) / steps / COPIES
    return times


def compare(processes, work):
    for _, process in processes:
        ask(process, work, WARM_STEPS)
    for _, process in processes:
        process.stdout.readline()
    time.sleep(0.5)
    steps, turns = WORKS[work]
    rounds = [take_round(processes, work, steps) for _ in range(turns)]
    print(f"{work}: {1000 * statistics.median(times['plain'] for times in rounds):.2f} ms a step")
    for kind in list(rounds[0])[1:]:
        added = [100 * (times[kind] / times["plain"] - 1) for times in rounds]
        low, median, high = statistics.quantiles(added, method="inclusive")
        print(f"  {kind:18} {median:+5.1f}% (quartiles {low:+.1f} to {high:+.1f})", flush=True)


def main():
    arguments = argument_parser(__doc__).parse_args()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = ["env", "PYTHONHASHSEED=0", *pytorch("step_on_request")]
    with open_workspace(arguments) as space, contextlib.ExitStack() as stack:
        processes = [
            (kind, stack.enter_context(subprocess.Popen(prefix + command, **pipes)))
            for copy in range(COPIES)
            for kind, prefix in kinds_of_process(space, copy).items()
        ]
        for work in WORKS:
            if re.search(arguments.filter, work):
                compare(processes, work)
        for _, process in processes:
            process.stdin.close()


if __name__ == "__main__":
    main()
