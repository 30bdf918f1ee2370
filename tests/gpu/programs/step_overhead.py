"""What a step pays for the tracer once its chosen launches are done.

Processes take turns on the GPU: a plain one, a traced one for each --timeline, and a second plain
one that shows the noise. With the small batch the host limits a training step, and with the large
one the GPU does. The other two are a graph of 200 small kernels, and Triton's do_bench on a GEMM.
Run it as `python3 -m programs.step_overhead` from tests/gpu.
"""

import contextlib
import statistics
import subprocess
import time

from workspace import argument_parser, open_workspace

from .test_frameworks import pytorch

WORKS = "8", "48", "graph", "do_bench"
TIMELINES = "full", "sampled"
WARM_STEPS, ROUNDS, STEPS = 30, 25, 8


def ask(process, work, steps):
    print(work, steps, file=process.stdin, flush=True)


def take_turn(process, work):
    ask(process, work, STEPS)
    return float(process.stdout.readline()) / STEPS


def compare(processes, work):
    for process in processes.values():
        ask(process, work, WARM_STEPS)
    for process in processes.values():
        process.stdout.readline()
    time.sleep(0.5)
    rounds = [{name: take_turn(p, work) for name, p in processes.items()} for _ in range(ROUNDS)]
    step = 1000 * statistics.median(times["plain"] for times in rounds)
    for name in list(processes)[1:]:
        added = [100 * (times[name] / times["plain"] - 1) for times in rounds]
        low, median, high = statistics.quantiles(added)
        print(
            f"{work}, {step:.2f} ms a step: {name} {median:+.1f}%"
            f" (quartiles {low:+.1f} to {high:+.1f}; mean {statistics.mean(added):+.1f})",
            flush=True,
        )


def main():
    arguments = argument_parser(__doc__).parse_args()
    with open_workspace(arguments) as space, contextlib.ExitStack() as stack:
        tracer = [space.tracer, "--no-report", "--no-metrics", "--timeline"]
        traced = {mode: [*tracer, mode, "-o", space.trace(mode), "--"] for mode in TIMELINES}
        prefixes = {"plain": [], **traced, "plain again": []}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = {
            name: stack.enter_context(
                subprocess.Popen(prefix + pytorch("step_on_request"), **pipes)
            )
            for name, prefix in prefixes.items()
        }
        for work in WORKS:
            compare(processes, work)


if __name__ == "__main__":
    main()
