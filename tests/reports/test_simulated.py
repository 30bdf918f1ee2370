"""The diagnosis on synthetic pipelines, where the fix can be run and timed exactly."""

import unittest

from reporting import SimulatedCase, finding, last_launch, output, report

PING_PONG = "ping_pong=1 tiles=8"
SOLO = "consumers=1 stages=6"

# Cause, the kernel, the kernel once fixed, and the line to blame.
PLANTED = [
    ("no_overlap", "stages=1 in_flight=0", "in_flight=0", 14),
    ("shallow_ring", "stages=2", "", 14),
    ("memory_bound", "latency=4000", "", 12),
    ("slow_producer", "producer_delay=1500", "", 12),
    ("issue_gap", f"{SOLO} in_flight=0", SOLO, 16),
    ("serialized_wgmma", f"{SOLO} in_flight=0 serialized=1", SOLO, 15),
    ("exposed_compute", "in_flight=0 compute=1500", "in_flight=0", 17),
    ("exposed_epilogue", "epilogue=15000", "epilogue=0", 22),
    ("exposed_epilogue", "epilogue=15000 tma_store=0 in_flight=0", "epilogue=0", 21),
    ("handoff", f"{PING_PONG} handoff_delay=5000", PING_PONG, 13),
    ("slow_peer", "cluster=2 peer_delay=1300", "cluster=2", 17),
    ("fixup_wait", "spin=10000", "", 20),
    ("launch_wait", "launch_wait=50000", "", 10),
    ("tail", "ctas=9", "steps=72", None),
    ("idle_sms", "ctas=4", "tiles=2", None),
]

HEALTHY = [
    "",
    "in_flight=0",
    "in_flight=0 compute=300",
    "cluster=2",
    "cluster=4 consumers=3",
    f"{PING_PONG} epilogue=4000",
    "sms=132 ctas=128",
    "lead_only=1 recorded_sms=3",
    "muted=1 tma_store=0",
    "kept_events=400",
]


