"""Triton attention with extra work planted at a known line, which ends with its case's name.

triton_lines.py CASE...
"""

import fcntl
import os
import sys
import time

import torch
import triton
import triton.language as tl
from triton.language import inline_asm_elementwise as asm
from triton.tools.tensor_descriptor import TensorDescriptor

HEADS, LENGTH, SIDE, LAUNCHES = 33, 1024, 128, 12
BIASES = 4096
LOAD = tl.constexpr("ld.global.f32 $0, [$1];")


@triton.jit
def polynomial(x):
    value = x
    for term in tl.static_range(16):
        value = value * x + 0.01 * term  # fp32_math
    return value


@triton.jit
def mix_bits(x):
    bits = x.to(tl.uint32, bitcast=True)
    for turn in tl.static_range(4):
        bits = (bits ^ (bits >> 13)) * 0x7FEB352D + turn  # index_math
    return (bits >> 2).to(tl.float32, bitcast=True)


# A tl.load of this shape would also spill, and change the scores' layout.
@triton.jit
def look_up(table, bits):
    return asm(LOAD, "=f,l", [table + (bits >> 8 & 4095)], tl.float32, True, 1)  # global_access


@triton.jit
def attention(q, k, v, out, bias, length, PLANT: tl.constexpr, SIDE: tl.constexpr):
    head_start = tl.program_id(1) * length
    first_row = head_start + tl.program_id(0) * SIDE
    queries = q.load([first_row, 0])
    peak = tl.full((SIDE,), float("-inf"), tl.float32)
    mass = tl.zeros((SIDE,), tl.float32)
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, length, SIDE):
        s = tl.dot(queries, k.load([head_start + start, 0]).T) * 0.01
        if PLANT == "special_function":
            s = tl.exp2(-tl.exp2(-tl.exp2(s)))  # special_function
        if PLANT == "fp32_math":
            s = polynomial(s)  # fp32_math
        if PLANT == "conversions":
            s = s.to(tl.int32).to(tl.float32) + tl.floor(s)  # conversions
        if PLANT == "index_math":
            s = mix_bits(s)  # index_math
        if PLANT == "global_access":
            s += look_up(bias, s.to(tl.int32, bitcast=True))
        if PLANT == "bank_conflicts":
            table = tl.arange(0, 1024).to(tl.float32) * start
            picks = ((s.to(tl.int32, bitcast=True) >> 8 & 31) * 32).reshape(SIDE * SIDE)
            s += tl.gather(table, picks, 0).reshape(SIDE, SIDE) * 1e-9  # bank_conflicts
        new_peak = tl.maximum(peak, tl.max(s, 1))
        weights = tl.exp2(s - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        mass = mass * decay + tl.sum(weights, 1)
        values = v.load([head_start + start, 0])
        total = tl.dot(weights.to(tl.bfloat16), values, total * decay[:, None])
        peak = new_peak
    out.store([first_row, 0], (total / mass[:, None]).to(tl.bfloat16))


def run(case: str, lock: int) -> None:
    fcntl.flock(lock, fcntl.LOCK_SH)
    tensors = [torch.randn(HEADS * LENGTH, SIDE).bfloat16().cuda() for _ in range(4)]
    operands = [TensorDescriptor.from_tensor(tensor, [SIDE, SIDE]) for tensor in tensors]
    bias = torch.zeros(BIASES).cuda()
    for launch in range(LAUNCHES):
        if launch == 1:
            fcntl.flock(lock, fcntl.LOCK_EX)
        attention[(LENGTH // SIDE, HEADS)](
            *operands, bias, LENGTH, case, SIDE, num_warps=8, num_stages=2
        )
        torch.cuda.synchronize()
        time.sleep(0.005)
    fcntl.flock(lock, fcntl.LOCK_UN)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:]:
        run(name, os.open(os.environ.get("GPU_TEST_LOCK", os.devnull), os.O_RDONLY))
