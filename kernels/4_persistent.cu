// Rung 4: a persistent kernel, with an L2-friendly tile order.
//
// One CTA stays on each SM and loops over tiles. It starts once, and its producer fills the ring
// with the next tile while the consumers store this one. Every CTA still pulls all of its 48 KB a
// step through L2, which is more than L2 can give when rows do not start on its 128-byte lines.
#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "common/tile_order.cuh"
#include "hopper_trace.h"

namespace persistent {

constexpr int THREADS = 384;
using Order = TileOrder<TILE_M>;

struct Shared {
    RingBarriers ring;
    Stage stages[];
};

DEVICE void produce(const Params &p, Shared &shared) {
    const Order order(p.m, p.n);
    Slot slot; // The ring runs on from one tile into the next.
    for (int index = blockIdx.x; index < order.count(); index += gridDim.x) {
        const Tile tile = order[index];
#pragma unroll 1
        for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
            Stage &stage = shared.stages[slot.stage];
            Barrier &full = shared.ring.full[slot.stage];
            barrier_wait(shared.ring.empty[slot.stage], slot.parity ^ 1);
            barrier_arrive_expect(full, sizeof(Stage));
            tma_load(stage.a, p.a, tile.row, step * STEP_K, full);
            tma_load(stage.b, p.b, tile.column, step * STEP_K, full);
        }
    }
}

DEVICE void consume(const Params &p, Shared &shared, int warp) {
    const Order order(p.m, p.n);
    Accumulator sum;
    Slot slot;
    for (int index = blockIdx.x; index < order.count(); index += gridDim.x) {
        const Tile tile = order[index];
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
}

__global__ void __launch_bounds__(THREADS, 1) gemm(const __grid_constant__ Params p) {
    Shared &shared = shared_memory<Shared>();
    const int warp = warp_index();

    if (threadIdx.x == 0)
        shared.ring.init(p.stages, MATH_WARPS);
    __syncthreads();

    if (warp >= MATH_WARPS) {
        shrink_registers<40>();
        if (warp == MATH_WARPS && elect_one())
            produce(p, shared);
    } else {
        grow_registers<232>();
        consume(p, shared, warp);
    }
}

cudaError_t launch(const ht_gemm *g) {
    static Launch plan = Launch::of<Shared>(gemm, THREADS);
    return plan.run(*g, HT_GEMM_BF16, workers_for(Order(g->m, g->n).count(), plan.capacity()));
}

} // namespace persistent

const ht_gemm_kernel ht_gemm_persistent = {"persistent",
                                           "rung 4: one CTA an SM, in an L2-friendly tile order",
                                           HT_GEMM_BF16,
                                           1,
                                           Launch::stages_that_fit<persistent::Shared>(),
                                           persistent::launch};
