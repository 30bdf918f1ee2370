"""A traced run finds the memory, signals, stacks, descriptors and CUPTI that a plain run does."""

from functools import partial

from workspace import COUNTERS, Unavailable

from .recording import results
from .test_cuda import ALL, DEFAULT, FOLD, command, complete


def memory(test):
    plain = test.space.run(command(test, "fill_memory"), f"{test.name}_untraced").succeeded()
    words = command(test, "fill_memory", f"free_mib={plain.expected('fill_memory')['free_mib']}")
    traced = test.space.record(test.name, ["--no-report", *ALL], words).succeeded()
    test.equal("results", results(traced), results(plain))
    test.equal("outcomes", traced.lines("printed", "fill_memory"), [["cudaSuccess"]] * 6)
    launches = test.space.program_facts(test.name)["launches"]
    test.equal("traced before each way", [x["ordinal"] for x in launches].count(0), 6)
    test.remarks.append(f"{len(launches)} of 12 launches traced")


def with_counters(test, case, options, *words):
    with COUNTERS:
        recording = complete(test, case, options, *words)
    if recording.says("metrics", "ERR_NVGPUCTRPERM"):
        raise Unavailable("this user may not read the GPU's counters")
    return recording, [launch for launch in recording.launches if launch["metrics"]]


def host_answers(test):
    _, counted = with_counters(test, "host_answers", [], "launches=4")
    test.equal("counted", [launch["ordinal"] for launch in counted], [2])


def host_answers_late(test):
    recording, _ = with_counters(test, "host_answers", [], "launches=4", "behind=1")
    test.check(recording.says("metrics", "other work"), "no word on the missing counters")


def counted_nodes(test):
    recording, _ = with_counters(test, "plain_nodes", [])
    shapes = recording.shapes("3mix")
    # Each reads its words once, of which L2 can hold 50 MiB at most.
    read = sorted(x["metrics"]["dram__bytes_read.sum"] / 2**20 for x in shapes if x["metrics"])
    test.check(len(read) == 2 and 78 < read[0] < 135 and 206 < read[1] < 265, f"MiB read: {read}")
    test.equal("beside others", sum("beside" in str(x["not_counted"]) for x in shapes), 1)
    test.equal("kernels in the timeline", len(recording.activities("kernel")) // 12, 7)
    test.equal("replays in the timeline", len(recording.activities("graph")), 12)
    recording, _ = with_counters(test, "plain_nodes", [], "answers=1")
    test.check(not any(x["metrics"] for x in recording.shapes("3mix")), "the host was kept waiting")


def small_stack(test):
    _, counted = with_counters(test, "small_stack", [], "launches=4")
    test.equal("counted launches", len(counted), 1)


def green_counters(test):
    recording, counted = with_counters(test, "green", ["--launch-skip", "0", "--metrics"])
    test.equal("counted", [launch["ordinal"] for launch in counted], [2])
    test.check(recording.says("metrics", "green context"), "no word on the missing counters")


def same_as_plain(case, printed, test):
    recording = complete(test, case, DEFAULT)
    test.equal("printed", recording.run.lines("printed", case), printed)


def cache_preference(test):
    recording = complete(test, "cache_preference", ALL)
    test.equal("launches", recording.ordinals("crowd"), [0, 1, 2])
    resident = [int(count) for _, count in recording.run.lines("printed", "cache_preference")]
    test.check(resident[0] < resident[1], f"the preference changed nothing: {resident}")


def resized_clusters(test):
    test.equal("launches", complete(test, "resized_clusters", ALL).ordinals(FOLD), [0, 1, 2, 3])


def own_cupti(case, test):
    finder = ["printenv", "HOPPER_TRACE_CUPTI"]
    path = test.space.record(f"{test.name}_path", ["--no-report"], finder).stdout.strip()
    environment = {"HOPPER_TRACE_CUPTI": path}
    if not results(test.space.run(command(test, case), environment=environment).succeeded()):
        raise Unavailable("HOPPER_TRACE_CUPTI must name the CUPTI of CUDA 13.2 or later")
    recording = complete(test, case, ALL, environment=environment)
    test.equal("kernels that it saw", recording.run.lines("printed", case)[0][0], "3")
    test.equal("launches", recording.ordinals(FOLD), [0, 4])
    last = recording.launches[-1]
    test.check(-1e6 < last["start"] - last["host"] < 5e9, "the clock is off after the profile")


def tests():
    counting = host_answers, host_answers_late, counted_nodes, small_stack, green_counters
    for function in *counting, cache_preference, resized_clusters, memory:
        yield f"program_{function.__name__}", function
    for case, printed in ("own_handler", "15"), ("closed_descriptors", "0"):
        yield f"program_{case}", partial(same_as_plain, case, [[printed]])
    for case in "own_clock", "second_versions":
        yield f"program_{case}", partial(own_cupti, case)
