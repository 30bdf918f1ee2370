// Rung 3: warp specialization.
//
// A producer does nothing but load, and gives its registers to two consumers, which do nothing but
// multiply. They meet only at the ring's barriers. The consumers drift half a step apart, so one
// has WGMMAs in flight while the other turns its loop. What is left is at the ends of a CTA: the
// tensor cores idle while it starts and fills its ring, and again while it stores.
#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "hopper_trace.h"

namespace specialized {

constexpr int THREADS = 384; // two consumer warpgroups, then the producer's

struct Shared {
    RingBarriers ring;
    Stage stages[];
};

DEVICE void produce(const Params &p, Shared &shared, Tile tile) {
    Slot slot;
#pragma unroll 1
    for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
        Stage &stage = shared.stages[slot.stage];
        Barrier &full = shared.ring.full[slot.stage];
        // Waits for the previous lap's readers. The first lap has none, and passes.
        barrier_wait(shared.ring.empty[slot.stage], slot.parity ^ 1);
        barrier_arrive_expect(full, sizeof(Stage));
        tma_load(stage.a, p.a, tile.row, step * STEP_K, full);
        tma_load(stage.b, p.b, tile.column, step * STEP_K, full);
    }
}

DEVICE void consume(const Params &p, Shared &shared, Tile tile, int warp) {
    Accumulator sum;
    Slot slot;
#pragma unroll 1
    for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
        const Stage &stage = shared.stages[slot.stage];
        barrier_wait(shared.ring.full[slot.stage], slot.parity);
        multiply(sum, stage.a[warp / 4 * WARPGROUP_M], stage.b, step > 0);
        wgmma_wait(sum);
        if (lane_index() == 0)
            barrier_arrive(shared.ring.empty[slot.stage]);
    }
    HOPPER_TRACE_SCOPE("epilogue");
    store_direct(p, sum, tile.row + warp * WARP_M, tile.column);
}

__global__ void __launch_bounds__(THREADS, 1) gemm(const __grid_constant__ Params p) {
    Shared &shared = shared_memory<Shared>();
    const int warp = warp_index();
    const Tile tile{int(blockIdx.x) * TILE_M, int(blockIdx.y) * TILE_N};

    if (threadIdx.x == 0)
        shared.ring.init(p.stages, MATH_WARPS);
    __syncthreads();

    // Every thread starts with 168 registers: 3 x 168 = 40 + 2 x 232.
    if (warp >= MATH_WARPS) {
        shrink_registers<40>();
        if (warp == MATH_WARPS && elect_one())
            produce(p, shared, tile);
    } else {
        grow_registers<232>();
        consume(p, shared, tile, warp);
    }
}

cudaError_t launch(const ht_gemm *g) {
    static Launch plan = Launch::of<Shared>(gemm, THREADS);
    return plan.run(*g, HT_GEMM_BF16, dim3(divide_up(g->m, TILE_M), divide_up(g->n, TILE_N)));
}

} // namespace specialized

const ht_gemm_kernel ht_gemm_specialized = {"specialized",
                                            "rung 3: one producer feeds two consumers",
                                            HT_GEMM_BF16,
                                            1,
                                            Launch::stages_that_fit<specialized::Shared>(),
                                            specialized::launch};
