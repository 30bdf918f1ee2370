"""The injected library, inside this process. tracer/inject/blocks.c is the other side."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import warnings
from collections.abc import Sequence

from ._programs import Error, command, run

LIBRARY = "libhopper-trace-inject.so"
NOT_INITIALIZED = 3
TOO_LATE = (
    "CUDA had already started when hopper_trace was imported, so it cannot record in this process. "
    "Put `import hopper_trace` before the first CUDA call; in a notebook, restart the kernel first"
)

# Why this process cannot record.
_obstacle: str | None = None


def _path() -> str:
    in_wheel = command().parents[1] / "libexec" / LIBRARY
    return str(in_wheel if in_wheel.exists() else command().parents[1] / "lib" / LIBRARY)


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(_path())
    library.hopper_trace_begin_block.restype = ctypes.c_char_p
    return library


def _strings(settings: Sequence[str]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * (len(settings) + 1))(*map(os.fsencode, settings))


def _cuda_has_started() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != NOT_INITIALIZED)


def _attach() -> None:
    if "HOPPER_TRACE_PARTS" in os.environ:
        raise Error("the hopper-trace command is recording this program; run it without that")
    if "libhopper-trace" not in (os.environ.get("CUDA_INJECTION64_PATH") or _path()):
        raise Error("another profiler is attached, and CUDA takes one at a time")
    if _cuda_has_started():
        warnings.warn(TOO_LATE, stacklevel=4)
        raise Error(TOO_LATE)
    settings = [f"HOPPER_TRACE_DEBUG={os.environ.get('HOPPER_TRACE_DEBUG', '')}"]
    # The program may yet bring a CUPTI of its own. If not, the first block says that there is none.
    with contextlib.suppress(Error):
        settings.append("HOPPER_TRACE_CUPTI=" + run("doctor", "--path", "cupti").rstrip("\n"))
    _library().hopper_trace_expect_blocks(_strings(settings))
    os.environ["CUDA_INJECTION64_PATH"] = _path()
    os.environ.setdefault("NVTX_INJECTION64_PATH", _path())


def prepare() -> None:
    """Has the driver load the library when CUDA starts. Reading traces works even if this fails."""
    global _obstacle
    try:
        _attach()
    except Error as error:
        _obstacle = str(error)
    except OSError as error:
        _obstacle = f"this installation cannot record ({error}); see `hopper-trace doctor`"


def check() -> None:
    if _obstacle:
        raise Error(_obstacle)


def begin_block(settings: Sequence[str]) -> None:
    if problem := _library().hopper_trace_begin_block(_strings(settings)):
        raise Error(problem.decode(errors="replace"))


def end_block() -> None:
    _library().hopper_trace_end_block()
