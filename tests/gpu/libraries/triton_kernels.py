"""Triton kernels in the forms that users write: C = A @ B.T five ways, and attention."""

import triton
import triton.language as tl


@triton.jit
def tile_position(tile, rows, columns):
    """Walks the output in bands of 8 rows of tiles, which keeps the inputs in L2."""
    band = tile // (8 * columns)
    height = tl.minimum(rows - band * 8, 8)
    within = tile % (8 * columns)
    return band * 8 + within % height, within // height


@triton.jit
def tma_matmul(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    row, column = tile_position(tl.program_id(0), tl.cdiv(m, BM), tl.cdiv(n, BN))
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(k, BK)):
        left = a.load([row * BM, step * BK])
        right = b.load([column * BN, step * BK])
        total = tl.dot(left, right.T, total)
    c.store([row * BM, column * BN], total.to(tl.bfloat16))


@triton.jit
def constant_matmul(
    a, b, c, m, n, k: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    """tma_matmul with a constant k."""
    tma_matmul(a, b, c, m, n, k, BM, BN, BK)


@triton.jit
def persistent_matmul(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows, columns = tl.cdiv(m, BM), tl.cdiv(n, BN)
    for tile in tl.range(tl.program_id(0), rows * columns, tl.num_programs(0), flatten=True):
        row, column = tile_position(tile, rows, columns)
        total = tl.zeros((BM, BN), tl.float32)
        for step in range(tl.cdiv(k, BK)):
            left = a.load([row * BM, step * BK])
            right = b.load([column * BN, step * BK])
            total = tl.dot(left, right.T, total)
        c.store([row * BM, column * BN], total.to(tl.bfloat16))


@triton.jit
def specialized_matmul(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """Takes pointers: on Hopper, Triton specializes only with descriptors made in the kernel."""
    a = tl.make_tensor_descriptor(a, [m, k], [k, 1], [BM, BK])
    b = tl.make_tensor_descriptor(b, [n, k], [k, 1], [BN, BK])
    c = tl.make_tensor_descriptor(c, [m, n], [n, 1], [BM, BN])
    row, column = tile_position(tl.program_id(0), tl.cdiv(m, BM), tl.cdiv(n, BN))
    total = tl.zeros((BM, BN), tl.float32)
    for step in tl.range(tl.cdiv(k, BK), warp_specialize=True):
        left = a.load([row * BM, step * BK])
        right = b.load([column * BN, step * BK])
        total = tl.dot(left, right.T, total)
    c.store([row * BM, column * BN], total.to(tl.bfloat16))


@triton.jit
def attention(q, k, v, out, length, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr):
    """Non-causal attention with an online softmax. Each tensor is (heads * length, D)."""
    head_start = tl.program_id(1) * length
    first_row = head_start + tl.program_id(0) * BM
    queries = q.load([first_row, 0])
    scale: tl.constexpr = 1.44269504 / D**0.5  # log2(e), for exp2
    peak = tl.full((BM,), float("-inf"), tl.float32)
    mass = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    for start in range(0, length, BN):
        scores = tl.dot(queries, k.load([head_start + start, 0]).T) * scale
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        mass = mass * decay + tl.sum(weights, 1)
        values = v.load([head_start + start, 0])
        total = tl.dot(weights.to(tl.bfloat16), values, total * decay[:, None])
        peak = new_peak
    out.store([first_row, 0], (total / mass[:, None]).to(tl.bfloat16))


@triton.jit
def pointer_matmul(
    a, b, c, m, n, k: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    """No TMA: the loads become cp.async. The tiles must divide the matrices.

    With a constant k, unlike in tma_matmul, ptxas does not wait after every WGMMA.
    """
    row, column = tile_position(tl.program_id(0), tl.cdiv(m, BM), tl.cdiv(n, BN))
    rows, columns = row * BM + tl.arange(0, BM), column * BN + tl.arange(0, BN)
    left = a + rows[:, None] * k + tl.arange(0, BK)[None, :]
    right = b + columns[None, :] * k + tl.arange(0, BK)[:, None]
    total = tl.zeros((BM, BN), tl.float32)
    for _ in range(tl.cdiv(k, BK)):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += BK
        right += BK
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.bfloat16))


MATMUL_TILE = {"BM": 128, "BN": 256, "BK": 64}
ATTENTION_TILE = {"BM": 128, "BN": 128, "D": 128}
OPTIONS = {
    tma_matmul: {"num_warps": 8, "num_stages": 4},
    constant_matmul: {"num_warps": 8, "num_stages": 4},
    persistent_matmul: {"num_warps": 8, "num_stages": 3},
    specialized_matmul: {"num_warps": 4, "num_stages": 3},
    pointer_matmul: {"num_warps": 8, "num_stages": 3},
    attention: {"num_warps": 8, "num_stages": 3},
}
