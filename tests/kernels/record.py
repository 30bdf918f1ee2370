"""Records demo.htrace and the fixtures in ladder/: every kernel, and each rung beside the one that
it improves on. The manifest gives their untraced times, from a run with both kernels in it.

Usage: record.py BIN_DIRECTORY RECORDINGS_DIRECTORY
"""

import json
import sys
from pathlib import Path

from ladder import microseconds, run, shape_options

# The idle time that a step aims at, the kernels before and after it, and a shape that shows it.
STEPS = [
    ("no_overlap", "no-overlap", "ring", "2048x2048x4096"),
    ("issue_gap", "ring", "specialized", "2048x2048x4096"),
    ("prologue", "specialized", "persistent", "4096x4096x1024"),
    ("memory_bound", "persistent", "multicast", "2048x2048x4104"),
    ("exposed_epilogue", "multicast", "async-epilogue", "4096x4096x1024"),
    ("exposed_epilogue", "async-epilogue", "ping-pong", "3072x8448x512"),
    ("idle_sms", "async-epilogue", "stream-k", "2304x2304x4096"),
    ("exposed_epilogue", "async-epilogue", "deferred-store", "4096x4096x1024"),
]
# These also carry the SM counters.
COUNTED = ["deferred-store", "fp8", "sparse", "fused"]
COUNTED_SHAPE = "2048x4096x2048"


def record(programs, directory, kernel, shape, metrics="--no-metrics"):
    """Traces one warm launch, from the middle of a row of untraced ones."""
    trace = directory / f"{kernel}-{shape}.htrace"
    tracer = [programs / "hopper-trace", "-o", trace, "-k", "gemm", "-s", 16, "-c", 1, metrics]
    options = ["--kernel", kernel, *shape_options(shape), "--no-check", "--rounds", 3]
    if not trace.exists():
        run(*tracer, "--no-report", "--", programs / "gemm-ladder", *options)
    return trace.name


def record_step(programs, directory, cause, before, after, shape):
    times = microseconds(programs, shape, f"--kernel {before},{after}")
    step = {"cause": cause, "shape": shape, "measured_speedup": times[before] / times[after]}
    for side, kernel in (("before", before), ("after", after)):
        file = record(programs, directory, kernel, shape)
        step[side] = {"kernel": kernel, "file": file, "untraced_us": times[kernel]}
    return step


def record_demo(programs, trace):
    """Traces the middle launch of each rung's row of eleven."""
    rungs = ",".join(dict.fromkeys(kernel for step in STEPS for kernel in step[1:3]))
    tracer = [programs / "hopper-trace", "-o", trace, "-k", "gemm", "-s", 5, "--launch-every", 11]
    options = ["--kernel", rungs, "--k", 1024, "--no-check", "--rounds", 1]
    run(*tracer, "--metrics", "--no-report", "--", programs / "gemm-ladder", *options)


def main():
    programs, directory = Path(sys.argv[1]), Path(sys.argv[2]) / "ladder"
    directory.mkdir(parents=True, exist_ok=True)
    for stale in directory.glob("*x*x*.htrace"):
        stale.unlink()
    manifest = {
        "device": run(programs / "gemm-ladder", "--kernel", "ring", "--rounds", 0).split(";")[0],
        "steps": [record_step(programs, directory, *step) for step in STEPS],
        "counted": [record(programs, directory, k, COUNTED_SHAPE, "--metrics") for k in COUNTED],
    }
    (directory / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")
    record_demo(programs, directory.with_name("demo.htrace"))


if __name__ == "__main__":
    main()
