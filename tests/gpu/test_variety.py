"""Whichever kernels cuBLAS and cuDNN pick, they are traced and keep their results."""

from functools import partial

from checks import check_same_output
from workspace import HERE

GROUPS = ["bf16", "fp16", "tf32", "fp8", "block_scaled", "attention", "convolution"]
OPTIONS = ["--no-report", "--no-metrics", "--launch-every", "1", "--sms", "0,1"]


def variety(group, test):
    space = test.space
    python = space.program("torch")[:-1]
    command = [*python, HERE / "libraries/torch_variety.py", group]
    traced = space.record(test.name, OPTIONS, command).succeeded()
    check_same_output(test, group, traced, space.run(command, test.name).succeeded())
    facts = space.program_facts(test.name)
    refusals = [note for note in facts["parts"][0]["notes"] if note["kind"] == "untraced"]
    test.equal("untraced kernels", [f"{note['text']}: {note['subject']}" for note in refusals], [])
    kernels = {launch["kernel"] for launch in facts["launches"]}
    test.check(kernels, "nothing was traced")
    test.remarks.append(f"{len(kernels)} kernels")


def tests():
    for group in GROUPS:
        yield f"workload_variety_{group}", partial(variety, group)
