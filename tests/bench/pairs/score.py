#!/usr/bin/env python3
"""Prints, as Markdown, how well the diagnosis foretold one half of the recorded pairs."""

import argparse
import json
import math
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalog import HALVES
from terms import MULTICAST, Change, Kernel

Json = dict[str, Any]
CLOSE_PCT, FALSE_GAIN, UNEXPLAINED_PCT = 15, 1.03, 3
ROUNDING = 1.001  # of the report's figures


class Dropped(Exception):
    """A pair cannot be judged."""


def finding(launch: Json, cause: str) -> Json:
    """A cause that the report does not list is one that it thinks worth nothing."""
    listed = (item for item in launch["findings"] if item["cause"] == cause)
    return next(listed, {"predicted_speedup": 1.0, "lost_pct": 0.0})


def prediction(launch: Json, change: Change) -> float | None:
    if change.aims_at == MULTICAST:
        return launch["multicast_speedup"]
    if change.aims_at:
        return finding(launch, change.aims_at)["predicted_speedup"]
    depth = (launch["rings"][0]["stages"] if launch["rings"] else 1) + change.added_stages
    listed = (item for item in launch["stage_predictions"] if item["stages"] == depth)
    return next((item["predicted_speedup"] for item in listed), None)


@dataclass
class Outcome:
    kernel: Kernel
    change: Change
    launch: Json
    before_ns: float
    after_ns: float

    @property
    def name(self) -> str:
        return f"{self.kernel.name}/{self.change.name}"

    @property
    def measured(self) -> float:
        return self.before_ns / self.after_ns

    @property
    def predicted(self) -> float | None:
        return prediction(self.launch, self.change)

    @property
    def error_pct(self) -> float:
        """Of the predicted time after the change. Silence is taken to promise no change."""
        return 100 * (self.measured / (self.predicted or 1) - 1)

    @property
    def ceiling(self) -> float:
        return self.launch.get("max_speedup") or math.inf

    @property
    def wrong_cause(self) -> bool:
        return bool(self.kernel.verdicts) and self.launch["verdict"] not in self.kernel.verdicts

    @property
    def far_off(self) -> bool:
        return abs(self.error_pct) > CLOSE_PCT

    @property
    def false_gain(self) -> bool:
        return self.measured < 1 and (self.predicted or 1) > FALSE_GAIN

    @property
    def past_floor(self) -> bool:
        """Any of the launch's predictions, not only this change's."""
        items = [*self.launch["findings"], *self.launch["stage_predictions"]]
        return any((item["predicted_speedup"] or 0) > self.ceiling * ROUNDING for item in items)

    @property
    def beats_floor(self) -> bool:
        return self.measured > self.ceiling * ROUNDING

    @property
    def unexplained(self) -> bool:
        return (finding(self.launch, "unexplained")["lost_pct"] or 0) >= UNEXPLAINED_PCT

    @property
    def misses(self) -> list[str]:
        kinds = "wrong_cause", "far_off", "false_gain", "past_floor", "beats_floor", "unexplained"
        return [kind.replace("_", " ") for kind in kinds if getattr(self, kind)]


def duration_ns(timing: Json | None) -> float:
    if timing is None or "dropped" in timing:
        raise Dropped(timing["dropped"] if timing else "it was not recorded")
    return timing["ns"]


def judged_launch(tracer: Path, trace: Path) -> Json:
    words = [str(tracer), "report", str(trace), "--format", "json"]
    run = subprocess.run(words, capture_output=True, text=True)
    if run.returncode != 0:
        raise Dropped(f"the report failed: {run.stderr.strip()}")
    launches = json.loads(run.stdout)["launches"]
    if not launches:
        raise Dropped("its trace has no launch")
    return launches[-1]


