"""`hopper_trace.record` and `load`. Each test is a program that checks itself."""

import shutil
import unittest

from mock_machine import ROOT, MockMachineTest


class Blocks(MockMachineTest):
    def setUp(self):
        super().setUp()
        self.install_build()
        shutil.copytree(ROOT / "packaging/python", self.prefix / "python")
        self.env["PYTHONPATH"] = str(self.prefix / "python")

    def test_each_block_has_its_own_launches_and_the_rest_run_untouched(self):
        result = self.run_program("""
            import hopper_trace
            gpu.launch(b"first", 10)
            assert (gpu.twin_runs(), gpu.mebibytes_used()) == (0, 0)
            traces = []
            for kernel in (b"first", b"second", b"first"):
                with hopper_trace.record(metrics=False) as trace:
                    gpu.launch(kernel, 9)
                traces.append(trace)
                gpu.launch(b"first", 30)
            assert (gpu.runs(), gpu.twin_runs()) == (10 + 3 * 39, 15)
            for trace, kernel in zip(traces, ("first", "second", "first")):
                assert traced(trace) == [kernel] * 5 and trace.complete and not trace.notes
                export = ["export", str(trace.path), "--format", "csv", "-o", "-"]
                assert hopper_trace._programs.run(*export).count(f"stream,{kernel},") == 9
        """)
        self.assertEqual(result.stderr, "")
        self.assertEqual([*self.work.iterdir(), *self.temporary.iterdir()], [])

    def test_cuda_may_start_inside_a_block_or_not_at_all(self):
        result = self.run_program("""
            import hopper_trace
            with hopper_trace.record() as empty:
                pass
            assert empty.launches == []
            for _ in range(2):
                with hopper_trace.record() as trace:
                    gpu.launch(b"first", 1)
                assert traced(trace) == ["first"]
        """)
        self.assertEqual(result.stderr.count("nothing was traced"), 1)

    def test_each_block_has_its_own_options(self):
        self.run_program(
            """
            import hopper_trace
            def step(**options):
                with hopper_trace.record(**options) as trace:
                    gpu.launch(b"first", 4)
                    gpu.launch(b"second", 4)
                return trace
            def patches():
                return len(open("patches").readlines())
            assert traced(step(kernel="second", launch_skip=1, launch_count=2)) == ["second"] * 2
            assert traced(step(kernel="first", sms=range(2), launch_every=1)) == ["first"] * 4
            assert traced(step(launch_count=1)) == ["first", "second"]
            assert patches() == 2
            assert traced(step(launch_count=1, detail="full")) == ["first", "second"]
            assert patches() == 4
            assert "has no metric" in str(step(metrics=["unknown"]).json)
            for name in ("a__one.sum", "b__two.sum"):
                assert name in str(step(metrics=[name], launch_count=1).launches[0])
            """,
            MOCK_PATCH_LOG="patches",
        )

    def test_a_graph_made_before_the_block_is_traced_in_it(self):
        self.run_program("""
            import hopper_trace
            gpu.capture(b"first")
            for _ in range(2):
                gpu.replay(30)
                with hopper_trace.record() as trace:
                    gpu.replay(3)
                assert traced(trace) == ["first"] * 2
            assert (gpu.runs(), gpu.twin_runs()) == (66, 4)
        """)

    def test_an_exception_passes_through_and_leaves_the_trace(self):
        self.run_program("""
            import hopper_trace
            try:
                with hopper_trace.record(output="kept.htrace") as trace:
                    gpu.launch(b"first", 1)
                    os.chdir("/")
                    raise KeyError
            except KeyError:
                assert traced(trace) == ["first"] and trace.path.name == "kept.htrace"
            else:
                assert False
        """)
        self.assertEqual([path.name for path in self.work.iterdir()], ["kept.htrace"])

    def test_a_program_that_dies_in_a_block_leaves_its_trace(self):
        code = """
            import hopper_trace
            with hopper_trace.record(output="last.htrace"):
                gpu.launch(b"first", 1)
                gpu.runs()
                os._exit(3)
        """
        self.assertIn("wrote last.htrace", self.run_program(code, status=3).stderr)

    def test_a_forked_worker_does_not_hold_up_the_block(self):
        self.run_program("""
            import hopper_trace
            reader, writer = os.pipe()
            with hopper_trace.record() as trace:
                gpu.launch(b"first", 1)
                gpu.runs()
                if not os.fork():
                    os.close(writer)
                    os.read(reader, 1)
                    raise SystemExit
            os.close(writer)
            assert os.wait()[1] == 0
            assert traced(trace) == ["first"]
        """)

    def test_mistakes_are_named_and_leave_it_usable(self):
        self.run_program("""
            import hopper_trace
            assert "--colour" in fails(hopper_trace.record, colour="red")
            assert "--sms takes" in fails(hopper_trace.record, sms="all")
            assert "absent.htrace" in fails(hopper_trace.load, "absent.htrace")
            with hopper_trace.record() as trace:
                assert "already" in fails(hopper_trace.record)
                assert "after its `with` block" in fails(str, trace)
                gpu.launch(b"first", 1)
            assert traced(trace) == ["first"] and not hasattr(trace, "colour")
        """)

    def test_imported_too_late_or_under_another_tool(self):
        code = "import hopper_trace; print(fails(hopper_trace.record))"
        late = self.run_program('gpu.launch(b"first", 1); ' + code)
        for said in (late.stdout, late.stderr):
            self.assertIn("before the first CUDA call", said)
        self.assertIn("another", self.run_program(code, CUDA_INJECTION64_PATH="/nsys.so").stdout)
        under_ours = self.run_program(code, self.prefix / "bin/hopper-trace", "--no-report")
        self.assertIn("command is recording", under_ours.stdout)

    def test_a_loaded_trace_gives_the_text_the_page_and_the_fields(self):
        path = ROOT / "tests/recordings/planted/solo.htrace"
        self.run_program(f"""
            import html.parser, hopper_trace
            from hopper_trace._programs import run
            trace = hopper_trace.load({str(path)!r})
            assert str(trace) + "\\n" == run("report", {str(path)!r})
            assert trace.launches[0]["verdict"] == trace["launches"][0]["verdict"] == "tensor_bound"
            frames = []
            parser = html.parser.HTMLParser()
            parser.handle_starttag = lambda tag, attributes: frames.append(dict(attributes))
            parser.feed(trace._repr_html_())
            assert [frame["srcdoc"] for frame in frames] == [trace.report(format="html")]
            trace.report(output="page.html")
        """)
        self.assertTrue((self.work / "page.html").read_text().startswith("<!doctype html>"))


if __name__ == "__main__":
    unittest.main()
