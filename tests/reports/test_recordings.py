"""The diagnosis on real recordings: planted causes, their controls, the ladder, libraries."""

import re
import unittest

import accuracy
from reporting import RECORDINGS, finding, last_launch, output, report

CAUSES = {
    "no_overlap", "shallow_ring", "memory_bound", "slow_producer", "late_release", "issue_gap",
    "serialized_wgmma", "exposed_compute", "exposed_epilogue", "prologue", "handoff", "slow_peer",
    "fixup_wait", "tail", "idle_sms", "launch_wait", "unexplained",
}  # fmt: skip

# The misses that docs/accuracy.md publishes. Those in size may be off by twice the aim.
SIZE_MISSES = {"memory_bound_2", "memory_bound_held_out", "slow_producer_held_out"}
TIME_MISSES = {"exposed_compute_1": 13, "slow_producer_held_out": 25}
# Rungs that leave part of their cause. With no bytes in a trace, a perfect fix is predicted.
PARTIAL_FIXES = {"ring", "multicast", "async-epilogue", "stream-k"}

SPECIALIZED, UNSPECIALIZED = ["consumer", "consumer"], ["both", "consumer"]
# The rings' stages, the warpgroups' roles, the tiles, and the alarms that the kernel deserves.
LIBRARIES = {
    "cutlass_cooperative": ([4], SPECIALIZED, 256, {"exposed_epilogue"}),
    "cutlass_pingpong": ([5], SPECIALIZED, 512, {"memory_bound"}),
    "triton_matmul": ([4], UNSPECIALIZED, 256, {"serialized_wgmma", "exposed_epilogue"}),
    "triton_persistent": ([3], UNSPECIALIZED, 256, {"exposed_epilogue"}),
    "triton_specialized": ([3, 3, 3], SPECIALIZED, 256, {"exposed_epilogue", "prologue"}),
    "triton_pointers": ([3], ["both", "both"], 256, {"exposed_epilogue", "prologue"}),
    "triton_pointers_one_stage": ([], SPECIALIZED, 256, {"no_overlap"}),
    "triton_attention": ([3, 3], UNSPECIALIZED, 264, {"exposed_compute"}),
}
# Any launch of some 50 us has these, and they may or may not reach 3%.
FIXED_COSTS = {"prologue", "tail", "exposed_epilogue"}


# A slow plain load in the main loop can look like an epilogue.
TILE_SLACK = {"triton_pointers_one_stage": 8}


def alarms(launch):
    return {found["cause"] for found in launch["findings"] if found["alarm"]}


class Planted(unittest.TestCase):
    def test_every_cause_has_a_recording(self):
        self.assertEqual({one.cause for one in accuracy.outcomes()}, CAUSES)

    def test_the_planted_cause_is_the_top_finding_and_its_control_is_clear_of_it(self):
        for one in accuracy.outcomes():
            with self.subTest(one.name):
                self.assertEqual(one.top, one.cause)
                self.assertFalse(one.control_alarm)
                verdict = accuracy.planted_launch(one.name)["verdict"]
                self.assertEqual(verdict, one.cause)

    def test_sizes_are_within_5_percent(self):
        for one in accuracy.outcomes():
            with self.subTest(one.name):
                limit = 10 if one.name in SIZE_MISSES else 5
                self.assertLessEqual(abs(one.untraced_error_pct), limit)
                self.assertLessEqual(abs(one.size_error_pct), 10)

    def test_predicted_times_are_within_10_percent(self):
        for one in accuracy.outcomes():
            with self.subTest(one.name):
                self.assertLessEqual(abs(one.time_error_pct or 0), TIME_MISSES.get(one.name, 10))

    def test_a_stage_that_evicts_a_cta_is_predicted_to_cost(self):
        depths = accuracy.planted_launch("two_ctas_per_sm")["stage_predictions"]
        evicting = [one for one in depths if one["resident_ctas"] == 1]
        self.assertEqual([one["stages"] for one in evicting], [7, 8, 9])
        for one in evicting:
            self.assertLess(one["speedup_range"][1], 1)

    def test_a_trace_with_no_bytes_claims_no_floor_for_a_kernel_that_waits_for_them(self):
        launch = accuracy.planted_launch("memory_bound_1")
        for field in "bytes", "floor", "max_speedup", "padding_pct":
            self.assertIsNone(launch[field])
        self.assertEqual(launch["findings"][0]["speedup_range"][0], 1)

    def test_healthy_kernels_raise_no_alarm(self):
        for name in accuracy.manifest()["healthy"]:
            with self.subTest(name):
                launch = accuracy.planted_launch(name)
                self.assertEqual(alarms(launch), set())
                self.assertLess(finding(launch, "unexplained")["lost_pct"], 1)

    def test_stages_and_tensor_time_match_the_arithmetic(self):
        for name, truth in accuracy.manifest()["recordings"].items():
            with self.subTest(name):
                launch = accuracy.planted_launch(name)
                self.assertEqual([ring["stages"] for ring in launch["rings"]], [truth["stages"]])
                ratio = launch["tensor_busy_cycles"] / truth["tensor_cycles"]
                self.assertAlmostEqual(ratio, 1, delta=0.02)


class Ladder(unittest.TestCase):
    def test_each_step_removes_an_alarm(self):
        for step in accuracy.ladder_steps():
            with self.subTest(step.after):
                self.assertGreaterEqual(step.predicted_speedup, 1.03)

    def test_every_step_is_predicted(self):
        for step in accuracy.ladder_steps():
            with self.subTest(step.after):
                if step.after in PARTIAL_FIXES:
                    self.assertLessEqual(step.measured_speedup, step.predicted_speedup)
                    self.assertGreaterEqual(step.time_error_pct, -25)
                else:
                    self.assertLessEqual(abs(step.time_error_pct), 10)


