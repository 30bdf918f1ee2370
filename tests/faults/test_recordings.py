"""What the report says about the recordings of tests/gpu/faults."""

import sys
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "gpu/faults"), str(TESTS / "reports")]

from catalog import CATALOG, GAVE_UP, problems_with  # noqa: E402
from reporting import RECORDINGS, output, report  # noqa: E402

FAULTS = RECORDINGS / "faults"
KINDS = """missing_arrival excess_arrival missing_bytes excess_bytes wrong_parity partner_exited
    named_barrier register_budget early_refill unknown"""


def only_fault(name):
    (fault,) = report(FAULTS / f"{name}.htrace")["faults"]
    return fault


def text(*names):
    return " ".join(output("report", "--brief", *(FAULTS / f"{n}.htrace" for n in names)).split())


class Recordings(unittest.TestCase):
    def test_each_planted_mistake_is_named(self):
        recorded = CATALOG | {"gave_up": GAVE_UP}
        self.assertEqual({planted.kind for planted in recorded.values()}, {None, *KINDS.split()})
        for name, planted in recorded.items():
            with self.subTest(name):
                faults = report(FAULTS / f"{name}.htrace")["faults"]
                self.assertEqual(problems_with(planted, faults), [])

    def test_real_kernels_are_checked_whole_and_found_sound(self):
        paths = sorted(FAULTS.glob("free_*.htrace"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                found = report(path)
                self.assertEqual(found["faults"], [])
                self.assertGreater(found["barriers_checked"]["phases"], 1000)
                self.assertEqual(found["barriers_checked"]["unchecked_phases"], 0)

    def test_the_default_detail_is_not_replayed(self):
        found = report(RECORDINGS / "cutlass_cooperative.htrace")
        self.assertEqual((found["faults"], found["barriers_checked"]["launches"]), ([], 0))

    def test_the_root_comes_first(self):
        stuck = only_fault("gemm_named_count")["stuck"]
        self.assertEqual([wait["root"] for wait in stuck], [True, False, False])
        self.assertEqual([wait["warps"] for wait in stuck], [list(range(4, 12)), [0], [1, 2, 3]])

    def test_ctas_and_launches_are_folded(self):
        self.assertIn("In 1 of 132 CTAs. The rest finished.", text("relay_expect_more"))
        both = text("gemm_expect_more", "gemm_wrapped")
        self.assertEqual(both.count(": missing bytes"), 1)
        self.assertIn("2 traced launches have this fault", both)

    def test_the_line_of_the_expect_is_given(self):
        fault = only_fault("relay_expect_more")
        self.assertIn(f"The expect_tx at {fault['cause_source']} ", fault["explanation"])
        self.assertIn(f"{fault['cause_source']} fill(", text("relay_expect_more"))

    def test_a_sound_launch_says_what_was_checked(self):
        self.assertIn("no mistake in 112 phases of 1 launch", text("gemm_healthy"))
        self.assertIn("Not looked for: races between threads", text("gemm_healthy"))

    def test_a_trace_from_before_the_warnings_claims_none(self):
        self.assertIsNone(report(FAULTS / "gemm_healthy.htrace")["warnings"])
        self.assertIn("too old to show a missing fence", text("gemm_healthy"))


if __name__ == "__main__":
    unittest.main()
