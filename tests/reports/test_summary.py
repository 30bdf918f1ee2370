"""The whole program's summary, on synthetic timelines whose true figures are known."""

import json
import random
import unittest

from reporting import SimulatedCase, output, report, run
from timelines import DRAM_BYTES_PER_NS, HAS_PIPELINE, MS, US, Program, model_step

STEP_NS = 700 * US
NCCL = {"library": "libnccl.so.2"}


class SummaryCase(SimulatedCase):
    def write(self, program):
        self.traces += 1
        return program.write(self.directory / f"program-{self.traces}.htrace")

    def summary(self, *programs, options=()):
        return report(*map(self.write, programs), *options)["summary"]

    def assert_near(self, found, wanted, within=0.01):
        self.assertAlmostEqual(found, wanted, delta=abs(wanted) * within)

    def assert_model_shares(self, summary):
        rows = [(row["name"], row["share_pct"]) for row in summary["kernels"] if row["share_pct"]]
        wanted = [400, 160, 60, 40, 30, 10]
        self.assertEqual(
            [name for name, _ in rows], ["gemm", "attention", "gemm", "norm", "sample", "embed"]
        )
        for (_, share), microseconds in zip(rows, wanted, strict=True):
            self.assert_near(share, microseconds / 7)


def training(steps=12, marked=False, waits=True, scale=1, **settings):
    program = Program(**settings)
    program.copy("host to device", 30 * MS, 10**9)
    for i in range(40):
        program.launch(f"initialize_{i % 3}", 2 * MS)
    program.synchronize()
    for number in range(steps):
        if marked:
            with program.range(f"step {number}"):
                model_step(program, scale)
                if waits:
                    program.synchronize()
        else:
            model_step(program, scale)
    return program


class Steps(SummaryCase):
    def test_launches_show_the_step_and_start_up_is_left_out(self):
        summary = self.summary(training())
        self.assertEqual((summary["steps_from"], summary["verdict"]), ("launches", "gpu_bound"))
        self.assert_near(summary["step_ns"], STEP_NS)
        self.assert_model_shares(summary)
        first, last = summary["kernels"][0], summary["kernels"][-1]
        self.assertEqual((first["calls"], first["step_calls"]), (48, 4))
        self.assertEqual(first["origin"]["python"], ["model.py:18 step"])
        self.assertEqual((last["name"][:10], last["share_pct"]), ("initialize", 0))

    def test_ranges_show_it_however_far_the_host_runs_ahead(self):
        for waits in [True, False]:
            summary = self.summary(training(marked=True, waits=waits))
            self.assertEqual((summary["steps_from"], summary["steps"]), ("nvtx", 11))
            self.assert_near(summary["step_ns"], STEP_NS)
            self.assert_model_shares(summary)

    def test_a_first_release_trace_trusts_its_ranges_only_if_the_host_waited(self):
        for waits, source in [(True, "nvtx"), (False, "launches")]:
            summary = self.summary(training(marked=True, waits=waits, first_release=True))
            self.assertEqual((summary["steps_from"], summary["tracer_stall_ns"]), (source, None))
            self.assert_near(summary["step_ns"], STEP_NS)
            self.assert_near(summary["kernels"][0]["share_pct"], 460 / 7)

    def test_ranges_round_layers_are_not_steps(self):
        program = Program()
        for _ in range(10):
            program.launch("embed", 10 * US)
            for layer in range(4):
                with program.range(f"layer {layer}"):
                    program.launch("gemm", 100 * US)
        self.assert_near(self.summary(program)["step_ns"], 410 * US)

    def test_ranges_round_a_sweep_are_not_steps(self):
        program = Program()
        for stages in (1, 2, 3):
            with program.range(f"stages {stages}"):
                for _ in range(10):
                    program.launch("pause", 300 * US, grid=1)
                    program.launch("gemm", 100 * US, configuration=f"num_stages={stages}")
        summary = self.summary(program)
        self.assertNotEqual(summary["steps_from"], "nvtx")
        self.assertTrue(all(row["share_pct"] for row in summary["kernels"]))

    def test_stalls_and_a_lone_pause_are_not_the_programs_idle_time(self):
        program = Program()
        for number in range(30):
            model_step(program)
            program.synchronize()
            if number in (0, 2, 7):
                program.stall(900 * MS)
            program.host += 5000 * MS if number == 20 else 0
        summary = self.summary(program)
        self.assertEqual((summary["verdict"], summary["tracer_stall_ns"]), ("gpu_bound", 2700 * MS))
        self.assert_near(summary["step_ns"], STEP_NS)

    def test_a_slow_host_is_named(self):
        program = training(launch_ns=500 * US)
        summary = self.summary(program)
        self.assertEqual(summary["verdict"], "host_bound")
        self.assert_near(summary["step_ns"], 15 * 500 * US)
        self.assert_near(summary["gpu_busy_ns"] / summary["span_ns"], 700 / 7500)
        self.assertRegex(
            output("report", self.write(program)), r"^.*\nHost-bound .* 700.0 us .* 15 launches"
        )

    def test_a_benchmark_of_one_kernel_after_another_has_no_step(self):
        program = Program()
        for name, ns in [("first", 100 * US), ("second", 300 * US)]:
            for _ in range(50):
                program.launch("flush", 20 * US)
                program.launch(name, ns)
        summary = self.summary(program)
        self.assertIsNone(summary["step_ns"])
        self.assertEqual(summary["gpu_busy_ns"], 22 * MS)
        self.assert_near(summary["kernels"][1]["share_pct"], 100 * 5 / 22)

    def test_shapes_that_never_repeat_share_a_row(self):
        program = Program()
        for number in range(40):
            program.launch("cat", 300 * US, grid=100 + number)
            model_step(program)
        summary = self.summary(program)
        row = summary["kernels"][1]
        self.assertEqual((row["name"], row["shape"]), ("cat", f"{summary['steps']} shapes"))
        self.assert_near(row["share_pct"], 30)


