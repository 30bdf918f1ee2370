"""A finding's lines, on real recordings. That of `turns` was made where its sources were not."""

import unittest

from reporting import RECORDINGS, SimulatedCase, finding, last_launch, output, report, run

TRITON, TURNS = (RECORDINGS / f"lines/{name}.htrace" for name in ("triton_attention", "turns"))


def lines_of(trace, *options):
    return finding(report(trace, *options)["launches"][-1], "exposed_compute")["lines"]


class Lines(SimulatedCase):
    def test_attention_waits_for_its_exponentials(self):
        for trace, source in (TRITON, "triton_kernels.py:76"), (TURNS, "attention.cu:86"):
            with self.subTest(trace.name):
                compute = finding(last_launch(trace), "exposed_compute")
                first = compute["lines"][0]
                self.assertEqual((first["source"], first["because"]), (source, "special_function"))
                self.assertEqual(compute["because"], "special_function")
                self.assertGreaterEqual(compute["attributed_pct"], 90)

    def test_shares_are_ordered_and_within_their_whole(self):
        def check(lines, whole):
            shares = [line["share_pct"] for line in lines]
            self.assertEqual(shares, sorted(shares, reverse=True))
            self.assertLessEqual(sum(shares), whole + 0.01 * len(shares))
            for line in lines:
                check(line["inlined"], line["share_pct"])

        for each in last_launch(TRITON)["findings"] + last_launch(TURNS)["findings"]:
            if each["lines"] is not None:
                self.assertLessEqual(each["attributed_pct"], 100.01)
                check(each["lines"], each["attributed_pct"])

    def test_the_text_has_three_lines_and_marks_estimates(self):
        shown = [line.split() for line in output("report", "--brief", TURNS).splitlines()]
        shown = [
            words
            for words in shown
            if len(words) > 1 and "attention.cu:" in " ".join(words[:3]) and words[0].endswith("%")
        ]
        self.assertEqual(
            [(words[0], words[1] == "est.") for words in shown],
            [(f"{line['share_pct']:.0f}%", not line["measured"]) for line in lines_of(TURNS)[:3]],
        )
        self.assertEqual({line["measured"] for line in lines_of(TURNS)[:3]}, {True, False})

    def test_what_has_no_lines_is_null(self):
        old = last_launch(RECORDINGS / "triton_attention.htrace")
        self.assertEqual({each["lines"] for each in old["findings"]}, {None})
        self.assertIsNone(finding(last_launch(TURNS), "tail")["lines"])

    def write_source(self, path, word):
        path = self.directory / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"  {word} {number}\n" for number in range(1, 200)))

    def test_source_dir_takes_the_longest_end_of_the_path(self):
        self.assertIsNone(lines_of(TURNS)[0]["text"])
        self.write_source("attention.cu", "short")
        self.assertEqual(lines_of(TURNS, "--source-dir", self.directory)[0]["text"], "short 86")
        self.write_source("patterns/attention.cu", "long")
        both = "--source-dir", RECORDINGS, "--source-dir", self.directory
        self.assertEqual(lines_of(TURNS, *both)[0]["text"], "long 86")

    def test_recorded_text_stays(self):
        self.write_source("triton_kernels.py", "other")
        self.assertIn("tl.exp2", lines_of(TRITON, "--source-dir", self.directory)[0]["text"])

    def test_source_text_cannot_steer_the_terminal(self):
        self.write_source("attention.cu", "\x1b[2J")
        self.assertIn("\\x1b[2J 86", output("report", TURNS, "--source-dir", self.directory))

    def test_a_source_dir_must_be_one(self):
        for command in ["report", TURNS], ["diff", TURNS, TURNS]:
            result = run(*command, "--source-dir", self.directory / "absent")
            self.assertEqual(result.returncode, 2)
            self.assertIn("--source-dir takes a directory", result.stderr)


if __name__ == "__main__":
    unittest.main()
