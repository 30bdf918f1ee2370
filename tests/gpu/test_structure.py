"""The report's stages, tiles, steps and bytes are those of the kernel's source."""

import re
from functools import partial

OPTIONS = ["--no-report", "--no-metrics", "--detail", "pipeline", "-s", 1, "-c", 1]
M, N, K = 2048, 4096, 1024
SHAPE = [f"m={M}", f"n={N}", f"k={K}", "launches=2"]
PATTERNS = [
    "sound asserting boxes_8 width_16 unrolled sliced",
    "one_barrier own_barriers copies_2 copies_4 lockstep turns",
]
# The depths of each. With one stage, Triton loads through pointers with no ring at all.
TRITON = {
    "triton_matmul": (1, 2, 4),
    "triton_persistent": (2, 3),
    "triton_specialized": (3,),
    "triton_pointers": (2, 3, 4),
}
TILE_M, TILE_N, STEP_K = 128, 256, 64


def traced(test, program, words):
    run = test.space.record(test.name, OPTIONS, [*test.space.program(program), *words]).succeeded()
    return run, [one for one in test.space.report(test.name)["launches"] if one["tiles"]]


def check_counts(test, what, launch, **truth):
    found = {
        "stages": launch["rings"][0]["stages"] if launch["rings"] else None,
        "tiles": launch["tiles"],
        "steps": launch["steps_per_tile"],
        "loaded": launch["bytes"]["loaded"],
    }
    for figure, wanted in truth.items():
        test.equal(f"{what}'s {figure}", found[figure], wanted)


def patterns(cases, test):
    run, launches = traced(test, "patterns", [*cases, *SHAPE])
    test.equal("launches", len(launches), len(cases))
    for case, launch in zip(cases, launches, strict=False):
        check_counts(test, case, launch, **run.expected(case))


def triton_matmul(case, stages, test):
    _, (launch,) = traced(test, "torch", [case, *SHAPE, f"stages={stages}"])
    tiles, steps = M // TILE_M * N // TILE_N, K // STEP_K
    loaded = tiles * steps * (TILE_M + TILE_N) * STEP_K * 2
    check_counts(test, case, launch, stages=stages, tiles=tiles, steps=steps, loaded=loaded)


def triton_attention(stages, test):
    words = ["triton_attention", "heads=33", "length=1024", "bn=64", f"stages={stages}"]
    _, (launch,) = traced(test, "torch", [*words, "launches=2"])
    check_counts(test, "attention", launch, stages=stages, tiles=33 * 8, steps=16)


def check_cublas(test, launch, m, n, k):
    """cuBLAS names a kernel after its tile, its step and its stages."""
    named = re.search(r"_(\d+)x(\d+)_(\d+)x(\d+)_", launch["symbol"])
    test.check(named, f"{launch['symbol']} does not name its tile")
    if named:
        rows, columns, step, stages = map(int, named.groups())
        check_counts(test, launch["symbol"], launch, stages=stages)
        # Split or not, the steps cover the product once. Clusters may add tiles past its edge.
        needed = -(-n // rows) * -(-m // columns) * (k // step)
        steps = launch["tiles"] * launch["steps_per_tile"]
        test.close(f"{launch['symbol']}'s steps", steps, needed)


def cublas(m, n, k, test):
    _, (launch,) = traced(
        test, "torch", ["torch_matmul", f"m={m}", f"n={n}", f"k={k}", "launches=2"]
    )
    check_cublas(test, launch, m, n, k)


def tests():
    for number, cases in enumerate(PATTERNS):
        yield f"workload_structure_patterns_{number}", partial(patterns, cases.split())
    for case, depths in TRITON.items():
        for stages in depths:
            yield f"workload_structure_{case}_{stages}", partial(triton_matmul, case, stages)
    for stages in (1, 3):
        yield f"workload_structure_attention_{stages}", partial(triton_attention, stages)
    for m, n, k in (2048, 2048, 2048), (512, 512, 16384), (8, 50304, 4096):
        yield f"workload_structure_cublas_{m}", partial(cublas, m, n, k)
