"""The diagnosis on recordings of tests/gpu/patterns: habits of real code, whose truth is known."""

import unittest

from reporting import RECORDINGS, finding, last_launch, output

PATTERNS = RECORDINGS / "patterns"
DRAM_BYTES_PER_NS = 3352

# The verdict and what lies behind it, the stages, and words that the advice must have.
TRUTH = {
    "asserting": ("serialized_wgmma", None, 6, "call at specialized.cu:136"),
    "boxes_8": ("slow_producer", "many_loads", 4, "one large box"),
    "copies_2": ("shallow_ring", None, 2, "3 stages"),
    "cramped": ("register_spills", "spills", 3, "more registers"),
    "lockstep": ("exposed_compute", "special_function", 4, "ping-pong"),
    "one_barrier": ("shallow_ring", None, 2, "3 stages"),
    "padded": ("bandwidth_bound", None, 8, "75% of the math is padding"),
    "partial_wave": ("tail", "partial_wave", 4, "stream-K"),
    "sliced": ("bandwidth_bound", None, 3, "fewer bytes"),
    "turns": ("exposed_compute", "special_function", 4, "take turns already"),
    "turns_triangular": ("tail", "uneven_tiles", 4, "longest tiles first"),
    "uneven_tiles": ("tail", "uneven_tiles", 4, "longest tiles first"),
    "unrolled": ("bandwidth_bound", None, 8, "fewer bytes"),
    "width_16": ("operand_bound", None, 4, "n = 16"),
}


def pattern(name):
    return last_launch(PATTERNS / f"{name}.htrace")


class Patterns(unittest.TestCase):
    def test_verdict_stages_and_advice(self):
        for name, (verdict, because, stages, words) in TRUTH.items():
            with self.subTest(name):
                launch = pattern(name)
                top = finding(launch, verdict)
                self.assertEqual((launch["verdict"], top.get("because")), (verdict, because))
                self.assertEqual(launch["rings"][0]["stages"], stages)
                self.assertIn(words, launch["advice"] or top["fix"])
                self.assertLess(finding(launch, "unexplained")["lost_pct"], 3)

    def test_bytes_match_the_arithmetic(self):
        # 264 tiles of 32 steps, each of 128 + 256 rows of 128 bytes.
        for name, loads in {"boxes_8": 48, "width_16": 2, "one_barrier": 2}.items():
            with self.subTest(name):
                launch = pattern(name)
                loaded = launch["bytes"]["loaded"]
                self.assertAlmostEqual(loaded / (264 * 32 * 384 * 128), 1, delta=0.02)
                self.assertEqual(launch["loads_per_step"], loads)
                self.assertEqual((launch["floor"]["limit"], launch["padding_pct"]), ("tensor", 0))

    def test_a_whole_recordings_bytes_are_a_count(self):
        self.assertEqual(pattern("partial_wave")["bytes"]["loaded"], 144 * 16 * 384 * 128)

    def test_copies_past_a_loops_end_bring_no_bytes(self):
        for name in ("copies_2", "copies_4"):
            with self.subTest(name):
                loaded = pattern(name)["bytes"]["loaded"]
                self.assertAlmostEqual(loaded / (264 * 32 * 384 * 128), 1, delta=0.02)

    def test_a_stream_has_the_floor_of_its_weights_and_nothing_to_gain_from_loading_less(self):
        launch = pattern("padded")
        floor = launch["floor"]
        self.assertEqual((floor["limit"], floor["estimated"]), ("dram", True))
        self.assertAlmostEqual(floor["ns"] * DRAM_BYTES_PER_NS / (8448 * 6144 * 2), 1, delta=0.02)
        most = launch["untraced_duration_ns"] / floor["ns"]
        self.assertAlmostEqual(launch["max_speedup"], most, places=3)
        self.assertEqual(launch["padding_pct"], 75)
        self.assertEqual(finding(launch, "memory_bound")["predicted_speedup"], 1)

    def test_an_estimate_is_marked_in_the_text(self):
        text = output("report", PATTERNS / "padded.htrace")
        self.assertRegex(text, r"At the DRAM limit \(an estimated \d+% of its peak\): at best")
        self.assertRegex(text, r"Floor +[\d.]+ us, set by DRAM \(estimated\)")

    def test_gains_come_true_between_recordings(self):
        def depth(launch, stages):
            return next(one for one in launch["stage_predictions"] if one["stages"] == stages)

        for before, after, prediction in [
            ("copies_2", "copies_4", depth(pattern("copies_2"), 4)),
            ("copies_4", "copies_2", depth(pattern("copies_4"), 2)),
            ("lockstep", "turns", finding(pattern("lockstep"), "exposed_compute")),
        ]:
            with self.subTest(before):
                was, now = (pattern(name)["untraced_duration_ns"] for name in (before, after))
                self.assertAlmostEqual(was / now / prediction["predicted_speedup"], 1, delta=0.15)

    def test_shares_are_shown_as_they_are_without_the_probes(self):
        launch = pattern("boxes_8")
        top = launch["findings"][0]
        # Its math takes as long either way.
        busy_ns = launch["tensor_busy_pct"] * launch["duration_ns"]
        untraced_busy_pct = busy_ns / launch["untraced_duration_ns"]
        self.assertAlmostEqual(launch["untraced_busy_pct"], untraced_busy_pct, delta=2)
        self.assertGreater(top["lost_pct"], top["untraced_pct"] + 20)
        text = output("report", PATTERNS / "boxes_8.htrace")
        self.assertIn(f"{top['untraced_pct']:.1f}%  slow producer", text)
        self.assertIn(f"{top['untraced_pct']:.0f}% of the time", launch["headline"])

    def test_a_shallow_ring_is_worth_what_the_advised_depth_is(self):
        for name in "copies_2", "one_barrier":
            with self.subTest(name):
                launch = pattern(name)
                ring = finding(launch, "shallow_ring")
                (advised,) = [
                    one["predicted_speedup"]
                    for one in launch["stage_predictions"]
                    if f"Use {one['stages']} stages" in ring["fix"]
                ]
                self.assertTrue(0.99 * advised < ring["predicted_speedup"] <= advised)

    def test_a_small_tile_that_is_freed_meets_the_rate_of_l2(self):
        launch = pattern("asserting")
        after_ns = launch["untraced_duration_ns"] / launch["findings"][0]["predicted_speedup"]
        bytes_a_cycle = launch["bytes"]["loaded"] / 132 / (after_ns * launch["clock_ghz"])
        # Its math asks for 64. With no multicast, real kernels get about 50.
        self.assertTrue(40 < bytes_a_cycle < 52, bytes_a_cycle)

    def test_heavy_spills_are_worth_a_range(self):
        spills = pattern("cramped")["findings"][0]
        least, most = spills["speedup_range"]
        self.assertTrue(least < spills["predicted_speedup"] < most)
        self.assertIn(f"{least:.1f}-{most:.1f}x", pattern("cramped")["headline"])


if __name__ == "__main__":
    unittest.main()
