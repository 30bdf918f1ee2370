"""`report --format svg`, which needs neither SDL2 nor cairo."""

import json
import unittest

from harness import FAULTS, HOSTILE, HOSTILE_AS_SHOWN, RECORDINGS, REPORT, Case, Svg, color_of, run


class SvgReport(Case):
    def draw(self, trace, *options):
        path = self.directory / "report.svg"
        self.succeed(REPORT, "report", trace, "--format", "svg", "-o", path, *options)
        svg = Svg(path)
        self.assert_is_inert(svg)
        return svg

    def test_has_the_verdict_the_map_and_the_pipeline(self):
        svg = self.draw(self.simulate("epilogue=9000", "name=gemm"))
        for text in ["gemm", "Tensor cores of every SM", "Producer", "Consumer 1", "Stage 3"]:
            self.assertIn(text, svg.texts)
        self.assertIn("The worst instance of exposed epilogue.", svg.text)
        self.assertTrue(svg.uses(color_of("exposed_epilogue")))
        self.assertEqual(
            {text for text in svg.texts if "not recorded" in text}, {"sizes not recorded"}
        )

    def test_lost_records_are_hatched_and_named(self):
        svg = self.draw(self.simulate("kept_events=300", "recorded_sms=4"))
        self.assertTrue(svg.uses("url(#missing)"))
        self.assertIn("not recorded", svg.texts)

    def test_stays_small_with_a_noisy_launch_on_every_sm(self):
        noisy = ["sms=132", "ctas=396", "tiles=2", "steps=24", "stages=2", "jitter=6000"]
        svg = self.draw(self.simulate(*noisy))
        self.assertEqual(sum("shape-rendering" in part.attrib for part in svg.elements), 132)

    def test_users_text_stays_text(self):
        svg = self.draw(self.simulate("epilogue=9000", b"name=" + HOSTILE, b"text=" + HOSTILE))
        self.assertGreaterEqual(svg.texts.count(HOSTILE_AS_SHOWN), 2)  # the kernel and a region

    def test_a_full_disk_is_an_error(self):
        result = run(REPORT, "report", self.simulate(), "--format", "svg", "-o", "/dev/full")
        self.assertEqual(result.returncode, 1)
        self.assertIn("No space left", result.stderr)

    def test_a_hang_is_explained_and_has_no_bubbles(self):
        svg = self.draw(FAULTS / "gemm_named_count.htrace")
        self.assertLessEqual({"hung", "named barrier", "stuck: barrier"}, set(svg.texts))
        self.assertNotIn("fix:", svg.text)

    def test_recordings_show_the_busy_share_that_the_json_has(self):
        for recording in RECORDINGS:
            report = json.loads(
                self.succeed(REPORT, "report", recording, "--format", "json").stdout
            )
            for launch in report["launches"][:1]:
                with self.subTest(recording.name):
                    svg = self.draw(recording, "--launch", launch["id"])
                    busy = launch["untraced_busy_pct"] or launch["tensor_busy_pct"]
                    if busy is not None and busy > 20:
                        shown = svg.text.split("tensor cores busy ")[1].split("%")[0]
                        self.assertAlmostEqual(float(shown), busy, delta=0.06)


if __name__ == "__main__":
    unittest.main()
