"""Runs gemm-ladder for the tests, the benchmark and the recorder."""

import subprocess
import sys
from pathlib import Path

NO_GPU = 77


def shape_options(shape):
    m, n, k = shape.split("x")
    return ["--m", m, "--n", n, "--k", k]


def run(*command):
    """The command's standard output. Exits as skipped if the machine has no Hopper."""
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)
    if result.returncode == NO_GPU:
        print(result.stderr, end="")
        sys.exit(NO_GPU)
    if result.returncode:
        raise AssertionError(f"{' '.join(words)}\n{result.stdout}{result.stderr}")
    return result.stdout


def own_kernels(programs: Path):
    names = [line.split()[0] for line in run(programs / "gemm-ladder", "--list").splitlines()]
    return [name for name in names if not name.startswith("cublas")]


def require_gpu(programs: Path):
    run(programs / "gemm-ladder", "--kernel", "ring", "--size", 8, "--rounds", 0)


def microseconds(programs, shape, options):
    output = run(programs / "gemm-ladder", *shape_options(shape), *options.split())
    print(f"gemm-ladder {options}\n{output}", flush=True)
    return {line.split()[0]: float(line.split()[1]) for line in output.splitlines()[2:]}
