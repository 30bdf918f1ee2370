"""Details of real recordings that are easy to get wrong, in the real window on a small screen."""

import json
import re
import shutil
import struct

from harness import HERE, REPORT, color_of
from window_case import PLOT_LEFT, WindowCase, main

PLOT_RIGHT = 915


def number(text):
    return float(re.search(r"\d[\d,.]*", text)[0].replace(",", ""))


class Recordings(WindowCase):
    def show(self, *names, options=()):
        """Pictures are saved beside the trace, so it is copied."""
        traces = [
            shutil.copy(HERE.parent / f"recordings/{name}.htrace", self.directory) for name in names
        ]
        self.start(*traces, "--size", "1280x720", *options)
        return json.loads(self.succeed(REPORT, "report", *traces, "--format", "json").stdout)[
            "launches"
        ]

    def find(self, query):
        self.x("type", f"/{query}")
        self.x("key", "Return")

    def test_attention(self):
        self.show("triton_attention", options=["--view", "step"])
        svg = self.look()
        empties = [label for label in svg.labels if label.text.startswith("empty ")]
        self.assertGreaterEqual(len(empties), 3)
        for label in empties[:3]:  # whole, cut at its end, and cut at its start
            self.click(float(label.get("x")), float(label.get("y")) - 4)
            self.assertEqual(number(self.look().after("Median")), number(label.text))

        self.x("key", "3")
        self.find("tl.dot(queries")
        self.assertIn("triton_kernels.py:66", self.look().texts)
        self.find("mma[")
        self.x("key", *["bracketright"] * 3)  # past the other consumer's wait and WGMMAs
        self.assertEqual(self.look().after("Selection"), "release")

        self.x("key", "1")
        svg = self.look()
        self.assertRegex(svg.text, "Opens on .* step")
        self.assertLess(svg.texts.index("attention"), svg.texts.index("Traced launches"))

    def test_a_line_opens_to_its_sass(self):
        self.show("lines/turns", options=["--view", "launch", "--size", "1280x940"])
        svg = self.look()
        self.assertNotIn("MUFU.EX2", svg.text)
        line = next(label for label in svg.labels if label.text.startswith("special functions, "))
        self.click(float(line.get("x")), float(line.get("y")) - 4)
        self.assertIn("MUFU.EX2", self.look().text)

    def test_every_finding_lands_on_a_visible_bar_at_its_line(self):
        launch = self.show("cutlass_pingpong", options=["--launch", "1", "--view", "sm"])[0]
        findings = [finding for finding in launch["findings"] if finding["untraced_pct"] >= 0.05]
        for finding in sorted(findings, key=lambda finding: -finding["untraced_pct"]):
            self.x("key", "e", *["Down"] * 8, "2", "n")
            svg = self.look()
            self.assertEqual(svg.after("Where"), f"Tensor cores, SM {finding['worst']['sm']}")
            self.assertIn("inferred", svg.texts)  # the tensor row's note, so the row is in view
            sources = [text for text in svg.texts if re.fullmatch(r"\S+:\d+", text)]
            self.assertEqual(sources[:1], [finding["source"]] if finding["source"] else [])

        self.x("key", "6")
        svg = self.look()
        self.assertNotIn("Other", svg.texts)
        self.assertIn("Left out: 3 warps", svg.text)

    def test_over_the_whole_axis_rows_add_up_and_the_average_is_the_bar(self):
        launch = self.show("cutlass_cooperative", options=["--launch", "1", "--view", "sm"])[0]
        axis = self.look().place_of("cycles")[1]
        self.drag((PLOT_LEFT + 1, axis), (PLOT_RIGHT, axis))
        texts = self.look().texts
        groups = []
        for text in texts[
            texts.index("The average SM") : texts.index("Why the tensor cores idled")
        ]:
            if re.match(r"The average SM|SM \d+, ", text):
                groups.append([])
            elif re.fullmatch(r"[\d.]+%", text):
                groups[-1].append(number(text))
        self.assertGreater(len(groups), 4)
        for shares in groups:
            self.assertAlmostEqual(sum(shares), 100, delta=0.1 * len(shares))
        self.assertAlmostEqual(groups[0][0], launch["untraced_busy_pct"], delta=0.051)

    def test_each_side_of_a_diff_has_its_own_sm_and_a_picture_has_all_rows(self):
        self.show("cutlass_pingpong", "cutlass_cooperative", options=["--view", "diff"])
        svg = self.look()
        for kernel in ["pingpong", "cooperative"]:
            self.assertRegex(svg.text, f"2×66 CTAs .*gpu-cutlass {kernel}")
        sms = [text for text in svg.texts if re.fullmatch(r"SM \d+", text)]
        self.point(600, svg.place_of("inferred")[1])
        self.x("key", "Next")
        moved = [text for text in self.look().texts if re.fullmatch(r"SM \d+", text)]
        self.assertEqual([number(sm) for sm in moved], [number(sms[0]) + 1, number(sms[1])])

        x, y = svg.place_of("The baseline's findings")
        self.click(x + 40, y + 30)
        svg = self.look()
        self.assertEqual(
            svg.after("Selection"), svg.texts[svg.texts.index("The baseline's findings") + 3]
        )
        self.assertIn(sms[1], svg.texts)
        self.point(600, 10)
        washes = [
            part
            for part in self.look().elements
            if part.get("fill") == color_of("accent_wash") and part.get("rx")
        ]
        self.assertEqual(len(washes), 1)

        picture = self.save("ctrl+p", "*-diff-1.png").read_bytes()
        self.assertGreater(struct.unpack(">I", picture[20:24])[0], 800)

    def test_a_diff_says_that_a_side_hung(self):
        self.show("faults/gemm_healthy", "faults/gemm_skip_release", options=["--view", "diff"])
        svg = self.look()
        self.assertIn("After hung", svg.texts)
        self.assertNotIn("Cycles of an SM", svg.texts)


if __name__ == "__main__":
    main()
