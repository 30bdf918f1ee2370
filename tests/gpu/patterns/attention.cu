// The shape of an attention kernel: two products a step, with exponentials between them. The first
// starts afresh at every step, and only the second's accumulator lives as long as the tile.
#include "patterns/common.cuh"

namespace patterns {

constexpr int SIDE = 128, THREADS = 384, CONSUMER_THREADS = 256;

struct ScoresRing {
    RingBarriers ring;
    StageOf<SIDE> stages[];
};

using Scores = float[SIDE / 2];
using Weights = uint32_t[SIDE / 4];

// k = 16, with A in registers.
DEVICE void wgmma_weights(Scores &d, const uint32_t *a, uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" NAMES_64
                 "}, {%64, %65, %66, %67}, %68, 1, 1, 1, 0;"
                 : VALUES_32(d, 0), VALUES_32(d, 32)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
}

DEVICE void add_weighted(Scores &sum, const Weights &weights, const void *rows) {
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < SIDE / 16; i++)
        wgmma_weights(sum, &weights[4 * i], skip_bytes(describe(rows), i % 4 * 32));
    wgmma_commit();
}

DEVICE void weigh(Weights &weights, Scores &scores) {
    pin(scores);
#pragma unroll
    for (float &score : scores)
        asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(score) : "f"(score * 0.125f - 4));
#pragma unroll
    for (int i = 0; i < SIDE / 4; i++)
        weights[i] = pack_bf16(scores[2 * i], scores[2 * i + 1]);
}

DEVICE void load_scores(const Product &p, ScoresRing &shared) {
    Slot slot;
    for_each_tile(p, [&](Work tile) {
#pragma unroll 1
        for (int step = 0; step < tile.steps; step++, slot.advance(p.stages)) {
            auto &stage = shared.stages[slot.stage];
            Barrier &full = shared.ring.full[slot.stage];
            barrier_wait(shared.ring.empty[slot.stage], slot.parity ^ 1);
            barrier_arrive_expect(full, sizeof stage);
            tma_load(stage.a, p.a, tile.row * SIDE, step * STEP_K, full);
            tma_load(stage.b, p.b, tile.column * SIDE, step * STEP_K, full);
        }
    });
}

// A step's scores are issued together with the second product of the step before. With Turns, the
// consumers issue alternately, so one's exponentials and even its last tile's end lie under the
// other's math. Without, they meet before their exponentials.
template <bool Turns>
DEVICE void attend(const Product &p, ScoresRing &shared, int group) {
    const int mine = 1 + group, theirs = 2 - group;
    if (Turns && group == 1)
        named_barrier_arrive(theirs, CONSUMER_THREADS);
    Slot slot;
    for_each_tile(p, [&](Work tile) {
        Scores scores, sum = {};
        Weights weights;
        int previous = 0;
        const auto step = [&](bool first) {
            const auto &stage = shared.stages[slot.stage];
            barrier_wait(shared.ring.full[slot.stage], slot.parity);
            if (Turns)
                named_barrier_sync(mine, CONSUMER_THREADS);
            multiply(scores, stage.a[group * WARPGROUP_M], stage.b, false);
            if (!first)
                add_weighted(sum, weights, shared.stages[previous].b);
            if (Turns)
                named_barrier_arrive(theirs, CONSUMER_THREADS);
            wgmma_wait_all();
            if (!first && lane_index() == 0)
                barrier_arrive(shared.ring.empty[previous]);
            if (!Turns)
                named_barrier_sync(1, CONSUMER_THREADS);
            weigh(weights, scores);
            previous = slot.stage;
            slot.advance(p.stages);
        };
        pin(sum);
        step(true);
#pragma unroll 1
        for (int index = 1; index < tile.steps; index++)
            step(false);
        add_weighted(sum, weights, shared.stages[previous].b);
        wgmma_wait_all();
        if (lane_index() == 0)
            barrier_arrive(shared.ring.empty[previous]);
        store_sum(p, tile, total(sum));
    });
    if (Turns && group == 0) // takes the last turn that it was given
        named_barrier_sync(mine, CONSUMER_THREADS);
}

template <bool Turns>
__global__ void __launch_bounds__(THREADS, 1) attention(const __grid_constant__ Product p) {
    ScoresRing &shared = shared_memory<ScoresRing>();
    const int warp = warp_index();

    if (threadIdx.x == 0)
        shared.ring.init(p.stages, MATH_WARPS);
    __syncthreads();

    if (warp >= MATH_WARPS) {
        shrink_registers<40>();
        if (warp == MATH_WARPS && elect_one())
            load_scores(p, shared);
    } else {
        grow_registers<232>();
        attend<Turns>(p, shared, warp / 4);
    }
}

template <bool Turns>
void run_attention() {
    run_pattern<ScoresRing>(attention<Turns>, {SIDE, SIDE, STEP_K, SIDE, THREADS, 4});
}

static Case cases[] = {{"lockstep", run_attention<false>}, {"turns", run_attention<true>}};

} // namespace patterns
