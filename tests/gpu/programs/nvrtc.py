"""A kernel that NVRTC compiles at run time, through CuPy."""

import hashlib

import cupy

SOURCE = r"""
extern "C" __global__ void reverse(const unsigned *lines, unsigned *out) {
    __shared__ __align__(128) unsigned line[32];
    __shared__ unsigned long long full;
    const unsigned barrier = __cvta_generic_to_shared(&full), to = __cvta_generic_to_shared(line);
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier));
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" ::"r"(barrier));
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1], 128, [%2];"
                     ::"r"(to), "l"(lines + 32 * blockIdx.x), "r"(barrier));
    }
    __syncthreads();
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0;"
                 " @!p bra again; }" ::"r"(barrier) : "memory");
    out[32 * blockIdx.x + threadIdx.x] = line[31 - threadIdx.x];
}
"""

lines = cupy.arange(32 * 8, dtype=cupy.uint32)
out = cupy.zeros_like(lines)
kernel = cupy.RawKernel(SOURCE, "reverse", options=("-lineinfo",), backend="nvrtc")
for _ in range(4):
    kernel((8,), (32,), (lines, out))
    assert (out.reshape(8, 32) == lines.reshape(8, 32)[:, ::-1]).all()
    print("hash nvrtc", hashlib.sha256(out.get()).hexdigest()[:16])
