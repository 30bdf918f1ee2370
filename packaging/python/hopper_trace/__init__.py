"""Traces a block of a running script or notebook. Import this before the first CUDA call.

    import hopper_trace

    with hopper_trace.record() as trace:
        step()
    print(trace)

A thin front for the hopper-trace programs, which do all the analysis.
"""

from . import _tracer
from ._programs import Error
from ._recording import record
from ._trace import Trace, load

__all__ = ["Error", "Trace", "load", "record"]

_tracer.prepare()
