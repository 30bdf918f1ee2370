"""`hopper-trace inspect` on real compiler output, in every container."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import MockMachineTest

NVCC = Path(os.environ["HT_NVCC"])
SOURCE = Path(__file__).resolve().with_name("kernels.cu")
NAMES = ["loader<256>", "loader<512>"]


def run(*command):
    subprocess.run(command, cwd=Inspect.built, check=True)


def fatbin(name, *options):
    run(NVCC.resolve().with_name("fatbinary"), "-64", f"--create={name}", *options)
    return (Inspect.built / name).read_bytes()


class Inspect(MockMachineTest):
    @classmethod
    def setUpClass(cls):
        cls.built = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.built)
        (cls.built / "old.cu").write_text("__global__ void old(int *p) { *p = 1; }")
        run(NVCC, "-arch=sm_90a", "-lineinfo", "-cubin", SOURCE, "-o", "k.cubin")
        run(NVCC, "-arch=sm_80", "-cubin", "old.cu", "-o", "old.cubin")
        run(NVCC, "-arch=compute_80", "-fatbin", "old.cu", "-o", "ptx.fatbin")
        run(NVCC, "-arch=sm_90a", "-c", "-Xcompiler=-fPIC", SOURCE, "-o", "k.o")
        run("ar", "rc", "k.a", "k.o")
        run("cc", "-shared", "k.o", "-o", "k.so")

    def setUp(self):
        super().setUp()
        self.env["HOPPER_TRACE_NVDISASM"] = os.environ["HT_NVDISASM"]

    def kernels(self, file, *options):
        result = self.run_tool("inspect", self.built / file, "--format", "json", *options)
        listing = json.loads(result.stdout)
        self.assertEqual(listing["schema"], 1)
        return sorted(listing["kernels"], key=lambda kernel: kernel["name"])

    def names(self, file, *options):
        return [kernel["short_name"] for kernel in self.kernels(file, *options)]

    def test_lists_sites_with_their_lines(self):
        line = 1 + SOURCE.read_text().split("// the wait")[0].count("\n")
        (kernel,) = self.kernels("k.cubin", "-k", "loader<256>")
        self.assertEqual((kernel["traceable"], kernel["reason"]), (True, None))
        sources = {site["kind"]: site["source"] for site in kernel["sites"]}
        self.assertLessEqual({"tma_load", "mbarrier_arrive", "barrier_sync"}, set(sources))
        self.assertEqual(sources["mbarrier_wait"], f"kernels.cu:{line}")
        text = self.run_tool("inspect", self.built / "k.cubin").stdout
        self.assertRegex(text, rf"mbarrier_wait +kernels.cu:{line}")
        self.assertIn("2 of 2 kernels can be traced", text)

    def test_finds_cubins_in_any_container(self):
        (self.built / "array").write_bytes(b"abc" + (self.built / "k.cubin").read_bytes() + b"d")
        for file in ("k.o", "k.a", "k.so", "array"):
            self.assertEqual(self.names(file, "-k", "512"), NAMES[1:], file)

    def test_unpacks_compressed_cubins_and_skips_other_architectures(self):
        images = [f"--image3=kind=elf,sm={x}" for x in ("80,file=old.cubin", "90a,file=k.cubin")]
        known = subprocess.check_output([NVCC, "--help"], text=True)
        modes = ("speed", "size") if "--compress-mode" in known else (None,)  # LZ4, zstd
        for mode in modes:
            choice = [f"--compress-mode={mode}"] if mode else []
            packed = fatbin("packed", "--compress-all", *choice, *images)
            self.assertLess(len(packed), (self.built / "k.cubin").stat().st_size)
            self.assertEqual(self.names("packed"), NAMES)

    def test_says_why_another_architecture_cannot_be_traced(self):
        (kernel,) = self.kernels("old.cubin")
        self.assertFalse(kernel["traceable"])
        self.assertIn("sm_80", kernel["reason"])

    def test_patches_every_kernel_of_a_cubin(self):
        self.kernels("k.cubin", "--patched", "out.cubin")
        command = [os.environ["HT_NVDISASM"], "-c", self.work / "out.cubin"]
        functions = subprocess.check_output(command, text=True).split("\n.text.")[1:]
        self.assertEqual(["SR_CLOCKLO" in text for text in functions], [True, True])

    def test_patched_replaces_only_its_own_output(self):
        cubin = shutil.copy(self.built / "k.cubin", self.work)
        for _ in range(2):
            self.run_tool("inspect", cubin, "--format", "JSON", "--patched", "out.cubin")
        (self.work / "link").symlink_to("out.cubin")
        before = {path: path.read_bytes() for path in self.work.iterdir()}
        for source, output, cause in (
            ("k.cubin", "k.cubin", "is the input"),
            ("out.cubin", "link", "is the input"),
            ("out.cubin", "k.cubin", "not a file that hopper-trace wrote"),
        ):
            result = self.run_tool("inspect", source, "--patched", output, status=1)
            self.assert_one_message(result, cause)
        self.assertEqual({path: path.read_bytes() for path in self.work.iterdir()}, before)

    def test_bad_input(self):
        cubin = self.built / "k.cubin"
        (self.work / "cut").write_bytes(cubin.read_bytes()[:999])
        (self.work / "empty").touch()
        (self.work / "two").write_bytes(b"." + cubin.read_bytes() * 2)
        for args, cause in (
            (["absent"], "No such file"),
            (["."], "directory"),
            (["/dev/zero"], "device"),
            (["empty"], "no CUDA kernel"),
            ([self.tool], "no CUDA kernel"),
            (["cut"], "cannot be read"),
            ([self.built / "ptx.fatbin"], "only PTX"),
            ([cubin, "-k", "gemm"], "no kernel that matches"),
            (["two", "--patched", "out"], "has several"),
            ([self.built / "old.cubin", "--patched", "out"], "was not written"),
            ([cubin, "-k", "256", "--patched", "absent/out"], "cannot write absent/out"),
        ):
            self.assert_one_message(self.run_tool("inspect", *args, status=1), cause)
        for tool in ("/absent", "/bin/false"):
            result = self.run_tool("inspect", cubin, status=1, env={"HOPPER_TRACE_NVDISASM": tool})
            self.assert_one_message(result, tool)
        self.assert_one_message(self.run_tool("inspect", status=2), "one file")


if __name__ == "__main__":
    unittest.main()
