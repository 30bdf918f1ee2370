"""Real programs run traced, unchanged, with the same results and the right counts."""

from contextlib import nullcontext
from functools import partial

from checks import Baseline, trace_and_check
from workspace import COUNTERS, WORKLOADS, Unavailable, workload_name

OPTIONS = ["launches=3"]
# These run as `hopper-trace PROGRAM` does. The rest leave the counters alone, which only one
# process at a time can use.
WITH_DEFAULTS = {"cooperative", "torch_matmul"}


def check_report(test, launch_count, stages):
    launches = test.space.report(test.name)["launches"]
    test.equal("launches in the report", len(launches), launch_count)
    for launch in launches:
        shares = [launch["tensor_busy_pct"], *(item["lost_pct"] for item in launch["findings"])]
        test.close("busy and lost shares", sum(shares), 100, percent=0.2)
        if stages:
            rings = [ring["stages"] for ring in launch["rings"]]
            test.check(stages in rings, f"rings of {rings} stages, none of {stages}")
            roles = {role["role"] for role in launch["roles"]}
            test.check({"producer", "consumer"} <= roles, f"the roles are {sorted(roles)}")
    test.check(test.space.trace(test.name).with_suffix(".html").exists(), "no page was written")


def workload(baseline, case, test):
    options = [] if case in WITH_DEFAULTS else ["--no-metrics"]
    with nullcontext() if options else COUNTERS:
        run, facts = trace_and_check(test, baseline, case, options)
    launches = facts["launches"]
    test.equal("traced launches", [launch["ordinal"] for launch in launches], [0, 2])
    test.remarks.append(
        f"{launches[0]['event_count']} events cold, {launches[-1]['event_count']} warm"
    )
    check_report(test, len(launches), run.expected(case).get("stages"))


def bundled_program(test):
    """gemm-ladder itself, which checks its results against a reference."""
    kernels = ["--kernel", "no-overlap,specialized"]
    command = [test.space.build / "bin/gemm-ladder", *kernels, "--size", "2048", "--hash"]
    if not command[0].exists():
        raise Unavailable("gemm-ladder was not built")
    untraced = test.space.run(command, test.name).succeeded()
    traced = test.space.record(test.name, ["--no-metrics"], command).succeeded()
    test.equal("output", traced.stdout, untraced.stdout)
    launches = test.space.facts(test.name, "--summary")["launches"]
    test.equal("traced kernels", len({launch["kernel"] for launch in launches}), 2)


def planted_style(baseline, case, test):
    trace_and_check(test, baseline, case, ["--no-metrics"])


def tests():
    baselines = {}
    for program, case in WORKLOADS:
        # A Python process is slow to compile its kernels, so those do not share one.
        group = case.partition("_")[0] if program == "torch" else program
        baseline = baselines.setdefault(group, Baseline(program, [], OPTIONS))
        baseline.cases.append(case)
        yield f"workload_{workload_name(program, case)}", partial(workload, baseline, case)
    yield "workload_gemm_ladder", bundled_program
    styles = ["cluster_last", "ping_pong_last", "solo_with_call", "sparse"]
    baseline = Baseline("planted", styles, [*OPTIONS, "rounds=3", "steps=16"])
    for style in styles:
        yield f"workload_{style}", partial(planted_style, baseline, style)
