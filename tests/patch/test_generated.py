"""Random kernels, built with each set of compiler flags, are patched and pass both checks.

Usage: test_generated.py FOLDER [PATCH_FILE]. With only the folder, it compiles them into it.
"""

import subprocess
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))
from generated.kernels import COMPILERS, Kernel, build_module

FOLDER = Path(sys.argv.pop(1))
PATCH_FILE = sys.argv.pop(1) if sys.argv[1:] else None
KERNELS_IN_MODULE = 3
DETAILS = ["pipeline", "full", "outline", "jitter"]


class Generated(unittest.TestCase):
    def test_a_seed_gives_the_same_kernel_each_time(self):
        first, again, other = (Kernel(name, COMPILERS[0]).source() for name in "aab")
        self.assertEqual(first, again)
        self.assertNotEqual(first.splitlines()[1:-4], other.splitlines()[1:-4])

    def test_every_kernel_is_patched(self):
        for seed in range(len(COMPILERS)):
            with self.subTest(seed=seed):
                details = DETAILS[seed % len(DETAILS) :] + DETAILS
                command = [PATCH_FILE, FOLDER / f"{seed}.cubin", *details]
                done = subprocess.run(command, capture_output=True, text=True, check=False)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertEqual(done.stdout.count(": patched"), KERNELS_IN_MODULE)


def compile_modules():
    FOLDER.mkdir(parents=True, exist_ok=True)
    # The build takes module 0 for all of them, so it comes last.
    for seed in reversed(range(len(COMPILERS))):
        build_module(seed, FOLDER, KERNELS_IN_MODULE)


if __name__ == "__main__":
    if PATCH_FILE:
        unittest.main()
    else:
        compile_modules()
