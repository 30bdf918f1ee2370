"""Keeps the tracer's own work, and other test programs, out of the launches that are timed."""

import os
import time

import torch

LOCK = os.open(os.environ.get("GPU_TEST_LOCK", os.devnull), os.O_RDONLY)


def rest_until_quiet(milliseconds: int) -> None:
    """Lets the tracer, a thread of this process, finish draining."""
    pause = milliseconds / 1000
    time.sleep(pause)
    for _ in range(1000 // milliseconds):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < 0.4 * pause:
            return


def let_the_host_lead(cycles: int) -> None:
    """Queues a pause, behind which traced and untraced launches follow equal gaps."""
    if cycles:
        torch.cuda._sleep(cycles)
