"""Runs a copy of hopper-trace in an empty directory, on a mock driver."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["HT_BUILD"])
MOCK_CUDA = BUILD / "tests/mock/libcuda.so.1"
MOCK_TRACED = str(BUILD / "tests/mock-traced")
LEAKS = Path(__file__).resolve().parents[1] / "pictures/leaks.supp"


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


class MockMachineTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="ht [cli] ")).resolve()
        self.addCleanup(shutil.rmtree, self.root)
        self.work, self.bin = self.root / "work", self.root / "tree/bin"
        for directory in (self.work, self.bin, self.root / "tree/lib", self.root / "tmp"):
            directory.mkdir(parents=True)
        self.tool = shutil.copy(BUILD / "bin/hopper-trace", self.bin)
        (self.bin / "hopper-trace-report").symlink_to(BUILD / "bin/hopper-trace-report")
        write_script(self.bin / "hopper-trace-patch", "exit 1")
        self.library = write_script(self.root / "tree/lib/libhopper-trace-inject.so", "")
        nvdisasm = write_script(self.root / "nvdisasm", "echo 'tools, release 13.0, V13.0.85'")
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.root),
            "TMPDIR": str(self.root / "tmp"),
            "LD_LIBRARY_PATH": str(MOCK_CUDA.parent),
            "HOPPER_TRACE_CUPTI": str(MOCK_CUDA),
            "HOPPER_TRACE_NVDISASM": str(nvdisasm),
            "LSAN_OPTIONS": f"suppressions={LEAKS}:print_suppressions=0",
        }

    def start(self, *args, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        merged = {k: str(v) for k, v in {**self.env, **(env or {})}.items() if v is not None}
        return subprocess.Popen(
            [self.tool, *args], cwd=self.work, env=merged, text=True, **{**pipes, **options}
        )

    def run_tool(self, *args, status=0, stdin="", **options):
        with self.start(*args, **options) as process:
            stdout, stderr = process.communicate(stdin, timeout=120)
        self.assertEqual(process.returncode, status, stderr)
        return subprocess.CompletedProcess(args, status, stdout, stderr)

    def assert_one_message(self, result, *parts):
        self.assertRegex(result.stderr, r"\Ahopper-trace: [^\n]*\n\Z")
        for part in parts:
            self.assertIn(part, result.stderr)

    def report(self, *traces):
        return json.loads(self.run_tool("report", *traces, "--format", "json").stdout)

    def files(self):
        return sorted(path.name for path in self.work.iterdir())
