"""report and diff as a user runs them: output, exit status and bad input. Traces are synthetic."""

import json
import os
import pty
import subprocess
import unittest

from reporting import REPORT, SimulatedCase, output, report, run

SCREEN_LINES, SCREEN_COLUMNS = 32, 100
HOSTILE = '<script>\x1b[2J"=é\n'


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    command = [REPORT, *map(str, arguments)]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        chunks = []
        try:
            while chunk := os.read(ours, 4096):
                chunks.append(chunk)
        except OSError:
            pass  # Linux reports the other end's closing as an error.
    os.close(ours)
    return process.returncode, b"".join(chunks).decode()


class Text(SimulatedCase):
    def assert_one_screen(self, text):
        self.assertLessEqual(len(text.splitlines()), SCREEN_LINES, text)
        self.assertLessEqual(max(map(len, text.splitlines())), SCREEN_COLUMNS, text)

    def test_it_leads_with_the_verdict(self):
        text = output("report", self.simulate("epilogue=15000 launches=3"))
        self.assert_one_screen(text)
        self.assertRegex(text.splitlines()[0], r"^synthetic_gemm: The epilogue .* 1\.2\dx")
        for part in ["tracing added 1.", "synthetic.cu:22", "4 stages", "Consumer 1", "0 lost"]:
            self.assertIn(part, text)

    def test_500_kernels_in_several_processes_fit_one_screen(self):
        def kernels(first):
            small = "sms=2 tiles=1 steps=4"
            return " and ".join(f"name=kernel_{i} {small}" for i in range(first, first + 250))

        heavy = "and name=heavy sms=2 producer_delay=2000"
        traces = [self.simulate(f"pid=7 {kernels(0)}"), self.simulate(f"{kernels(250)} {heavy}")]
        text = output("report", *traces)
        self.assert_one_screen(text)
        self.assertRegex(text, r"^The GPU is busy .*\nshare .*\n.* heavy .* slow producer")
        self.assertIn("heavy: Loads are issued late", text)
        self.assertIn("in 489 more", text)
        self.assertEqual(output("report", "--all", "--brief", *traces).count("cores busy"), 501)

    def test_colour_is_for_terminals_only(self):
        trace = self.simulate()
        self.assertNotIn("\x1b", output("report", trace))
        self.assertIn("\x1b[", on_terminal("report", trace)[1])
        self.assertNotIn("\x1b", on_terminal("report", trace, NO_COLOR="1")[1])

    def test_names_stay_text(self):
        trace = self.simulate("epilogue=15000", f"name={HOSTILE}", f"text={HOSTILE}")
        for text in [output("report", trace), output("diff", trace, trace)]:
            self.assertNotIn("\x1b", text)
            self.assertIn('<script>\\x1b[2J"=é', text)
        self.assertEqual(report(trace)["launches"][0]["kernel"], HOSTILE)


