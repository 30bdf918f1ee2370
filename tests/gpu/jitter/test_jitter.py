"""--jitter shows at once the races that 1,000 plain launches hide, and changes nothing else."""

from functools import partial

from checks import Baseline, check_same_output

RACES = ["early_release", "unawaited_reader", "no_empty_wait"]
OPTIONS = ["--no-report", "--jitter=7"]
FIXED = Baseline("jitter", RACES, ["launches=1", "fixed=1"])
SMALL = ["launches=2", "m=1024", "n=2048", "k=1024"]
SOUND = [
    Baseline("ladder", ["multicast", "ping_pong", "stream_k", "deferred_store"], SMALL),
    Baseline("cutlass", ["pingpong"], SMALL),
    Baseline("warp-mma", ["gemm"], ["launches=2", "size=512"]),
]


def exposed(case, test):
    space, command = test.space, [*test.space.program("jitter"), case, "launches=1"]
    right = FIXED.run(space, case).lines("hash", case)
    plain = space.run([*command, "repeats=1000", "alone_from=0"], test.name).succeeded()
    test.equal("the output of 1,000 plain launches", plain.lines("hash", case), right)
    traced = space.record(test.name, OPTIONS, command).succeeded()
    test.check("--jitter=7" in traced.stderr, "the seed was not printed")
    test.check(traced.lines("hash", case) != right, "one launch with jitter was right")
    named = [(fault["kind"], fault["source_text"]) for fault in space.report(test.name)["faults"]]
    line = "barrier_arrive(" if case == "early_release" else "bulk_load("
    is_named = any(kind == "early_refill" and line in (text or "") for kind, text in named)
    test.check(is_named, f"the faults are {named}")
    test.remarks.append(", ".join(kind for kind, _ in named))


def unchanged(baseline, case, test):
    command = [*test.space.program(baseline.program), case, *baseline.options]
    traced = test.space.record(test.name, OPTIONS, command).succeeded()
    check_same_output(test, case, traced, baseline.run(test.space, case))
    launches = test.space.facts(test.name, "--summary")["launches"]
    test.equal("traced launches", len(launches), len(traced.lines("hash", case)))
    faults = test.space.report(test.name)["faults"]
    test.equal("faults", [fault["explanation"] for fault in faults], [])


def tests():
    for case in RACES:
        yield f"fault_jitter_{case}", partial(exposed, case)
    yield "fault_free_jitter_fixed", partial(unchanged, FIXED, RACES[0])
    for baseline in SOUND:
        for case in baseline.cases:
            yield f"fault_free_jitter_{case}", partial(unchanged, baseline, case)
