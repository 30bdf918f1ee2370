"""Every way to launch, graphs, selection, counters and endings, on a small CUDA program."""

import shutil
import signal
from functools import partial

from workspace import COUNTERS, Unavailable

from .recording import COOPERATIVE, COUNTED, UNFINISHED, record, record_healthy

FOLD, FOLD_EARLY = "4fold", "fold_early"
ALL = ["--launch-skip", "0", "--no-metrics"]
DEFAULT = ["--no-metrics"]


def command(test, case, *words):
    return [*test.space.program("programs"), case, "launches=1", "patience=60", *words]


def complete(test, case, options, *words, environment=None):
    recording = record_healthy(test, command(test, case, *words), options, environment)
    test.check(recording.parts[0]["complete"], "the trace is marked partial")
    return recording


def forms(loading, test):
    recording = complete(test, "forms", ALL, environment={"CUDA_MODULE_LOADING": loading})
    test.equal("clusters", [launch["cluster"] for launch in recording.of(FOLD)], [1, 2, 1])
    test.equal("cooperative", [x["flags"] & COOPERATIVE for x in recording.of("together")], [4])
    copies = [item["name"] for item in recording.activities("copy")]
    test.equal("copies", copies, ["host to device", "device to host"])


def one_name(loading, test):
    recording = complete(test, "one_name", DEFAULT, environment={"CUDA_MODULE_LOADING": loading})
    test.equal("launches", recording.ordinals("add"), [0] * 8)


def reset(test):
    test.equal("launches", complete(test, "reset", DEFAULT).ordinals(FOLD), [0] * 3)


def threads(test):
    test.equal("launches", complete(test, "threads", ALL).ordinals(FOLD), list(range(401)))


def overlaps(launches):
    pairs = zip(launches, launches[1:], strict=False)
    return sum(b["start"] < a["start"] + a["duration"] for a, b in pairs)


def dependent(test):
    launches = complete(test, "dependent", [*ALL, "--buffer", "4M"]).of(FOLD_EARLY)
    test.equal("launches", len(launches), 6)
    test.check(overlaps(launches) >= 3, f"only {overlaps(launches)} of 5 pairs overlap")


def green(test):
    recording = complete(test, "green", ALL)
    granted = recording.run.expected("green")["sms"]
    test.equal("SMs", [launch["sms"] == granted for launch in recording.launches], [1, 1, 0])


def nvtx(test):
    recording = complete(test, "marked", [*ALL, "--nvtx", "chosen"])
    test.equal("launches", recording.ordinals(FOLD), [10, 11, 12])
    ranges = [(x["name"], x["domain"], x["depth"]) for x in recording.activities("range")]
    wanted = [("all", None, 0), ("chosen", None, 1)] + [("launch", "library", 0)] * 30
    test.equal("ranges", sorted(ranges), wanted)


def profiler_start(test):
    recording = complete(test, "marked", [*ALL, "--profile-from-start", "off"], "profiler=1")
    test.equal("launches", recording.ordinals(FOLD), [20, 21, 22])


