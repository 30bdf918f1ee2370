"""An outline keeps the results, and has all the tensor work in one span for each warp and tile."""

from functools import partial

from checks import WARPS_IN_GROUP, Baseline, trace_and_check

OPTIONS = ["--no-report", "--no-metrics", "--detail", "outline", "-c", 2]
TILES = 4096 * 4096 // (128 * 256)
# Each program's cases, and how many spans all warps have, where the kernel is ours to know.
CASES = {
    "ladder": {
        "no_overlap": None,
        "deferred_store": 2 * WARPS_IN_GROUP * TILES,
        "ping_pong": None,
        "stream_k": None,
        "fp8": None,
    },
    "cutlass": {"cooperative": 2 * WARPS_IN_GROUP * TILES, "pingpong": None},
    "torch": {"torch_matmul": None, "triton_attention": None},
    "warp-mma": {"gemm": 4 * 16 * 16, "decode": 512},
}


def outlined(baseline, case, spans, test):
    _, facts = trace_and_check(test, baseline, case, OPTIONS)
    test.equal("details", [launch["detail"] for launch in facts["launches"]], ["outline"] * 2)
    if spans:
        test.equal("spans", facts["launches"][-1]["event_count"], spans)
    test.equal("launches in the report", len(test.space.report(test.name)["launches"]), 2)
    test.remarks.append(f"{facts['launches'][-1]['event_count']} spans")


def tests():
    for program, cases in CASES.items():
        baseline = Baseline(program, list(cases), ["launches=2"])
        for case, spans in cases.items():
            yield f"workload_outline_{case}", partial(outlined, baseline, case, spans)
