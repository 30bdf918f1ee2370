"""Runs hopper-trace-report and the simulator from the build named by HT_BUILD."""

import functools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
BUILD = Path(os.environ.get("HT_BUILD", RECORDINGS.parents[1] / "build"))
REPORT = BUILD / "bin" / "hopper-trace-report"
SIMULATE = BUILD / "tests" / "ht-simulate"


def run(*arguments):
    return subprocess.run(
        [REPORT, *map(str, arguments)], capture_output=True, text=True, check=False
    )


def output(*arguments):
    result = run(*arguments)
    if result.returncode:
        raise AssertionError(f"exit {result.returncode}: {result.stderr}")
    return result.stdout


def report(*arguments):
    return json.loads(output("report", "--format", "json", *arguments))


@functools.cache
def last_launch(path):
    return report(path)["launches"][-1]


def finding(launch, cause):
    absent = {"predicted_speedup": 1, "alarm": False}
    absent |= dict.fromkeys(["lost_pct", "untraced_pct", "lost_cycles"], 0)
    return next((found for found in launch["findings"] if found["cause"] == cause), absent)


class SimulatedCase(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.traces = 0

    def simulate(self, settings="", *more):
        self.traces += 1
        path = self.directory / f"synthetic-{self.traces}.htrace"
        subprocess.run([SIMULATE, path, *settings.split(), *more], check=True)
        return path
