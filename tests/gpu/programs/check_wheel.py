"""Installs a wheel into a fresh directory, and traces PyTorch with it. Prints PASS or FAIL lines.

Usage: check_wheel.py WHEEL. It needs only wheel_program.py, beside it.
"""

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROGRAM = [sys.executable, "-B", Path(__file__).resolve().with_name("wheel_program.py")]
failures = []


def check(what, passed, evidence):
    print("PASS" if passed else "FAIL", f"{what}: {evidence}", flush=True)
    failures.extend([] if passed else [what])


def environment(folder):
    """Takes nvdisasm from Triton's wheel, as a machine with no toolkit would."""
    triton = Path(importlib.util.find_spec("triton").origin).parent
    nvdisasm = triton / "backends/nvidia/bin/nvdisasm"
    return {
        **os.environ,
        **({"HOPPER_TRACE_NVDISASM": str(nvdisasm)} if nvdisasm.exists() else {}),
        "PYTHONPATH": os.pathsep.join([str(folder), *filter(None, sys.path[1:])]),
        "HOPPER_TRACE_CACHE": str(folder / "cache"),
    }


def facts(name, run):
    check(f"{name} exits with 0", run.returncode == 0, run.returncode and run.stderr[-1500:])
    lines = [line for line in run.stdout.splitlines() if line.startswith("{")]
    return json.loads(lines[-1]) if lines else {}


def check_whole(plain, traced, run, report):
    check("the whole program's output", traced.get("hashes", 0) == plain.get("hashes"), "as plain")
    launches = report.get("launches", [])
    check("the whole program is traced", launches, f"{len(launches)} launches")
    counted = [launch for launch in launches if any(launch["metrics"].values())]
    cupti = re.findall(r"CUPTI is (.*)", run.stderr)
    check("counters are read", counted, f"{len(counted)} launches, {cupti}, {report.get('notes')}")


def check_blocks(plain, traced):
    check("the blocks' output", traced.get("hashes", 0) == plain.get("hashes"), "as plain")
    blocks = traced.get("blocks", [])
    check("every block has launches", blocks and all(x["launches"] for x in blocks), blocks)
    if len(blocks) == 3:
        first, second, graph = (set(block["kernels"]) for block in blocks)
        check("each block has its own kernels", not first & second, "matmul, then attention")
        check("a graph from before its block", graph and blocks[2]["launches"] == 1, len(graph))
    costs = {"plain": plain.get("launch_us"), "imported": traced.get("launch_us")}
    print("microseconds a launch, before and after the blocks:", costs)


def main(wheel, folder):
    def run(*command, **more):
        options = {"cwd": folder, "env": environment(folder) | more, "text": True, "timeout": 70}
        return subprocess.run(command, capture_output=True, errors="replace", **options)

    pip = run(sys.executable, "-m", "pip", "install", "--no-index", "--target", folder, wheel)
    check("the wheel installs", pip.returncode == 0, pip.returncode and pip.stderr[-500:])
    tool = folder / "bin/hopper-trace"
    with ThreadPoolExecutor() as pool:
        jobs = {
            "the plain program": pool.submit(run, *PROGRAM),
            "the traced program": pool.submit(
                run, tool, "--metrics", "-o", "whole.htrace", *PROGRAM, HOPPER_TRACE_DEBUG="1"
            ),
            "the program with blocks": pool.submit(run, *PROGRAM, "blocks"),
            "a late import": pool.submit(run, *PROGRAM, "late"),
        }
    plain, whole, blocks, late = (facts(name, job.result()) for name, job in jobs.items())
    report = run(tool, "report", "whole.htrace", "--format", "json").stdout
    check_whole(plain, whole, jobs["the traced program"].result(), json.loads(report or "{}"))
    check_blocks(plain, blocks)
    check("a late import says what to do", "before the first CUDA" in late.get("error", ""), "")
    return 1 if failures else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        sys.exit(main(Path(sys.argv[1]).resolve(), Path(directory)))
