"""Kernels that are hard to patch keep their results, and give exactly the events they should."""

from functools import partial

from checks import Baseline, trace_and_check
from workspace import NothingTraced, Unavailable

CASES = [
    "spills",
    "local_array",
    "dynamic_stack",
    "calls",
    "divergent_calls",
    "sites_in_callee",
    "recursion",
    "divergent_recursion",
    "jump_table",
    "divergent_jumps",
    "function_pointers",
    "pointers_in_data",
    "prints",
    "asserts",
    "allocates",
    "variables",
    "large_variables",
    "constant_pointer",
    "constant_reference",
    "constant_identity",
    "exit_on_two",
    "half_warps",
    "lone_lane",
    "loads_from_lanes",
    "early_warps",
    "early_lanes",
    "ragged_shape",
    "wait_assembly",
    "wait_try",
    "wait_test",
    "wait_hint",
    "wait_cluster",
    "wait_peek",
    "wait_backoff",
    "wait_timeout",
    "wait_counted",
    "last_wait",
    "library_barrier",
    "spin_loops",
    "warp_spins",
    "bulk_copies",
    "remote_arrivals",
    "packed_parameters",
    "parameters_4k",
    "parameters_8k",
    "parameters_32k",
]
# These may instead run unpatched, with a reason.
MAY_BE_REFUSED = [
    "dynamic_stack",
    "recursion",
    "divergent_recursion",
    "function_pointers",
    "pointers_in_data",
    "allocates",
    "parameters_32k",
]
ALSO_IN_FULL_DETAIL = ["bulk_copies", "remote_arrivals", "spills"]
# Every launch of these is asked for, and some cannot be traced safely.
TRACED_IN_PART = ["constant_streams", "constant_graph"]

# Traced and untraced launches alternate, so that each sees the state that the other left.
OPTIONS = ["--no-report", "--no-metrics", "--launch-every", "2", "-c", "2"]


def awkward(baseline, case, options, test):
    try:
        _, facts = trace_and_check(test, baseline, case, options)
    except NothingTraced as nothing:
        if not (nothing.refused and case in MAY_BE_REFUSED):
            raise
        test.remarks.append(str(nothing))
        return
    test.equal("traced launches", [launch["ordinal"] for launch in facts["launches"]], [0, 2])
    if case == "spills":
        test.check(facts["launches"][0]["spill_instructions"] > 0, "the kernel does not spill")


def in_full_detail(baseline, case, test):
    if "full" not in test.space.run([test.space.tracer, "record", "--help"]).stdout:
        raise Unavailable("this tracer has no --detail full")
    awkward(baseline, case, [*OPTIONS, "--detail", "full"], test)


def in_part(baseline, case, test):
    trace_and_check(test, baseline, case, ["--no-report", "--no-metrics", "--launch-every", "1"])


def tests():
    baseline = Baseline("awkward", CASES + TRACED_IN_PART, ["launches=4", "patience=10"])
    for case in CASES:
        yield f"awkward_{case}", partial(awkward, baseline, case, OPTIONS)
    for case in TRACED_IN_PART:
        yield f"awkward_{case}", partial(in_part, baseline, case)
    for case in ALSO_IN_FULL_DETAIL:
        yield f"awkward_{case}_full", partial(in_full_detail, baseline, case)
    linked = Baseline("rdc", ["variables", "prints", "asserts"], baseline.options)
    for case in linked.cases:
        yield f"awkward_{case}_rdc", partial(awkward, linked, case, OPTIONS)
