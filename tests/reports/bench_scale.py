"""Times `report` on synthetic traces of 10 and 100 million events, on two cores."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from accuracy import print_table
from reporting import REPORT, SIMULATE, report

TRACES = {
    "132 CTAs": "sms=132 cluster=2 epilogue=9000 tiles=35",
    "132 CTAs, ten times as long": "sms=132 cluster=2 epilogue=9000 tiles=350",
    "100,000 CTAs": "sms=132 ctas=100000 tiles=1 steps=29",
}


def measure(title, settings, path):
    subprocess.run([SIMULATE, path, *settings.split()], check=True)
    start = time.monotonic()
    process = subprocess.Popen([REPORT, "report", path], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - start
    events = report(path)["launches"][0]["events"]
    return [
        title,
        f"{events / 1e6:.0f} million",
        f"{seconds:.1f} s",
        f"{usage.ru_utime + usage.ru_stime:.1f} s",
        f"{usage.ru_maxrss / 1024:.0f} MB",
    ]


def main():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "synthetic.htrace"
        rows = [measure(title, settings, path) for title, settings in TRACES.items()]
    print_table(["Synthetic launch", "Events", "Time", "CPU time", "Peak memory"], rows)


if __name__ == "__main__":
    main()
