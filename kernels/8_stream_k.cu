// Rung 8: stream-K.
//
// When the tiles do not fill the last wave, most SMs idle while a few finish. Here that wave's
// tiles are cut along k and shared among the clusters. A helper leaves its partial sum in global
// memory; the tile's owner adds the helpers' sums in a fixed order, so every run gives the same
// bits. The pipeline is that of rung 6.
#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "common/stream_k.cuh"
#include "common/tile_order.cuh"
#include "hopper_trace.h"

namespace stream_k {

constexpr int THREADS = 384;
using Order = TileOrder<CLUSTER * TILE_M>;

struct Shared {
    RingBarriers ring;
    Slab slabs[MATH_WARPS][2];
    Stage stages[];
};

// One warp's partial sum. The warp in the same place of the owner's cluster reads it.
struct alignas(128) Mailbox {
    float4 sums[32][32];
    uint32_t ready;
};

DEVICE Mailbox &mailbox_of(const Params &p, int cluster, int warp) {
    const int cta = cluster * CLUSTER + cluster_rank();
    return static_cast<Mailbox *>(p.workspace)[cta * MATH_WARPS + warp];
}

DEVICE void send(Mailbox &mailbox, const Accumulator &sum) {
    HOPPER_TRACE_SCOPE("send partial");
#pragma unroll
    for (int i = 0; i < 32; i++)
        __stcg(&mailbox.sums[i][lane_index()],
               {sum[4 * i], sum[4 * i + 1], sum[4 * i + 2], sum[4 * i + 3]});
    __syncwarp();
    if (lane_index() == 0)
        store_release(&mailbox.ready, 1);
}

DEVICE void receive(Mailbox &mailbox, Accumulator &sum) {
    HOPPER_TRACE_SCOPE("add partial");
    while (!load_acquire(&mailbox.ready)) {
    }
    __syncwarp();
    if (lane_index() == 0)
        mailbox.ready = 0; // for the next launch
#pragma unroll
    for (int i = 0; i < 32; i++) {
        const float4 part = __ldcg(&mailbox.sums[i][lane_index()]);
        sum[4 * i] += part.x;
        sum[4 * i + 1] += part.y;
        sum[4 * i + 2] += part.z;
        sum[4 * i + 3] += part.w;
    }
}

DEVICE void produce(const Params &p, Shared &shared) {
    const Order order(p.m, p.n);
    const StreamK work(order.count(), p.steps, gridDim.x / CLUSTER);
    const int cluster = blockIdx.x / CLUSTER, rank = cluster_rank(), half = rank * TILE_N / CLUSTER;
    Slot slot;
    for (int index = 0, count = work.piece_count(cluster); index < count; index++) {
        const Piece piece = work.piece(cluster, index);
        const Tile pair = order[piece.tile];
#pragma unroll 1
        for (int step = piece.first; step < piece.end; step++, slot.advance(p.stages)) {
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
    const StreamK work(order.count(), p.steps, gridDim.x / CLUSTER);
    const int cluster = blockIdx.x / CLUSTER;
    Accumulator sum;
    Slot slot;
    for (int index = 0, count = work.piece_count(cluster); index < count; index++) {
        const Piece piece = work.piece(cluster, index);
        const Tile pair = order[piece.tile];
#pragma unroll 1
        for (int step = piece.first; step < piece.end; step++, slot.advance(p.stages)) {
            const Stage &stage = shared.stages[slot.stage];
            barrier_wait(shared.ring.full[slot.stage], slot.parity);
            multiply(sum, stage.a[warp / 4 * WARPGROUP_M], stage.b, step > piece.first);
            wgmma_wait(sum);
            release_in_cluster(shared.ring.empty[slot.stage]);
        }
        if (piece.end < p.steps) {
            send(mailbox_of(p, cluster, warp), sum);
            continue;
        }
#pragma unroll 1
        for (int helper = work.first_helper(cluster, piece); helper < cluster; helper++)
            receive(mailbox_of(p, helper, warp), sum);

        HOPPER_TRACE_SCOPE("epilogue");
        const int top = pair.row + cluster_rank() * TILE_M + warp * WARP_M;
        store_async(p, shared.slabs[warp], sum, top, pair.column);
    }
    tma_store_wait<0>();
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
    const int pairs = Order(g->m, g->n).count();
    const int clusters =
        StreamK::workers_to_launch(pairs, divide_up(g->k, STEP_K), plan.capacity());
    if (!g->workspace ||
        sizeof(Mailbox) * MATH_WARPS * CLUSTER * clusters > HT_GEMM_WORKSPACE_BYTES)
        return cudaErrorInvalidValue;
    return plan.run(*g, HT_GEMM_BF16, clusters * CLUSTER);
}

} // namespace stream_k

const ht_gemm_kernel ht_gemm_stream_k = {
    "stream-k", "rung 8: the last wave is shared out along k", HT_GEMM_BF16,
    1,          Launch::stages_that_fit<stream_k::Shared>(),   stream_k::launch};
