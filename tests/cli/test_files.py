"""No command loses a file of the user's, and each takes names and options as people type them."""

import json
import os
import resource
import subprocess
import unittest
import zlib

from harness import BUILD, MOCK_TRACED, MockMachineTest

VIEWER = BUILD / "bin/hopper-trace-view"
FOREIGN = {
    "text": b"my notes\n",
    "html": b'<!doctype html>\n<html lang="en">\n<title>Mine</title>\n',
    "json": b'{\n  "schema": 1,\n  "mine": true\n}\n',
    "svg": b'<svg xmlns="http://www.w3.org/2000/svg"/>\n',
    "binary": bytes(range(256)),
}


class FilesTest(MockMachineTest):
    def setUp(self):
        super().setUp()
        (self.bin / VIEWER.name).symlink_to(VIEWER)
        self.trace = self.root / "good.htrace"
        self.run_tool("--no-report", "-o", self.trace, MOCK_TRACED, "launch")

    def launches(self, trace):
        return len(self.report(trace)["launches"])

    def writers(self):
        """Each output's name, and the command that writes it once the name is added."""
        trace = self.trace
        commands = {f"r.{end}": ["report", trace, "-o"] for end in ("txt", "json", "html", "svg")}
        commands |= {f"d.{end}": ["diff", trace, trace, "-o"] for end in ("txt", "json", "html")}
        commands |= {f"e.{end}": ["export", trace, "-o"] for end in ("pftrace", "json", "csv")}
        commands["one.json"] = ["export", trace, "--launch", "1", "-o"]
        commands["gate.json"] = ["diff", trace, trace, "--fail-over", "5", "-o"]
        if VIEWER.exists():
            view = ["view", trace, "--size", "480x320", "--screenshot"]
            commands |= {"v.png": view, "v.svg": view}
        return commands.items()


class Outputs(FilesTest):
    def test_each_replaces_its_own_file_and_an_empty_one(self):
        for name, command in self.writers():
            (self.work / name).touch(0o600)
            for _ in range(2):
                self.run_tool(*command, name)
            self.assertEqual((self.work / name).stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.files(), sorted(dict(self.writers())))

    def test_outputs_of_a_trace_with_no_launch_are_ours_too(self):
        self.run_tool("--no-report", "-o", "empty.htrace", "true")
        for name in ("r.txt", "r.json", "r.html", "e.json", "e.csv", "e.pftrace") * 2:
            self.run_tool("report" if name[0] == "r" else "export", "empty.htrace", "-o", name)

    def test_none_replaces_the_users_file_or_a_trace(self):
        for name, command in self.writers():
            for contents in (FOREIGN.get(name.split(".")[1], b"mine"), self.trace.read_bytes()):
                (self.work / name).write_bytes(contents)
                result = self.run_tool(*command, name, status=1)
                self.assert_one_message(result, name, "choose another name")
                self.assertEqual((self.work / name).read_bytes(), contents)

    def test_links_are_followed_and_kept(self):
        (self.work / "link").symlink_to("far")
        for _ in range(2):
            self.run_tool("report", self.trace, "-o", "link")
        self.assertTrue((self.work / "link").is_symlink())
        with (self.work / "far").open("a") as notes:
            notes.write("mine")
        self.run_tool("report", self.trace, "-o", "link", status=1)
        self.assertTrue((self.work / "far").read_text().endswith("mine"))

    def test_redirected_output_is_added_to(self):
        log = self.work / "log"
        log.write_text("earlier\n")
        with log.open("a") as out:
            self.run_tool("report", self.trace, "-o", "/dev/stdout", stdout=out)
        self.assertEqual(log.read_text(), "earlier\n" + self.run_tool("report", self.trace).stdout)

    @unittest.skipUnless(VIEWER.exists(), "built without the viewer")
    def test_a_signed_png_is_sound(self):
        self.run_tool("view", self.trace, "--size", "480x320", "--screenshot", "v.png")
        rest, kinds = (self.work / "v.png").read_bytes()[8:], []
        while rest:
            end = 8 + int.from_bytes(rest[:4], "big")
            self.assertEqual(zlib.crc32(rest[4:end]).to_bytes(4, "big"), rest[end : end + 4])
            kinds.append(rest[4:8])
            rest = rest[end + 4 :]
        self.assertEqual(kinds[-2:], [b"tEXt", b"IEND"])

    def test_the_name_gives_the_format_or_is_refused(self):
        for name, start in (("r.htm", "<!"), ("R.HTML", "<!"), ("R.Json", "{"), ("r.SVG", "<svg")):
            self.run_tool("report", self.trace, "-o", name)
            self.assertTrue((self.work / name).read_text().startswith(start), name)
        self.run_tool("report", self.trace, "-o", "r.log")
        self.run_tool("report", self.trace, "--format", "json", "-o", "r.txt")
        self.assertEqual(json.loads((self.work / "r.txt").read_text())["schema"], 1)
        before = self.files()
        for *command, name in (
            ("report", self.trace, "-o", "r.png"),
            ("report", self.trace, "-o", "r.PDF"),
            ("report", self.trace, "-o", "r.csv"),
            ("report", self.trace, "-o", "r.htrace"),
            ("report", self.trace, "--format", "svg", "-o", "r.png"),
            ("diff", self.trace, self.trace, "-o", "d.svg"),
            ("export", self.trace, "-o", "e.html"),
            ("export", self.trace, "--format", "chrome", "-o", "e.json.gz"),
            ("inspect", self.trace, "--patched", "p.json"),
            ("record", "-o", "t.html"),
        ):
            self.assert_one_message(self.run_tool(*command, name, status=2), f"name {name} is for")
        self.assertEqual(self.files(), before)


