"""A test in progress, and what must hold for every traced run."""

import threading
from collections import Counter
from dataclasses import dataclass, field

from workspace import Failure, Workspace

WARP_EXITED, WARP_MUTED = 2, 32
WARPS_IN_GROUP = 4
COUNTED_KINDS = [
    "tma_load",
    "tma_store",
    "mbarrier_wait",
    "mbarrier_arrive",
    "barrier_sync",
    "cluster_wait",
    "spin_wait",
    "copy_wait",
    "mma_run",
]


@dataclass
class Test:
    """Collects problems, so that one run on the GPU shows all of them."""

    name: str
    space: Workspace
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def check(self, condition, problem):
        if not condition and problem not in self.problems:
            self.problems.append(problem)

    def equal(self, what, found, wanted):
        self.check(found == wanted, f"{what}: {found}, not {wanted}")

    def close(self, what, found, wanted, percent=2.0):
        """Returns the error in percent."""
        error = 100 * (found / wanted - 1)
        self.check(abs(error) <= percent, f"{what}: {found:.0f}, not {wanted:.0f} ({error:+.1f}%)")
        return error


class Baseline:
    """The untraced run of a program's cases. One process serves them all, since each costs time."""

    def __init__(self, program, cases, options):
        self.program, self.cases, self.options = program, cases, options
        self.guard = threading.Lock()
        self.shared = None

    def run(self, space, case):
        command, log = space.program(self.program), f"untraced_{self.program}"
        later = self.cases[self.cases.index(case) + 1 :]  # If one of these began, the case ended.
        with self.guard:
            self.shared = self.shared or space.run([*command, *self.cases, *self.options], log)
        if self.shared.status == 0 or any(self.shared.lines("expect", c) for c in later):
            return self.shared
        try:
            return space.run([*command, case, *self.options], log).succeeded()
        except Failure as failure:
            raise Failure(f"untraced: {failure}") from None


def check_same_output(test, case, traced, untraced):
    test.check(untraced.lines("hash", case), "the program printed no hash")
    for tag in "hash", "printed":
        test.equal(f"{tag} lines", traced.lines(tag, case), untraced.lines(tag, case))


def executions(launch, site):
    """Of a batch, by whole warpgroups. A muted warp repeats its group's first."""
    if launch["detail"] == "outline":
        return site["math_cycles"] / max(site["tensor_cycles"], 1) / WARPS_IN_GROUP
    is_muted = any(warp["flags"] & WARP_MUTED for warp in launch["warps"])
    by_warp = site["kind"] == "mma_run" and not is_muted
    return site["count"] / WARPS_IN_GROUP if by_warp else site["leader_count"]


def totals(launch):
    """Events by kind of site, and the work of the tensor cores."""
    found = Counter()
    for site in launch["sites"]:
        found[site["kind"]] += site["count"]
        found["remote_arrivals"] += site["remote"]
        if site["flops"]:
            times = executions(launch, site)
            warps = WARPS_IN_GROUP if site["kind"] == "mma_run" else 1  # its figures are a warp's
            found["flops"] += round(times * site["flops"] * warps)
            found["tensor_cycles"] += round(times * site["tensor_cycles"])
    return found


def check_warps(test, launch):
    warps = launch["warps"]
    test.check(launch["complete"], "a launch is incomplete")
    test.equal("warps", len(warps), launch["ctas"] * -(-launch["threads"] // 32))
    test.equal("warps with no exit", sum(not warp["flags"] & WARP_EXITED for warp in warps), 0)
    muted = [warp for warp in warps if warp["flags"] & WARP_MUTED]
    test.check(
        all(warp["warp"] % WARPS_IN_GROUP for warp in muted), "a group's first warp is muted"
    )
    if not muted and not launch["lost_records"]:
        for site in (
            site for site in launch["sites"] if site["flops"] and site["kind"] != "mma_run"
        ):
            test.equal("WGMMAs of all warps", site["count"], WARPS_IN_GROUP * site["leader_count"])
    test.equal("events out of order", launch["disordered"], 0)
    span, duration = launch["span_ns"], launch["duration_ns"]
    test.check(span <= 1.02 * duration + 1000, f"a launch of {duration} ns has a span of {span}")


def check_counts(test, launch, expected):
    found = totals(launch)
    test.equal("lost records", launch["lost_records"], 0)
    comparable = {*COUNTED_KINDS, "flops", "tensor_cycles", "remote_arrivals"}
    if any(site["kind"] == "mbarrier_arrive" and not site["probed"] for site in launch["sites"]):
        comparable.remove("mbarrier_arrive")  # The default detail may leave some out.
    if launch["detail"] == "outline":
        comparable = {"flops", "tensor_cycles"}
        test.equal("spans with no count of their work", launch["uncounted_spans"], 0)
    for what in sorted(comparable & expected.keys()):
        test.equal(what, found[what], expected[what])
    if least := expected.get("least_flops"):  # A library's tiles may overhang the matrix.
        test.check(least <= found["flops"] <= 1.15 * least, f"{found['flops']} FLOPs for {least}")


def trace_and_check(test, baseline, case, options, extra=(), events=False):
    """Traces a case, checks its output, its warps and its counts, and returns run and facts."""
    space = test.space
    command = [*space.program(baseline.program), case, *baseline.options, *extra]
    traced = space.record(test.name, options, command)
    untraced = baseline.run(space, case)
    check_same_output(test, case, traced.succeeded(), untraced)
    facts = space.facts(test.name, *(["--events"] if events else []))
    test.check(facts["complete"], "the trace is incomplete")
    for launch in facts["launches"]:
        check_warps(test, launch)
        check_counts(test, launch, traced.expected(case))
    return traced, facts
