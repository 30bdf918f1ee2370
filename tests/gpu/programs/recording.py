"""Runs a program with and without the tracer, and reads what its trace holds."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from workspace import Run

UNFINISHED, COOPERATIVE, DEPENDENT, COUNTED = 2, 4, 8, 16
HAS_PIPELINE, VARIES, IN_GRAPH = 1, 2, 8


@dataclass
class Recording:
    run: Run
    untraced: Run
    launches: list[dict]
    outlines: list[dict]
    parts: list[dict]

    def of(self, kernel):
        return [launch for launch in self.launches if kernel in launch["kernel"]]

    def ordinals(self, kernel):
        return sorted(launch["ordinal"] for launch in self.of(kernel))

    def shapes(self, kernel=""):
        return [x for part in self.parts for x in part["shapes"] if kernel in x["kernel"]]

    def shares(self):
        """Each shape with its share of the kernels' time, from 0 to 1."""
        times = Counter()
        for item in self.activities("kernel"):
            times[item["size"]] += item["duration"]
        return [(shape, times[shape["id"]] / sum(times.values())) for shape in self.shapes()]

    def notes(self, kind):
        return [note for part in self.parts for note in part["notes"] if note["kind"] == kind]

    def says(self, kind, words):
        return any(words in note["text"] for note in self.notes(kind))

    def activities(self, kind):
        return [item for part in self.parts for item in part["activities"] if item["kind"] == kind]


def results(run):
    return sorted(x for x in run.stdout.splitlines() if x.startswith(("hash ", "printed ")))


def record(test, command, options=(), environment=None):
    """Checks that the program's status and results are those of an untraced run."""
    space = test.space
    with ThreadPoolExecutor(1) as side:
        plain = side.submit(space.run, command, f"{test.name}_untraced", environment)
        run = space.record(test.name, ["--no-report", *options], command, environment)
        untraced = plain.result()
    test.equal("exit status", shell_status(run), shell_status(untraced))
    test.equal("results", results(run), results(untraced))
    facts = space.program_facts(test.name)
    launches = [x for x in facts["launches"] if x["detail"] != "outline"]
    outlines = [x for x in facts["launches"] if x["detail"] == "outline"]
    return Recording(run, untraced, launches, outlines, facts["parts"])


def shell_status(run):
    return run.status if run.status >= 0 else 128 - run.status


def record_healthy(test, command, options=(), environment=None):
    recording = record(test, command, options, environment)
    recording.untraced.succeeded()
    test.check(results(recording.run), "the program printed no result")
    test.check(recording.launches, "nothing was traced")
    test.equal("problems", recording.notes("problem"), [])
    for launch in recording.launches:
        test.check(launch["events"], "a launch has no events")
    for launch in recording.launches + recording.outlines:
        test.check(launch["duration"], "a launch has no time")
        test.check(not launch["flags"] & UNFINISHED, "a launch is unfinished")
    return recording
