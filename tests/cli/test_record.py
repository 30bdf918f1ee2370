"""`hopper-trace record`, with a mock driver and a mock of the traced process."""

import os
import pty
import resource
import signal
import socket
import unittest
from pathlib import Path

from harness import MOCK_TRACED, MockMachineTest, write_script


def shell(script):
    """A command line in which "$0" is the mock of a traced process."""
    return ("sh", "-c", script, MOCK_TRACED)


class Recording(MockMachineTest):
    def test_writes_the_trace_the_page_and_the_diagnosis(self):
        result = self.run_tool(MOCK_TRACED, "launch")
        self.assertEqual(self.files(), ["mock-traced.html", "mock-traced.htrace"])
        self.assertEqual(result.stdout, "")
        self.assertIn("gemm", result.stderr)
        self.assertIn("wrote mock-traced.htrace and mock-traced.html", result.stderr)

    def test_leaves_input_output_arguments_and_status_alone(self):
        script = 'cat; printf "<%s>" "$@"; "$0" launch; exit 42'
        result = self.run_tool("record", "--", *shell(script), "-o", "a b", stdin="in", status=42)
        self.assertEqual(result.stdout, "in<-o><a b>")

    def test_program_inherits_no_extra_descriptor_or_blocked_signal(self):
        result = self.run_tool("grep", "SigBlk", "/proc/self/status")
        self.assertRegex(result.stdout, r"SigBlk:\s0+\n")
        self.assertEqual(self.run_tool("ls", "/proc/self/fd").stdout.split(), list("0123"))

    def test_joins_workers_and_marks_the_killed_one(self):
        self.run_tool("-o", "t.htrace", *shell('cd /; "$0" launch; "$0" launch launch kill; true'))
        report = self.report("t.htrace")
        self.assertFalse(report["complete"])
        self.assertEqual([launch["id"] for launch in report["launches"]], [1, 2, 3])
        self.assertEqual(len({launch["pid"] for launch in report["launches"]}), 2)

    def test_waits_for_a_worker_that_is_still_ending(self):
        script = (
            '"$0" linger launch & until ls "$HOPPER_TRACE_PARTS"/* ; do :; done >/dev/null 2>&1'
        )
        self.run_tool("-o", "t.htrace", *shell(script))
        report = self.report("t.htrace")
        self.assertTrue(report["complete"])
        self.assertEqual(len(report["launches"]), 1)

    def test_passes_options_in_the_environment(self):
        options = "-k a|b -s 0 -c 3 --launch-every 2 --nvtx step --sms 7,0-2 --buffer 1.5MiB"
        options += " --detail pipeline --profile-from-start off --metrics"
        seen = dict(
            x.split("=", 1) for x in self.run_tool(*options.split(), "env").stdout.splitlines()
        )
        expected = {
            "KERNEL": "a|b",
            "LAUNCH_SKIP": "0",
            "LAUNCH_COUNT": "3",
            "LAUNCH_EVERY": "2",
            "NVTX": "step",
            "SMS": "0,1,2,7",
            "BUFFER": "1572864",
            "DETAIL": "pipeline",
            "FROM_START": "off",
            "METRICS": "on",
        }
        self.assertEqual({name: seen["HOPPER_TRACE_" + name] for name in expected}, expected)
        self.assertEqual(seen["CUDA_INJECTION64_PATH"], str(self.library))
        self.assertNotIn("HOPPER_TRACE_SMS", self.run_tool("env", env=seen).stdout)

    def test_says_the_seed_of_its_jitter(self):
        for option in "--jitter", "--jitter=12":
            run = self.run_tool(option, "printenv", "HOPPER_TRACE_JITTER")
            self.assertIn(f"--jitter={int(run.stdout)} ", run.stderr)
        self.assertEqual(run.stdout, "12\n")


class Signals(MockMachineTest):
    def test_dies_by_the_programs_signal_after_writing_the_trace(self):
        self.run_tool("-o", "t.htrace", MOCK_TRACED, "launch", "kill", status=-signal.SIGKILL)
        self.assertEqual(len(self.report("t.htrace")["launches"]), 1)

    def test_forwards_signals(self):
        for number in (signal.SIGTERM, signal.SIGUSR1):
            script = f'trap "exit 9" {number.value}; echo ready; while sleep 0.02; do :; done'
            with self.start("--no-report", *shell(script)) as process:
                process.stdout.readline()
                process.send_signal(number)
                self.assertEqual(process.wait(30), 9)

    def test_killing_the_tool_kills_the_program(self):
        with self.start(*shell("echo ready; exec sleep 600")) as process:
            process.stdout.readline()
            process.kill()
            self.assertEqual(process.communicate(timeout=30)[0], "")

    def test_control_c_reaches_the_program_once(self):
        script = 'trap "n=x$n" INT; echo ready; until [ "$n" ]; do :; done; sleep 0.2; echo "$n"'
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)

        def take_terminal():
            os.setsid()
            os.close(os.open(os.ttyname(terminal), os.O_RDWR))
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        with self.start("--no-report", *shell(script), preexec_fn=take_terminal) as process:
            process.stdout.readline()
            os.write(keyboard, b"\x03")
            self.assertEqual(process.communicate(timeout=30)[0], "x\n")
            self.assertEqual(process.returncode, 0)


