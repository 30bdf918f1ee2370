"""PyTorch and Triton workloads, with the command line and the output of support/harness.cuh.

A Triton case also takes bm, bn, bk, warps and stages. hash_all=0 hashes only the last launch.
"""

import fcntl
import hashlib
import sys
from collections.abc import Callable

import torch
import triton
import triton_kernels as kernels
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch_pacing import LOCK, let_the_host_lead, rest_until_quiet
from triton.tools.tensor_descriptor import TensorDescriptor

# A case prepares its inputs and returns what the trace must hold, and a function that launches.
Prepared = tuple[dict[str, int], Callable[[], torch.Tensor]]

OPTIONS = {
    name: int(value) for name, _, value in (word.partition("=") for word in sys.argv[1:]) if value
}
M, N, K = (OPTIONS.get(name, 4096) for name in "mnk")
HEADS, LENGTH, DEPTH = OPTIONS.get("heads", 33), OPTIONS.get("length", 2048), 128
MATMUL_FLOPS, ATTENTION_FLOPS = 2 * M * N * K, 4 * HEADS * LENGTH * LENGTH * DEPTH


def random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def torch_matmul() -> Prepared:
    a, b, c = random(M, K), random(N, K), random(M, N)
    return {"least_flops": MATMUL_FLOPS}, lambda: torch.matmul(a, b.T, out=c)


def torch_fp8() -> Prepared:
    a, b = (random(rows, K).to(torch.float8_e4m3fn) for rows in (M, N))
    one = torch.ones((), device="cuda")
    return {"least_flops": MATMUL_FLOPS}, lambda: torch._scaled_mm(
        a, b.T, scale_a=one, scale_b=one, out_dtype=torch.bfloat16
    )


def torch_fp8_blocks() -> Prepared:
    """With a scale for each 128 columns, the sums are promoted at every step."""
    a, b = (random(rows, K).to(torch.float8_e4m3fn) for rows in (M, N))
    scale_a = torch.rand(K // 128, M, device="cuda").T
    scale_b = torch.rand(N // 128, K // 128, device="cuda").T
    return {"least_flops": MATMUL_FLOPS}, lambda: torch._scaled_mm(
        a, b.T, scale_a, scale_b, out_dtype=torch.bfloat16
    )


def cudnn_attention() -> Prepared:
    q, k, v = (random(1, HEADS, LENGTH, DEPTH) for _ in range(3))

    def launch() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v)

    return {"least_flops": ATTENTION_FLOPS}, launch


def triton_settings(kernel: triton.JITFunction, tile: dict[str, int]) -> dict[str, int]:
    defaults = tile | kernels.OPTIONS[kernel]
    return {
        name: OPTIONS.get(name.lower().removeprefix("num_"), value)
        for name, value in defaults.items()
    }


def triton_matmul(kernel: triton.JITFunction) -> Prepared:
    a, b, c = random(M, K), random(N, K), random(M, N)
    settings = triton_settings(kernel, kernels.MATMUL_TILE)
    rows, columns, depth = (settings[name] for name in kernels.MATMUL_TILE)
    ctas = triton.cdiv(M, rows) * triton.cdiv(N, columns)
    expected = {"flops": MATMUL_FLOPS}
    operands = [a, b, c]
    if kernel is kernels.specialized_matmul:
        triton.set_allocator(lambda size, *_: torch.empty(size, device="cuda", dtype=torch.int8))
    elif kernel is not kernels.pointer_matmul:
        boxes = [rows, depth], [columns, depth], [rows, columns]
        operands = list(map(TensorDescriptor.from_tensor, operands, boxes))
        expected["tma_load"] = 2 * ctas * (K // depth)
    if kernel is kernels.persistent_matmul:
        ctas = min(ctas, torch.cuda.get_device_properties().multi_processor_count)

    def launch() -> torch.Tensor:
        kernel[(ctas,)](*operands, M, N, K, **settings)
        return c

    return expected, launch


def triton_attention() -> Prepared:
    tensors = [random(HEADS * LENGTH, DEPTH) for _ in range(4)]
    settings = triton_settings(kernels.attention, kernels.ATTENTION_TILE)
    heights = settings["BM"], settings["BN"], settings["BN"], settings["BM"]
    operands = [
        TensorDescriptor.from_tensor(t, [h, DEPTH]) for t, h in zip(tensors, heights, strict=True)
    ]

    def launch() -> torch.Tensor:
        kernels.attention[(LENGTH // settings["BM"], HEADS)](*operands, LENGTH, **settings)
        return tensors[-1]

    return {"flops": ATTENTION_FLOPS}, launch


CASES: dict[str, Callable[[], Prepared]] = {
    "torch_matmul": torch_matmul,
    "torch_fp8": torch_fp8,
    "torch_fp8_blocks": torch_fp8_blocks,
    "cudnn_attention": cudnn_attention,
    "triton_matmul": lambda: triton_matmul(kernels.tma_matmul),
    "triton_constant": lambda: triton_matmul(kernels.constant_matmul),
    "triton_persistent": lambda: triton_matmul(kernels.persistent_matmul),
    "triton_specialized": lambda: triton_matmul(kernels.specialized_matmul),
    "triton_pointers": lambda: triton_matmul(kernels.pointer_matmul),
    "triton_attention": triton_attention,
}


def hash_and_poison(output: torch.Tensor) -> str:
    values = output.cpu().contiguous()
    if not values.isfinite().all():
        sys.exit("the output is not finite")
    output.fill_(float("nan"))
    return hashlib.sha256(values.view(torch.uint8).numpy()).hexdigest()[:16]


def run(name: str) -> None:
    fcntl.flock(LOCK, fcntl.LOCK_SH)
    torch.manual_seed(0)
    expected, launch = CASES[name]()
    for what, count in expected.items():
        print("expect", name, what, count)
    launches, burst = OPTIONS.get("launches", 4), OPTIONS.get("burst", 0)
    hash_all = not burst and OPTIONS.get("hash_all", 1)
    for index in range(0, launches, burst or 1):
        if index == OPTIONS.get("alone_from"):
            fcntl.flock(LOCK, fcntl.LOCK_EX)
        if burst or index == 1:
            rest_until_quiet(OPTIONS.get("rest_ms", 20))
        let_the_host_lead(OPTIONS.get("lead_cycles", 0))
        for _ in range(burst or 1):
            output = launch()
        torch.cuda.synchronize()
        if hash_all or index + (burst or 1) >= launches:
            print("hash", name, index + max(burst - 1, 0), hash_and_poison(output), flush=True)
    fcntl.flock(LOCK, fcntl.LOCK_UN)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for case in (word for word in sys.argv[1:] if "=" not in word):
        run(case)
