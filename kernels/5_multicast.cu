// Rung 5: cluster multicast.
//
// Two CTAs on neighbouring SMs take tiles that lie one above the other, and so need the same rows
// of B. Each loads half of them into both: 32 KB a step through L2 instead of 48. The price is
// that a stage is free only when the consumers of both CTAs have left it.
#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "common/tile_order.cuh"
#include "hopper_trace.h"

namespace multicast {

constexpr int THREADS = 384;
using Order = TileOrder<CLUSTER * TILE_M>; // of pairs of tiles

struct Shared {
    RingBarriers ring;
    Stage stages[];
};

DEVICE void produce(const Params &p, Shared &shared) {
    const Order order(p.m, p.n);
    const int rank = cluster_rank(), half = rank * TILE_N / CLUSTER;
    Slot slot;
    for (int index = blockIdx.x / CLUSTER; index < order.count(); index += gridDim.x / CLUSTER) {
        const Tile pair = order[index];
#pragma unroll 1
        for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
            Stage &stage = shared.stages[slot.stage];
            Barrier &full = shared.ring.full[slot.stage];
            barrier_wait(shared.ring.empty[slot.stage], slot.parity ^ 1);
            barrier_arrive_expect(full, sizeof(Stage)); // The peer's half counts here too.
            tma_load(stage.a, p.a, pair.row + rank * TILE_M, step * STEP_K, full);
            tma_multicast(stage.b[half], p.b, pair.column + half, step * STEP_K, full);
        }
    }
    drain(shared.ring, slot, p.stages);
}

DEVICE void consume(const Params &p, Shared &shared, int warp) {
    const Order order(p.m, p.n);
    Accumulator sum;
    Slot slot;
    for (int index = blockIdx.x / CLUSTER; index < order.count(); index += gridDim.x / CLUSTER) {
        const Tile pair = order[index];
#pragma unroll 1
        for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
            const Stage &stage = shared.stages[slot.stage];
            barrier_wait(shared.ring.full[slot.stage], slot.parity);
            multiply(sum, stage.a[warp / 4 * WARPGROUP_M], stage.b, step > 0);
            wgmma_wait(sum);
            release_in_cluster(shared.ring.empty[slot.stage]);
        }
        HOPPER_TRACE_SCOPE("epilogue");
        store_direct(p, sum, pair.row + cluster_rank() * TILE_M + warp * WARP_M, pair.column);
    }
}

__global__ void __launch_bounds__(THREADS, 1) gemm(const __grid_constant__ Params p) {
    Shared &shared = shared_memory<Shared>();
    const int warp = warp_index();

    if (threadIdx.x == 0)
        shared.ring.init(p.stages, CLUSTER * MATH_WARPS);
    cluster_sync(); // The peer's barriers exist before anything is sent to them.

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
    static Launch plan = Launch::of<Shared>(gemm, THREADS, CLUSTER);
    const int clusters = workers_for(Order(g->m, g->n).count(), plan.capacity());
    return plan.run(*g, HT_GEMM_BF16, clusters * CLUSTER);
}

} // namespace multicast

const ht_gemm_kernel ht_gemm_multicast = {
    "multicast", "rung 5: a cluster of two shares its loads of B", HT_GEMM_BF16,
    1,           Launch::stages_that_fit<multicast::Shared>(),     multicast::launch};