class Samples(SummaryCase):
    def test_a_sampled_timeline_says_so_and_its_gaps_are_not_idle(self):
        program = Program()
        for _ in range(4):
            with program.window():
                for _ in range(6):
                    model_step(program)
                    program.synchronize()
            for _ in range(50):
                model_step(program)
                program.synchronize()
        summary = self.summary(program)
        self.assertEqual((summary["sampled"], summary["verdict"]), (True, "gpu_bound"))
        self.assert_near(summary["step_ns"], STEP_NS)
        self.assert_model_shares(summary)
        first = summary["kernels"][0]
        self.assertEqual((first["calls"], first["total_estimated"]), (4 * 56 * 4, True))
        self.assertIn("estimates", output("report", self.write(program)))

    def test_a_long_run_is_counted_whole_and_timed_from_samples(self):
        program = Program()
        model_step(program)
        program.repeat(75000)
        trace = self.write(program)
        summary = report(trace)["summary"]
        self.assertEqual((summary["sampled"], summary["kernels"][0]["calls"]), (True, 300000))
        self.assert_near(summary["step_ns"], STEP_NS)
        self.assert_model_shares(summary)
        self.assertLess(len(output("report", trace, "--format", "html")), 2_000_000)


def counters(dram_pct, ns, issue_pct=10):
    return {
        "dram__bytes_read.sum": DRAM_BYTES_PER_NS * ns * dram_pct // 100,
        "dram__bytes_write.sum": 0,
        "sm__cycles_active.avg": 1000,
        "sm__warps_active.avg": 24000,
        "sm__inst_executed.sum": 132 * 40 * issue_pct,
    }


