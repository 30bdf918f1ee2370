// A fused epilogue: C = gelu(A x B^T + bias).
//
// The bias and the activation are applied to the fp32 sums while they are still in registers. That
// saves two passes over C and two roundings, and lengthens the exposed part of the epilogue.
#include "9_deferred_store.cuh"
#include "common/gelu.cuh"

namespace fused {

struct Variant : pipeline::Dense {
    static constexpr ht_gemm_type TYPE = HT_GEMM_FUSED;

    static DEVICE void finish(const Params &p, pipeline::Rounded &rounded, const Accumulator &sum,
                              int left) {
        HOPPER_TRACE_SCOPE("bias and gelu");
        const uint32_t *pairs = p.bias_pairs + left / 2 + lane_index() % 4;
#pragma unroll
        for (int j = 0; j < TILE_N / 8; j++) {
            const float2 bias = unpack_bf16(left + 8 * j < p.n ? pairs[4 * j] : 0);
#pragma unroll
            for (int i = 2 * j; i < 2 * j + 2; i++)
                rounded[i] = pack_bf16(gelu(sum[2 * i] + bias.x), gelu(sum[2 * i + 1] + bias.y));
        }
    }
};

__global__ void __launch_bounds__(pipeline::THREADS, 1) gemm(const __grid_constant__ Params p) {
    pipeline::run<Variant>(p);
}

} // namespace fused

const ht_gemm_kernel ht_gemm_fused =
    pipeline::entry<fused::Variant, fused::gemm>("fused", "variant: bias and GELU in the epilogue");
