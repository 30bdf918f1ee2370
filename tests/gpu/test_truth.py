"""The trace agrees with what is known of a kernel beforehand, or is measured by other means."""

from collections import namedtuple
from functools import partial

from checks import Baseline, check_same_output, check_warps, totals, trace_and_check
from workspace import COUNTERS, Unavailable

Event = namedtuple("Event", "kind site begin end operand")

CASES = ["delays", "long_waits", "long_named", "one_second", "uneven_warps", "rendezvous"]
BASELINE = Baseline("truth", CASES, ["launches=2"])
EVERY_LAUNCH = ["--no-report", "--no-metrics", "--launch-every", "1", "-c", "8"]
# The first launch is patched while other tests run. The later ones have the GPU to themselves.
ALONE = ["alone_from=1"]
TENSOR_CORES = 4  # in an SM


def events_of(launch, warp):
    sites = launch["sites"]
    return [Event(sites[event[0]]["kind"], *event[:4]) for event in warp["events"]]


def worst(errors):
    return f"{max(errors, key=abs):+.2f}%"


def check_span(test, launch):
    error = test.close("span against CUPTI, ns", launch["span_ns"], launch["duration_ns"])
    test.remarks.append(f"span {error:+.2f}% of CUPTI's {launch['duration_ns'] / 1000:.0f} us")


def planted_delays(test):
    run, facts = trace_and_check(test, BASELINE, "delays", EVERY_LAUNCH, ALONE, events=True)
    delay, launch = run.expected("delays")["delay_cycles"], facts["launches"][-1]
    errors = []
    for warp in (warp for warp in launch["warps"] if warp["warp"] == 0):
        waits = [event for event in events_of(launch, warp) if event.kind == "mbarrier_wait"]
        # The first round is left out: it misses the instruction cache.
        for late, after_work, after_loads in zip(
            waits[4::3], waits[5::3], waits[6::3], strict=True
        ):
            errors.append(test.close("planted wait", late.end - late.begin, delay))
            errors.append(test.close("planted work", after_work.begin - late.end, delay))
            for wait in after_work, after_loads:
                test.check(wait.end - wait.begin < 400, "work before a wait was counted as waiting")
    test.remarks.append(f"delays of {delay} cycles within {worst(errors)}")
    check_span(test, launch)


def long_waits(case, test):
    run, facts = trace_and_check(test, BASELINE, case, EVERY_LAUNCH, ALONE, events=True)
    launch = facts["launches"][-1]
    warp, cycles = launch["warps"][0], run.measured(case)[launch["ordinal"]]
    rate = (warp["exit_clock"] - warp["entry_clock"]) / (warp["exit_timer"] - warp["entry_timer"])
    # A round has the fetch's wait, the CTA's barrier, and then the long wait.
    spans = [e for e in events_of(launch, warp) if e.kind in ("mbarrier_wait", "barrier_sync")]
    test.equal("waits", len(spans), 3 * len(cycles))
    errors = []
    for index, (wait, own) in enumerate(zip(spans[2::3], cycles, strict=True)):
        length, planted = wait.end - wait.begin, run.expected(case)[f"pause_{index}"]
        errors.append(test.close(f"wait {index} against the kernel's clock", length, own))
        errors.append(test.close(f"wait {index}, ns", length / rate, planted))
    test.remarks.append(f"waits within {worst(errors)}")
    check_span(test, launch)


def gemm_span(test):
    command = [*test.space.program("cutlass"), "cooperative", "k=8192", "launches=6", *ALONE]
    test.space.record(test.name, EVERY_LAUNCH, command).succeeded()
    launches = test.space.facts(test.name, "--summary")["launches"][1:]
    check_span(test, sorted(launches, key=lambda x: x["span_ns"] / x["duration_ns"])[2])


def counters(style, test):
    """The busy cycles equal the hardware's count, and counting does not spoil the launch's time."""
    command = [*test.space.program("planted"), style, "steps=512", "alone_from=0"]
    with COUNTERS:
        test.space.record(test.name, ["--no-report", "--metrics"], command).succeeded()
    launch = test.space.facts(test.name)["launches"][-1]
    if not launch["metrics"]:
        raise Unavailable("the GPU's counters cannot be read")
    counted = launch["metrics"]["sm__pipe_tensor_cycles_active.avg"] / TENSOR_CORES
    error = test.close("tensor cycles", totals(launch)["tensor_cycles"] / launch["sms"], counted)
    test.remarks.append(f"tensor cycles {error:+.2f}% of the counter")
    test.check(launch["untraced_ns"], "the launch has no untraced one to compare with")
    check_span(test, launch)


