"""What a training step pays for the tracer once its chosen launches are done.

Three processes take turns on the GPU: a plain one, a traced one, and a second plain one that shows
the noise. With the small batch the host limits the step, and with the large one the GPU does.
Run it as `python3 -m programs.step_overhead` from tests/gpu.
"""

import contextlib
import statistics
import subprocess
import time

from workspace import argument_parser, open_workspace

from .test_frameworks import pytorch

BATCHES = 8, 48
WARM_STEPS, ROUNDS, STEPS = 30, 25, 8


def ask(process, batch, steps):
    print(batch, steps, file=process.stdin, flush=True)


def take_turn(process, batch):
    ask(process, batch, STEPS)
    return float(process.stdout.readline()) / STEPS


def compare(processes, batch):
    for process in processes.values():
        ask(process, batch, WARM_STEPS)
    for process in processes.values():
        process.stdout.readline()
    time.sleep(0.5)
    rounds = [{name: take_turn(p, batch) for name, p in processes.items()} for _ in range(ROUNDS)]
    step = 1000 * statistics.median(times["plain"] for times in rounds)
    for name in list(processes)[1:]:
        added = (100 * (times[name] / times["plain"] - 1) for times in rounds)
        low, median, high = statistics.quantiles(added)
        print(
            f"batch {batch}, {step:.2f} ms a step: {name} {median:+.1f}%"
            f" (quartiles {low:+.1f} to {high:+.1f})",
            flush=True,
        )


def main():
    arguments = argument_parser(__doc__).parse_args()
    with open_workspace(arguments) as space, contextlib.ExitStack() as stack:
        tracer = [space.tracer, "--no-report", "-o", space.trace("step_overhead"), "--"]
        prefixes = {"plain": [], "traced": tracer, "plain again": []}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = {
            name: stack.enter_context(
                subprocess.Popen(prefix + pytorch("train_on_request"), **pipes)
            )
            for name, prefix in prefixes.items()
        }
        for batch in BATCHES:
            compare(processes, batch)


if __name__ == "__main__":
    main()
