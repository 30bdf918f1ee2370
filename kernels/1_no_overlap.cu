// Rung 1: TMA and WGMMA, with no overlap.
//
// One thread asks TMA for a step of A and B, everyone waits for it, and two warpgroups multiply
// it. The next load starts only when the math has ended, so the tensor cores sit out every load.
#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "hopper_trace.h"

namespace no_overlap {

constexpr int THREADS = 256;

struct Shared {
    Barrier full;
    Stage stage;
};

__global__ void __launch_bounds__(THREADS, 1) gemm(const __grid_constant__ Params p) {
    Shared &shared = shared_memory<Shared>();
    Stage &stage = shared.stage;
    const int warp = warp_index();
    const Tile tile{int(blockIdx.x) * TILE_M, int(blockIdx.y) * TILE_N};

    if (threadIdx.x == 0) {
        barrier_init(shared.full, 1);
        fence_barrier_init();
    }
    __syncthreads();

    Accumulator sum;
    for (int step = 0; step < p.steps; step++) {
        if (warp == 0 && elect_one()) {
            barrier_arrive_expect(shared.full, sizeof(Stage));
            tma_load(stage.a, p.a, tile.row, step * STEP_K, shared.full);
            tma_load(stage.b, p.b, tile.column, step * STEP_K, shared.full);
        }
        barrier_wait(shared.full, step % 2);
        multiply(sum, stage.a[warp / 4 * WARPGROUP_M], stage.b, step > 0);
        wgmma_wait(sum);
        __syncthreads(); // Both warpgroups have read the stage: it may be overwritten.
    }

    HOPPER_TRACE_SCOPE("epilogue");
    store_direct(p, sum, tile.row + warp * WARP_M, tile.column);
}

cudaError_t launch(const ht_gemm *g) {
    static Launch plan{gemm, THREADS, 1, TILE_N, sizeof(Shared)};
    return plan.run(*g, HT_GEMM_BF16, dim3(divide_up(g->m, TILE_M), divide_up(g->n, TILE_N)));
}

} // namespace no_overlap

const ht_gemm_kernel ht_gemm_no_overlap = {
    "no-overlap", "rung 1: TMA and WGMMA take turns", HT_GEMM_BF16, 0, 0, no_overlap::launch};
