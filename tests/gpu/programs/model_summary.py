"""Holds the summary of llama.py, recorded with default options, against plain runs of it.

Run it as `python3 -m programs.model_summary [REGEX] [--keep DIR]` from tests/gpu. It needs
transformers. Each phase runs twice; the compiled ones take longest, and '^[^ ]*$' leaves them out.
It exits with 1 if any phase misses a target.
"""

import json
import re
import statistics
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from workspace import argument_parser, open_workspace

from .test_frameworks import script

EAGER = "decode-1", "decode-32", "prefill", "train"
PHASES = *EAGER, "graph-1", *(f"{phase} compile" for phase in EAGER)
SHARE_POINTS, LEAST_DIAGNOSED_PCT, HOT_PCT, PATIENCE_S = 2, 95, 1, 300


def key_of(name):
    return "copies" if name.startswith(("Memcpy", "Memset")) else name.replace(" ", "")


def worst_share(summary, profiled):
    """The largest difference from torch.profiler's share, in points, and whose it is."""
    differences = Counter({"copies": sum(row["share_pct"] or 0 for row in summary["copies"])})
    for row in summary["kernels"]:
        differences[key_of(row["kernel"])] += row["share_pct"] or 0
    for name, time in profiled.items():
        differences[key_of(name)] -= 100 * time / sum(profiled.values())
    return max((abs(points), name) for name, points in differences.items())


def misses(phase, summary, profiled):
    points, name = worst_share(summary, profiled)
    if points > SHARE_POINTS:
        yield f"the share of {name[:60]} is off by {points:.1f} points"
    if summary["diagnosed_pct"] < LEAST_DIAGNOSED_PCT:
        yield f"only {summary['diagnosed_pct']:.0f}% has a verdict"
    if phase == "decode-1" and summary["verdict"] != "host_bound":
        yield "it is not host_bound"
    for row in summary["kernels"]:
        if (row["share_pct"] or 0) <= HOT_PCT:
            continue
        if not row["verdict"]:
            yield f"{row['name']} has no verdict: {row['not_diagnosed']}"
        if not row["origin"]["python"]:
            yield f"{row['name']} has no line"
        if row["launch"] and "cublas" in str(row["origin"]["library"]) and "grid" in row["shape"]:
            yield f"{row['name']} has no shape"


def check(space, phase):
    name, command = phase.replace(" ", "-"), script("transformers", "llama.py", *phase.split())
    plain = space.run([*command, "profile"], name, timeout=PATIENCE_S).succeeded()
    truth = json.loads(plain.stdout.splitlines()[-1])
    tracer = [space.tracer, "--no-report", "-o", space.trace(name), "--"]
    space.run([*tracer, *command], name, timeout=PATIENCE_S).succeeded()
    summary = space.report(name)["summary"]
    missed = list(misses(phase, summary, truth["kernels"]))
    print(
        f"{phase}: {summary['headline']}\n"
        f"  a plain step takes {statistics.median(truth['step_ns']) / 1e6:.2f} ms;"
        f" shares are within {worst_share(summary, truth['kernels'])[0]:.1f} points;"
        f" the trace has {space.trace(name).stat().st_size / 1e6:.0f} MB",
        *(f"  MISS {miss}" for miss in missed),
        sep="\n",
        flush=True,
    )
    return not missed


def main():
    arguments = argument_parser(__doc__).parse_args()
    phases = [phase for phase in PHASES if re.search(arguments.filter, phase)]
    with open_workspace(arguments) as space, ThreadPoolExecutor(len(EAGER) + 1) as pool:
        results = list(pool.map(partial(check, space), phases))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
