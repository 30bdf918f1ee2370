"""Runs the test programs, with and without the tracer, and reads what they leave."""

import argparse
import contextlib
import importlib.util
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77
# A GPU gives its counters to one process at a time.
COUNTERS = threading.Lock()

LADDER = [
    "no_overlap",
    "ring",
    "specialized",
    "persistent",
    "multicast",
    "async_epilogue",
    "ping_pong",
    "stream_k",
    "deferred_store",
    "fp8",
    "fused",
]
TORCH = [
    "torch_matmul",
    "torch_fp8",
    "cudnn_attention",
    "triton_matmul",
    "triton_persistent",
    "triton_specialized",
    "triton_pointers",
    "triton_attention",
]
# Real workloads, as (program, case).
WORKLOADS = [
    *(("torch", case) for case in TORCH),
    ("cutlass", "cooperative"),
    ("cutlass", "pingpong"),
    *(("ladder", case) for case in LADDER),
]


class Failure(Exception):
    """Nothing more can be checked."""


class Unavailable(Exception):
    """This machine lacks something that the test needs."""


def workload_name(program, case):
    return case if program == "torch" else f"{program}_{case}"


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str

    def succeeded(self):
        if self.status != 0:
            last = self.stderr.strip().splitlines()[-2:]
            raise Failure(f"exit status {self.status}: {' / '.join(last)}")
        return self

    def lines(self, tag, case):
        """The remaining words of the lines that start with the tag and the case."""
        rows = (line.split() for line in self.stdout.splitlines())
        return [row[2:] for row in rows if row[:2] == [tag, case]]

    def expected(self, case):
        return {what: int(count) for what, count in self.lines("expect", case)}

    def measured(self, case):
        return {int(row[0]): list(map(int, row[1:])) for row in self.lines("measured", case)}


@dataclass
class Workspace:
    build: Path
    folder: Path  # for traces and logs

    @property
    def tracer(self):
        return self.build / "bin/hopper-trace"

    def program(self, name):
        if name == "torch":
            if not all(map(importlib.util.find_spec, ("torch", "triton"))):
                raise Unavailable("PyTorch or Triton is not installed")
            return [sys.executable, "-B", HERE / "libraries/torch_programs.py"]
        path = self.build / f"tests/gpu-{name}"
        if not path.exists():
            raise Unavailable(f"{path.name} was not built")
        return [path]

    def run(self, command, log=None, environment=None, timeout=150):
        """Runs a command, and appends all that it said to the log of that name."""
        words = list(map(str, command))
        variables = {**os.environ, "GPU_TEST_LOCK": str(self.folder / "lock")}
        with subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env=variables | (environment or {}),
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                stdout, stderr = process.communicate()
                stderr += f"\nkilled after {timeout} s"
        if log:
            with (self.folder / f"{log}.log").open("a") as file:
                file.write(f"$ {shlex.join(words)}\n{stdout}{stderr}[{process.returncode}]\n\n")
        return Run(process.returncode, stdout, stderr)

    def record_fixture(self, name, options, program, words):
        """A trace keeps its command line, so this one holds no absolute path."""
        first, *rest = self.program(program)
        first = Path(first)
        rest = [os.path.relpath(word) if isinstance(word, Path) else word for word in rest]
        path = {"PATH": f"{first.parent}{os.pathsep}{os.environ['PATH']}"}
        return self.record(name, ["--no-report", *options], [first.name, *rest, *words], path)

    def trace(self, name):
        return self.folder / f"{name}.htrace"

    def record(self, name, options, command, environment=None):
        words = [self.tracer, "-o", self.trace(name), *options, "--", *command]
        return self.run(words, name, environment)

    def program_facts(self, name):
        """The trace's processes, timeline and launches, of which there may be none."""
        words = [self.build / "tests/program-facts", self.trace(name)]
        return json.loads(self.run(words).succeeded().stdout)

    def facts(self, name, *options):
        """The trace's raw contents. It has at least one launch."""
        words = [self.build / "tests/trace-facts", self.trace(name), *options]
        facts = json.loads(self.run(words).succeeded().stdout)
        if not facts["launches"]:
            raise NothingTraced(facts["notes"])
        return facts

    def report(self, name):
        words = [self.tracer, "report", self.trace(name), "--format", "json"]
        return json.loads(self.run(words).succeeded().stdout)


class NothingTraced(Failure):
    def __init__(self, notes):
        super().__init__(f"nothing was traced: {'; '.join(note['text'] for note in notes)}")
        self.refused = any(note["refusal"] and note["text"] for note in notes)


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("filter", nargs="?", default="", help="a regex that names must match")
    parser.add_argument(
        "--build",
        type=Path,
        default=HERE.parents[1] / "build",
        help="the build directory, or a copy of its bin/, lib/ and tests/",
    )
    parser.add_argument("--keep", type=Path, help="a directory for the traces and the logs")
    return parser


def have_hopper():
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True).startswith("9.")
    except (OSError, subprocess.CalledProcessError):
        return False


@contextlib.contextmanager
def open_workspace(arguments) -> Iterator[Workspace]:
    """Exits as a skipped test where there is no Hopper GPU."""
    if not have_hopper():
        print("skipped: no Hopper GPU")
        sys.exit(SKIPPED)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "lock").touch()
        yield Workspace(arguments.build.resolve(), folder)
