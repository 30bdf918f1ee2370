"""Hangs and barrier mistakes, on the GPU. With --keep, fault_NAME.htrace are the recordings that
tests/recordings/faults holds as NAME.htrace."""

import os
import signal
import subprocess
import time
from functools import partial

from faults.catalog import CATALOG, GAVE_UP, PEER_LEAVES, RACES, TRAPPED, problems_with
from workspace import WORKLOADS, workload_name

TIMEOUT, GRACE = 0.3, 2.0
LEAST_CHECKED = 0.95
DEFAULTS = ["launches=1", "bad_cta=2"]
BLOCKING = {"CUDA_LAUNCH_BLOCKING": "1"}
STUCK = "stopped making progress"
EXPLAINED = "left running"
# Correct kernels with unusual protocols.
UNUSUAL = [
    ("awkward", "half_warps lone_lane loads_from_lanes early_warps early_lanes divergent_calls"),
    ("awkward", "wait_peek wait_counted library_barrier bulk_copies remote_arrivals spin_loops"),
    ("planted", "cluster gated ping_pong steps=32"),
    ("planted", "ping_pong_last solo_split unified unified_drained steps=32"),
]


class Watched:
    """A run under the tracer, with the time of each line that it says on standard error.
    With `interrupt`, it gets Ctrl-C a while after that many launches."""

    def __init__(self, test, options, words, interrupt=0, environment=None):
        space = test.space
        program = space.program("faults")[0]
        command = [space.tracer, "-o", space.trace(test.name), *options, program.name, *words]
        path = f"{program.parent}:{os.environ['PATH']}"
        self.lines = []
        with subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ
            | {"PATH": path, "GPU_TEST_LOCK": str(space.folder / "lock")}
            | (environment or {}),
        ) as process:
            for line in process.stderr:
                self.lines.append((time.monotonic(), line))
                interrupt -= line == "launched\n"
                if interrupt == 0 and line == "launched\n":
                    time.sleep(3)
                    process.send_signal(signal.SIGINT)
        self.status = process.returncode
        self.said = " ".join("".join(line for _, line in self.lines).split())
        log = "".join(f"{at - self.lines[0][0]:6.2f} {line}" for at, line in self.lines)
        (space.folder / f"{test.name}.log").write_text(f"{log}[{self.status}]\n")

    def delay(self, words):
        """From the last launch before those words to the words."""
        launched = None
        for at, line in self.lines:
            if words in line:
                return at - launched
            launched = at if line == "launched\n" else launched
        return None


def check_live(test, run, words=EXPLAINED):
    delay = run.delay(words)
    test.check(delay is not None, "nothing was said while it was stuck")
    if delay is not None:
        test.check(delay <= TIMEOUT + GRACE, f"explained only after {delay:.2f} s")
        test.remarks.append(f"explained {delay - TIMEOUT:.2f} s after the timeout")


def planted_fault(planted, test):
    options = ["--no-report", "--hang-timeout", TIMEOUT, *planted.options.split()]
    run = Watched(test, options, [*DEFAULTS, *planted.command.split()])
    test.equal("exit status", run.status, 0)
    if planted.hangs:
        check_live(test, run)
    elif planted.hangs is False:
        test.check(STUCK not in run.said, "it was taken for a hang")
    test.problems += problems_with(planted, test.space.report(test.name)["faults"])


def host_carries_on(sequel, test):
    """Some calls wait for the stuck kernel inside the driver."""
    words = ["relay_expect_more", *DEFAULTS, f"then={sequel}", "give_up_ms=3000"]
    check_live(test, Watched(test, ["--no-report", "--hang-timeout", TIMEOUT], words))


def killed(test):
    options = ["--hang-timeout", TIMEOUT, "--kill-on-hang", "--detail", "full"]
    run = Watched(test, options, ["relay_expect_more", *DEFAULTS, "give_up_ms=4000"])
    test.equal("exit status", run.status, -signal.SIGKILL)
    check_live(test, run, "is killed")
    test.equal("explanations", run.said.count("4,096 of 4,112 bytes"), 1)


def interrupted(test):
    words = ["relay_expect_more", *DEFAULTS, "give_up_ms=6000"]
    run = Watched(test, ["--detail", "full"], words, interrupt=1)
    test.equal("exit status", run.status, -signal.SIGINT)
    test.check("4,096 of 4,112 bytes" in run.said, "the hang was not explained")


