"""Extra work at a known line is the first line of its finding, with the share that removing it
saves, and the right limit. A planted line ends with its case's name.

To judge the traces that a run has kept, with no GPU, in tests/gpu:
    python3 -m lines.test_lines BUILD FOLDER
"""

import contextlib
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from checks import Test, check_same_output
from workspace import COUNTERS, HERE, Workspace

TOLERANCE = 10  # points of the finding
WARM = 7  # a launch that is traced at pipeline detail by default
SHAPE = ["m=3072", "n=2816", "k=512", "launches=12", "alone_from=1"]
TWO_SMS = "--sms", "0,1"


@dataclass(frozen=True)
class Planted:
    cause: str
    because: str
    sms: tuple = TWO_SMS


IN_STEP = ["special_function", "fp32_math", "conversions", "index_math", "global_access"]
TRITON = {name: Planted("exposed_compute", name) for name in [*IN_STEP, "bank_conflicts"]}
CUDA = TRITON | {
    "spills": Planted("register_spills", "spills"),
    "loop": Planted("exposed_compute", "fp32_math"),
    "branch": Planted("exposed_compute", "fp32_math"),
    "epilogue_special": Planted("exposed_epilogue", "special_function"),
    "epilogue_banks": Planted("exposed_epilogue", "bank_conflicts"),
    # SMs differ in their way to L2, and only their own events say in which finding they lose by it.
    "epilogue_global": Planted("exposed_epilogue", "global_access", sms=()),
    "producer": Planted("slow_producer", "index_math"),
    "prologue": Planted("prologue", "special_function"),
}


def record(test, name, command, sms, counted):
    options = ["--no-report", *sms, "--metrics" if counted else "--no-metrics"]
    with COUNTERS if counted else contextlib.nullcontext():
        test.space.record(name, options, command).succeeded()


def last_detailed(space, name):
    return [each for each in space.report(name)["launches"] if each["detail"] != "outline"][-1]


def untraced_cycles(launch):
    return launch["untraced_duration_ns"] * launch["clock_ghz"]


def planted_line(command_for, name, planted, test):
    """Tests run side by side, so each has a control of its own."""
    record(test, f"{test.name}_control", command_for(test.space, "control"), planted.sms, False)
    counted = planted.because == "bank_conflicts"
    record(test, test.name, command_for(test.space, name), planted.sms, counted)
    judge(name, planted, test)


def judge(name, planted, test):
    control = last_detailed(test.space, f"{test.name}_control")
    launch = last_detailed(test.space, test.name)
    finding = next(each for each in launch["findings"] if each["cause"] == planted.cause)
    first = finding["lines"][0]
    saved_of_launch = 100 * (1 - untraced_cycles(control) / untraced_cycles(launch))
    saved = 100 * saved_of_launch / finding["untraced_pct"]
    shares = f"its share is {first['share_pct']:.0f}%, and removing it saves {saved:.0f}%"
    test.check(first["text"].endswith(f" {name}"), f"the first line is {first['text']}")
    test.check(abs(first["share_pct"] - saved) <= TOLERANCE, shares)
    test.equal("the line's limit", first["because"], planted.because)
    test.equal("the finding's limit", finding["because"], planted.because)
    test.remarks.append(shares)


def with_marks(name, test):
    """Returns a launch, and whether it got marks. The first run leaves their twin in the
    cache, so that the second has it in time."""
    command = [*in_cuda(test.space, name), "launches=200"]
    untraced = test.space.run(command, test.name).succeeded()
    for _ in range(2):
        options = ["--no-report", "--no-metrics", *TWO_SMS]
        run = test.space.record(test.name, options, command, {"HOPPER_TRACE_DEBUG": "1"})
        check_same_output(test, name, run.succeeded(), untraced)
    launches = test.space.report(test.name)["launches"]
    return next(each for each in launches if each["ordinal"] == WARM), " marks in " in run.stderr


def marks_find_the_slow_one_of_two(test):
    launch, marked = with_marks("loop_and_loads", test)
    test.check(marked, "no marks were ordered")
    first = next(each for each in launch["findings"] if each["cause"] == "exposed_compute")[
        "lines"
    ][0]
    test.check(first["text"].endswith(" loop_and_loads"), f"the first line is {first['text']}")
    test.check(first["measured"], "its share is an estimate")
    test.equal("the line's limit", first["because"], "global_access")
    test.remarks.append(f"its share is {first['share_pct']:.0f}%")


def explained_code_gets_no_marks(test):
    test.check(not with_marks("special_function", test)[1], "marks were ordered")


def in_cuda(space, name):
    return [*space.program("lines"), name, *SHAPE]


def in_triton(space, name):
    return [*space.program("torch")[:-1], HERE / "lines/triton_lines.py", name]


def tests():
    for name, planted in CUDA.items():
        yield f"lines_cuda_{name}", partial(planted_line, in_cuda, name, planted)
    yield "lines_marks_loop_and_loads", marks_find_the_slow_one_of_two
    yield "lines_marks_not_needed", explained_code_gets_no_marks
    for name, planted in TRITON.items():
        yield f"lines_triton_{name}", partial(planted_line, in_triton, name, planted)


def judge_kept(build, folder):
    failed = False
    for language, cases in ("cuda", CUDA), ("triton", TRITON):
        for name, planted in cases.items():
            test = Test(f"lines_{language}_{name}", Workspace(Path(build), Path(folder)))
            judge(name, planted, test)
            outcome = "FAIL" if test.problems else "ok"
            print(f"{outcome:4} {test.name:30} {'; '.join(test.problems or test.remarks)}")
            failed |= bool(test.problems)
    return failed


if __name__ == "__main__":
    sys.exit(judge_kept(*sys.argv[1:]))
