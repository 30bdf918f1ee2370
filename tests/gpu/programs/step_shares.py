"""A training step's kernels by share of GPU time, as the tracer and as torch.profiler see them.

Also what the default options cost that run, and how much of it gets a verdict. It wants the GPU to
itself. Run it as `python3 -m programs.step_shares` from tests/gpu.
"""

from collections import Counter

from workspace import argument_parser, open_workspace

from .test_frameworks import pytorch

LISTED = 10


def main():
    with open_workspace(argument_parser(__doc__).parse_args()) as space:
        profiled = space.run(pytorch("train_profiled")).succeeded()
        space.record("step_shares", ["--no-report"], pytorch("train")).succeeded()
        (part,) = space.program_facts("step_shares")["parts"]
        summary = space.report("step_shares")["summary"]
        size = space.trace("step_shares").stat().st_size
    ours = Counter()
    for item in part["activities"]:
        ours[item["name"]] += item["duration"] if item["kind"] == "kernel" else 0
    # The profiler demangles names, so kernels are paired by rank.
    theirs = profiled.measured("train_profiled")[0]
    for (name, duration), other in zip(ours.most_common(LISTED), theirs, strict=False):
        print(
            f"{100 * duration / ours.total():5.1f}% {100 * other / sum(theirs):5.1f}%  {name[:70]}"
        )
    print(
        f"{summary['diagnosed_pct']}% has a verdict; {size / 1e6:.0f} MB;"
        f" stalls of {sum(part['stalls']) / 1e9:.1f} s"
    )


if __name__ == "__main__":
    main()