class Output(MockMachineTest):
    def test_expands_codes_in_the_name(self):
        args = ("--no-report", "-o", "%q{JOB}-%h-%p-%%.htrace", *shell("echo $$"))
        pid = self.run_tool(*args, env={"JOB": "%p"}).stdout.strip()
        self.assertEqual(self.files(), [f"%p-{socket.gethostname()}-{pid}-%.htrace"])

    def test_default_name_has_the_rank_and_keeps_the_last_trace(self):
        for _ in range(2):
            self.run_tool("--no-report", "true", env={"PMI_RANK": 3, "PMI_SIZE": 4})
        self.assertEqual(self.files(), ["true.rank3.htrace", "true.rank3.htrace.old"])

    def test_does_not_overwrite_what_appeared_during_the_run(self):
        result = self.run_tool("--no-report", "-o", "t.htrace", *shell("echo $$ | tee t.htrace"))
        self.assertEqual((self.work / "t.htrace").read_text(), result.stdout)
        self.assertIn(f"t.{result.stdout.strip()}.htrace", self.files())

    def test_writes_through_a_link(self):
        (self.work / "link").symlink_to("t.htrace")
        self.run_tool("--no-report", "-o", "link", MOCK_TRACED, "launch")
        self.assertTrue((self.work / "link").is_symlink())
        self.assertEqual(len(self.report("t.htrace")["launches"]), 1)

    def test_unwritable_output_goes_elsewhere(self):
        program = write_script(self.work / "app", f'"{MOCK_TRACED}" launch; exit 3')
        for output in ("absent/t.htrace", ".", "app/t.htrace", "app"):
            result = self.run_tool("--no-report", "-o", output, program, status=3)
            self.assertEqual(result.stderr.count(f"cannot write {output}: "), 1)
            trace = result.stderr.split("wrote ")[1].strip()
            self.assertEqual(len(self.report(trace)["launches"]), 1)
        self.assertEqual(self.files(), ["app"])

    def test_parts_survive_a_failed_join(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

        script = 'for i in 1 2 3 4; do "$0" launch; done; exit 5'
        result = self.run_tool("-o", "t.htrace", *shell(script), status=5, preexec_fn=limit_files)
        self.assert_one_message(result, "cannot write t.htrace", "is kept in")
        (parts,) = self.work.iterdir()
        self.assertEqual(len(self.report(*parts.iterdir())["launches"]), 4)


class NothingToTrace(MockMachineTest):
    def explain(self, steps, *options, **env):
        command = shell(f'echo ran; [ -z "{steps}" ] || "$0" {steps}; exit 7')
        result = self.run_tool("-o", "t.htrace", *options, *command, status=7, env=env)
        self.assertEqual(result.stdout, "ran\n")
        self.assert_one_message(result)
        return result.stderr

    def test_machine(self):
        self.assertIn("no NVIDIA driver", self.explain("", MOCK_DRIVER=0))
        self.assertIn("no GPU is visible", self.explain("", MOCK_INIT=100))
        self.assertIn("(sm_80) is not a Hopper GPU", self.explain("activity", MOCK_MAJOR=8))
        self.assertIn("the driver crashed", self.explain("", MOCK_CRASH=1))

    def test_program(self):
        self.assertIn("did not use CUDA", self.explain(""))
        self.assertEqual(self.report("t.htrace")["launches"], [])
        self.assertIn("TMA or tensor cores", self.explain("activity"))
        self.assertIn("--kernel 'gemm'", self.explain("activity", "-k", "gemm"))
        self.assertIn("other ran untraced: it recurses", self.explain("refusal"))
        self.assertIn(r"a mock \x1b[2J problem", self.explain("problem"))

    def test_tools(self):
        self.assertIn("nvdisasm", self.explain("problem", HOPPER_TRACE_NVDISASM="/absent"))
        self.assertIn("another profiler", self.explain("", CUDA_INJECTION64_PATH="/nsys.so"))
        self.library.unlink()
        self.assertIn("inject.so is missing", self.explain(""))

    def test_stands_aside_for_another_tool(self):
        tool = write_script(self.root / "ncu", 'echo "<$CUDA_INJECTION64_PATH>"; exit 4')
        result = self.run_tool(tool, status=4)
        self.assert_one_message(result, "ncu", "untraced")
        self.assertEqual((result.stdout, self.files()), ("<>\n", []))

    def test_missing_program(self):
        (self.work / "data").write_text("")
        write_script(self.work / "here", "")
        write_script(self.work / "broken", "").write_text("#!/absent\n")
        for program, status, cause in (
            ("./absent", 127, "No such file"),
            ("reprot", 127, "subcommands"),
            ("here", 127, "./"),
            ("old.htrace", 127, "hopper-trace report"),
            ("./broken", 127, "No such file"),
            ("./data", 126, "Permission denied"),
            ("/", 126, "directory"),
        ):
            self.assert_one_message(self.run_tool(program, status=status), program, cause)
        self.assertEqual(self.files(), ["broken", "data", "here"])


class Cache(MockMachineTest):
    def cache(self, **env):
        result = self.run_tool("--no-report", *shell("echo $HOPPER_TRACE_CACHE"), env=env)
        return Path(result.stdout.strip()), result.stderr

    def test_is_private(self):
        cache, _ = self.cache()
        self.assertEqual(cache, self.root / ".cache/hopper-trace")
        self.assertEqual(cache.stat().st_mode & 0o777, 0o700)
        cache.chmod(0o777)
        self.assertEqual(self.cache()[0].parent, self.root / "tmp")
        used, message = self.cache(HOPPER_TRACE_CACHE=cache)
        self.assertEqual(used, Path())
        self.assertIn("only you can change", message)


if __name__ == "__main__":
    unittest.main()
