#!/usr/bin/env python3
"""What a training step pays for the tracer once its chosen launches are done.

Two processes, one of them traced, take turns on the GPU. Run it as `python -m
programs.step_overhead` from tests/gpu.
"""

import statistics
import subprocess
import time

from workspace import argument_parser, open_workspace

from .test_frameworks import pytorch

WARM_ROUNDS, ROUNDS, STEPS = 3, 15, 30


def take_turn(process):
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline()) / STEPS


def main():
    with open_workspace(argument_parser(__doc__).parse_args()) as space:
        program = pytorch("train_on_request")
        tracer = [space.tracer, "--no-report", "-o", space.trace("step_overhead"), "--"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with (
            subprocess.Popen(program, **pipes) as plain,
            subprocess.Popen(tracer + program, **pipes) as traced,
        ):
            for _ in range(WARM_ROUNDS):
                take_turn(plain), take_turn(traced)
            time.sleep(1)
            rounds = [(take_turn(plain), take_turn(traced)) for _ in range(ROUNDS)]
    low, median, high = statistics.quantiles(100 * (b / a - 1) for a, b in rounds)
    step = 1000 * statistics.median(a for a, _ in rounds)
    print(f"a step of {step:.2f} ms takes {median:+.1f}% (quartiles {low:+.1f} to {high:+.1f})")


if __name__ == "__main__":
    main()
