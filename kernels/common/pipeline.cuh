// The fastest pipeline of the ladder, with the parts that its variants change left open.
#pragma once

#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/ring.cuh"
#include "common/tile_order.cuh"
#include "hopper_trace.h"

namespace pipeline {

constexpr int THREADS = 384;
using Order = TileOrder<CLUSTER * TILE_M>;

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
        round_to_bf16(rounded, sum);
    }
};

template <class Variant>
struct Shared {
    RingBarriers ring;
    Slab slabs[MATH_WARPS][Variant::SLAB_BUFFERS];
    typename Variant::Stage stages[];
};

template <class Variant>
DEVICE void produce(const Params &p, Shared<Variant> &shared) {
    const Order order(p.m, p.n);
    const int rank = cluster_rank(), half = rank * TILE_N / CLUSTER;
    Slot slot;
    for (int index = blockIdx.x / CLUSTER; index < order.count(); index += gridDim.x / CLUSTER) {
        const Tile pair = order[index];
        wait_for_previous_grid();
#pragma unroll 1
        for (int step = 0; step < p.steps; step++, slot.advance(p.stages)) {
            auto &stage = shared.stages[slot.stage];
            Barrier &full = shared.ring.full[slot.stage];
            barrier_wait(shared.ring.empty[slot.stage], slot.parity ^ 1);
            barrier_arrive_expect(full, sizeof stage);
            Variant::load_a(p, stage, pair.row + rank * TILE_M, step, full);
            tma_multicast(stage.b[half], p.b, pair.column + half, step * Variant::STEP_COLUMNS,
                          full);
        }
    }
    drain(shared.ring, slot, p.stages);
}

template <class Variant>
DEVICE void consume(const Params &p, Shared<Variant> &shared, int warp) {
    const Order order(p.m, p.n);
    Accumulator sum;
    Slot slot;
    const auto start_step = [&](bool add) {
        barrier_wait(shared.ring.full[slot.stage], slot.parity);
        Variant::multiply(sum, shared.stages[slot.stage], warp, add);
    };
    const auto end_step = [&] {
        wgmma_wait(sum);
        release_in_cluster(shared.ring.empty[slot.stage]);
        slot.advance(p.stages);
    };

    Rounded held;
    Tile held_at{-1, 0};
    for (int index = blockIdx.x / CLUSTER; index < order.count(); index += gridDim.x / CLUSTER) {
        int step = 0;
        if (held_at.row >= 0) {
            HOPPER_TRACE_SCOPE("deferred store");
#pragma unroll
            for (int slab = 0; slab < SLABS; slab++) {
                if (step < p.steps) {
                    start_step(slab > 0);
                    store_slab(p, shared.slabs[warp], held, slab, held_at.row, held_at.column);
                    end_step();
                    step++;
                } else {
                    store_slab(p, shared.slabs[warp], held, slab, held_at.row, held_at.column);
                }
            }
        }
        held_at = order[index];
        held_at.row += cluster_rank() * TILE_M + warp * WARP_M;
#pragma unroll 1
        for (; step < p.steps; step++) {
            start_step(step > 0);
            end_step();
        }
        HOPPER_TRACE_SCOPE("epilogue");
        Variant::finish(p, held, sum, held_at.column);
    }
    HOPPER_TRACE_SCOPE("epilogue");
    store_slabs(p, shared.slabs[warp], held, held_at.row, held_at.column);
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
