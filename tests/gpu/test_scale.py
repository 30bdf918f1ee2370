"""Very many launches or CTAs, a launch of seconds, and a GPU with hardly any memory free."""

import time

from checks import check_same_output, check_warps

QUIET = ["--no-report", "--no-metrics"]
SOAK_KERNELS = ["ring", "specialized", "multicast", "async_epilogue", "ping_pong"]
SOAK_LAUNCHES = 100_000
DEFAULT_BUFFER_BYTES = 128 << 20


def trace_beside_plain(test, program, cases, words, options=()):
    command = [*test.space.program(program), *cases, *words]
    plain = test.space.run(command, f"{test.name}_untraced").succeeded()
    traced = test.space.record(test.name, [*QUIET, *options], command).succeeded()
    for case in cases:
        check_same_output(test, case, traced, plain)
    test.remarks.append(f"{test.space.trace(test.name).stat().st_size / 1e6:.1f} MB")
    return traced


def soak(test):
    words = ["m=256", "n=512", "k=256", f"launches={SOAK_LAUNCHES // len(SOAK_KERNELS)}"]
    trace_beside_plain(test, "ladder", SOAK_KERNELS, words, ["-s", 0])
    launches = test.space.program_facts(test.name)["launches"]
    test.equal("traced launches", len(launches), SOAK_LAUNCHES)
    test.equal("launches with a loss", sum(launch["lost"] > 0 for launch in launches), 0)
    test.equal("launches with no time", sum(not launch["duration"] for launch in launches), 0)
    for kernel in {launch["kernel"] for launch in launches}:
        counts = {launch["events"] for launch in launches if launch["kernel"] == kernel}
        test.check(0 not in counts and len(counts) <= 2, f"events, muted or not: {counts}")


def check_report(test, run, style, percent):
    """The busy share is right, even when it comes from a part of the launch."""
    start = time.monotonic()
    launch = test.space.report(test.name)["launches"][-1]
    test.remarks.append(f"report in {time.monotonic() - start:.1f} s")
    facts = test.space.facts(test.name, "--summary")["launches"][-1]
    (cycles,) = run.measured(style)[facts["ordinal"]]
    busy = 100 * run.expected(style)["tensor_cycles"] / facts["sms"] / cycles
    error = test.close("tensor busy, percent", launch["tensor_busy_pct"], busy, percent)
    test.remarks.append(f"busy share {error:+.1f}% off; {facts['lost_records']} records lost")
    test.close("span against CUPTI, ns", facts["span_ns"], facts["duration_ns"])
    test.equal("a loss is reported", bool(launch["lost_events"]), bool(facts["lost_records"]))
    size = test.space.trace(test.name).stat().st_size
    test.check(size < DEFAULT_BUFFER_BYTES, f"the trace takes {size} bytes")


def many_ctas(test):
    run = trace_beside_plain(test, "planted", ["unified"], ["ctas=100000", "steps=8", "launches=3"])
    check_report(test, run, "unified", percent=5)
    launch = test.space.facts(test.name)["launches"][-1]
    check_warps(test, launch)
    heard = [warp for warp in launch["warps"] if warp["warp"] == 0]
    written = {warp["records"] + warp["lost_records"] for warp in heard}
    test.equal("different numbers of records, kept or lost", len(written), 1)


def long_launch(test):
    words = ["rounds=500", "steps=10000", "launches=1"]
    run = trace_beside_plain(test, "planted", ["pair"], words)
    check_report(test, run, "pair", percent=2)
    launch = test.space.facts(test.name)["launches"][-1]
    check_warps(test, launch)
    test.check(launch["duration_ns"] > 2e9, "the launch took under 2 s")
    consumers = [warp for warp in launch["warps"] if warp["warp"] in (4, 8)]
    written = {warp["records"] + warp["lost_records"] for warp in consumers}
    test.equal("different numbers of records, kept or lost", len(written), 1)


def full_gpu(test):
    run = trace_beside_plain(test, "planted", ["pair"], ["leave_mib=128"])
    check_report(test, run, "pair", percent=3)
    check_warps(test, test.space.facts(test.name)["launches"][-1])


def tests():
    yield "scale_soak", soak
    yield "scale_many_ctas", many_ctas
    yield "scale_long_launch", long_launch
    yield "scale_full_gpu", full_gpu