class Recordings(FilesTest):
    def test_the_users_file_is_left_and_the_trace_goes_beside_it(self):
        (self.work / "link").symlink_to("train.py")
        for name in ("train.py", "link"):
            for contents in FOREIGN.values():
                (self.work / "train.py").write_bytes(contents)
                result = self.run_tool("--no-report", "-o", name, MOCK_TRACED, "launch")
                self.assertEqual((self.work / "train.py").read_bytes(), contents)
                self.assertIn(f"{name} is not a trace", result.stderr)
                self.assertEqual(self.launches(result.stderr.split("wrote ")[1].strip()), 1)

    def test_the_users_page_and_backup_are_left(self):
        mine = [self.work / "mock-traced.html", self.work / "mock-traced.htrace.old"]
        for path in mine:
            path.write_bytes(FOREIGN["html"])
        for _ in range(2):
            self.assertIn(
                "and mock-traced.htrace.html", self.run_tool(MOCK_TRACED, "launch").stderr
            )
        self.assertEqual([path.read_bytes() for path in mine], [FOREIGN["html"]] * 2)

    def test_runs_that_trace_nothing_keep_the_last_good_trace_and_its_page(self):
        for options, stem in (((), "mock-traced"), (("-o", "t.htrace"), "t")):
            self.run_tool(*options, MOCK_TRACED, "launch")
            good = [self.work / f"{stem}.htrace", self.work / f"{stem}.html"]
            contents = [path.read_bytes() for path in good]
            for _ in range(2):
                result = self.run_tool(*options, MOCK_TRACED, "activity")
                self.assertIn(f"{stem}.htrace is kept from an earlier run", result.stderr)
            self.assertEqual([path.read_bytes() for path in good], contents)
            self.assertEqual(self.launches(f"{stem}.untraced.htrace"), 0)
            self.run_tool(*options, MOCK_TRACED, "launch", "launch")
            self.assertEqual(self.launches(f"{stem}.htrace"), 2)