def judge(tracer: Path, folder: Path, half: str) -> tuple[list[Outcome], list[list[str]]]:
    outcomes, dropped = [], []
    for kernel in HALVES[half]:
        path = folder / half / f"{kernel.name}.json"
        times = json.loads(path.read_text()) if path.exists() else {}
        launch: Json = {}
        for change in kernel.changes:
            try:
                before = duration_ns(times.get("before"))
                after = duration_ns(times["after"].get(change.name))
                launch = launch or judged_launch(tracer, path.with_suffix(".htrace"))
                outcomes.append(Outcome(kernel, change, launch, before, after))
            except Dropped as reason:
                dropped.append([f"`{kernel.name}/{change.name}`", str(reason)])
    return outcomes, dropped


def print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    for row in [headings, ["---"] * len(headings), *rows]:
        cells = (" ".join(cell.split()).replace("|", "\\|") for cell in row)
        print("| " + " | ".join(cells) + " |")
    print()


def share(outcomes: Sequence[Outcome], counts: Callable[[Outcome], bool]) -> str:
    count = sum(map(counts, outcomes))
    return f"{count} of {len(outcomes)}" + (f" ({count / len(outcomes):.0%})" if outcomes else "")


def summary(outcomes: list[Outcome]) -> list[list[str]]:
    stated = [one for one in outcomes if one.kernel.verdicts]
    slower = [one for one in outcomes if one.measured < 1]
    floored = [one for one in outcomes if one.ceiling < math.inf]
    median = statistics.median(abs(one.error_pct) for one in outcomes)
    return [
        ["Top cause right", share(stated, lambda one: not one.wrong_cause), "90%"],
        ["Median error of the predicted time", f"{median:.2f}%", "Under 5%"],
        [f"Predicted time within {CLOSE_PCT}%", share(outcomes, lambda o: not o.far_off), "90%"],
        ["Slower, but predicted to gain over 3%", share(slower, lambda o: o.false_gain), "None"],
        ["A prediction past the floor", share(floored, lambda one: one.past_floor), "None"],
        ["A fix that beat the floor", share(floored, lambda one: one.beats_floor), "None"],
        [
            f"`unexplained` at {UNEXPLAINED_PCT}% or more",
            share(outcomes, lambda o: o.unexplained),
            "None",
        ],
        ["No verdict stated beforehand", share(outcomes, lambda o: not o.kernel.verdicts), ""],
        ["No prediction, taken as 1.00x", share(outcomes, lambda o: o.predicted is None), ""],
        ["No floor", share(outcomes, lambda one: one.ceiling == math.inf), ""],
    ]


def pair_row(one: Outcome) -> list[str]:
    verdict = f"`{one.launch['verdict']}`"
    if one.wrong_cause:
        verdict += ", not " + " or ".join(f"`{stated}`" for stated in one.kernel.verdicts)
    return [
        f"`{one.name}`",
        f"{one.before_ns / 1000:.1f} us",
        verdict,
        f"{one.predicted:.2f}x" if one.predicted else "-",
        f"{one.measured:.2f}x",
        f"{one.error_pct:+.1f}%",
        f"{one.ceiling:.2f}x" if one.ceiling < math.inf else "-",
        ", ".join(one.misses),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what record.py was given as --keep")
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[3] / "build")
    parser.add_argument("--all", action="store_true", help="list every pair, not only the misses")
    arguments = parser.parse_args()
    tracer = arguments.build / "bin/hopper-trace"
    if not tracer.exists():
        parser.error(f"there is no {tracer}: build it, or name the build directory with --build")
    if not (arguments.folder / arguments.half).is_dir():
        parser.error(f"{arguments.folder} has no folder {arguments.half}: run record.py first")

    outcomes, dropped = judge(tracer, arguments.folder, arguments.half)
    kernels = {one.kernel.name for one in outcomes}
    print(f"{len(outcomes)} pairs of {len(kernels)} kernels; {len(dropped)} more were dropped.\n")
    if outcomes:
        print_table(["Figure", "Result", "Aim"], summary(outcomes))
    if listed := [one for one in outcomes if arguments.all or one.misses]:
        headings = ["Pair", "Before", "Verdict", "Predicted", "Measured", "Error in time"]
        print_table([*headings, "At best", "Miss"], map(pair_row, listed))
    if dropped:
        print_table(["Dropped", "Why"], dropped)
    return int(not outcomes)


if __name__ == "__main__":
    sys.exit(main())
