"""Prints how well the diagnosis matches the truth of the real recordings, as Markdown tables."""

import json
from dataclasses import dataclass

from reporting import RECORDINGS, finding, last_launch

PLANTED = RECORDINGS / "planted"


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
    twin_alarm: bool
    planted_cycles: float
    found_cycles: float
    measured_speedup: float
    predicted_speedup: float | None

    @property
    def size_error_pct(self):
        return error_pct(self.found_cycles, self.planted_cycles)

    @property
    def time_error_pct(self):
        """Of the predicted time after the fix, against the measured one."""
        return self.predicted_speedup and error_pct(self.measured_speedup, self.predicted_speedup)


def outcomes():
    for fault in manifest()["faults"]:
        planted, twin = planted_launch(fault["planted"]), planted_launch(fault["twin"])
        found, in_twin = finding(planted, fault["cause"]), finding(twin, fault["cause"])
        yield Outcome(
            name=fault["planted"],
            cause=fault["cause"],
            top=planted["findings"][0]["cause"],
            twin_alarm=in_twin["alarm"],
            planted_cycles=fault["extra_cycles"],
            found_cycles=found["lost_cycles"] - in_twin["lost_cycles"],
            measured_speedup=fault["measured_speedup"],
            predicted_speedup=found["predicted_speedup"],
        )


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
        f"{one.planted_cycles:,.0f}",
        f"{one.found_cycles:,.0f}",
        judged(one.size_error_pct, 5),
        f"{predicted:.2f}x" if predicted else "-",
        f"{one.measured_speedup:.2f}x",
        judged(one.time_error_pct, 10) if predicted else "-",
    ]


def main():
    print_table(
        ["Recording", "Top finding", "Cycles planted", "Found", "Error"]
        + ["Predicted", "Measured", "Error in time"],
        map(planted_row, outcomes()),
    )


if __name__ == "__main__":
    main()
