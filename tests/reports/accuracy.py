"""Prints how well the diagnosis matches the truth of the real recordings, as Markdown tables.

Of the planted causes it lists only the misses, or every one with --all.
"""

import json
import sys
from dataclasses import dataclass

from reporting import RECORDINGS, finding, last_launch

PLANTED = RECORDINGS / "planted"
LADDER = RECORDINGS / "ladder"
TENSOR_CORES_PER_SM = 4


def manifest():
    return json.loads((PLANTED / "manifest.json").read_text())


def planted_launch(name):
    return last_launch(PLANTED / f"{name}.htrace")


def error_pct(found, true):
    return 100 * (found / true - 1)


@dataclass
class Outcome:
    name: str
    cause: str
    top: str
    control_alarm: bool
    # The true loss and the one found, in cycles of the traced launch and as shares of an untraced.
    traced_cycles: float
    found_cycles: float
    planted_pct: float
    found_pct: float
    measured_speedup: float
    predicted_speedup: float | None

    @property
    def size_error_pct(self):
        """Against the kernel's own clock in the very launch that was traced."""
        return error_pct(self.found_cycles, self.traced_cycles)

    @property
    def untraced_error_pct(self):
        return error_pct(self.found_pct, self.planted_pct)

    @property
    def time_error_pct(self):
        """Of the predicted time after the fix, against the measured one."""
        return self.predicted_speedup and error_pct(self.measured_speedup, self.predicted_speedup)


def outcomes():
    recordings = manifest()["recordings"]
    for case in manifest()["faults"]:
        traced = [recordings[case[side]]["traced_cycles"] for side in ("planted", "twin")]
        planted, control = planted_launch(case["planted"]), planted_launch(case["twin"])
        found, in_control = finding(planted, case["cause"]), finding(control, case["cause"])
        ns = [launch["untraced_duration_ns"] for launch in (planted, control)]
        yield Outcome(
            name=case["planted"],
            cause=case["cause"],
            top=planted["findings"][0]["cause"],
            control_alarm=in_control["alarm"],
            traced_cycles=traced[0] - traced[1],
            found_cycles=found["lost_cycles"] - in_control["lost_cycles"],
            planted_pct=100 * case["extra_cycles"] / (ns[0] * planted["clock_ghz"]),
            found_pct=found["untraced_pct"] - in_control["untraced_pct"] * ns[1] / ns[0],
            measured_speedup=case["measured_speedup"],
            predicted_speedup=found["predicted_speedup"],
        )


@dataclass
class Step:
    before: str
    after: str
    shape: str
    cause: str
    predicted_speedup: float
    measured_speedup: float

    @property
    def time_error_pct(self):
        return error_pct(self.measured_speedup, self.predicted_speedup)


def ladder_steps():
    for step in json.loads((LADDER / "manifest.json").read_text())["steps"]:
        found = finding(last_launch(LADDER / step["before"]["file"]), step["cause"])
        yield Step(
            step["before"]["kernel"],
            step["after"]["kernel"],
            step["shape"],
            step["cause"],
            found["predicted_speedup"],
            step["measured_speedup"],
        )


def counter_errors():
    """Yields each counted recording's name, and its tensor time against the hardware's count."""
    for path in sorted([*RECORDINGS.glob("*.htrace"), *PLANTED.glob("counted_*.htrace")]):
        launch = last_launch(path)
        if counted := launch["metrics"].get("sm__pipe_tensor_cycles_active.avg"):
            yield path.stem, error_pct(launch["tensor_busy_cycles"], counted / TENSOR_CORES_PER_SM)


def print_table(headings, rows):
    for row in [headings, ["---"] * len(headings), *rows]:
        print("| " + " | ".join(row) + " |")
    print()


def judged(error, limit):
    return f"{error:+.1f}%" if abs(error) <= limit else f"**{error:+.1f}%**"


def planted_row(one):
    predicted = one.predicted_speedup
    return [
        f"`{one.name}`",
        "yes" if one.top == one.cause else f"**{one.top}**",
        f"{one.planted_pct:.1f}%",
        f"{one.found_pct:.1f}%",
        judged(one.untraced_error_pct, 5),
        f"{predicted:.2f}x" if predicted else "-",
        f"{one.measured_speedup:.2f}x",
        judged(one.time_error_pct, 10) if predicted else "-",
    ]


def ladder_row(step):
    return [
        f"{step.before} to {step.after}",
        step.shape,
        f"`{step.cause}`",
        f"{step.predicted_speedup:.2f}x",
        f"{step.measured_speedup:.2f}x",
        judged(step.time_error_pct, 10),
    ]


def main():
    planted = list(outcomes())
    timed = [one for one in planted if one.predicted_speedup]
    results = [
        ("Top cause right", [one.top == one.cause for one in planted]),
        ("`untraced_pct` within 5%", [abs(one.untraced_error_pct) <= 5 for one in planted]),
        ("Predicted time within 10%", [abs(one.time_error_pct) <= 10 for one in timed]),
    ]
    print_table(["Figure", "Result"], ([name, f"{sum(of)} of {len(of)}"] for name, of in results))
    print_table(
        ["Recording", "Top finding", "Planted", "`untraced_pct`", "Error in size"]
        + ["Predicted", "Measured", "Error in time"],
        (row for row in map(planted_row, planted) if "--all" in sys.argv or "**" in "".join(row)),
    )
    print_table(
        ["Step", "Shape", "Cause removed", "Predicted", "Measured", "Error in time"],
        map(ladder_row, ladder_steps()),
    )
    name, worst = max(counter_errors(), key=lambda pair: abs(pair[1]))
    print(f"Tensor time against the hardware counter: at worst {worst:+.2f}% ({name}).")


if __name__ == "__main__":
    main()