class LargeInputs(FilesTest):
    def test_more_traces_than_descriptors(self):
        for number in range(200):
            os.link(self.trace, self.work / f"{number}.htrace")
        result = self.run_tool(
            *("report", *self.files(), "--format", "json"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)),
        )
        report = json.loads(result.stdout)
        self.assertEqual((len(report["launches"]), report["complete"]), (200, True))

    def test_a_huge_file_is_refused_unread(self):
        for beginning, cause in ((b"", "too large to search"), (b"\x7fELF", "past the limit")):
            with (self.work / "huge").open("wb") as huge:
                huge.write(beginning)
                huge.truncate(20 << 30)
            self.assert_one_message(self.run_tool("inspect", "huge", status=1), "huge", cause)
            self.assert_one_message(self.run_tool("report", "huge", status=1), "not a trace")

    def test_an_endless_stream_is_refused(self):
        for command, cause in (("report", "not a trace"), ("inspect", "too large to search")):
            with subprocess.Popen(["cat", "/dev/zero"], stdout=subprocess.PIPE) as zeros:
                with self.start(command, "/dev/stdin", stdin=zeros.stdout) as process:
                    self.assertIn(cause, process.communicate(timeout=120)[1])


class Options(FilesTest):
    def test_record(self):
        for *words, variable, value in (
            ("--sms", "0, 1", "SMS", "0,1"),
            ("--sms", " 2 - 3 7,", "SMS", "2,3,7"),
            ("--hang-timeout", "10s", "HANG_TIMEOUT", 10**10),
            ("--hang-timeout", "500 ms", "HANG_TIMEOUT", 5 * 10**8),
            ("--hang-timeout", "2Min", "HANG_TIMEOUT", 120 * 10**9),
            ("--buffer", "64 mb", "BUFFER", 64 << 20),
            ("--detail", "Full", "DETAIL", "full"),
            ("--profile-from-start", "NO", "FROM_START", "off"),
            ("--metrics=a.sum, b.avg", "METRICS", "a.sum,b.avg"),
            ("-c=3", "LAUNCH_COUNT", 3),
            ("-s", "4\r", "LAUNCH_SKIP", 4),
            ("-k", "=x", "KERNEL", "=x"),
        ):
            result = self.run_tool("--no-report", *words, "printenv", f"HOPPER_TRACE_{variable}")
            self.assertEqual(result.stdout, f"{value}\n", words)
        for option, value in (("--sms", "0,,1"), ("--hang-timeout", "10 days"), ("-c", "1,000")):
            self.assert_one_message(self.run_tool(option, value, "true", status=2), value)

    def test_the_others(self):
        for clean, typed in (
            ("report|--format|html", "report|--format|HTML"),
            ("report|--launch|1|--format|text", "report|--launch| 1|--format=TXT"),
            ("export|--format|csv|--sms|0,1|-o|-", "export|--format|CSV|--sms|0, 1|-o=-"),
            (f"diff|--fail-over|2|{self.trace}", f"diff|--fail-over|2 %|{self.trace}"),
        ):
            outputs = [self.run_tool(*line.split("|"), self.trace) for line in (clean, typed)]
            self.assertEqual(outputs[0].stdout, outputs[1].stdout, typed)
        self.run_tool("report", self.trace, "--output=~/home.txt")
        self.assertTrue((self.root / "home.txt").exists())

    @unittest.skipUnless(VIEWER.exists(), "built without the viewer")
    def test_view(self):
        clean = "--view|sm|--theme|dark|--size|500x400|--range|10:90|--scale|2|--units|ns"
        typed = "--view|SM|--theme|Dark|--size|500 X 400|--range|10-90|--scale|200%|--units|NS"
        for line, name in ((clean, "a.svg"), (typed, "B.SVG")):
            self.run_tool("view", self.trace, *line.split("|"), "--screenshot", name)
        self.assertEqual((self.work / "a.svg").read_text(), (self.work / "B.SVG").read_text())


if __name__ == "__main__":
    unittest.main()
