"""Usage, dispatch, and `doctor` on a mock driver."""

import re
import unittest
from pathlib import Path

from harness import MockMachineTest, write_script


class Usage(MockMachineTest):
    def test_help_and_version(self):
        self.assertRegex(self.run_tool("--version").stdout, r"\Ahopper-trace \d+\.\d+\.\d+\n\Z")
        self.assertIn("--launch-count", self.run_tool("--help").stdout)
        self.assertIn("usage:", self.run_tool(status=2).stderr)
        for command in ("record", "inspect", "doctor", "report", "diff", "export"):
            text = self.run_tool(command, "--help").stdout
            self.assertIn(command, text)
            self.assertEqual(self.run_tool("help", command).stdout, text)

    def test_every_option_is_in_the_manual(self):
        manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
        for command in ("record", "inspect"):
            for option in re.findall(r"--[a-z-]+", self.run_tool(command, "--help").stdout):
                self.assertIn(f"`{option}", manual)

    def test_bad_options_stop_before_the_program_runs(self):
        for option in (
            "--frob",
            "-z",
            "-k (",
            "-c 0",
            "-s -1",
            "-c 99999999999999999999",
            "--sms 3-1",
            "--sms 256",
            "--sms 1,,2",
            "--buffer 1",
            "--buffer 3G",
            "--buffer nan",
            "--buffer 8Mx",
            "--detail everything",
            "--jitter=soon",
            "--jitter --detail outline",
            "--profile-from-start maybe",
            "--metrics=",
        ):
            result = self.run_tool(*option.split(), "touch", "ran", status=2)
            self.assert_one_message(
                result, option.split()[0].partition("=")[0].lstrip("-"), "--help"
            )
        for name in ("a%", "%x", "%q{A", "%q{UNSET}", ""):
            self.assert_one_message(self.run_tool("-o", name, "touch", "ran", status=2), "name")
        self.assert_one_message(self.run_tool("record", status=2), "no program")
        self.assert_one_message(self.run_tool("-o", status=2), "-o needs a value")
        self.assertEqual(self.files(), [])

    def test_hands_over_to_the_viewer(self):
        self.assert_one_message(self.run_tool("view", "t", status=1), "SDL2")
        write_script(self.bin / "hopper-trace-view", 'printf "<%s>" "$@"; exit 5')
        self.assertEqual(self.run_tool("view", "a b", "--x", status=5).stdout, "<a b><--x>")

    def test_foreign_trace(self):
        (self.work / "t.htrace").write_text("SQLite format 3")
        self.assert_one_message(self.run_tool("report", "t.htrace", status=1), "is not a trace")


class Doctor(MockMachineTest):
    def line(self, subject, status, **env):
        lines = self.run_tool("doctor", status=status, env=env).stdout.splitlines()
        self.assertEqual(sum(line.startswith("FAIL") for line in lines), status)
        return next(line for line in lines if line.split()[1:2] == [subject])

    def test_healthy_machine(self):
        self.assertRegex(self.line("GPU", 0), "^ok .*Mock GPU 0, sm_90, 132 SMs")
        self.assertRegex(self.line("counters", 0), "^ok ")

    def test_each_fault_is_named_once_with_its_fix(self):
        self.assertRegex(self.line("driver", 1, MOCK_DRIVER=12040), "^FAIL .*12.4.*Install")
        self.assertRegex(self.line("GPU", 1, MOCK_INIT=803), "CUDA_ERROR_MOCK.*nvidia-smi")
        self.assertIn("CUDA_VISIBLE", self.line("GPU", 1, MOCK_INIT=100, CUDA_VISIBLE_DEVICES=""))
        self.assertIn("not a Hopper", self.line("GPU", 1, MOCK_MAJOR=10))
        self.assertIn("older than CUDA 12.6", self.line("CUPTI", 1, MOCK_CUPTI=22))
        self.assertIn("HOPPER_TRACE_CUPTI", self.line("CUPTI", 1, HOPPER_TRACE_CUPTI="/absent"))
        self.assertIn("does not run", self.line("nvdisasm", 1, HOPPER_TRACE_NVDISASM="/bin/false"))

    def nvdisasm(self, place, release):
        return write_script(self.root / place / "nvdisasm", f"echo 'tools, release {release}, V'")

    def test_an_old_nvdisasm_fails(self):
        old = self.nvdisasm("old", "12.1")
        self.assertIn("12.1, is too old", self.line("nvdisasm", 1, HOPPER_TRACE_NVDISASM=old))

    def test_takes_the_newest_nvdisasm_wherever_it_is(self):
        old = self.nvdisasm("old", "12.1")
        env = {"HOPPER_TRACE_NVDISASM": None, "PATH": f"{old.parent}:/usr/bin:/bin"}
        triton = "tree/lib/python3.12/site-packages/triton/backends/nvidia/bin"
        newer = self.nvdisasm(triton, "98.9")
        self.assertIn(f"{newer}, release 98.9", self.line("nvdisasm", 0, **env))
        newest = self.nvdisasm("toolkit/bin", "98.10")
        env["CUDA_HOME"] = self.root / "toolkit"
        self.assertEqual(
            self.run_tool("doctor", "--path", "nvdisasm", env=env).stdout, f"{newest}\n"
        )

    def test_denied_counters_are_only_a_warning(self):
        self.assertRegex(self.line("counters", 0, MOCK_COUNTERS=35), "^warn .*ERR_NVGPUCTRPERM")

    def test_finds_the_cupti_that_suits_the_driver_in_a_wheel(self):
        wheel = self.root / "venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib"
        wheel.mkdir(parents=True)
        for major in (98, 99):
            (wheel / f"libcupti.so.{major}").symlink_to(self.env["HOPPER_TRACE_CUPTI"])
        env = {"HOPPER_TRACE_CUPTI": None, "VIRTUAL_ENV": self.root / "venv"}
        self.assertIn("libcupti.so.98", self.line("CUPTI", 0, MOCK_DRIVER=98000, **env))


if __name__ == "__main__":
    unittest.main()
