"""The Python frames of a launch, under this Python and every other that is on the PATH."""

import json
import shutil
import subprocess
import sys
import unittest

from mock_machine import BUILD, MockMachineTest

KNOWN_MINORS = range(10, 16)
# Stand-ins with the paths and the calling conventions of the real ones.
PACKAGES = {
    "triton/runtime/jit.py": """
class JITFunction:
    def run(self, *args, grid, warmup, **kwargs):
        kwargs["debug"] = False
        args[0].launch(b"first", 1)
""",
    "torch/autograd/graph.py": """
def backward(gpu):
    gpu.launch_from_native_thread(b"second")
""",
}
PROGRAM = """
import sys
sys.path.insert(0, "site-packages")
from torch.autograd.graph import backward
from triton.runtime.jit import JITFunction
def größe(depth):
    if depth:
        return größe(depth - 1)
    # A gap in the lines.


    JITFunction().run(
        gpu, grid=1, warmup=False, BLOCK=128, num_warps=8
    )
gpu.push_range(b"step")
größe(2)
backward(gpu)
gpu.launch_from_native_thread(b"plain")
gpu.runs()
"""


def pythons():
    found = {sys.executable} if sys.version_info.minor in KNOWN_MINORS else set()
    for minor in KNOWN_MINORS:
        path = shutil.which(f"python3.{minor}")
        asking = [path, "-c", "import ctypes, sys; print(sys.executable)"]
        if path and not (result := subprocess.run(asking, capture_output=True)).returncode:
            found.add(result.stdout.decode().strip())
    return sorted(found)


class Origins(MockMachineTest):
    def setUp(self):
        super().setUp()
        self.install_build()
        for name, text in PACKAGES.items():
            path = self.work / "site-packages" / name
            path.parent.mkdir(parents=True)
            path.write_text(text)

    def shapes(self, *options):
        tracer = self.prefix / "bin/hopper-trace", "--no-report", "-o", "a.htrace", *options
        self.run_program(PROGRAM, *tracer)
        facts = json.loads(self.run_command(BUILD / "tests/program-facts", "a.htrace").stdout)
        return {shape["kernel"]: shape for shape in facts["parts"][0]["shapes"]}

    def users_lines(self, shape):
        lines = (self.root / "program.py").read_text().splitlines()
        frames = (frame for frame in shape["python"] if frame["users"])
        return [(frame["function"], lines[frame["line"] - 1].strip()) for frame in frames]

    def test_frames_and_configuration(self):
        if not pythons():
            self.skipTest("the tracer knows no Python on this machine")
        for self.python in pythons():
            with self.subTest(self.python):
                shapes = self.shapes()
                first, second = shapes["first"], shapes["second"]
                self.assertEqual(
                    self.users_lines(first),
                    [("größe", "JITFunction().run(")]
                    + [("größe", "return größe(depth - 1)")] * 2
                    + [("<module>", "größe(2)")],
                )
                self.assertEqual((first["python"][0]["line"], first["nvtx"]), (5, "step"))
                self.assertEqual(first["configuration"], "BLOCK=128, num_warps=8")
                self.assertEqual(self.users_lines(second), [("<module>", "backward(gpu)")])
                self.assertEqual(second["nvtx"], "step")
                # Outside a backward pass, another thread's line need not be the launch's.
                self.assertEqual(shapes["plain"]["python"], [])

    def test_no_origins(self):
        first = self.shapes("--no-origins")["first"]
        self.assertEqual((first["python"], first["configuration"]), ([], None))
        self.assertEqual(first["nvtx"], "step")


if __name__ == "__main__":
    unittest.main()
