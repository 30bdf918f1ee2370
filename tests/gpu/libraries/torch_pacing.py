"""Keeps the tracer's own work out of the launches that are timed."""

import time


def rest_until_quiet() -> None:
    """Lets the tracer, a thread of this process, finish draining."""
    pause = 0.02
    time.sleep(pause)
    for _ in range(50):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < 0.4 * pause:
            return
