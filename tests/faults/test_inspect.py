"""What `inspect` warns of in real compiler output."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("warned.cu")
BUILD = Path(os.environ["HT_BUILD"])
LINES = SOURCE.read_text().splitlines()


def inspect(cubin, *options):
    return subprocess.run(
        [BUILD / "bin/hopper-trace", "inspect", cubin, *options],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | {"HOPPER_TRACE_NVDISASM": os.environ["HT_NVDISASM"]},
    )


def warnings(cubin, *options):
    kernels = json.loads(inspect(cubin, "--format", "json", *options).stdout)["kernels"]
    return {kernel["short_name"]: kernel["warnings"] for kernel in kernels}


def mark_at(source):
    name, line = source.split(":")
    return name == SOURCE.name and LINES[int(line) - 1].partition(" // ")[2]


class Warnings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.cubin = Path(folder.name) / "warned.cubin"
        options = ["-arch=sm_90a", "-std=c++17", "-lineinfo", "-cubin", "-o", cls.cubin]
        kernels = SOURCE.parents[2] / "kernels"
        subprocess.run([os.environ["HT_NVCC"], *options, "-I", kernels, SOURCE], check=True)

    def test_each_race_is_named_at_its_line_and_its_sound_form_is_clean(self):
        found = warnings(self.cubin)
        planted = {"own_operand": "missing_fence", "store_warp": "missing_fence"}
        for name, kind in (planted | {"exchange": "peer_exit"}).items():
            with self.subTest(name):
                (warning,) = found[f"{name}<false>"]
                self.assertEqual((warning["kind"], mark_at(warning["source"])), (kind, kind))
                if name in planted:
                    self.assertEqual(mark_at(warning["cause_source"]), "written")
                self.assertEqual(found[f"{name}<true>"], [])

    def test_a_warning_fails_only_on_request(self):
        plain = inspect(self.cubin, "-k", "exchange<false>")
        self.assertEqual(plain.returncode, 0)
        self.assertRegex(plain.stdout, r"warned\.cu:\d+: warning: .* \[peer_exit\]")
        for name, status in ("exchange<false>", 1), ("exchange<true>", 0):
            gated = inspect(self.cubin, "-k", name, "--fail-on-warning")
            self.assertEqual(gated.returncode, status)


if __name__ == "__main__":
    unittest.main()
