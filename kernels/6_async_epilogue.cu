// Rung 6: an asynchronous epilogue.
//
// Until now a consumer pushed its tile to memory four bytes a lane, and the tensor cores waited.
// Here it drops the tile into shared memory with stmatrix, TMA writes it out, and the consumer is
// on the next tile while that happens. Both consumers still reach their epilogues together.
#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "common/tile_order.cuh"
#include "hopper_trace.h"

namespace async_epilogue {

constexpr int THREADS = 384;
using Order = TileOrder<CLUSTER * TILE_M>; // of pairs of tiles

struct Shared {
    RingBarriers ring;
    Slab slabs[MATH_WARPS][2];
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
            barrier_arrive_expect(full, sizeof(Stage));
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
        const int top = pair.row + cluster_rank() * TILE_M + warp * WARP_M;
        store_async(p, shared.slabs[warp], sum, top, pair.column);
    }
    tma_store_wait<0>(); // Shared memory must outlive the stores that read it.
}

__global__ void __launch_bounds__(THREADS, 1) gemm(const __grid_constant__ Params p) {
    Shared &shared = shared_memory<Shared>();
    const int warp = warp_index();

    if (threadIdx.x == 0)
        shared.ring.init(p.stages, CLUSTER * MATH_WARPS);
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
    static Launch plan = Launch::of<Shared>(gemm, THREADS, CLUSTER);
    const int clusters = workers_for(Order(g->m, g->n).count(), plan.capacity());
    return plan.run(*g, HT_GEMM_BF16, clusters * CLUSTER);
}

} // namespace async_epilogue

const ht_gemm_kernel ht_gemm_async_epilogue = {"async-epilogue",
                                               "rung 6: stmatrix and TMA stores",
                                               HT_GEMM_BF16,
                                               1,
                                               Launch::stages_that_fit<async_epilogue::Shared>(),
                                               async_epilogue::launch};
