"""What `make package` wrote. The wheel is installed, and run on the mock driver."""

import re
import subprocess
import sys
import tarfile
import unittest
import zipfile

from mock_machine import BUILD, ROOT, MockMachineTest

PROGRAMS = {f"hopper-trace{name}" for name in ("", "-patch", "-report", "-view")}
TRACER = "libhopper-trace-inject.so"
# Every glibc system has these.
SYSTEM = {"libc", "libm", "libdl", "libpthread", "librt", "libgcc_s"}
SYSTEM |= {"ld-linux-x86-64", "ld-linux-aarch64"}


def package(pattern):
    return max(BUILD.glob(pattern), key=lambda path: path.stat().st_mtime)


def output(*command):
    return subprocess.check_output(command, text=True)


class Packages(MockMachineTest):
    def check_programs(self, tree):
        files = [path for path in tree.rglob("*") if path.is_file()]
        binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
        self.assertEqual({path.name for path in binaries}, {*PROGRAMS, TRACER})
        self.assertIn("py.typed", [path.name for path in files])
        for path in binaries:
            headers = output("readelf", "--dynamic", "--version-info", "--wide", path)
            minors = [int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)]
            self.assertLessEqual(max(minors), 28, path.name)
            self.assertNotRegex(headers, "RPATH|RUNPATH|GLIBC_ABI")
            needed = set(re.findall(r"NEEDED.*\[(.*?)\.so", headers)) - SYSTEM
            own = {"libSDL2-2.0", "libcairo"} if path.name.endswith("view") else set()
            self.assertEqual(needed, own, path.name)

    def test_each_runs_on_glibc_2_28_with_nothing_else(self):
        zipfile.ZipFile(package("*-manylinux_2_28_*.whl")).extractall(self.root / "wheel")
        with tarfile.open(package("*.tar.gz")) as tarball:
            tarball.extractall(self.root / "tarball")
        output("dpkg-deb", "--extract", package("*.deb"), self.root / "deb")
        for kind in ("wheel", "tarball", "deb"):
            self.check_programs(self.root / kind)

    def test_the_newest_headers_name_no_function_that_the_oldest_lack(self):
        """cuda.h renames functions to their latest versions, which an older driver has not."""

        def functions(kind):
            library = BUILD.with_name(f"{BUILD.name}-{kind}") / "lib" / TRACER
            return set(re.findall(rb"(?<=\0)cu(?:pti)?[A-Z]\w+(?=\0)", library.read_bytes()))

        (header,) = ROOT.glob(".deps/headers-oldest/targets/*/include/cuda.h")
        declared = set(re.findall(rb"CUDAAPI (cu\w+)\(", header.read_bytes()))
        self.assertIn(b"cuLaunchKernelEx", functions("package"))
        self.assertEqual(functions("package") - functions("oldest") - declared, set())

    def test_the_wheel_in_a_clean_environment(self):
        output(sys.executable, "-m", "venv", self.prefix)
        self.python, tool = self.prefix / "bin/python", self.prefix / "bin/hopper-trace"
        pip = self.python, "-m", "pip", "install", "--no-index", package("*.whl")
        self.run_command(*pip)

        # As PyTorch's wheels hold them.
        (packages,) = self.prefix.glob("lib/python3*/site-packages")
        nvdisasm = packages / "triton/backends/nvidia/bin/nvdisasm"
        nvdisasm.parent.mkdir(parents=True)
        nvdisasm.write_text("#!/bin/sh\necho 'tools, release 99.0, V99'\n")
        nvdisasm.chmod(0o755)
        del self.env["HOPPER_TRACE_NVDISASM"]
        self.assertEqual(
            self.run_command(tool, "doctor", "--path=nvdisasm").stdout, f"{nvdisasm}\n"
        )

        self.assertIn("usage", self.run_command(f"{tool}-patch", status=2).stderr)
        self.use_mock_patcher()
        whole = self.run_program('gpu.launch(b"first", 3); gpu.runs()', tool, "--metrics")
        self.assertIn("wrote python.htrace and python.html", whole.stderr)
        self.run_program("""
            import hopper_trace
            whole = hopper_trace.load("python.htrace")
            assert traced(whole) == ["first"] * 2 and "sm__cycles_active" in str(whole.launches)
            for kernel in ("first", "second"):
                with hopper_trace.record() as trace:
                    gpu.launch(kernel.encode(), 1)
                assert traced(trace) == [kernel]
        """)

        # And in a plain directory.
        self.prefix = self.root / "target"
        self.run_command(*pip, "--target", self.prefix)
        self.use_mock_patcher()
        code = """
            import hopper_trace
            assert "/target/" in str(hopper_trace._programs.command())
            with hopper_trace.record() as trace:
                gpu.launch(b"first", 1)
            assert traced(trace) == ["first"]
        """
        self.run_program(code, PYTHONPATH=str(self.prefix))


if __name__ == "__main__":
    unittest.main()
