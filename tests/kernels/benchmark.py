"""Measures the ladder's speed targets. Each ratio comes from one run with both kernels in it.

Usage: benchmark.py BIN_DIRECTORY
"""

import sys
from pathlib import Path

from ladder import microseconds

SMALL, LARGE = "4096x4096x4096", "8192x8192x8192"
RESTED = {
    SMALL: "--rounds 21",
    LARGE: "--rounds 9 --launches 3 --rest 10",
    "2304x2304x8192": "--rounds 21",
}
# kernel, rival, shape, least speed-up
TARGETS = [
    *[("deferred-store", "cublas", shape, 1.0) for shape in (SMALL, LARGE)],
    *[("fp8", "cublas-fp8", shape, 0.9) for shape in (SMALL, LARGE)],
    *[("sparse", "deferred-store", shape, 1.3) for shape in (SMALL, LARGE)],
    ("stream-k", "async-epilogue", "2304x2304x8192", 1.2),
]
# Turns of a third of a second, so that each kernel settles at the clock its power draw allows.
SUSTAINED = {SMALL: "--launches 1600", LARGE: "--launches 200"}


def judge(times, kernel, rival, where, least):
    speedup = times[rival] / times[kernel]
    verdict = "met" if speedup >= least else "MISSED"
    print(f"{kernel} over {rival}, {where}: {speedup:.3f}x; target {least:.2f}x {verdict}")
    return speedup >= least


def main():
    programs = Path(sys.argv[1])
    rested = {shape: microseconds(programs, shape, options) for shape, options in RESTED.items()}
    pair = "--kernel deferred-store,cublas --rest 0 --rounds 5"
    hot = {shape: microseconds(programs, shape, f"{pair} {n}") for shape, n in SUSTAINED.items()}
    met = [judge(rested[shape], *pair, shape, least) for *pair, shape, least in TARGETS]
    met += [judge(hot[s], "deferred-store", "cublas", f"{s} sustained", 1.0) for s in hot]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
