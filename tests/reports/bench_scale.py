"""Times `report` on synthetic launches of 10 and 100 million events, and the page of a synthetic
timeline of 27 million kernels, on two cores."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from accuracy import print_table
from reporting import REPORT, SIMULATE, report
from timelines import Program, model_step

TRACES = {
    "132 CTAs": "sms=132 cluster=2 epilogue=9000 tiles=35",
    "132 CTAs, ten times as long": "sms=132 cluster=2 epilogue=9000 tiles=350",
    "100,000 CTAs": "sms=132 ctas=100000 tiles=1 steps=29",
}


def cost_of(*arguments):
    start = time.monotonic()
    process = subprocess.Popen([REPORT, "report", *arguments], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return [
        f"{time.monotonic() - start:.1f} s",
        f"{usage.ru_utime + usage.ru_stime:.1f} s",
        f"{usage.ru_maxrss / 1024:.0f} MB",
    ]


def measure_launch(title, settings, path):
    subprocess.run([SIMULATE, path, *settings.split()], check=True)
    cost = cost_of(path)
    return [title, f"{report(path)['launches'][0]['events'] / 1e6:.0f} million", *cost]


def measure_timeline(path):
    program = Program()
    with program.range("step"):
        model_step(program, layers=99)
    program.repeat(90_000)
    return ["The page of a timeline", "27 million", *cost_of(program.write(path), "--format=html")]


def main():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "synthetic.htrace"
        rows = [measure_launch(title, settings, path) for title, settings in TRACES.items()]
        rows.append(measure_timeline(path))
    print_table(["Synthetic trace", "Events or kernels", "Time", "CPU time", "Peak memory"], rows)


if __name__ == "__main__":
    main()
