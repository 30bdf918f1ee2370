"""An installed tree works after it has been moved. The driver and the traced process are mocks."""

import os
import subprocess
import unittest

from harness import BUILD, MOCK_TRACED, MockMachineTest

CMAKE = os.environ["HT_CMAKE"]


class Installed(MockMachineTest):
    def setUp(self):
        super().setUp()
        install = [CMAKE, "--install", BUILD, "--prefix", self.root / "first"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        self.prefix = (self.root / "first").rename(self.root / "moved")
        self.tool = self.bin / "link"
        self.tool.symlink_to(self.prefix / "bin/hopper-trace")

    @unittest.skipUnless((BUILD / "lib/libhopper-trace-inject.so").exists(), "built without CUDA")
    def test_records_and_reports_with_its_own_files(self):
        checks = self.run_tool("doctor").stdout
        self.assertIn(f"{self.prefix}/lib/libhopper-trace-inject.so", checks)
        self.assertIn(f"{self.prefix}/bin/hopper-trace-patch", checks)
        self.run_tool("-o", "t.htrace", MOCK_TRACED, "launch")
        self.assertEqual(self.files(), ["t.html", "t.htrace"])

    def test_manual_has_every_command(self):
        manual = (self.prefix / "share/man/man1/hopper-trace.1").read_text()
        for command in ("record", "report", "diff", "export", "inspect", "doctor"):
            self.assertIn(f".SS {command}\n", manual)

    def complete(self, *words):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _hopper_trace "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        completion = self.prefix / "share/bash-completion/completions/hopper-trace"
        command = ["bash", "-c", script, completion, self.tool, *words]
        return subprocess.check_output(command, cwd=self.work, text=True).split()

    def test_completion(self):
        (self.work / "a.htrace").touch()
        (self.work / "a.html").touch()
        self.assertEqual(self.complete("re"), ["record", "report"])
        self.assertEqual(self.complete("--no"), ["--no-metrics", "--no-origins", "--no-report"])
        self.assertEqual(self.complete("inspect", "--format", ""), ["text", "json"])
        self.assertEqual(self.complete("report", "a"), ["a.htrace"])

    def test_cmake_package_gives_the_header(self):
        (self.work / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\n"
            "project(user NONE)\n"
            "find_package(HopperTrace 0.1 REQUIRED)\n"
            "get_target_property(path HopperTrace::hopper_trace INTERFACE_INCLUDE_DIRECTORIES)\n"
            'file(COPY "${path}/hopper_trace.h" DESTINATION found)\n'
        )

        command = [CMAKE, ".", f"-DHopperTrace_DIR={self.prefix}/lib/cmake/HopperTrace"]
        subprocess.run(command, cwd=self.work, check=True, stdout=subprocess.DEVNULL)
        self.assertTrue((self.work / "found/hopper_trace.h").exists())


if __name__ == "__main__":
    unittest.main()