def interrupted_with_no_options(test):
    """The third launch is traced by default, and some of its warps are muted."""
    words = ["gemm_fewer_steps", "bad_cta=2", "launches=3", "bad_launch=2", "give_up_ms=6000"]
    run = Watched(test, [], words, interrupt=3)
    test.check("hangs in its 3rd launch" in run.said, "the hang was not explained")
    test.check("consumers (warps 4-11) wait" in run.said, "the muted warps were left out")


def gave_up(test):
    """Its waits time out long before the watchdog would look."""
    words = ["relay_expect_more", *DEFAULTS, "give_up_ms=300"]
    Watched(test, ["--no-report", "--detail", "full"], words)
    test.problems += problems_with(GAVE_UP, test.space.report(test.name)["faults"])


def gave_up_with_no_options(test):
    planted = RACES["go_ahead_missing"]
    run = Watched(test, [], [planted.command, *DEFAULTS, "give_up_ms=500"])
    test.check(all(said in run.said for said in planted.words), "record did not explain it")
    test.problems += problems_with(planted, test.space.report(test.name)["faults"])


def launch_fails(planted, environment, test):
    """With no options. A wait that traps does so far below our timeout."""
    words = [planted.command, *DEFAULTS, "give_up_ms=1000"]
    run = Watched(test, [], words, environment=environment)
    test.equal("exit status", run.status, 1)
    test.check(all(said in run.said for said in planted.words), "record did not explain it")
    test.problems += problems_with(planted, test.space.report(test.name)["faults"])


def launch_blocking(test):
    """The launch's call lasts as long as the hang, so the program says nothing until it is over."""
    options = ["--no-report", "--hang-timeout", TIMEOUT, "--detail", "full"]
    words = ["relay_expect_more", *DEFAULTS]
    run = Watched(test, options, words, environment=BLOCKING)
    test.equal("exit status", run.status, 0)
    test.check(STUCK in run.said.partition("launched")[0], "nothing was said while it was stuck")
    test.problems += problems_with(GAVE_UP, test.space.report(test.name)["faults"])


def untraced(test):
    options = ["--no-report", "--hang-timeout", TIMEOUT, "-c", 1]
    run = Watched(test, options, ["relay_expect_more", "launches=2", "bad_launch=1"])
    check_live(test, run, "not traced")


def no_false_report(program, words, test):
    options = ["--no-report", "--no-metrics", "--detail", "full", "-c", 1]
    command = [*test.space.program(program), *words, "launches=1"]
    test.space.record(test.name, options, command).succeeded()
    report = test.space.report(test.name)
    test.equal("launches checked", report["barriers_checked"]["launches"], len(report["launches"]))
    test.check(report["launches"], "nothing was traced")
    test.equal("faults", [fault["explanation"] for fault in report["faults"]], [])
    test.remarks.append(str(report["barriers_checked"]))
    return report["barriers_checked"]


def nearly_all_checked(program, words, test):
    checked = no_false_report(program, words, test)
    phases = checked["phases"] + checked["unchecked_phases"]
    whole = checked["phases"] - checked["phases_with_unchecked_bytes"]
    test.check(whole >= LEAST_CHECKED * phases, f"too few phases checked: {checked}")


def tests():
    for program, case in WORKLOADS:
        name = f"fault_free_{workload_name(program, case)}"
        yield name, partial(nearly_all_checked, program, [case, "k=1024"])
    for number, (program, cases) in enumerate(UNUSUAL):
        yield f"fault_free_{program}_{number}", partial(no_false_report, program, cases.split())
    for function in (
        interrupted,
        interrupted_with_no_options,
        killed,
        gave_up,
        gave_up_with_no_options,
        launch_blocking,
        untraced,
    ):
        yield f"fault_{function.__name__}", function
    for planted in TRAPPED, PEER_LEAVES:
        yield f"fault_{planted.command}", partial(launch_fails, planted, {})
        yield f"fault_{planted.command}_blocking", partial(launch_fails, planted, BLOCKING)
    for number, sequel in enumerate(["copy", "free", "new_kernel", "full_queue"], 1):
        yield f"fault_then_{sequel}", partial(host_carries_on, number)
    for name, planted in (CATALOG | RACES).items():
        yield f"fault_{name}", partial(planted_fault, planted)
