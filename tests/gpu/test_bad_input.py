"""Bad input gets one clear message. The program still runs if it can, and keeps its status."""

import re

from workspace import SKIPPED

STATUS = 7


def check_message(test, run, status, pattern):
    test.equal("exit status", run.status, status)
    said = [line for line in run.stderr.splitlines() if line.startswith("hopper-trace")]
    said = [line for line in said if not line.startswith("hopper-trace: wrote ")]
    test.check(len(said) == 1 and re.search(pattern, said[0]), f"it said {said}")
    test.remarks += said


def then_fail(test, case):
    """A command that runs the case and, if all went well, exits with a status of its own."""
    return ["sh", "-c", f'"$@" && exit {STATUS}', "sh", *test.space.program("truth"), case]


def check_ran(test, run, case):
    test.equal("launches that the program made", len(run.lines("hash", case)), 4)


def missing_program(test):
    run = test.space.record(test.name, [], [test.space.folder / "absent"])
    check_message(test, run, 127, "absent.*No such file")
    test.check(not test.space.trace(test.name).exists(), "a trace was written")


def no_gpu(test):
    command = [*test.space.program("truth"), "delays"]
    run = test.space.record(test.name, [], command, {"CUDA_VISIBLE_DEVICES": ""})
    check_message(test, run, SKIPPED, "GPU|device")


def no_nvdisasm(test):
    absent = {"HOPPER_TRACE_NVDISASM": str(test.space.folder / "absent")}
    run = test.space.record(test.name, ["--no-metrics"], then_fail(test, "delays"), absent)
    check_message(test, run, STATUS, "nvdisasm")
    check_ran(test, run, "delays")


def no_such_kernels(test):
    run = test.space.record(test.name, ["--no-metrics"], then_fail(test, "no_pipeline"))
    check_message(test, run, STATUS, "TMA or tensor cores")
    check_ran(test, run, "no_pipeline")


def unwritable_output(test):
    output = test.space.folder / "lock" / "under-a-file.htrace"  # not even root can write there
    command = [test.space.tracer, "--no-metrics", "-o", output, "--", *then_fail(test, "delays")]
    run = test.space.run(command, test.name, {"TMPDIR": str(test.space.folder)})
    check_message(test, run, STATUS, "under-a-file|lock")
    check_ran(test, run, "delays")
    test.check("hopper-trace: wrote " in run.stderr, "the trace was not saved elsewhere")


def report_on(test, name, contents):
    path = test.space.trace(name)
    path.write_bytes(contents)
    return test.space.run([test.space.tracer, "report", path, "--format", "json"], test.name)


def foreign_trace(test):
    run = report_on(test, test.name, b'{"traceEvents": []}\n' * 100)
    check_message(test, run, 1, f"{test.name}.htrace")


def damaged_trace(test):
    """A real trace, cut short or overwritten, gives what it has and never passes for whole."""
    run = test.space.record(test.name, ["--no-metrics"], then_fail(test, "uneven_warps"))
    test.equal("exit status of a traced run", run.status, STATUS)
    test.check(test.space.report(test.name)["complete"], "the whole trace is called incomplete")
    whole = test.space.trace(test.name).read_bytes()
    middle = len(whole) // 2
    holed = whole[:middle] + b"\xa5" * 64 + whole[middle + 64 :]
    for name, contents in ("cut", whole[:middle]), ("holed", holed):
        run = report_on(test, f"{test.name}_{name}", contents)
        test.check(run.status in (0, 1), f"{name}: exit status {run.status}")
        admitted = re.search(r'"complete": ?false', run.stdout) or (run.status and run.stderr)
        test.check(admitted, f"{name}: the damage went unmentioned")


def tests():
    for function in (
        missing_program,
        no_gpu,
        no_nvdisasm,
        no_such_kernels,
        unwritable_output,
        foreign_trace,
        damaged_trace,
    ):
        yield f"bad_{function.__name__}", function