class Verdicts(SummaryCase):
    def test_each_untraced_kernel_has_a_verdict_or_a_reason(self):
        program, ns = Program(), 100 * US
        program.launch("streams", ns, counters=counters(88, ns))
        program.launch("computes", ns, counters=counters(30, ns, issue_pct=80))
        program.launch("waits", ns, counters=counters(30, ns))
        program.launch("narrow", ns, grid=8)
        program.launch("uncounted", ns)
        program.launch(
            "refused", ns, flags=HAS_PIPELINE, not_traced="the buffer was full", dropped=3
        )
        program.launch("tiny", 2 * US)
        summary = self.summary(program)
        rows = {row["name"]: row for row in summary["kernels"]}
        self.assertEqual(
            {name: row["verdict"] for name, row in rows.items()},
            {
                "streams": "bandwidth_bound",
                "computes": "instruction_bound",
                "waits": "unexplained",
                "narrow": "idle_sms",
                "tiny": "launch_bound",
                "uncounted": None,
                "refused": None,
            },
        )
        streams = rows["streams"]
        self.assert_near(streams["max_speedup"], 100 / 88)
        self.assert_near(streams["step_max_speedup"], 602 / (602 - 12), within=0.001)
        figures = [streams[key] for key in ("waves", "occupancy_pct", "achieved_occupancy_pct")]
        self.assertEqual(figures, [2, 50, 37.5])
        self.assertIn("no counters", rows["uncounted"]["not_diagnosed"])
        self.assertEqual(rows["refused"]["not_diagnosed"], "the buffer was full")
        self.assert_near(summary["diagnosed_pct"], 100 * 402 / 602)
        self.assertIn("3 of the 3 launches chosen", output("report", self.write(program)))

    def test_plain_kernels_that_do_the_same_work_share_their_counters(self):
        program, ns = Program(), 100 * US
        program.launch("cat", ns, grid=2048, line=3)
        program.launch("cat", ns + US, grid=2049, line=3, counters=counters(88, ns))
        program.launch("cat", ns, grid=2050, line=9)
        program.launch("cat", ns // 2, grid=2051, line=3)
        program.launch("cat", ns - US, grid=4096, line=3)
        rows = [(x["shape"], x["calls"], x["verdict"]) for x in self.summary(program)["kernels"]]
        self.assertEqual(
            rows,
            [
                ("~grid 2049", 2, "bandwidth_bound"),
                ("grid 2050", 1, "bandwidth_bound"),
                ("grid 4096", 1, None),
                ("grid 2051", 1, None),
            ],
        )

    def test_what_stays_in_l2_has_its_floor_there(self):
        program, ns = Program(), 100 * US
        half_of_l2 = {"lts__t_bytes.sum": 132 * 64 * ns // 2}
        program.launch("cached", ns, counters=counters(15, ns) | half_of_l2)
        (row,) = self.summary(program)["kernels"]
        self.assertEqual((row["verdict"], row["max_speedup"]), ("unexplained", 2))
        self.assertIn("422.4 MB through L2", row["headline"])

    def test_a_fix_is_worth_its_part_of_the_work(self):
        trace = self.simulate("name=slow producer_delay=2000 and name=healthy")
        whole = report(trace)
        slow, healthy = whole["summary"]["kernels"]
        launch = whole["launches"][slow["launch"] - 1]
        self.assertEqual((slow["verdict"], healthy["verdict"]), ("slow_producer", "tensor_bound"))
        self.assertEqual(slow["predicted_speedup"], launch["findings"][0]["predicted_speedup"])
        span = whole["summary"]["gpu_busy_ns"]
        saved = slow["total_ns"] * (1 - 1 / slow["predicted_speedup"])
        self.assert_near(slow["step_speedup"], span / (span - saved))
        self.assertIn(f"{slow['step_speedup']:.2f}x on the GPU's work", output("report", trace))

    def test_configurations_of_one_kernel_say_how_they_differ(self):
        program = Program()
        for stages in (2, 3):
            program.launch("matmul", MS // stages, configuration=f"BLOCK=128, num_stages={stages}")
        names = [row["name"] for row in self.summary(program)["kernels"]]
        self.assertEqual(names, ["matmul [num_stages=2]", "matmul [num_stages=3]"])


class Table(SummaryCase):
    def test_a_model_in_a_package_is_known_by_its_own_lines(self):
        program = Program()
        program.launch("gemm", 3 * MS, line=18, package_line=175)
        program.launch("attention", 2 * MS, line=18, package_line=268)
        program.launch("update", MS, line=19, package_line=40)
        text = output("report", self.write(program))
        self.assertRegex(text, r"gemm .* net.py:175 .*\n.* net.py:268 .*\n.*update .* model.py:19 ")

    def test_dropped_launches_are_told_at_once_only_if_a_kernel_lost_its_verdict(self):
        for nanoseconds, is_told in (100 * US, True), (US, False):
            program = Program()
            for _ in range(12):
                model_step(program)
                program.launch("late", nanoseconds, flags=HAS_PIPELINE, dropped=2)
            trace = self.write(program)
            self.assertEqual("Dropped" in output("report", trace), is_told)
            self.assertIn("Dropped", output("report", trace, "--all"))

    def test_a_fix_that_is_worth_nothing_to_the_step_gets_one_sentence(self):
        for tiles, is_small in (1, False), (200, True):
            step = [f"name={name} sms=2 ctas=2 tiles={tiles}" for name in ("up", "down")]
            step.append("name=slow sms=2 ctas=2 tiles=1 producer_delay=2000")
            text = output("report", self.simulate(" and ".join(step * 5)))
            self.assertIn("A step takes", text)
            self.assertEqual("No traced kernel's fix is worth 1%" in text, is_small, text)
            self.assertEqual("That fix is worth" in text, not is_small)


class Ranks(SummaryCase):
    def test_a_collective_is_hidden_only_beside_other_work(self):
        program = Program()
        for _ in range(10):
            program.launch("all_reduce", 1000 * US, stream=9, **NCCL)
            model_step(program)
            program.synchronize()
        summary = self.summary(program)
        first = summary["kernels"][0]
        self.assertEqual((first["class"], first["verdict"]), ("collective", "collective"))
        self.assert_near(first["overlap_pct"], 70)
        self.assert_near(summary["collective_pct"], 100 * 1000 / 1700)

    def test_the_slowest_rank_is_the_one_that_the_others_wait_for(self):
        programs = [Program(rank=rank) for rank in range(4)]
        for program in programs:
            for _ in range(10):
                is_slow = program.rank == 2
                model_step(program, scale=1.5 if is_slow else 1)
                program.launch("all_reduce", (50 if is_slow else 250) * US, **NCCL)
        summary = self.summary(*programs)
        slowest = summary["slowest"]
        self.assertEqual((slowest["rank"], slowest["kernel"]), (2, "gemm"))
        self.assert_near(slowest["excess_ns"], 200 * US)
        self.assertEqual(summary["kernels"][0]["calls"], 4 * 10 * 4)
        text = output("report", *map(self.write, programs))
        self.assertRegex(text, r"Slowest +rank 2, by 200.0 us a step \(29%\); gemm takes 200.0 us")


class Nonsense(SummaryCase):
    def test_any_timeline_gives_a_report(self):
        for seed in range(12):
            chance = random.Random(seed)
            times = [[0, 1, 5, 10**9], [0, 10**9, 2**63, 2**64 - 1], range(2000)][seed % 3]
            program = Program()
            program.is_sampled = seed % 2
            program.launch("a", US, counters={"dram__bytes_read.sum": 0})
            for _ in range(chance.choice([3, 300])):
                start, end, first, last = chance.choices(times, k=4)
                kind, name = chance.choice([0, 0, 0, 1, 3, 4, 4]), chance.choice(["a", "step"])
                program.lines.append(("", kind, name, start, end, first, seed % 4, last))
                if chance.random() < 0.03:
                    program.lines.append(("period", chance.randrange(2), start, end))
            trace = self.write(program)
            shares = [row["share_pct"] or 0 for row in report(trace)["summary"]["kernels"]]
            self.assertLessEqual(sum(shares), 100.01, seed)
            for words in [(), ("--format", "html"), ("--nvtx", "step")]:
                result = run("report", trace, *words)
                self.assertEqual(result.returncode, bool(result.stderr), (seed, result.stderr))


class Outliers(SummaryCase):
    USUAL = "outline=1 shape=2 launches=4"

    def outlines(self, odd_one):
        return self.simulate(f"{self.USUAL} and outline=1 shape=2 {odd_one} and {self.USUAL}")

    def test_the_slow_launch_its_sms_and_its_phase_are_named(self):
        for odd_one, sms, phase in [
            ("epilogue=30000 slow_sm=5", [5], "epilogue"),
            ("compute=3000 slow_sm=2", [2], "main_loop"),
            ("latency=9000", list(range(8)), "main_loop"),
        ]:
            (outlier,) = report(self.outlines(odd_one))["summary"]["outliers"]
            self.assertEqual([outlier[key] for key in ("launch", "sms", "phase")], [5, sms, phase])
        text = output("report", self.outlines("epilogue=30000 slow_sm=5"))
        self.assertRegex(text, r"Outlier +Launch 5 .* SM 5 spent [^:]*epilogue")

    def test_steady_launches_have_none(self):
        self.assertEqual(report(self.outlines("jitter=200"))["summary"]["outliers"], [])


class Diff(SummaryCase):
    def test_whole_steps_are_compared_kernel_by_kernel(self):
        traces = [self.write(training(scale=scale)) for scale in (1, 0.5)]
        step = json.loads(output("diff", *traces, "--format", "json"))["step"]
        self.assert_near(step["change_pct"], -100 * 200 / 700)
        first = step["parts"][0]
        self.assertEqual(
            (first["name"], first["after_ns"] - first["before_ns"]), ("gemm", -200 * US)
        )
        self.assertRegex(output("diff", *traces), r"^A step took 700.0 us, and now takes 500.0 us")
        self.assertEqual(run("diff", *traces, "--fail-over", "5").returncode, 1)


class Selection(SummaryCase):
    def test_a_kernel_keeps_its_share_of_the_whole(self):
        (row,) = self.summary(training(), options=["-k", "^att"])["kernels"]
        self.assert_near(row["share_pct"], 160 / 7)

    def test_a_range_holds_what_it_launched_and_not_what_ran_meanwhile(self):
        program = Program()
        for _ in range(5):
            program.launch("load", 5 * MS)
            with program.range("forward"):
                model_step(program)
        summary = self.summary(program, options=["--nvtx", "forward"])
        self.assert_model_shares(summary)
        self.assert_near(summary["step_ns"], STEP_NS)

    def test_traced_launches_keep_their_ids(self):
        trace = self.simulate("name=a text=one launches=2 and name=b text=two launches=2")
        for options in [("-k", "b"), ("--nvtx", "two")]:
            self.assertEqual([each["id"] for each in report(trace, *options)["launches"]], [3, 4])
        self.assertIn(
            "not among those selected", run("report", trace, "-k", "b", "--launch", 1).stderr
        )

    def test_an_empty_selection_is_an_error(self):
        trace = self.write(training(marked=True))
        for status, words, *options in [
            (1, "no kernel matches 'nothing'", "-k", "nothing"),
            (1, "no NVTX range named 'step'", "--nvtx", "step"),
            (1, "no kernel in that range", "--nvtx", "step 3", "-k", "initialize"),
            (2, "not a regular expression", "-k", "("),
            (2, "too often", "-k", "a", "-k", "b"),
        ]:
            result = run("report", trace, *options)
            self.assertEqual((result.returncode, result.stdout), (status, ""))
            self.assertIn(words, result.stderr)


if __name__ == "__main__":
    unittest.main()