def captured(test):
    recording = complete(test, "captured", DEFAULT)
    early = recording.of(FOLD_EARLY)
    replays = [launch["ordinal"] // 2 for launch in early[::2]]
    test.check(replays[0] == 0 and len(replays) >= 6 and replays[-1] >= 100, f"replays {replays}")
    test.equal("clusters", [x["cluster"] for x in recording.of(FOLD)], [1, 2] * len(replays))
    test.check(overlaps(early) >= len(replays) - 1, "tracing ended the overlap")
    test.check(all(x["untraced"] for x in recording.launches), "a node has no untraced time")
    test.equal("kernels", sum("fold" in x["name"] for x in recording.activities("kernel")), 800)
    test.check(all(x["size"] for x in recording.activities("kernel")), "a node has no shape")
    test.equal("replays in the timeline", len(recording.activities("graph")), 200)
    test.remarks.append(f"replays {replays}")


def built(test):
    recording = complete(test, "built", ALL)
    test.equal("launches", recording.ordinals(FOLD), [0, 1, 2, 3, 5, 7, 8, 9])
    events = {launch["ordinal"]: launch["events"] for launch in recording.of(FOLD)}
    test.check(events[5] < events[3] == events[9], "the node's update was lost")
    test.check(recording.says("untraced", "child graph"), "no reason for the child graph's kernel")


def shapes(test):
    recording = complete(test, "several_shapes", DEFAULT)
    test.equal("launches", recording.ordinals(FOLD), [0, 2, 7, 20, 31, 33, 38, 51])
    outlined = [x["ordinal"] for x in recording.outlines if FOLD in x["kernel"]]
    test.equal("outlines", outlined, [4, 6, 35, 37])
    test.equal("calls of each shape", [x["launches"] for x in recording.shapes(FOLD)], [31, 31])
    test.equal("with a salt", [x["launches"] for x in recording.shapes(FOLD_EARLY)], [100])
    test.check(all(x["ctas_per_sm"] for x in recording.shapes()), "a shape has no occupancy")
    known = {shape["id"] for shape in recording.shapes()}
    test.equal("shapes in the timeline", {x["size"] for x in recording.activities("kernel")}, known)


def named_without_pipeline(test):
    with COUNTERS:
        recording = record(test, command(test, "several_shapes"), ["-k", "scale"])
    if recording.says("metrics", "ERR_NVGPUCTRPERM"):
        raise Unavailable("this user may not read the GPU's counters")
    (shape,) = recording.shapes("scale")
    test.equal("why it has no counters", shape["not_counted"], None)
    # It reads 128 MiB, of which L2 can hold 50 at most.
    read = shape["metrics"].get("dram__bytes_read.sum", 0) / 2**20
    test.check(70 < read < 140, f"it read {read:.0f} MiB")


def timeline_off(test):
    recording = complete(test, "late_shape", [*DEFAULT, "--timeline", "off"])
    test.check(len(recording.parts[0]["windows"]) >= 2, "the timeline was never off")
    test.check(all(x["untraced"] for x in recording.launches), "a launch has no untraced time")
    test.equal("late launches", sum(not x["node"] for x in recording.launches), 2)
    replays = len(recording.activities("graph"))
    test.check(20 < replays < 150, f"the timeline has {replays} replays")


def million(test):
    recording = complete(test, "million", DEFAULT)
    sizes = [kilobytes // 1024 for (kilobytes,) in recording.run.measured("million").values()]
    test.check(max(sizes) - sizes[1] < 32, f"memory grew: {sizes} MiB")
    test.check(recording.parts[0]["activity_count"] >= 10**6, "the timeline lacks launches")
    test.remarks.append(f"{sizes} MiB")


def counted(test, options, launches, *words):
    with COUNTERS:
        recording = complete(test, "repeated", options, f"launches={launches}", *words)
    for launch in recording.launches:
        test.equal("has counters", bool(launch["metrics"]), bool(launch["flags"] & COUNTED))
    strangers = {
        x["name"] for x in recording.activities("kernel") if not x["name"].startswith("_Z")
    }
    test.equal("kernels that are not the program's", strangers, set())
    return recording, {x["ordinal"]: x["metrics"] for x in recording.launches if x["metrics"]}


def counters(test):
    recording, found = counted(test, [], 10)
    if recording.says("metrics", "ERR_NVGPUCTRPERM"):
        raise Unavailable("this user may not read the GPU's counters")
    test.equal("notes", [note["text"] for note in recording.notes("metrics")], [])
    test.equal("counted by default", {k: len(v) for k, v in found.items()}, {2: 9})
    back_to_back, found = counted(test, [], 20, "burst=10")
    test.equal("counted in a burst", list(found), [10])
    test.equal("folds", sum("fold" in x["name"] for x in back_to_back.activities("kernel")), 20)
    _, found = counted(test, ["--metrics=sm__ctas_launched,sm__warps_launched.sum"], 3)
    wanted = {"sm__ctas_launched.sum": 6, "sm__warps_launched.sum": 24}
    test.equal("counted on request", found, {0: wanted, 2: wanted})
    recording, _ = counted(test, ["--metrics=sm__no_such_thing"], 1)
    test.check(recording.says("metrics", "no metric sm__no_such_thing"), "no word on a bad name")


def under_ncu(test):
    if not shutil.which("ncu"):
        raise Unavailable("ncu is not installed")
    words = ["ncu", "--clock-control", "none", "--metrics", "sm__ctas_launched.sum", "-k", "fold"]
    tracer = [test.space.tracer, "-o", test.space.trace(test.name), "--no-report"]
    with COUNTERS:
        run = test.space.run([*words, *tracer, *command(test, "repeated")], test.name)
    test.check("sm__ctas_launched.sum" in run.stdout, "ncu profiled nothing")
    test.check("hopper-trace: " in run.stderr, "no word that we stood aside")


def ending(case, words, flags, is_complete, test):
    recording = record(test, command(test, case, *words), ALL)
    test.equal("unfinished", [x["flags"] & UNFINISHED for x in recording.launches], [flags])
    test.check(all(launch["events"] for launch in recording.launches), "a launch has no events")
    test.equal("complete", recording.parts[0]["complete"], is_complete)


ENDINGS = {
    "no_wait": ("no_wait", [], 0, True),
    "exit": ("quick_end", [], 0, False),
    "term": ("signalled", [f"signal={signal.SIGTERM:d}"], 0, False),
    "kill": ("signalled", [f"signal={signal.SIGKILL:d}", "pause_ms=1000"], 0, False),
    "crash": ("signalled", [f"signal={signal.SIGSEGV:d}", "pause_ms=1000"], 0, False),
    "stuck": ("interrupted", [], UNFINISHED, False),
    "stuck_copy": ("interrupted", ["copy=1"], UNFINISHED, False),
    "stuck_queued_copy": ("interrupted", ["queued_copy=1"], UNFINISHED, False),
    "fault": ("faulted", [], 0, False),
}


def tests():
    for function in counters, under_ncu, million, reset, threads, dependent, green, nvtx:
        yield f"program_{function.__name__}", function
    for function in profiler_start, captured, built, shapes, timeline_off, named_without_pipeline:
        yield f"program_{function.__name__}", function
    for function in forms, one_name:
        for loading in "LAZY", "EAGER":
            yield f"program_{function.__name__}_{loading.lower()}", partial(function, loading)
    for name, arguments in ENDINGS.items():
        yield f"program_ending_{name}", partial(ending, *arguments)
