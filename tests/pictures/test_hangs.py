"""A launch that hung, or whose waits gave up, gets no verdict and no gain in any output."""

import json
import unittest

from harness import FAULTS, REPORT, VIEW, Case, Svg, color_of, run

# Each of these was recorded with waits that time out after 0.3 s or more.
GAVE_UP = """gave_up gemm_consumer_parity gemm_count_high gemm_count_low gemm_fewer_steps
    gemm_producer_parity gemm_registers gemm_reset_parity gemm_skip_release
    pair_local_release""".split()
HEALTHY = FAULTS / "gemm_healthy.htrace"
A_GAIN = r"\d\.\d\d[x×]|faster|slower"


class Hangs(Case):
    def report(self, *arguments):
        return json.loads(self.succeed(REPORT, *arguments, "--format", "json").stdout)

    def test_just_the_launches_that_hung_are_called_so(self):
        for trace in sorted(FAULTS.glob("*.htrace")):
            with self.subTest(trace.stem):
                report = self.report("report", trace)
                hung = [launch for launch in report["launches"] if launch["hung"]]
                told = {fault["launch"] for fault in report["faults"] if fault["hung"]}
                self.assertEqual(
                    {each["id"] for each in hung}, {1} if trace.stem in GAVE_UP else told
                )
                for launch in hung:
                    self.assertIsNone(launch["verdict"])
                    self.assertEqual(launch["findings"] + launch["stage_predictions"], [])

    def test_waits_that_gave_up_are_red_and_promise_nothing(self):
        picture = self.directory / "picture.svg"
        commands = [[REPORT, "report", "-o", picture]]
        commands += [[VIEW, "--screenshot", picture]] * VIEW.exists()
        for name in GAVE_UP:
            with self.subTest(name):
                trace = FAULTS / f"{name}.htrace"
                self.assertNotRegex(self.succeed(REPORT, "report", trace).stdout, A_GAIN)
                for command in commands:
                    self.succeed(*command, trace)
                    svg = Svg(picture)
                    self.assertNotRegex(svg.text, A_GAIN)
                    self.assertIn("stuck: ", svg.text)
                    self.assertTrue(svg.uses(color_of("stuck")))

    def test_a_diff_names_the_side_that_hung_and_fails_its_gate(self):
        for name in ["gemm_expect_more", "gemm_skip_release", "gemm_replay"]:
            hung = FAULTS / f"{name}.htrace"
            for traces, words in [
                ((HEALTHY, hung), "After hung"),
                ((hung, HEALTHY), "Before hung"),
            ]:
                with self.subTest(name, words=words):
                    text = self.succeed(REPORT, "diff", *traces).stdout
                    self.assertIn(words, text)
                    self.assertNotRegex(text, A_GAIN)
                    [pair] = self.report("diff", *traces)["kernels"]
                    self.assertEqual(
                        (pair["hang"], pair["change_pct"], pair["causes"]), (words, None, [])
                    )
                    gate = run(REPORT, "diff", *traces, "--fail-over", 1000)
                    self.assertEqual(gate.returncode, 1)
                    self.assertIn(words, gate.stderr)

    def test_two_mistakes_of_one_kind_are_both_told(self):
        traces = [FAULTS / f"gemm_{name}.htrace" for name in ("count_high", "skip_release")]
        faults = self.report("report", *traces)["faults"]
        self.assertEqual(
            [fault["cause_source"] for fault in faults], ["gemm.cu:129", "gemm.cu:106"]
        )


if __name__ == "__main__":
    unittest.main()
