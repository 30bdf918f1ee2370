"""`view` with no display: screenshots of every view, and its messages."""

import struct
import unittest
from itertools import permutations

from harness import FAULTS, HOSTILE, HOSTILE_AS_SHOWN, RECORDINGS, VIEW, Case, Svg, color_of, run

TWO_KERNELS = ["name=slow", "stages=2", "latency=1500", "and", "name=fast", "epilogue=9000"]


class Screenshots(Case):
    def shoot(self, *arguments):
        path = self.directory / "view.svg"
        self.succeed(VIEW, *arguments, "--screenshot", path)
        svg = Svg(path)
        self.assert_is_inert(svg)
        return svg

    def test_each_view_has_its_parts(self):
        trace = self.simulate(*TWO_KERNELS)
        parts = {
            "program": ["Stream 0", "NVTX", "Traced launches", "shallow ring", "exposed epilogue"],
            "launch": ["Tensor cores of every SM", "Why the tensor cores idled", "SM metrics"],
            "sm": ["Tensor cores", "Producer", "Consumer 0", "Stage 1", "Waiting for data"],
            "step": ["Stage k+1", "p10", "p90"],
            "diff": ["Baseline", "slow", "fast", "Cycles of an SM"],
        }
        for view, texts in parts.items():
            with self.subTest(view):
                self.assertLessEqual(set(texts), set(self.shoot(trace, "--view", view).texts))

    def test_a_finding_comes_with_its_source_and_sass(self):
        svg = self.shoot(self.simulate(*TWO_KERNELS), "--launch", 2, "--finding", 1)
        self.assertEqual(svg.after("Selection"), "exposed epilogue")
        self.assertIn("store(result);", svg.texts)
        self.assertIn("UTMASTG", svg.text)

    def test_two_traces_open_as_a_diff_of_the_same_kernel(self):
        before = self.simulate("name=gemm", "stages=2", "and", "name=other", "tiles=1", name="a")
        after = self.simulate("pid=2", "name=gemm", name="b")
        svg = self.shoot(before, after, "--view", "diff")
        self.assertEqual([svg.after("Baseline"), svg.after("This launch")], ["gemm", "gemm"])
        self.assertIn("2 stages", svg.texts)
        self.assertIn("4 stages", svg.texts)

    def test_the_first_trace_is_the_baseline_and_its_bar_has_its_findings_shares(self):
        ladder = RECORDINGS[0].parent / "ladder"
        for names in permutations(["persistent", "async-epilogue"]):
            traces = [ladder / f"{name}-4096x4096x1024.htrace" for name in names]
            svg = self.shoot(*traces, "--view", "diff")
            self.assertEqual(svg.after("Baseline"), names[0].replace("-", "_") + "::gemm")
            (label,) = (text for text in svg.texts if text.startswith("exposed epilogue "))
            self.assertIn(label.split()[-1], svg.texts)

    def test_options_set_units_theme_and_range(self):
        options = ["--sm", 5, "--range", "17000:34000", "--units", "ns", "--theme", "dark"]
        svg = self.shoot(self.simulate(), *options)
        self.assertIn("SM 5", svg.texts)
        self.assertIn("14 µs", svg.texts)  # at 1.7 GHz
        self.assertTrue(svg.uses(color_of("background", "dark")))

    def test_a_png_has_the_size_and_scale_asked_for(self):
        path = self.directory / "view.png"
        self.succeed(VIEW, self.simulate(), "--size", "800x500", "--scale", 2, "--screenshot", path)
        self.assertEqual(path.read_bytes()[:4], b"\x89PNG")
        self.assertEqual(struct.unpack(">II", path.read_bytes()[16:24]), (1600, 1000))

    def test_users_text_stays_text(self):
        trace = self.simulate("epilogue=9000", b"name=" + HOSTILE, b"text=" + HOSTILE)
        for options in [["--view", "program"], ["--view", "launch"], ["--finding", 1]]:
            with self.subTest(options):
                self.assertIn(HOSTILE_AS_SHOWN, self.shoot(trace, *options).texts)
                self.succeed(VIEW, trace, *options, "--screenshot", self.directory / "view.png")

    def test_long_names_keep_the_part_that_tells_them_apart(self):
        stem = "name=nvjet_sm90_tst_256x128_64x4_2x1_v_bz_coopA_splitK_bias_"
        trace = self.simulate(f"{stem}TNT", "tiles=1", "and", f"{stem}NNT", "tiles=1")
        svg = self.shoot(trace, "--view", "program", "--size", "1280x720")
        # Each is in its bars, in the table and among those with the most GPU time.
        self.assertGreaterEqual(
            min(svg.texts.count(f"nvjet…256x128…{end}") for end in ["TNT", "NNT"]), 3
        )

    def test_a_cut_trace_shows_what_it_has(self):
        trace = self.simulate("launches=4")
        trace.write_bytes(trace.read_bytes()[: trace.stat().st_size * 2 // 3])
        self.assertIn("Incomplete", self.shoot(trace, "--view", "program").texts)
        self.assertIn("Consumer 0", self.shoot(trace, "--view", "sm").texts)

    def test_with_no_display_it_points_to_the_html_report(self):
        result = run(VIEW, self.simulate())
        self.assertEqual(result.returncode, 1)
        self.assertIn("no display", result.stderr)
        self.assertIn("--format html", result.stderr)

    def test_bad_input_gets_one_line(self):
        trace, picture = self.simulate(), self.directory / "view.png"
        shot = ["--screenshot", picture]
        cases = [
            ([], 2, "needs a trace"),
            ([trace, "--frobnicate"], 2, "--frobnicate"),
            ([trace, "--view", "map"], 2, "program, launch, sm, step, diff or statistics"),
            ([trace, "--size", "1x1"], 2, "480x320"),
            ([trace, "--screenshot", self.directory / "view.jpg"], 2, ".png or .svg"),
            ([self.directory / "absent.htrace", *shot], 1, "absent.htrace"),
            ([__file__, *shot], 1, "test_screenshots.py"),
            ([trace, "--launch", 9, *shot], 1, "no launch 9"),
            ([trace, "--sm", 99, *shot], 1, "no SM 99"),
            ([trace, "--view", "diff", *shot], 1, "two launches"),
            ([trace, "--screenshot", self.directory / "absent/view.png"], 1, "absent/view.png"),
        ]
        for arguments, status, message in cases:
            with self.subTest(message):
                result = run(VIEW, *arguments)
                self.assertEqual(result.returncode, status)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stderr.count("\n"), 1)
                self.assertFalse(picture.exists())

    def test_a_hang_opens_on_the_stuck_cta(self):
        svg = self.shoot(FAULTS / "relay_expect_more.htrace")
        self.assertEqual(svg.after("Why it hung"), "missing bytes")
        self.assertIn("CTA 77", svg.texts)
        self.assertIn("stuck: wait full", svg.text)
        self.assertTrue(svg.uses(color_of("stuck")))

    def test_recordings_open_on_an_sm(self):
        for recording in RECORDINGS:
            with self.subTest(recording.name):
                self.assertIn("Tensor cores", self.shoot(recording, "--view", "sm").texts)


if __name__ == "__main__":
    unittest.main()
