"""Records a block. `hopper-trace record` does for it all that it does for a program: it checks the
options, watches for hangs and writes the trace. Its program is a stand-in, which hands over the
settings that it was given and lasts as long as the block."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

from . import _tracer
from ._programs import Error, command, environment, failure, flags
from ._trace import Trace

# It waits for a byte, since a forked worker may keep the pipe open, and fails if this process dies.
STAND_IN = """
import os, sys
settings = [b"=".join(item) for item in os.environb.items() if item[0].startswith(b"HOPPER_TRACE_")]
print(b"\\0".join(settings).hex(), flush=True)
sys.exit(not os.read(0, 1))
"""

_one_block = threading.Lock()


def _remove(directory: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(directory, ignore_errors=True)


@contextlib.contextmanager
def _recorder(options: list[str], receipt: Path) -> Iterator[list[str]]:
    """Yields the settings for the injected library."""
    stand_in = [sys.executable, "-I", "-S", "-c", STAND_IN]
    owner = os.getpid()
    recorder = subprocess.Popen(
        [command(), "record", "--no-report", *options, "--", *stand_in],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**environment(), "HOPPER_TRACE_RECEIPT": str(receipt)},
        start_new_session=True,  # so that Ctrl-C ends the block, and not its recording
    )
    assert recorder.stdout
    settings = os.fsdecode(bytes.fromhex(recorder.stdout.readline().decode()))
    if "HOPPER_TRACE_PARTS=" not in settings:
        raise failure(recorder.communicate(b".")[1])
    # A process of its own passes messages on, since a hang may hold this one's interpreter lock.
    relay = subprocess.Popen(["cat"], stdin=recorder.stderr, stdout=2, start_new_session=True)
    try:
        yield settings.split("\0")
    finally:
        if os.getpid() == owner:
            assert recorder.stdin
            with recorder, contextlib.suppress(BrokenPipeError):
                os.write(recorder.stdin.fileno(), b".")
            relay.wait()


@contextlib.contextmanager
def record(**options: object) -> Iterator[Trace]:
    """Traces the kernels that any thread launches inside the block, and waits for them at its end.

    Takes the options of `hopper-trace record` as keywords: `kernel="gemm"`, `launch_count=3`,
    `sms=[0, 1]`, `metrics=False`, `output="step.htrace"`.
    """
    _tracer.check()
    if not _one_block.acquire(blocking=False):
        raise Error("a block is being recorded already; end it first")
    trace, owner = Trace(), os.getpid()
    try:
        directory = tempfile.mkdtemp(prefix="hopper-trace-")
        weakref.finalize(trace, _remove, directory, owner)
        output = options.pop("output", None) or directory.replace("%", "%%") + "/block.htrace"
        receipt, start = Path(directory, "receipt"), Path.cwd()
        try:
            with _recorder(flags({**options, "output": output}), receipt) as settings:
                _tracer.begin_block(settings)
                try:
                    yield trace
                finally:
                    _tracer.end_block()
        finally:
            if receipt.exists():
                trace._paths = (start / os.fsdecode(receipt.read_bytes()),)
        if not trace._paths and os.getpid() == owner:
            raise Error("the trace could not be written; standard error has the cause")
    finally:
        _one_block.release()
