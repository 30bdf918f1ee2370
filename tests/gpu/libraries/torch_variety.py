"""torch_variety.py GROUP: calls cuBLAS or cuDNN in many ways, so that they pick many kernels.

Prints a hash of each result, other than those that are summed in no fixed order.
"""

import hashlib
import sys
from functools import partial

import torch
from torch.nn import attention, functional

SHAPES = [(2048, 4096, 4096), (128, 7168, 2048), (32, 4096, 7168), (1008, 1520, 512)]


def random(*shape, dtype=torch.bfloat16):
    return torch.randn(*shape, device="cuda").to(dtype)


def products(dtype):
    torch.backends.cuda.matmul.allow_tf32 = True
    for m, n, k in SHAPES:
        a, b = random(m, k, dtype=dtype), random(n, k, dtype=dtype)
        yield partial(functional.linear, a, b, random(n, dtype=dtype))
        yield partial(torch.matmul, a, b.t().contiguous())
    yield partial(torch.bmm, random(16, 256, 64, dtype=dtype), random(16, 64, 384, dtype=dtype))


def scaled_products(scales):
    for m, n, k in SHAPES[:3]:
        a, b = (random(rows, k, dtype=torch.float8_e4m3fn) for rows in (m, n))
        for scale_a, scale_b in scales(m, n, k):
            yield partial(torch._scaled_mm, a, b.t(), scale_a, scale_b, out_dtype=torch.bfloat16)


def whole_scales(m, n, _):
    yield torch.rand((), device="cuda"), torch.rand((), device="cuda")
    yield torch.rand(m, 1, device="cuda"), torch.rand(1, n, device="cuda")


def block_scales(m, n, k):
    by_row = torch.rand(k // 128, m, device="cuda").t()
    yield by_row, torch.rand(n // 128, k // 128, device="cuda").t()
    yield by_row, torch.rand(k // 128, n, device="cuda")


def with_backward(function, *inputs):
    result = function(*(tensor.requires_grad_() for tensor in inputs))
    result.backward(torch.ones_like(result))
    return result.detach()


def attentions():
    def attend(is_causal, *inputs):
        with attention.sdpa_kernel(attention.SDPBackend.CUDNN_ATTENTION):
            return functional.scaled_dot_product_attention(*inputs, is_causal=is_causal)

    for width, is_causal in (64, False), (128, True):
        inputs = [random(2, 8, 1024, width) for _ in range(3)]
        yield partial(with_backward, partial(attend, is_causal), *inputs)


def convolutions():
    for channels, size, window in (64, 56, 3), (256, 14, 3), (512, 28, 1):
        image, weights = random(32, channels, size, size), random(256, channels, window, window)
        inputs = (x.contiguous(memory_format=torch.channels_last) for x in (image, weights))
        yield partial(with_backward, partial(functional.conv2d, padding=window // 2), *inputs)


GROUPS = {
    "bf16": partial(products, torch.bfloat16),
    "fp16": partial(products, torch.float16),
    "tf32": partial(products, torch.float32),
    "fp8": partial(scaled_products, whole_scales),
    "block_scaled": partial(scaled_products, block_scales),
    "attention": attentions,
    "convolution": convolutions,
}

if __name__ == "__main__":
    torch.manual_seed(0)
    for index, call in enumerate(GROUPS[sys.argv[1]]()):
        for _ in range(2):
            result = call().float().cpu().contiguous().numpy()
            print("hash", sys.argv[1], index, hashlib.sha1(result.tobytes()).hexdigest())
