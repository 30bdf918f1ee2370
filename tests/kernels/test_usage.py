"""What gemm-ladder says before it needs a GPU.

Usage: test_usage.py GEMM_LADDER
"""

import os
import subprocess
import sys
import unittest


def ladder(*arguments):
    no_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.argv[1], *arguments]
    return subprocess.run(command, env=no_gpu, capture_output=True, text=True, check=False)


class Usage(unittest.TestCase):
    def assert_refused(self, arguments, message):
        result = ladder(*arguments.split())
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn(message, result.stderr)

    def test_every_listed_kernel_is_accepted(self):
        names = [line.split()[0] for line in ladder("--list").stdout.splitlines()]
        self.assertLessEqual({"no-overlap", "stream-k", "sparse", "cublas"}, set(names))
        result = ladder("--kernel", ",".join(names * 5))
        self.assertEqual(result.returncode, 77)
        self.assertIn("need a Hopper", result.stderr)

    def test_unsupported_shapes(self):
        self.assert_refused("--n 1001", "n must be a multiple of 8; try 1008")
        self.assert_refused("--kernel ring --k 4", "k must be a multiple of 8; try 8")
        self.assert_refused("--kernel fp8 --k 1000", "k must be a multiple of 16; try 1008")

    def test_unsupported_rings(self):
        self.assert_refused("--kernel ring --stages 5", "ring runs with 1 to 4 stages, not 5")
        self.assert_refused("--kernel ping-pong --stages 1", "2 to 5 stages, not 1")

    def test_bad_numbers(self):
        for text in ("0", "-4", "4k", "1e3", "99999999999999999999999"):
            self.assert_refused(f"--m {text}", f"from 1 to 1048576, not '{text}'")

    def test_bad_words(self):
        self.assert_refused("--kernel ring,rnig", "there is no kernel 'rnig'")
        self.assert_refused("ring", "name kernels with --kernel")
        self.assert_refused("--fast", "--help")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
