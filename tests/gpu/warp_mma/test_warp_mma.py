"""Kernels on mma.sync keep their results, and their tensor cycles are the counter's."""

from functools import partial

from checks import Baseline, totals, trace_and_check
from workspace import COUNTERS, Unavailable

PIPELINES = ["gemm", "gemm_int8", "attention", "decode"]
CASES = [*PIPELINES, "rate_shallow", "rate_tf32", "rate_sparse", "rate_short"]
TENSOR_CORES = 4
BASELINE = Baseline("warp-mma", CASES, ["launches=1"])


def counted(case, test):
    options = ["--no-report", "--metrics", "--detail", "pipeline", "-c", 1]
    with COUNTERS:
        _, facts = trace_and_check(test, BASELINE, case, options, ["alone_from=0"])
    launch, diagnosed = facts["launches"][0], test.space.report(test.name)["launches"][0]
    test.check(diagnosed["rings"] or case not in PIPELINES, "no ring was found")
    if not launch["metrics"]:
        raise Unavailable("the GPU's counters cannot be read")
    cycles = launch["metrics"]["sm__pipe_tensor_cycles_active.avg"] / TENSOR_CORES
    error = test.close("tensor cycles", totals(launch)["tensor_cycles"] / launch["sms"], cycles)
    test.remarks.append(f"tensor cycles {error:+.2f}% of the counter; {diagnosed['verdict']}")


def tests():
    for case in CASES:
        yield f"workload_mma_{case}", partial(counted, case)
