#!/usr/bin/env python3
"""Writes and compiles modules of random pipeline kernels. A seed always gives the same module.

python3 -m generated.kernels SEED DIRECTORY
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from random import Random

from generated.products import Product, WarpProduct
from generated.statements import COPY, Statements

ROOT = Path(__file__).resolve().parents[3]
KERNELS_IN_MODULE = 8
WAIT_FORMS = ["Assembly", "Assembly", "Try", "Test", "Hint", "Cluster"]
WAIT_FORMS += ["Peek", "Backoff", "Timeout", "Counted"]
FULL_GPU_CTAS = 400


@dataclass(frozen=True)
class Compiler:
    flags: str = ""
    caps_registers: bool = False
    optimizes: bool = True


# A module's seed picks one, in turn.
COMPILERS = [
    Compiler(),
    Compiler("-maxrregcount=64", caps_registers=True),
    Compiler("-lineinfo --use_fast_math"),
    Compiler("-Xptxas -O1", optimizes=False),
    Compiler("-maxrregcount=96 --jump-table-density=40", caps_registers=True),
    Compiler("-Xptxas -O0", optimizes=False),
    Compiler("-Xptxas --register-usage-level=10 --fmad=false"),
    Compiler("-G -dopt=on", optimizes=False),
    Compiler("-Xptxas -O2,-dlcm=cg"),
    Compiler("-maxrregcount=72 -Xptxas --disable-optimizer-constants", caps_registers=True),
    Compiler("-Xptxas --register-usage-level=0 --extra-device-vectorization"),
]


def ptx(instruction: str) -> str:
    return f'asm volatile("{instruction};" ::: "memory");'


class Kernel:
    """Makes its choices when it is made, and as it writes its source."""

    def __init__(self, name: str, compiler: Compiler):
        self.name, self.compiler = name, compiler
        dice = self.dice = Random(name)
        can_move_registers = compiler.optimizes and not compiler.caps_registers
        self.producer = dice.choice(
            ["LastWarp", "LastWarp", "FirstGroup", "Consumer"]
            + ["LeanGroup"] * 2 * can_move_registers
        )
        is_lean, is_inline = self.producer == "LeanGroup", self.producer == "Consumer"
        self.groups = 2 if is_lean else dice.choice([1, 1, 2, 3])
        self.threads = 128 * self.groups + {"LastWarp": 32, "Consumer": 0}.get(self.producer, 128)
        self.cluster = 1 if is_inline else dice.choice([1, 1, 1, 2, 4, 8])
        self.multicasts = self.cluster > 1 and dice.random() < 0.7
        self.stages = dice.randint(2, 5)
        widest = 256 if is_lean or self.threads <= 256 else 128
        self.multiplies_by_warp = dice.random() < 0.25
        kind = WarpProduct if self.multiplies_by_warp else Product
        self.product = kind.choose(dice, 64 if compiler.caps_registers else widest)
        self.multiplies = dice.random() < 0.9
        can_overlap = self.multiplies and not self.product.a_in_registers and not is_inline
        self.keeps_in_flight = can_overlap and dice.random() < 0.5
        values = dice.choice([2, 4, 8, 16, 32, 60, 110, 200] if compiler.optimizes else [2, 4, 8])
        flags = dice.choice([1, 2, 5, 7, 10])
        calls = not is_lean and dice.random() < 0.3
        self.code = Statements(dice, values, flags, has_frame=dice.random() < 0.3, calls=calls)
        self.busyness = dice.choice([0, 1, 2, 4])
        fills_gpu = dice.random() < 0.25
        self.ctas = self.cluster * dice.randint(2, 5) + FULL_GPU_CTAS * fills_gpu
        self.rounds = dice.randint(6, 40)

    def some(self) -> list[str]:
        return self.code.in_whole_warp(self.busyness)

    def constants(self) -> dict[str, str | int | bool]:
        dice = self.dice
        load = dice.choice(["Bulk", "Tensor", "Tensor", "ConstantMap", "Either"])
        release = dice.choice(["OneLane", "OneLane", "EveryThread"])
        return {
            "producer": f"Producer::{self.producer}",
            "load": f"Load::{'Multicast' if self.multicasts else load}",
            "release": f"Release::{'EveryCta' if self.multicasts else release}",
            "groups": self.groups,
            "cluster": self.cluster,
            "stages": self.stages,
            "sum_count": self.product.registers,
            "sums_are_floats": self.product.has_floats,
            "keeps_in_flight": self.keeps_in_flight,
            "producer_lane": dice.choice([0, 0, 17]),
            "producer_registers": dice.choice([24, 40, 56]),
            "producer_unroll": dice.choice([1, 1, 2, 4]),
            "consumer_unroll": dice.choice([1, 1, 1, 2, 3]),
            "whole_warp_produces": dice.random() < 0.5,
            "warp_is_uniform": dice.random() < 0.5,
            "stores_through_tma": dice.random() < 0.5,
            "trails_off": dice.random() < 0.3,
        }

    def wait(self) -> str:
        return f"wait_for<WaitForm::{self.dice.choice(WAIT_FORMS)}>(barrier, parity);"

    def await_full(self) -> list[str]:
        other = self.code.in_any_lanes
        ways = [
            self.wait(),
            f"if (s.lane == 0) {self.wait()}",
            f"if (s.lane & 1) {{ {self.wait()} {other()} }} else {{ {other()} {self.wait()} }}",
        ]
        return [*self.some(), *self.dice.choices(ways, [3, 1, 1]), "__syncwarp();", *self.some()]

    def multiply(self) -> list[str]:
        if not self.multiplies:
            return self.some()
        dice, commit = self.dice, ptx("wgmma.commit_group.sync.aligned")
        lines = []
        if self.product.a_in_registers:
            words = ", ".join(f"{self.code.value()} & FINITE_BITS" for _ in range(4))
            lines.append(f"const uint32_t a[4] = {{{words}}};")
        if self.multiplies_by_warp:
            return lines + self.multiply_by_warp()
        lines.append(ptx("wgmma.fence.sync.aligned"))
        for part in range(dice.choice([1, 2, 4, 4, 7])):
            sometimes = "if ((s.given.salt + round) % 2) " * (part > 0 and dice.random() < 0.12)
            lines.append(sometimes + self.product.statement(part))
            lines += [commit] * (dice.random() < 0.1)
            lines += self.code.in_whole_warp(int(dice.random() < 0.3))
        wait = ptx(f"wgmma.wait_group.sync.aligned {int(self.keeps_in_flight)}")
        return [*lines, commit, *self.some(), wait]

    def multiply_by_warp(self) -> list[str]:
        lines = []
        for part in range(self.dice.choice([1, 2, 4])):
            sometimes = "if ((s.given.salt + round) % 2) " * (self.dice.random() < 0.2)
            lines.append(f"{sometimes}{{ {self.product.statement(part)} }}")
            lines += [self.code.fill(COPY)] * (self.dice.random() < 0.4)
            lines += self.code.in_whole_warp(int(self.dice.random() < 0.3))
        return lines

    def end_round(self) -> list[str]:
        lines = []
        if not self.keeps_in_flight and self.dice.random() < 0.4:
            which = self.dice.randrange(self.product.registers)
            lines.append(f"{self.code.value()} += bits_of(sums[{which}]);")
            lines.append("for (auto &sum : sums) sum /= 2;")
        if self.dice.random() < 0.25:
            lines.append("named_barrier_sync(1 + s.warp / 4, 128);")
        return lines + self.some()

    def source(self) -> str:
        sums = "Accumulator (&sums)[sum_count]"
        functions = {
            "await_empty(Barrier &barrier, uint32_t parity)": [self.wait()],
            "await_full(Values &s, Barrier &barrier, uint32_t parity)": self.await_full(),
            f"multiply(Values &s, {sums}, const uint32_t *stage, int round)": self.multiply(),
            f"end_round(Values &s, {sums})": self.end_round(),
        }
        lines = [
            f"struct Plan_{self.name} {{",
            f"    using Values = State<{self.code.values}, {self.code.flags}>;",
            f"    using Accumulator = {'float' if self.product.has_floats else 'uint32_t'};",
        ]
        for name, value in self.constants().items():
            text = str(value).lower() if isinstance(value, bool) else value
            lines.append(f"    static constexpr auto {name} = {text};")
        for signature, body in functions.items():
            lines += [f"    static DEVICE void {signature} {{"]
            lines += [f"        {line}" for line in body] + ["    }"]
        bounds = "" if self.compiler.caps_registers else f"__launch_bounds__({self.threads}, 1) "
        return "\n".join(lines) + (
            f'\n}};\nextern "C" __global__ void {bounds}{self.name}(\n'
            "    const __grid_constant__ CUtensorMap map,\n"
            "    const __grid_constant__ Arguments given) {\n"
            f"    run<Plan_{self.name}>(map, given);\n}}\n"
        )

    def launch(self) -> str:
        """A line of the list that runner.c reads."""
        return f"{self.name} {self.ctas} {self.threads} {self.cluster} {self.stages} {self.rounds}"


def build_module(seed: int, folder: Path, count: int = KERNELS_IN_MODULE) -> Path:
    """Writes SEED.cu, SEED.launches and SEED.cubin, and returns their stem."""
    compiler = COMPILERS[seed % len(COMPILERS)]
    kernels = [Kernel(f"kernel_{seed}_{i}", compiler) for i in range(count)]
    stem = folder / str(seed)
    sources = [f'// nvcc {compiler.flags}\n#include "generated/pipeline.cuh"\n']
    stem.with_suffix(".cu").write_text("\n".join(sources + [k.source() for k in kernels]))
    stem.with_suffix(".launches").write_text("".join(k.launch() + "\n" for k in kernels))
    command = [os.environ.get("HT_NVCC", "nvcc"), "-cubin", "-std=c++17", *compiler.flags.split()]
    command += ["-gencode=arch=compute_90a,code=sm_90a", f"-I{ROOT}/tests/gpu", f"-I{ROOT}/kernels"]
    command += ["-o", f"{stem}.cubin", f"{stem}.cu"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"module {seed} does not compile: {done.stderr[-1500:]}")
    return stem


if __name__ == "__main__":
    print(build_module(int(sys.argv[1]), Path(sys.argv[2])))