class Json(SimulatedCase):
    def test_it_has_the_documented_shape(self):
        whole = report(self.simulate("launches=3 epilogue=15000"))
        self.assertEqual((whole["schema"], whole["complete"]), (1, True))
        self.assertEqual((whole["untraced"], whole["faults"]), ([], []))
        self.assertEqual([launch["id"] for launch in whole["launches"]], [1, 2, 3])
        launch = whole["launches"][1]
        self.assertEqual(
            [(role["role"], role["warps"]) for role in launch["roles"]],
            [
                ("producer", [0]),
                ("other", [1, 2, 3]),
                ("consumer", [4, 5, 6, 7]),
                ("consumer", [8, 9, 10, 11]),
            ],
        )
        self.assertEqual([ring["stages"] for ring in launch["rings"]], [4])
        lost = sum(found["lost_pct"] for found in launch["findings"])
        self.assertAlmostEqual(launch["tensor_busy_pct"] + lost, 100, places=2)
        added = 100 * (launch["duration_ns"] / launch["untraced_duration_ns"] - 1)
        self.assertAlmostEqual(launch["overhead_pct"], added, places=1)

    def test_one_launch_can_be_chosen(self):
        launches = report(self.simulate("launches=3"), "--launch", 2)["launches"]
        self.assertEqual([launch["id"] for launch in launches], [2])

    def test_a_cut_copy_gives_what_it_has(self):
        trace = self.simulate("launches=4")
        trace.write_bytes(trace.read_bytes()[: trace.stat().st_size * 6 // 10])
        cut = report(trace)
        self.assertFalse(cut["complete"])
        self.assertEqual(cut["launches"][0]["verdict"], "tensor_bound")
        self.assertIn("Incomplete", output("report", trace))


class Diff(SimulatedCase):
    def test_it_names_the_cause_that_changed(self):
        before, after = self.simulate("launches=3"), self.simulate("launches=3 name=new stages=2")
        (kernel,) = json.loads(output("diff", before, after, "--format", "json"))["kernels"]
        self.assertEqual(kernel["causes"][0]["cause"], "shallow_ring")
        self.assertFalse(kernel["within_noise"])
        grown = kernel["after"]["median_ns"] - kernel["before"]["median_ns"]
        self.assertAlmostEqual(kernel["causes"][0]["after_ns"] / grown, 1, delta=0.03)
        self.assertRegex(output("diff", before, after), r"shallow ring +0 +22\dk +\+22\dk +\+1")
        self.assertIn("within noise", output("diff", before, before))

    def test_fail_over_is_a_gate(self):
        before, after = self.simulate(), self.simulate("epilogue=4000")  # 4.6% slower
        self.assertEqual(run("diff", before, after, "--fail-over", "5").returncode, 0)
        self.assertEqual(run("diff", after, before, "--fail-over", "0").returncode, 0)
        failed = run("diff", before, after, "--fail-over", "4")
        self.assertEqual(failed.returncode, 1)
        self.assertIn("synthetic_gemm", failed.stderr)
        self.assertIn("exposed epilogue", failed.stdout)

    def test_kernels_are_matched_by_name(self):
        before = self.simulate("name=a and name=b and name=gone")
        after = self.simulate("name=b stages=2 and name=a and name=new")
        result = json.loads(output("diff", before, after, "--format", "json"))
        slower = {one["name"]: one["change_pct"] > 1 for one in result["kernels"]}
        self.assertEqual(slower, {"a": False, "b": True})
        self.assertEqual((result["only_before"], result["only_after"]), (["gone"], ["new"]))
        unrelated = run("diff", before, self.simulate("name=x and name=y"), "--fail-over", "1")
        self.assertEqual(unrelated.returncode, 1)
        self.assertIn("no kernel name in common", unrelated.stderr)

    def test_a_kernel_is_compared_at_the_same_work(self):
        before = self.simulate("name=a tiles=2 and name=a tiles=6")
        after = self.simulate("name=a tiles=6 and name=a tiles=2")
        result = json.loads(output("diff", before, after, "--fail-over", "1", "--format", "json"))
        self.assertEqual([round(kernel["change_pct"]) for kernel in result["kernels"]], [0, 0])

    def test_different_work_is_a_warning_and_no_regression(self):
        before, after = (self.simulate(f"name=a tiles={tiles} and name=b") for tiles in (2, 6))
        result = run("diff", before, after, "--fail-over", "1")
        self.assertEqual(result.returncode, 0)
        self.assertIn("The work differs", result.stdout)
        self.assertIn("1 kernel did different work", result.stderr)
        alone = run("diff", before, after, "--fail-over", "1", "-k", "a", "--format", "json")
        self.assertEqual((alone.returncode, json.loads(alone.stdout)["failed"]), (1, True))
        self.assertIn("no kernel does the same work", alone.stderr)

    def test_two_kernels_of_one_trace_stand_side_by_side(self):
        trace = self.simulate("name=mine stages=2 and name=theirs")
        text = output("diff", trace, trace, "-k", "mine", "-k", "theirs")
        self.assertRegex(text, r"(?s)^mine -> theirs: -\d.*Before .*2 stages.*After .*4 stages")


class BadInput(SimulatedCase):
    def assert_refused(self, status, words, *arguments):
        result = run(*arguments)
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertIn(words, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1)

    def test_bad_usage_exits_2(self):
        trace = self.simulate()
        self.assert_refused(2, "needs a trace", "report")
        self.assert_refused(2, "text, json, html or svg", "report", trace, "--format", "xml")
        self.assert_refused(2, "--launch", "report", trace, "--launch", "-1")
        self.assert_refused(2, "--format needs a value", "report", trace, "--format")
        self.assert_refused(2, "no option --bogus", "report", trace, "--bogus")
        self.assert_refused(2, "two traces", "diff", trace)
        self.assert_refused(2, "percentage", "diff", trace, trace, "--fail-over", "nan")
        self.assert_refused(2, "needs -o", "export", trace, "--format", "csv")
        self.assertEqual(on_terminal("report", trace, "--format", "html")[0], 2)
        self.assertIn("--fail-over", output("diff", "--help"))

    def test_bad_files_exit_1(self):
        trace, foreign = self.simulate(), self.directory / "foreign.htrace"
        foreign.write_text("not a trace, though long enough to be one" * 4)
        self.assert_refused(1, "foreign.htrace", "report", foreign)
        self.assert_refused(1, "absent", "diff", trace, self.directory / "absent")
        self.assert_refused(1, "no launch 9", "report", trace, "--launch", "9")
        self.assert_refused(1, "cannot write", "report", trace, "-o", self.directory / "no/x.txt")
        self.assert_refused(1, "No space", "report", trace, "-o", "/dev/full")

    def test_a_trace_is_never_overwritten(self):
        trace = self.simulate()
        contents = trace.read_bytes()
        self.assert_refused(1, "is a trace", "report", trace, "-o", trace)
        self.assertEqual(trace.read_bytes(), contents)

    def test_the_format_follows_the_output_name(self):
        trace = self.simulate()
        for name, start in [("r.json", "{"), ("r.html", "<!"), ("r.svg", "<"), ("r", "synthetic")]:
            output("report", trace, "-o", self.directory / name)
            self.assertTrue((self.directory / name).read_text().startswith(start), name)
        self.assertEqual(list(self.directory.glob("*.tmp")), [])


if __name__ == "__main__":
    unittest.main()
