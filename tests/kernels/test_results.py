"""Every kernel gives the right result, the same bits each time, and the same bits when traced.

Usage: test_results.py BIN_DIRECTORY [TEST...]
"""

import json
import sys
import tempfile
import unittest
from pathlib import Path

from ladder import own_kernels, require_gpu, run, shape_options

PROGRAMS = Path(sys.argv[1])
KERNELS = own_kernels(PROGRAMS)
RAGGED = "3000x3080x2064"  # Every edge is partial, and stream-K splits its last wave.


def hashing(shape, *options, kernels=KERNELS):
    chosen = ["--kernel", ",".join(kernels)]
    return [PROGRAMS / "gemm-ladder", *chosen, *shape_options(shape), "--hash", *options]


class Untraced(unittest.TestCase):
    def assert_right(self, shape, *options, kernels=KERNELS):
        with self.subTest(shape=shape, options=options):
            output = run(*hashing(shape, *options, kernels=kernels))
            self.assertEqual(output.count(" ok, "), len(kernels))

    def test_shapes(self):
        for shape in (RAGGED, "1x8x16", "5000x4104x80", "300x520x8208", "4224x4360x336"):
            self.assert_right(shape)

    def test_shallow_rings(self):
        self.assert_right(RAGGED, "--stages", 3)
        self.assert_right(RAGGED, "--stages", 2)
        self.assert_right(RAGGED, "--stages", 1, kernels=[k for k in KERNELS if k != "ping-pong"])

    def test_examples(self):
        self.assertEqual(run(PROGRAMS / "example-bias-activation", 1000).count(" ok, "), 3)
        self.assertEqual(run(PROGRAMS / "example-dependent-launch", 3000).count(" ok, "), 2)


class Traced(unittest.TestCase):
    def test_identical_output(self):
        command = hashing(RAGGED)
        with tempfile.TemporaryDirectory() as directory:
            trace = Path(directory) / "ladder.htrace"
            traced = run(PROGRAMS / "hopper-trace", "-o", trace, "-c", 1000, "--", *command)
            report = json.loads(run(PROGRAMS / "hopper-trace", "report", trace, "--format", "json"))
        self.assertEqual(traced, run(*command))
        self.assertEqual(len({launch["kernel"] for launch in report["launches"]}), len(KERNELS))


if __name__ == "__main__":
    require_gpu(PROGRAMS)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
