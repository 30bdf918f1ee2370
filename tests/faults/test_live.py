"""`record` explains a hang while the program runs. The program is a script that plays the injected
library's part with a real recording."""

import json
import signal
import subprocess
import sys
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "cli"))

from harness import BUILD, MockMachineTest  # noqa: E402

RECORDING = TESTS / "recordings/faults/relay_expect_more.htrace"
EXPLANATION = "hangs in its 1st launch: missing bytes"


def hang(before="", after="read line"):
    facts = json.loads(subprocess.check_output([BUILD / "tests/trace-facts", RECORDING]))
    name = f"{facts['launches'][0]['correlation']}-0"
    part = '"$HOPPER_TRACE_PARTS/a.htrace"'
    return "sh", "-c", f'{before}\ncp "$0" {part}; touch {part}.{name}.stuck; {after}', RECORDING


def read_until(process, words):
    said = ""
    for line in process.stderr:
        said += line
        if words in line:
            break
    return said


class Live(MockMachineTest):
    def test_explains_while_the_program_is_stuck(self):
        with self.start("-o", "t.htrace", *hang()) as process:
            self.assertIn(EXPLANATION, read_until(process, "left running"))
            self.assertIsNone(process.poll())
            _, rest = process.communicate("go on\n", timeout=60)
        self.assertEqual(process.returncode, 0)
        self.assertIn(EXPLANATION, rest)
        self.assertEqual(self.files(), ["t.html", "t.htrace"])

    def test_tells_a_program_that_survives_ctrl_c(self):
        wait = (
            'trap "" INT; echo ready >&2; until [ -e "$HOPPER_TRACE_PARTS/interrupt" ]; do :; done'
        )
        with self.start("-o", "t.htrace", "--no-report", *hang(before=wait)) as process:
            read_until(process, "ready")
            process.send_signal(signal.SIGINT)
            self.assertIn(EXPLANATION, read_until(process, "left running"))
            process.communicate("go on\n", timeout=60)
        self.assertEqual(self.files(), ["t.htrace"])

    def test_a_killed_program_is_explained_once(self):
        command = hang(after="kill -KILL $$")
        result = self.run_tool("-o", "t.htrace", "--kill-on-hang", *command, status=-signal.SIGKILL)
        self.assertEqual(result.stderr.count(EXPLANATION), 1)

    def test_options(self):
        options = "--hang-timeout", "0.5", "--kill-on-hang", "--detail", "full"
        seen = self.run_tool(*options, "env").stdout.splitlines()
        for setting in "HANG_TIMEOUT=500000000", "KILL_ON_HANG=1", "DETAIL=full":
            self.assertIn(f"HOPPER_TRACE_{setting}", seen)
        for value in "0", "-1", "soon", "nan", "", "5x":
            result = self.run_tool("--hang-timeout", value, "env", status=2)
            self.assert_one_message(result, "--hang-timeout takes seconds")


if __name__ == "__main__":
    unittest.main()
