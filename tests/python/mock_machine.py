"""Runs Python programs against an installed tree, on the mock driver and with the mock patcher."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

BUILD = Path(os.environ["HT_BUILD"])
MOCKS = BUILD / "tests/inject"
ROOT = Path(__file__).resolve().parents[2]

# `gpu` is workload.c.
PREAMBLE = f"""
import ctypes, os
gpu = ctypes.CDLL({str(BUILD / "tests/libmock-workload.so")!r})
def traced(trace):
    return [launch["symbol"] for launch in trace.launches]
def fails(action, *arguments, **options):
    try:
        result = action(*arguments, **options)
        result.__enter__()
    except hopper_trace.Error as error:
        return str(error)
    raise AssertionError("no error")
"""


class MockMachineTest(unittest.TestCase):
    python = sys.executable

    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="ht 100% ")).resolve()
        self.addCleanup(shutil.rmtree, self.root)
        self.work, self.prefix, self.temporary = (self.root / x for x in ("work", "prefix", "tmp"))
        self.work.mkdir()
        self.temporary.mkdir()
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.root),
            "TMPDIR": str(self.temporary),
            "LD_LIBRARY_PATH": str(MOCKS),
            "HOPPER_TRACE_CUPTI": str(MOCKS / "libcuda.so.1"),
            "HOPPER_TRACE_NVDISASM": str(MOCKS / "mock-patcher"),
        }
        if "HT_PRELOAD" in os.environ:
            self.env["LD_PRELOAD"] = os.environ["HT_PRELOAD"]
            self.env["ASAN_OPTIONS"] = "detect_leaks=0:verify_asan_link_order=0"

    def use_mock_patcher(self):
        shutil.copy(MOCKS / "mock-patcher", self.prefix / "bin/hopper-trace-patch")

    def install_build(self):
        (self.prefix / "bin").mkdir(parents=True)
        for program in ("hopper-trace", "hopper-trace-report"):
            shutil.copy(BUILD / "bin" / program, self.prefix / "bin")
        self.use_mock_patcher()
        (self.prefix / "lib").symlink_to(BUILD / "lib")

    def run_command(self, *command, status=0, **env):
        options = {"cwd": self.work, "env": self.env | env, "text": True, "timeout": 120}
        result = subprocess.run(command, capture_output=True, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def run_program(self, code, *launcher, **options):
        (self.root / "program.py").write_text(PREAMBLE + textwrap.dedent(code))
        return self.run_command(*launcher, self.python, "-B", self.root / "program.py", **options)
