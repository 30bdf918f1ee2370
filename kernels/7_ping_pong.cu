// Rung 7: ping-pong consumers.
//
// Each consumer has a tile of its own, and they take turns at the tensor cores: one stores its tile
// while the other multiplies, so only a CTA's last epilogue is exposed. The price is a narrower
// tile, 128x192, which is what one warpgroup's registers hold: the same math takes more loads. That
// pays when k is short and epilogues are many.
#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "common/tile_order.cuh"
#include "hopper_trace.h"

namespace ping_pong {

constexpr int THREADS = 384, WIDTH = 192;
using Order = TileOrder<CLUSTER * TILE_M, WIDTH>;
using Stage = StageOf<WIDTH>;

struct Shared {
    RingBarriers ring;
    Slab slabs[MATH_WARPS][1];
    Stage stages[];
};

// Named barrier 1 + c is consumer c's turn: it waits there, and the other consumer arrives.
DEVICE void wait_for_turn(int consumer) {
    named_barrier_sync(1 + consumer, MATH_WARPS * 32);
}

DEVICE void pass_turn(int consumer) {
    named_barrier_arrive(2 - consumer, MATH_WARPS * 32);
}

DEVICE void produce(const Params &p, Shared &shared) {
    const Order order(p.m, p.n);
    const int rank = cluster_rank(), half = rank * WIDTH / CLUSTER;
    Slot slot;
    for (int index = blockIdx.x / CLUSTER; index < order.count(); index += gridDim.x / CLUSTER) {
        const Tile pair = order[index];
#pragma unroll 1
        for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
            Stage &stage = shared.stages[slot.stage];
            Barrier &full = shared.ring.full[slot.stage];
            barrier_wait(shared.ring.empty[slot.stage], slot.parity ^ 1);
            barrier_arrive_expect(full, sizeof(Stage));
            tma_load(stage.a, p.a, pair.row + rank * TILE_M, step * STEP_K, full);
            tma_multicast(stage.b[half], p.b, pair.column + half, step * STEP_K, full);
        }
    }
    drain(shared.ring, slot, p.stages);
}

DEVICE void consume(const Params &p, Shared &shared, int warp) {
    const Order order(p.m, p.n);
    const int consumer = warp / 4, clusters = gridDim.x / CLUSTER;
    NarrowAccumulator upper, lower;
    Slot slot;
    slot.skip(consumer * p.steps, p.stages);
    for (int index = blockIdx.x / CLUSTER + consumer * clusters; index < order.count();
         index += 2 * clusters) {
        const Tile pair = order[index];
        if (index >= clusters)
            wait_for_turn(consumer);
        int previous = 0;
#pragma unroll 1
        for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
            const Stage &stage = shared.stages[slot.stage];
            barrier_wait(shared.ring.full[slot.stage], slot.parity);
            // Nobody else feeds the tensor cores now, so a step starts before the last has ended.
            multiply(upper, stage.a[0], stage.b, step > 0);
            wgmma_wait_all_but_newest();
            if (step > 0)
                release_in_cluster(shared.ring.empty[previous]);
            multiply(lower, stage.a[WARPGROUP_M], stage.b, step > 0);
            previous = slot.stage;
        }
        if (index + clusters < order.count())
            pass_turn(consumer);
        wgmma_wait(upper, lower);
        release_in_cluster(shared.ring.empty[previous]);

        HOPPER_TRACE_SCOPE("epilogue");
        const int top = pair.row + cluster_rank() * TILE_M + warp % 4 * WARP_M;
        store_async(p, shared.slabs[warp], upper, top, pair.column);
        store_async(p, shared.slabs[warp], lower, top + WARPGROUP_M, pair.column);
        slot.skip(p.steps, p.stages); // the other consumer's tile
    }
    tma_store_wait<0>();
}

__global__ void __launch_bounds__(THREADS, 1) gemm(const __grid_constant__ Params p) {
    Shared &shared = shared_memory<Shared>();
    const int warp = warp_index();

    if (threadIdx.x == 0)
        shared.ring.init(p.stages, CLUSTER * MATH_WARPS / 2); // one consumer reads each stage
    cluster_sync();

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
    static Launch plan = Launch::of<Shared>(gemm, THREADS, CLUSTER, WIDTH);
    if (g->stages == 1) // A consumer holds two stages at once.
        return cudaErrorInvalidValue;
    const int clusters = workers_for(Order(g->m, g->n).count(), plan.capacity());
    return plan.run(*g, HT_GEMM_BF16, clusters * CLUSTER);
}

} // namespace ping_pong

const ht_gemm_kernel ht_gemm_ping_pong = {"ping-pong",
                                          "rung 7: one consumer stores while the other multiplies",
                                          HT_GEMM_BF16,
                                          2,
                                          Launch::stages_that_fit<ping_pong::Shared>(),
                                          ping_pong::launch};
