// Rung 2: a ring of stages.
//
// Loads now run several steps ahead of the math, so their latency is hidden. But the same warps
// load and multiply, in lockstep: between two steps, while they meet at the barrier and the stage
// is refilled, nothing is in flight on the tensor cores.
#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "hopper_trace.h"

namespace ring {

constexpr int THREADS = 256;

struct Shared {
    Barrier full[MAX_STAGES];
    Stage stages[];
};

DEVICE void load(const Params &p, Shared &shared, int stage, Tile tile, int step) {
    Barrier &full = shared.full[stage];
    barrier_arrive_expect(full, sizeof(Stage));
    tma_load(shared.stages[stage].a, p.a, tile.row, step * STEP_K, full);
    tma_load(shared.stages[stage].b, p.b, tile.column, step * STEP_K, full);
}

__global__ void __launch_bounds__(THREADS, 1) gemm(const __grid_constant__ Params p) {
    Shared &shared = shared_memory<Shared>();
    const int warp = warp_index();
    const Tile tile{int(blockIdx.x) * TILE_M, int(blockIdx.y) * TILE_N};

    if (warp == 0 && elect_one()) {
        for (int stage = 0; stage < p.stages; stage++)
            barrier_init(shared.full[stage], 1);
        fence_barrier_init();
#pragma unroll 1
        for (int step = 0; step < min(p.stages, p.steps); step++)
            load(p, shared, step, tile, step);
    }
    __syncthreads();

    Accumulator sum;
    Slot slot;
    for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
        const Stage &stage = shared.stages[slot.stage];
        barrier_wait(shared.full[slot.stage], slot.parity);
        multiply(sum, stage.a[warp / 4 * WARPGROUP_M], stage.b, step > 0);
        wgmma_wait(sum);
        __syncthreads();
        if (step + p.stages < p.steps && warp == 0 && elect_one())
            load(p, shared, slot.stage, tile, step + p.stages);
    }

    HOPPER_TRACE_SCOPE("epilogue");
    store_direct(p, sum, tile.row + warp * WARP_M, tile.column);
}

cudaError_t launch(const ht_gemm *g) {
    static Launch plan = Launch::of<Shared>(gemm, THREADS);
    return plan.run(*g, HT_GEMM_BF16, dim3(divide_up(g->m, TILE_M), divide_up(g->n, TILE_N)));
}

} // namespace ring

const ht_gemm_kernel ht_gemm_ring = {
    "ring", "rung 2: loads run ahead in a ring of stages", HT_GEMM_BF16,
    1,      Launch::stages_that_fit<ring::Shared>(),       ring::launch};
