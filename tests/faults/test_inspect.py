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
RACES = "missing_fence", "peer_exit"


def inspect(cubin, *options):
    return subprocess.run(
        [BUILD / "bin/hopper-trace", "inspect", cubin, *options],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | {"HOPPER_TRACE_NVDISASM": os.environ["HT_NVDISASM"]},
    )


def by_kernel(cubin, field):
    kernels = json.loads(inspect(cubin, "--format", "json").stdout)["kernels"]
    return {kernel["short_name"]: kernel[field] for kernel in kernels}


def compile_to(cubin, *options):
    command = [os.environ["HT_NVCC"], "-arch=sm_90a", "-std=c++17", "-lineinfo", "-cubin", *options]
    subprocess.run([*command, "-o", cubin, "-I", SOURCE.parents[2] / "kernels", SOURCE], check=True)
    return cubin


def mark_at(source):
    name, line = source.split(":")
    return name == SOURCE.name and LINES[int(line) - 1].partition(" // ")[2]


class Warnings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.cubin = compile_to(Path(folder.name) / "warned.cubin")

    def test_each_race_is_named_at_its_line_and_its_sound_form_is_clean(self):
        found = by_kernel(self.cubin, "warnings")
        planted = {"own_operand": "missing_fence", "store_warp": "missing_fence"}
        for name, kind in (planted | {"exchange": "peer_exit"}).items():
            with self.subTest(name):
                (warning,) = found[f"{name}<false>"]
                self.assertEqual((warning["kind"], mark_at(warning["source"])), (kind, kind))
                if name in planted:
                    self.assertEqual(mark_at(warning["cause_source"]), "written")
                self.assertEqual(found[f"{name}<true>"], [])

    def test_unoptimized_code_has_the_same_races_and_the_same_math(self):
        """There each commit is a WGMMA of its own, which does no work."""

        def races_and_math(cubin):
            warnings, sites = by_kernel(cubin, "warnings"), by_kernel(cubin, "sites")
            return {
                name: (
                    [one["kind"] for one in warnings[name] if one["kind"] in RACES],
                    [site["label"] for site in sites[name] if "GMMA" in (site["label"] or "")],
                )
                for name in sites
            }

        found = races_and_math(compile_to(self.cubin.with_name("slow.cubin"), "-Xptxas", "-O0"))
        self.assertEqual(found, races_and_math(self.cubin))
        self.assertEqual(found["own_operand<true>"], ([], ["HGMMA.64x256x16.F32.BF16"]))

    def test_a_warning_fails_only_on_request(self):
        plain = inspect(self.cubin, "-k", "exchange<false>")
        self.assertEqual(plain.returncode, 0)
        self.assertRegex(plain.stdout, r"warned\.cu:\d+: warning: .* \[peer_exit\]")
        for name, status in ("exchange<false>", 1), ("exchange<true>", 0):
            gated = inspect(self.cubin, "-k", name, "--fail-on-warning")
            self.assertEqual(gated.returncode, status)


if __name__ == "__main__":
    unittest.main()