class Diagnosis(SimulatedCase):
    def launch(self, settings):
        return last_launch(self.simulate(settings))

    def test_each_planted_cause_is_the_verdict_and_its_fix_is_predicted(self):
        for cause, settings, fixed_settings, line in PLANTED:
            with self.subTest(settings):
                broken, fixed = self.launch(settings), self.launch(fixed_settings)
                top = broken["findings"][0]
                self.assertEqual((broken["verdict"], top["cause"]), (cause, cause))
                self.assertEqual(top["source"], line and f"synthetic.cu:{line}")
                measured = broken["duration_ns"] / fixed["duration_ns"]
                self.assertAlmostEqual(top["predicted_speedup"] / measured, 1, delta=0.03)
                self.assertFalse(finding(fixed, cause)["alarm"])

    def test_healthy_pipelines_raise_no_alarm(self):
        for settings in HEALTHY:
            with self.subTest(settings):
                launch = self.launch(settings)
                self.assertEqual(launch["verdict"], "tensor_bound")
                self.assertLess(finding(launch, "unexplained")["lost_pct"], 0.1)

    def test_the_ring_is_found_however_its_barriers_are_used(self):
        for style in ["unrolled=1", "spare_barriers=1", "spare_barriers=2 cluster=2"]:
            with self.subTest(style):
                launch = self.launch(f"stages=3 producer_delay=1500 {style}")
                self.assertEqual([ring["stages"] for ring in launch["rings"]], [3])
                self.assertEqual(launch["findings"][0]["source"], "synthetic.cu:12")
                self.assertEqual(launch["verdict"], "slow_producer")

    def test_shares_are_of_the_sms_granted(self):
        # The first kernel makes it a device of 132 SMs; the second is as in a green context.
        launch = self.launch("sms=132 tiles=1 steps=2 and name=green sms=16")
        self.assertEqual(launch["occupancy"]["sms_available"], 16)
        self.assertGreater(launch["tensor_busy_pct"], 97)

    def test_a_wait_for_nothing_known_is_unexplained(self):
        launch = self.launch("stray_wait=30000")
        top = launch["findings"][0]
        self.assertEqual((top["cause"], top["predicted_speedup"]), ("unexplained", None))
        self.assertIn("unexplained", launch["headline"])
        self.assertEqual(launch["verdict"], "unexplained")

    def test_a_counter_that_disagrees_is_a_warning(self):
        cycles = 4 * 64 * 2 * 512  # tiles, steps, consumers, a batch
        for counted, warns in [(cycles, False), (4 * cycles, True)]:
            caveats = " ".join(self.launch(f"counted_cycles={counted}")["caveats"])
            self.assertEqual("the hardware counted" in caveats, warns)

    def test_other_depths_are_predicted_where_they_fit(self):
        for now, depths in {2: [3, 4, 1], 4: [2, 3]}.items():
            kernel = "in_flight=0 latency=1000 batch_cycles=384"
            launch = self.launch(f"{kernel} stages={now}")
            self.assertEqual([one["stages"] for one in launch["stage_predictions"]], depths)
            for one in launch["stage_predictions"]:
                with self.subTest(now=now, then=one["stages"]):
                    changed = self.launch(f"{kernel} stages={one['stages']}")
                    measured = launch["duration_ns"] / changed["duration_ns"]
                    self.assertAlmostEqual(one["predicted_speedup"] / measured, 1, delta=0.1)

    def test_multicast_gains_no_more_than_the_bytes_that_it_spares(self):
        waiting = "rows=256 box_rows=256 latency=12000"
        launch = self.launch(waiting)
        memory = finding(launch, "memory_bound")
        self.assertTrue(1.8 < launch["multicast_speedup"] <= 2 < memory["predicted_speedup"])
        self.assertIn(f"gains {launch['multicast_speedup']:.2f}x", memory["fix"])
        self.assertIsNone(self.launch(f"{waiting} cluster=2")["multicast_speedup"])

    def test_a_tile_too_small_to_feed_is_worth_a_large_one(self):
        launch = self.launch("rows=256 box_rows=256 latency=4000 batch_cycles=128 tiles=16")
        memory = finding(launch, "memory_bound")
        self.assertIn("these need 128 bytes a cycle", memory["fix"])
        self.assertTrue(0.8 < memory["predicted_speedup"] / launch["max_speedup"] < 1)
        # It still has to take in 32 KiB a step.
        most = launch["step_cycles"]["mean"] / 512
        self.assertLess(launch["multicast_speedup"], most)

    def test_padding_counts_a_multicast_box_with_its_other_slices(self):
        for settings in "box_rows=8", "box_rows=4 cluster=2":
            with self.subTest(settings):
                self.assertEqual(self.launch(f"rows=1 {settings}")["padding_pct"], 87.5)
        self.assertEqual(self.launch("rows=64 box_rows=64 cluster=2")["padding_pct"], 0)

    def test_a_second_bottleneck_limits_the_prediction(self):
        both = self.launch("in_flight=0 compute=1500 producer_delay=1800")
        fixed = self.launch("in_flight=0 producer_delay=1800")
        compute = finding(both, "exposed_compute")
        self.assertGreater(compute["lost_pct"], 40)
        measured = both["duration_ns"] / fixed["duration_ns"]
        self.assertAlmostEqual(compute["predicted_speedup"] / measured, 1, delta=0.03)

    def test_an_outline_has_the_phases_and_says_what_it_cannot_tell(self):
        kernel = "in_flight=0 compute=1500 epilogue=15000"
        detailed, outline = self.launch(kernel), self.launch(f"{kernel} outline=1")
        self.assertEqual(outline["verdict"], "main_loop")
        self.assertIsNone(finding(outline, "main_loop")["predicted_speedup"])
        for own, same in [("main_loop", "exposed_compute"), ("exposed_epilogue",) * 2]:
            share = finding(detailed, same)["lost_pct"]
            self.assertAlmostEqual(finding(outline, own)["lost_pct"], share, delta=1)
        self.assertEqual(self.launch("outline=1")["verdict"], "tensor_bound")

    def test_shares_are_scaled_to_an_outline_phase_by_phase(self):
        kernel = "in_flight=0 shape=7"
        plain = f"{kernel} compute=1000 epilogue=10000"
        truth = self.launch(plain)
        for probed in ["compute=1500 epilogue=10000", "compute=1000 epilogue=20000"]:
            trace = self.simulate(f"{kernel} {probed} and {plain} outline=1 launches=3")
            launch = report(trace)["launches"][0]
            for cause in "exposed_compute", "exposed_epilogue":
                with self.subTest(probed, cause=cause):
                    share = finding(truth, cause)["lost_pct"]
                    self.assertAlmostEqual(finding(launch, cause)["untraced_pct"], share, delta=1)

    def test_a_cause_that_is_the_probes_own_is_no_finding(self):
        kernel = "in_flight=0 shape=7"
        trace = self.simulate(f"{kernel} compute=1000 and {kernel} outline=1 launches=3")
        launch = report(trace)["launches"][0]
        self.assertGreater(finding(launch, "exposed_compute")["lost_pct"], 25)
        self.assertEqual(launch["verdict"], "tensor_bound")
        self.assertNotIn("exposed compute", output("report", trace, "--launch", 1))

    def test_a_partial_recording_gives_the_shares_of_a_whole_one(self):
        whole = self.launch("tiles=16 epilogue=15000")
        for partly in ["recorded_sms=2", "kept_events=2000"]:
            with self.subTest(partly):
                launch = self.launch(f"tiles=16 epilogue=15000 {partly}")
                self.assertLess(launch["coverage_pct"], 60)
                self.assertAlmostEqual(launch["tensor_busy_pct"], whole["tensor_busy_pct"], delta=1)

    def test_counts_are_of_the_whole_grid_where_the_tracer_kept_only_some_sms(self):
        kernel, keys = "sms=8 tiles=3", ["tiles", "wgmmas", "tma_loads"]
        whole, asked, thinned = (
            [self.launch(f"{kernel} {more}")[key] for key in keys]
            for more in ("", "recorded_sms=2", "recorded_sms=2 thinned=1")
        )
        self.assertEqual(thinned, whole)
        self.assertEqual([4 * count for count in asked], whole)


if __name__ == "__main__":
    unittest.main()
