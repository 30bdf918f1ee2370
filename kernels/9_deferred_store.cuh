// Rung 9: deferred stores. The fastest pipeline of the ladder, with the parts that its variants
// change left open.
//
// It keeps rung 6's wide tile and hides the epilogue anyway. A finished tile is rounded to bf16,
// which halves it, and stays in registers. The consumer starts its next tile at once, and stores
// the held one a slab at a time while its own WGMMAs run.
#pragma once

#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "common/tile_order.cuh"
#include "hopper_trace.h"

namespace pipeline {

constexpr int THREADS = 384;
using Order = TileOrder<CLUSTER * TILE_M>;

using Rounded = uint32_t[64]; // an accumulator as pairs of bf16

// The plain bf16 GEMM. A variant derives from it and replaces what differs.
struct Dense {
    using Stage = ::Stage;
    static constexpr ht_gemm_type TYPE = HT_GEMM_BF16;
    static constexpr int STEP_COLUMNS = STEP_K, SLAB_BUFFERS = 2;

    static DEVICE void load_a(const Params &p, Stage &stage, int row, int step, Barrier &full) {
        tma_load(stage.a, p.a, row, step * STEP_K, full);
    }

    static DEVICE void multiply(Accumulator &sum, const Stage &stage, int warp, bool add) {
        ::multiply(sum, stage.a[warp / 4 * WARPGROUP_M], stage.b, add);
    }

    static DEVICE void finish(const Params &, Rounded &rounded, const Accumulator &sum, int) {
#pragma unroll
        for (int i = 0; i < 64; i++)
            rounded[i] = pack_bf16(sum[2 * i], sum[2 * i + 1]);
    }
};

template <class Variant>
struct Shared {
    RingBarriers ring;
    Slab slabs[MATH_WARPS][Variant::SLAB_BUFFERS];
    typename Variant::Stage stages[];
};

// A warp's rows of a finished tile, or what is left to store of them.
struct Held {
    static constexpr int SLABS = TILE_N / SLAB_N;
    Rounded pairs;
    int top, left, stored = SLABS;

    // Unrolled, because registers cannot be indexed.
    template <int Buffers>
    DEVICE void store_up_to(int end, const Params &p, Slab (&slabs)[Buffers]) {
#pragma unroll
        for (int i = 0; i < SLABS; i++)
            if (stored <= i && i < end)
                store_slab<Buffers>(p, slabs[i % Buffers], &pairs[i * SLAB_PAIRS], top,
                                    left + i * SLAB_N);
        stored = end;
    }
};

template <class Variant>
DEVICE void produce(const Params &p, Shared<Variant> &shared) {
    const Order order(p.m, p.n);
    const int rank = cluster_rank(), half = rank * TILE_N / CLUSTER;
    Slot slot;
    // Every other wave runs backwards along k, and so starts on what L2 has seen last.
    bool backwards = false;
    wait_for_previous_grid();
    for (int index = blockIdx.x / CLUSTER; index < order.count(); index += gridDim.x / CLUSTER) {
        const Tile pair = order[index];
#pragma unroll 1
        for (int count = 0; count < p.steps; count++, slot.advance(p.stages)) {
            const int step = backwards ? p.steps - 1 - count : count;
            auto &stage = shared.stages[slot.stage];
            Barrier &full = shared.ring.full[slot.stage];
            barrier_wait(shared.ring.empty[slot.stage], slot.parity ^ 1);
            barrier_arrive_expect(full, sizeof stage);
            Variant::load_a(p, stage, pair.row + rank * TILE_M, step, full);
            tma_multicast(stage.b[half], p.b, pair.column + half, step * Variant::STEP_COLUMNS,
                          full);
        }
        backwards = !backwards;
    }
    drain(shared.ring, slot, p.stages);
}

template <class Variant>
DEVICE void consume(const Params &p, Shared<Variant> &shared, int warp) {
    const Order order(p.m, p.n);
    const int spacing = p.steps / Held::SLABS; // Spread out, the stores never crowd the loads.
    Accumulator sum;
    Held held;
    Slot slot;
    for (int index = blockIdx.x / CLUSTER; index < order.count(); index += gridDim.x / CLUSTER) {
        Tile pair{};
#pragma unroll 1
        for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
            barrier_wait(shared.ring.full[slot.stage], slot.parity);
            Variant::multiply(sum, shared.stages[slot.stage], warp, step > 0);
            if (held.stored < Held::SLABS && step >= held.stored * spacing)
                held.store_up_to(held.stored + 1, p, shared.slabs[warp]);
            if (step == p.steps - 1) // Its divisions take hundreds of cycles: hide them too.
                pair = order[index];
            wgmma_wait(sum);
            release_in_cluster(shared.ring.empty[slot.stage]);
        }
        HOPPER_TRACE_SCOPE("epilogue");
        if (held.stored < Held::SLABS) // There were fewer steps than slabs.
            held.store_up_to(Held::SLABS, p, shared.slabs[warp]);
        Variant::finish(p, held.pairs, sum, pair.column);
        held.top = pair.row + cluster_rank() * TILE_M + warp * WARP_M;
        held.left = pair.column;
        held.stored = 0;
    }
    HOPPER_TRACE_SCOPE("last store");
    held.store_up_to(Held::SLABS, p, shared.slabs[warp]);
    tma_store_wait<0>();
}

template <class Variant>
DEVICE void run(const Params &p) {
    auto &shared = shared_memory<Shared<Variant>>();
    const int warp = warp_index();

    if (warp == MATH_WARPS && elect_one()) {
        if (Variant::TYPE != HT_GEMM_SPARSE)
            tma_prefetch_map(p.a);
        tma_prefetch_map(p.b);
        tma_prefetch_map(p.c);
    }
    if (threadIdx.x == 0)
        shared.ring.init(p.stages, CLUSTER * MATH_WARPS);
    cluster_sync();
    allow_next_grid();

    if (warp >= MATH_WARPS) {
        shrink_registers<40>();
        if (warp == MATH_WARPS && elect_one())
            produce(p, shared);
    } else {
        grow_registers<232>();
        consume(p, shared, warp);
    }
}

template <class Variant, void (*Kernel)(Params)>
cudaError_t launch(const ht_gemm *g) {
    static Launch plan = Launch::of<Shared<Variant>>(Kernel, THREADS, CLUSTER);
    plan.waits_for_previous_grid = true;
    const int clusters = workers_for(Order(g->m, g->n).count(), plan.capacity());
    return plan.run(*g, Variant::TYPE, clusters * CLUSTER);
}

template <class Variant, void (*Kernel)(Params)>
constexpr ht_gemm_kernel entry(const char *name, const char *summary) {
    return {name,
            summary,
            Variant::TYPE,
            1,
            Launch::stages_that_fit<Shared<Variant>>(),
            launch<Variant, Kernel>};
}

} // namespace pipeline
