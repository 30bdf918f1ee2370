"""The workload of tests/bench/proton.py: `proton_matmul.py constant|variable BURST ROUNDS`."""

import fcntl
import sys
import tempfile

import torch
import triton
import triton.language as tl
import triton.profiler as proton
import triton.profiler.language as scopes
from torch_pacing import LOCK, let_the_host_lead, rest_until_quiet
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_kernels import MATMUL_TILE, tile_position

SIZE, REST_MS = 4096, 5
LEAD_CYCLES = 3_000_000
scopes.enable_semantic("triton")


@triton.jit
def multiply(a, b, c, size, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """The scopes compile to nothing unless Proton is running."""
    row, column = tile_position(tl.program_id(0), size // BM, size // BN)
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(k, BK)):
        scopes.enter_scope("load")
        left = a.load([row * BM, step * BK])
        right = b.load([column * BN, step * BK])
        scopes.exit_scope("load")
        scopes.enter_scope("multiply")
        total = tl.dot(left, right.T, total)
        scopes.exit_scope("multiply")
    c.store([row * BM, column * BN], total.to(tl.bfloat16))


@triton.jit
def plain_matmul(a, b, c, size, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    multiply(a, b, c, size, k, BM, BN, BK)


@triton.jit
def scoped_matmul(a, b, c, size, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    multiply(a, b, c, size, k, BM, BN, BK)


def launcher(kernel, arguments, ctas):
    """Launches with no hooks: Proton's would wait for the GPU, and break up the bursts."""
    compiled = kernel[(ctas,)](*arguments, num_warps=8, num_stages=4)
    stream = torch.cuda.current_stream().cuda_stream
    return lambda: compiled.run(
        ctas, 1, 1, stream, compiled.function, compiled.packed_metadata, *[None] * 3, *arguments
    )


def main(depth, burst, rounds):
    fcntl.flock(LOCK, fcntl.LOCK_SH)
    rows, columns, step = MATMUL_TILE.values()
    operands = [
        TensorDescriptor.from_tensor(torch.randn(SIZE, SIZE, device="cuda").bfloat16(), box)
        for box in ([rows, step], [columns, step], [rows, columns])
    ]
    k = tl.constexpr(SIZE) if depth == "constant" else SIZE
    arguments, ctas = [*operands, SIZE, k, rows, columns, step], SIZE**2 // (rows * columns)
    plain = launcher(plain_matmul, arguments, ctas)
    mode = proton.mode.Default(
        optimizations="clock32,time_shift", sampling_strategy="selective", sampling_options="0,4"
    )
    with tempfile.TemporaryDirectory() as folder:
        proton.start(f"{folder}/profile", data="trace", backend="instrumentation", mode=mode)
        scoped = launcher(scoped_matmul, arguments, ctas)
        turns = [plain, plain, plain, scoped]
        for index, last in enumerate(turns * rounds):
            if index == len(turns):  # the first round has patched the kernel
                fcntl.flock(LOCK, fcntl.LOCK_EX)
            rest_until_quiet(REST_MS)
            let_the_host_lead(LEAD_CYCLES)
            for launch in [plain] * (burst - 1) + [last]:
                launch()
            torch.cuda.synchronize()
        proton.finalize()
        fcntl.flock(LOCK, fcntl.LOCK_UN)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
