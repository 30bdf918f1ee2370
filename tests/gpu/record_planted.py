#!/usr/bin/env python3
"""Records the planted kernels, and their manifest, into --keep: tests/recordings/planted/."""

import json
import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

from planted import catalog
from workspace import Failure, argument_parser, open_workspace

# The first traced launch warms the twin up, and the second is the one to judge.
WARM_LAUNCH = 5
SELECTION = ["--launch-every", WARM_LAUNCH, "-c", 2]
SOME_SMS = ["--sms", "0-11"]  # keeps the files small


def record_once(space, name, arguments):
    # SMs fare differently in a split and when memory is short, so a few would be a bad sample.
    sms = [] if re.search("split|streaming", arguments) else SOME_SMS
    counted = name in catalog.COUNTED  # Only one process at a time can use the counters.
    options = [*SELECTION, *sms, "--metrics" if counted else "--no-metrics"]
    words = [*arguments.split(), "launches=12", f"alone_from={0 if counted else 1}"]
    run = space.record_fixture(name, options, "planted", words).succeeded()
    launch = space.facts(name, "--summary")["launches"][-1]
    if launch["ordinal"] != WARM_LAUNCH or launch["lost_records"]:
        raise Failure("the warm launch was not recorded whole")
    style = arguments.split()[0]
    cycles = {index: values[0] for index, values in run.measured(style).items()}
    return launch["device"], {
        "file": space.trace(name).name,
        "arguments": arguments,
        "cycles": statistics.median_low(v for index, v in cycles.items() if index > WARM_LAUNCH),
        "traced_cycles": cycles[WARM_LAUNCH],
        "untraced_ns": launch["untraced_ns"],
        "tensor_cycles": run.expected(style)["tensor_cycles"] / launch["sms"],
        "stages": run.expected(style)["stages"],
    }


def record(space, name, arguments):
    """Another process that is starting or ending can still stall a launch, so a slow one is redone.

    Probes do slow some of these kernels, so two recordings that agree are also accepted.
    """
    before = None
    for _ in range(4):
        device, facts = record_once(space, name, arguments)
        slowdown = facts["traced_cycles"] / facts["cycles"]
        if slowdown < 1.03 or (before and abs(slowdown - before) < 0.04):
            return device, facts
        before = slowdown
    raise Failure("its traced launches do not agree with each other")


def describe_planted(recordings, cause, name, control_name):
    planted, control = recordings[name], recordings[control_name]
    if planted["tensor_cycles"] != control["tensor_cycles"]:
        sys.exit(f"{name} and {control_name} do different work: does this GPU have 132 SMs?")
    extra = planted["cycles"] - control["cycles"]
    return {
        "cause": cause,
        "planted": name,
        "twin": control_name,
        "extra_cycles": extra,
        "planted_pct": round(100 * extra / planted["cycles"], 2),
        "measured_speedup": round(planted["untraced_ns"] / control["untraced_ns"], 3),
    }


def complete(manifest):
    recordings = manifest["recordings"]
    manifest["healthy"] = [name for name in catalog.HEALTHY if name in recordings]
    manifest["faults"] = [
        describe_planted(recordings, cause, name, control)
        for cause, name, _, control in catalog.planted_causes()
        if name in recordings and control in recordings
    ]
    return manifest


def main():
    parser = argument_parser(__doc__)
    arguments = parser.parse_args()
    if not arguments.keep:
        parser.error("--keep must name the directory")
    path = arguments.keep / "manifest.json"
    manifest = json.loads(path.read_text()) if path.exists() else {"device": "", "recordings": {}}
    chosen = {k: v for k, v in catalog.recordings().items() if re.search(arguments.filter, k)}
    failed = False
    with open_workspace(arguments) as space, ThreadPoolExecutor(16) as pool:
        jobs = {name: pool.submit(record, space, name, words) for name, words in chosen.items()}
        for name, job in jobs.items():
            try:
                manifest["device"], manifest["recordings"][name] = job.result()
            except Failure as failure:
                print(f"{name}: {failure}")
                failed = True
    path.write_text(json.dumps(complete(manifest), indent=1) + "\n")
    print(f"{len(manifest['recordings'])} recordings, {len(manifest['faults'])} with a control")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