def many_warps(test):
    run, facts = trace_and_check(test, BASELINE, "uneven_warps", EVERY_LAUNCH, events=True)
    launch, base = facts["launches"][-1], run.expected("uneven_warps")["fetches_in_warp_0"]
    test.equal("threads", launch["threads"], 1024)
    for warp in launch["warps"]:
        events = events_of(launch, warp)
        loads, waits = (
            [event.operand for event in events if event.kind == kind]
            for kind in ("tma_load", "mbarrier_wait")
        )
        test.equal("a warp's loads, over its share", len(loads) / (warp["warp"] + 1), base)
        test.check(loads == waits, "a wait does not name the barrier of its load")
        test.equal("barriers of a warp", len(set(loads)), 2)
    return run, launch


def wrapped_buffer(test):
    """192 warps share 512 KB, so the busier ones wrap, some of them more than once."""
    whole_run, whole = many_warps(test)
    name, command = f"{test.name}_small", [*test.space.program("truth"), "uneven_warps"]
    run = test.space.record(name, [*EVERY_LAUNCH, "--buffer", "512K"], [*command, "launches=2"])
    check_same_output(test, "uneven_warps", run.succeeded(), whole_run)
    launch = test.space.facts(name, "--events")["launches"][-1]
    check_warps(test, launch)
    for cut, full in zip(launch["warps"], whole["warps"], strict=True):
        test.check(cut["records"] + cut["lost_records"] == full["records"], "loss is miscounted")
        kept, wanted = events_of(launch, cut), events_of(whole, full)
        test.check(
            kept
            and [(e.site, e.operand) for e in kept]
            == [(e.site, e.operand) for e in wanted[-len(kept) :]],
            "the events kept are not the newest",
        )
        test.check((len(kept) < len(wanted)) == (cut["lost_records"] > 0), "a loss went unreported")
        # Its last events come just before its exit, however often the ring has wrapped.
        test.check(kept and cut["exit_clock"] - kept[-1].end < 1 << 23, "kept events lie too early")
    wrapped = [warp for warp in launch["warps"] if warp["lost_records"] > 0]
    test.check(0 < len(wrapped) < len(launch["warps"]), f"{len(wrapped)} warps wrapped")
    test.equal("lost in all", launch["lost_records"], sum(warp["lost_records"] for warp in wrapped))
    test.check(test.space.report(name)["launches"][-1]["lost_events"], "the report shows no loss")
    test.remarks.append(f"{launch['lost_records']} records lost from {len(wrapped)} warps")


def many_polls(test):
    """The consumers of this kernel work out the barrier's address anew at each of many polls."""
    style = "solo_last_split"
    baseline = Baseline("planted", [style], ["launches=2", "steps=32", "before_load=20000"])
    _, facts = trace_and_check(test, baseline, style, EVERY_LAUNCH)
    for warp in facts["launches"][0]["warps"]:
        test.check(warp["records"] <= 3 * warp["event_count"], "polls leave records")


def rendezvous(test):
    _, facts = trace_and_check(test, BASELINE, "rendezvous", EVERY_LAUNCH)
    pair = [launch["warps"][0] for launch in facts["launches"] if launch["ordinal"] == 1]
    test.equal("kernels traced in the second round", len(pair), 2)
    overlap = min(warp["exit_timer"] for warp in pair) - max(warp["entry_timer"] for warp in pair)
    test.check(overlap > 0, "the trace does not show the kernels side by side")


def tests():
    yield "truth_32_warps", many_warps
    yield "truth_wrapped_buffer", wrapped_buffer
    yield "truth_many_polls", many_polls
    yield "truth_rendezvous", rendezvous
    yield "truth_delays", planted_delays
    for case in "long_waits", "long_named", "one_second":
        yield f"truth_{case}", partial(long_waits, case)
    yield "truth_gemm_span", gemm_span
    for style in "pair", "fp8", "sparse":
        yield f"truth_counters_{style}", partial(counters, style)
