// FP8 (e4m3) inputs.
//
// A stage holds the same bytes, which are now 128 columns, and a WGMMA takes 32 of them in the
// same time. The tensor cores keep only about 14 bits of an FP8 sum, as in cuBLASLt's fast
// accumulation mode, so the error grows with k.
#include "9_deferred_store.cuh"

namespace fp8 {

struct Variant : pipeline::Dense {
    static constexpr ht_gemm_type TYPE = HT_GEMM_FP8;
    static constexpr int STEP_COLUMNS = ROW_BYTES;

    static DEVICE void load_a(const Params &p, Stage &stage, int row, int step, Barrier &full) {
        tma_load(stage.a, p.a, row, step * STEP_COLUMNS, full);
    }

    static DEVICE void multiply(Accumulator &sum, const Stage &stage, int warp, bool add) {
        const uint64_t a = describe(stage.a[warp / 4 * WARPGROUP_M]), b = describe(stage.b);
        wgmma_fence();
#pragma unroll
        for (int byte = 0; byte < ROW_BYTES; byte += 32)
            wgmma_e4m3(sum, skip_bytes(a, byte), skip_bytes(b, byte), add || byte > 0);
        wgmma_commit();
    }

    static DEVICE void finish(const Params &p, pipeline::Rounded &rounded, const Accumulator &sum,
                              int) {
#pragma unroll
        for (int i = 0; i < 64; i++)
            rounded[i] = pack_bf16(sum[2 * i] * p.scale, sum[2 * i + 1] * p.scale);
    }
};

__global__ void __launch_bounds__(pipeline::THREADS, 1) gemm(const __grid_constant__ Params p) {
    pipeline::run<Variant>(p);
}

} // namespace fp8

const ht_gemm_kernel ht_gemm_fp8 =
    pipeline::entry<fp8::Variant, fp8::gemm>("fp8", "variant: e4m3 inputs");