class Libraries(unittest.TestCase):
    def test_structure_and_findings(self):
        for name, (stages, roles, tiles, deserved) in LIBRARIES.items():
            with self.subTest(name):
                launch = last_launch(RECORDINGS / f"{name}.htrace")
                self.assertEqual([ring["stages"] for ring in launch["rings"]], stages)
                math = [one for one in launch["roles"] if one["role"] in ("consumer", "both")]
                self.assertEqual([one["role"] for one in math], roles)
                self.assertAlmostEqual(launch["tiles"], tiles, delta=TILE_SLACK.get(name, 0))
                self.assertLessEqual(deserved, alarms(launch))
                self.assertLessEqual(alarms(launch), deserved | FIXED_COSTS)
                self.assertLess(finding(launch, "unexplained")["lost_pct"], 3)

    def test_tensor_time_agrees_with_the_hardware_counter(self):
        errors = dict(accuracy.counter_errors())
        self.assertLessEqual({"counted_bf16", "counted_fp8", "counted_sparse"}, set(errors))
        self.assertLessEqual(set(LIBRARIES), set(errors))
        for name, error in errors.items():
            with self.subTest(name):
                self.assertLessEqual(abs(error), 2)

    def test_advice_is_in_the_kernels_language(self):
        for name, cause, words in [
            ("triton_pointers_one_stage", "no_overlap", "num_stages"),
            ("triton_matmul", "serialized_wgmma", "tl.constexpr"),
            ("cutlass_cooperative", "exposed_epilogue", "ping-pong schedule"),
            ("cutlass_pingpong", "memory_bound", "tile shape"),
        ]:
            with self.subTest(name):
                launch = last_launch(RECORDINGS / f"{name}.htrace")
                self.assertIn(words, finding(launch, cause)["fix"])

    def test_plain_loads_that_triton_can_pipeline_have_depths(self):
        launch = last_launch(RECORDINGS / "triton_pointers_one_stage.htrace")
        three = launch["stage_predictions"][0]
        self.assertEqual(three["stages"], 3)
        after = last_launch(RECORDINGS / "triton_pointers.htrace")
        measured = launch["untraced_duration_ns"] / after["untraced_duration_ns"]
        self.assertAlmostEqual(three["predicted_speedup"] / measured, 1, delta=0.15)
        self.assertEqual(finding(launch, "no_overlap")["fix"], "Raise num_stages by 2.")

    def test_advice_leaves_out_what_the_kernel_does(self):
        launch = last_launch(RECORDINGS / "cutlass_pingpong.htrace")
        advice = " ".join(found["fix"] for found in launch["findings"])
        self.assertNotRegex(advice, "ping-pong|cluster shape|persistent")

    def test_the_text_report_shows_counters_and_fits_one_screen(self):
        for name in LIBRARIES:
            with self.subTest(name):
                text = output("report", RECORDINGS / f"{name}.htrace")
                self.assertRegex(text, r"Counters +tensor busy")
                self.assertLessEqual(len(text.splitlines()), 40)


class SecondFormat(unittest.TestCase):
    def open_whole(self, name, ordinals):
        trace = report(RECORDINGS / f"version_2/{name}.htrace")
        self.assertEqual((trace["complete"], trace["damage"]), (True, None))
        launches = {launch["ordinal"]: launch for launch in trace["launches"]}
        self.assertEqual(list(launches), ordinals)
        outlines = [each for each in ordinals if launches[each]["detail"] == "outline"]
        self.assertEqual(outlines, [4, 6])
        return trace["summary"], launches

    def test_marks_measure_the_planted_line(self):
        summary, launches = self.open_whole("marks", [0, 2, 4, 6, 7, 20])
        self.assertEqual([row["calls"] for row in summary["kernels"]], [200, 200, 2])
        first = finding(launches[7], "exposed_compute")["lines"][0]
        self.assertRegex(first["text"], "// loop_and_loads$")
        self.assertEqual((first["because"], first["measured"]), ("global_access", True))

    def test_mma_sync_has_the_counters_cycles_and_a_floor_at_the_peak_rate(self):
        summary, launches = self.open_whole("mma_sync", [0, 2, 4, 6, 7])
        counted = launches[2]["metrics"]["sm__pipe_tensor_cycles_active.avg"] / 4
        for launch in launches.values():
            self.assertAlmostEqual(launch["tensor_busy_cycles"] / counted, 1, delta=0.02)
            floor_cycles = launch["floor"]["limit_ns"]["tensor"] * launch["clock_ghz"]
            self.assertAlmostEqual(floor_cycles / counted, 2 / 3, delta=0.02)
        plain = next(row for row in summary["kernels"] if row["name"] == "digest")
        self.assertIsNotNone(plain["dram_bytes"])
        self.assertIn(
            "mma.sync issue",
            output("report", RECORDINGS / "version_2/mma_sync.htrace", "--launch", 5),
        )


class Guide(unittest.TestCase):
    def test_the_tuning_guide_shows_what_its_commands_print(self):
        guide = (RECORDINGS.parents[1] / "docs/tuning.md").read_text()
        examples = re.findall(r"```console\n\$ hopper-trace (.*?)\n(.*?)```", guide, re.DOTALL)
        self.assertTrue(examples)
        for command, shown in examples:
            words = [RECORDINGS / "ladder" / w if ".htrace" in w else w for w in command.split()]
            with self.subTest(command):
                self.assertEqual(output(*words), shown)


if __name__ == "__main__":
    unittest.main()
