"""On real recordings, each rung shrinks the idle time that it aims at.

Usage: test_recordings.py HOPPER_TRACE_REPORT
"""

import functools
import json
import math
import sys
import unittest
from pathlib import Path

from ladder import run

RECORDINGS = Path(__file__).parents[1] / "recordings" / "ladder"
MANIFEST = json.loads((RECORDINGS / "manifest.json").read_text())


@functools.cache
def launch_of(file):
    report = json.loads(run(sys.argv[1], "report", RECORDINGS / file, "--format", "json"))
    (launch,) = report["launches"]
    return launch


def lost_ns(file, cause):
    launch = launch_of(file)
    percent = sum(each["lost_pct"] for each in launch["findings"] if each["cause"] == cause)
    return launch["duration_ns"] * percent / 100


class Recordings(unittest.TestCase):
    def test_each_step_shrinks_its_bubble(self):
        for step in MANIFEST["steps"]:
            before, after = step["before"]["file"], step["after"]["file"]
            with self.subTest(after):
                lost = lost_ns(before, step["cause"])
                self.assertGreater(lost, 0.05 * launch_of(before)["duration_ns"])
                self.assertLess(lost_ns(after, step["cause"]), 0.6 * lost)

    def test_the_variants_do_the_work_of_their_shape(self):
        for file, k_of_one in zip(MANIFEST["counted"], (16, 32, 32, 16), strict=True):
            with self.subTest(file):
                volume = math.prod(map(int, Path(file).stem.split("-")[-1].split("x")))
                self.assertEqual(launch_of(file)["wgmmas"], volume // (64 * 256 * k_of_one))

    def test_a_slow_step_is_not_taken_for_a_deferred_epilogue(self):
        for file in [*MANIFEST["counted"], MANIFEST["steps"][-1]["after"]["file"]]:
            with self.subTest(file):
                m, n, _ = map(int, Path(file).stem.split("-")[-1].split("x"))
                self.assertEqual(launch_of(file)["tiles"], m * n // (128 * 256))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
