// The device side of the product that plan.cuh describes.
#pragma once

#include "planted/plan.cuh"

#include <cstdio>

DEVICE int sm_index() {
    int sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

DEVICE void note_entry(const Plan &plan) {
    if (threadIdx.x == 0) {
        atomicMax(&plan.scratch->inverted_entry[sm_index()], ~0ULL - clock64());
        plan.scratch->started = 1;
    }
}

DEVICE void note_exit(const Plan &plan) {
    if (threadIdx.x % 128 == 0)
        atomicMax(&plan.scratch->exit[sm_index()], clock64());
}

DEVICE int for_this_cta(const int (&values)[2]) {
    return blockIdx.x % 2 ? values[1] : values[0];
}

template <class S>
DEVICE void init_barriers(Shared<S> &shared, const Plan &plan) {
    constexpr int releasers = S::release == Release::OneThread  ? 1
                              : S::release == Release::EachWarp ? 4
                                                                : 128;
    if (threadIdx.x == 0) {
#pragma unroll 1
        for (int stage = 0; stage < plan.stages; stage++) {
            barrier_init(shared.full(stage), 1);
            barrier_init(shared.empty(stage), releasers * BOXES<S> * S::cluster);
        }
        barrier_init(shared.b_loaded, 1);
        barrier_init(shared.gate, 32);
        barrier_init(shared.turn[0], 128);
        barrier_init(shared.turn[1], 128);
        fence_barrier_init();
        fence_async_proxy();
    }
    __syncthreads();
    if (S::cluster > 1)
        cluster_sync();
}

template <class S>
DEVICE void load_b(Shared<S> &shared, const Plan &plan) {
    barrier_arrive_expect(shared.b_loaded, sizeof shared.b);
    tma_load(shared.b, plan.b, 0, 0, shared.b_loaded);
}

// The CTAs of a cluster share A: each loads one box for both.
template <class S>
DEVICE void load_stage(Shared<S> &shared, const Plan &plan, int stage, int panel, int step) {
    const int row = panel * BOXES<S> * BOX_ROWS, column = (step & (plan.period - 1)) * ROW_BYTES;
    auto &boxes = shared.stages[stage].boxes;
    Barrier &full = shared.full(stage);
    barrier_arrive_expect(full, sizeof boxes);
    if constexpr (S::cluster > 1) {
        const int box = cluster_rank();
        tma_multicast(boxes[box], plan.a, row + box * BOX_ROWS, column, full);
    } else {
#pragma unroll
        for (int box = 0; box < BOXES<S>; box++)
            tma_load(boxes[box], plan.a, row + box * BOX_ROWS, column, full);
    }
}

// Runs in one thread of a producer warpgroup, or in the whole of a lone producer warp.
template <class S>
DEVICE void produce(Shared<S> &shared, const Plan &plan) {
    constexpr bool whole_warp = S::producer == Producer::LastWarp;
    if (!whole_warp || elect_one())
        load_b(shared, plan);
    Cursor cursor;
    for (int tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
        const int panel = tile / S::cluster % plan.panels;
#pragma unroll 1
        for (int step = 0; step < for_this_cta(plan.steps); step++) {
            busy_for(plan.delays.before_free_wait);
            wait_for<S::wait>(shared.empty(cursor.stage), cursor.parity ^ !S::primed);
            busy_for(plan.delays.before_load);
            if (!whole_warp || elect_one())
                load_stage(shared, plan, cursor.stage, panel, step);
            cursor.advance(plan.stages);
        }
    }
}

template <class S>
DEVICE void multiply(Accumulator &sum, const void *a_box, const void *b_rows, bool add) {
    constexpr uint32_t FIRST_TWO_OF_FOUR = 0x44444444;
    wgmma_fence();
#pragma unroll
    for (int byte = 0; byte < ROW_BYTES; byte += 32) {
        const uint64_t a = skip_bytes(describe(a_box), byte), b = describe(b_rows);
        if (S::type == Type::Bf16)
            wgmma_bf16(sum, a, skip_bytes(b, byte), add || byte > 0);
        if (S::type == Type::Fp8)
            wgmma_e4m3(sum, a, skip_bytes(b, byte), add || byte > 0);
        if (S::type == Type::Sparse)
            wgmma_sparse_bf16<0>(sum, a, skip_bytes(b, 2 * byte % ROW_BYTES), FIRST_TWO_OF_FOUR,
                                 add || byte > 0);
        if (S::serial == Serial::ByHand && byte + 32 < ROW_BYTES) {
            wgmma_commit();
            wgmma_wait(sum);
            wgmma_fence();
        }
    }
    wgmma_commit();
}

template <class S>
DEVICE void wait_for_math(Accumulator &sum) {
    if (S::in_flight == 0)
        wgmma_wait(sum);
    else
        wgmma_wait_all_but_newest();
}

template <class S>
DEVICE void release_stage(Barrier &empty) {
    constexpr int group = S::release == Release::OneThread  ? 128
                          : S::release == Release::EachWarp ? 32
                                                            : 1;
    const int member = threadIdx.x % group;
    if (S::cluster == 1) {
        if (member == 0)
            barrier_arrive(empty);
    } else if (S::release == Release::EachWarp) {
        if (member < S::cluster)
            barrier_arrive_at(empty, member);
    } else if (member == 0) {
        barrier_arrive_at(empty, 0);
        barrier_arrive_at(empty, 1);
    }
}

template <class S>
DEVICE void await_turn(Shared<S> &shared, int consumer, int round) {
    if (S::turns == Turns::NamedBarriers && round > 0)
        named_barrier_sync(1 + consumer, 256);
    if (S::turns == Turns::Mbarriers && round > 0)
        wait_for<S::wait>(shared.turn[consumer], (round - 1) / 2 % 2);
}

template <class S>
DEVICE void pass_turn(Shared<S> &shared, int consumer) {
    if (S::turns == Turns::NamedBarriers)
        named_barrier_arrive(2 - consumer, 256);
    if (S::turns == Turns::Mbarriers)
        barrier_arrive(shared.turn[1 - consumer]);
}

// An odd CTA adds in the sums of the even one before it, which waits for nothing.
template <class S>
DEVICE void await_partial(const Plan &plan) {
    const uint32_t *ready = plan.scratch->partial_ready[blockIdx.x - 1];
    if (S::split == Split::EachWarpSpins) {
        while (load_acquire(ready + warp_index() % 4) == 0) {
        }
    } else {
        if (threadIdx.x % 128 == 0)
            while (load_acquire(ready) == 0)
                __nanosleep(40);
        named_barrier_sync(3, 128);
    }
}

template <class S>
DEVICE void publish_partial(const Plan &plan) {
    uint32_t *ready = plan.scratch->partial_ready[blockIdx.x];
    constexpr int group = S::split == Split::EachWarpSpins ? 32 : 128;
    S::split == Split::EachWarpSpins ? __syncwarp() : named_barrier_sync(3, 128);
    if (threadIdx.x % group == 0)
        store_release(ready + threadIdx.x % 128 / 32, 1);
}

template <class S>
DEVICE void finish_tile(const Plan &plan, const Accumulator &sum, int tile, int box) {
    float upper = 0, lower = 0;
#pragma unroll
    for (int i = 0; i < 128; i += 4) {
        upper += sum[i] + sum[i + 1];
        lower += sum[i + 2] + sum[i + 3];
    }
    busy_for(plan.delays.epilogue);
    const int first_row = (tile * BOXES<S> + box) * BOX_ROWS + threadIdx.x % 128 / 32 * 16;
    float *out = plan.out + 4 * first_row + lane_index();
    if (S::split != Split::None && blockIdx.x % 2 == 1) {
        await_partial<S>(plan);
        upper += __ldcg(out - 4 * BOX_ROWS);
        lower += __ldcg(out - 4 * BOX_ROWS + 32);
    }
    out[0] = upper;
    out[32] = lower;
    if (S::split != Split::None && blockIdx.x % 2 == 0)
        publish_partial<S>(plan);
}

template <class S>
DEVICE void consume(Shared<S> &shared, const Plan &plan, int consumer) {
    const int steps = for_this_cta(plan.steps), box = consumer % BOXES<S>;
    const int passes = S::cluster > 1 ? for_this_cta(plan.passes) : 1;
#pragma unroll 1
    for (int stage = 0; S::primed && stage < plan.stages; stage++)
        release_stage<S>(shared.empty(stage));
    wait_for<S::wait>(shared.b_loaded, 0);
    Cursor next;
    for (int tile = blockIdx.x, round = 0; tile < plan.tiles; tile += gridDim.x, round++) {
        if (S::turns != Turns::None && round % 2 != consumer) {
            next.skip(steps, plan.stages);
            continue;
        }
        await_turn(shared, consumer, round);
        Accumulator sum;
        Cursor oldest = next;
#pragma unroll 1
        for (int step = 0; step < steps; step++) {
            if (S::gated && step == steps / 2)
                wait_for<S::wait>(shared.gate, 0);
            wait_for<S::wait>(shared.full(next.stage), next.parity);
#pragma unroll 1
            for (int pass = 0; pass < passes; pass++)
                multiply<S>(sum, shared.stages[next.stage].boxes[box], shared.b, step + pass > 0);
            // Never runs, but is enough to make the compiler wait after every WGMMA.
            if (S::serial == Serial::ByCompiler && plan.verbose)
                printf("step %d\n", step);
            next.advance(plan.stages);
            wait_for_math<S>(sum);
            if (step >= plan.lag) {
                release_stage<S>(shared.empty(oldest.stage));
                oldest.advance(plan.stages);
            }
            if (S::in_flight == 0)
                busy_for(plan.delays.step);
        }
        const bool more = tile + gridDim.x < plan.tiles;
        if (more && !plan.late_handoff)
            pass_turn(shared, consumer);
        wgmma_wait(sum);
#pragma unroll 1
        for (int held = 0; held < plan.lag; held++, oldest.advance(plan.stages))
            release_stage<S>(shared.empty(oldest.stage));
        finish_tile<S>(plan, sum, tile, box);
        if (more && plan.late_handoff)
            pass_turn(shared, consumer);
    }
    note_exit(plan);
}

// No producer and no empty barriers: the CTA meets in every step, and thread 0 refills the stage
// that has come free. One tile a CTA.
template <class S>
DEVICE void load_and_consume(Shared<S> &shared, const Plan &plan) {
    const int steps = plan.steps[0], ahead = plan.stages - S::in_flight;
    const int panel = blockIdx.x % plan.panels, box = warp_index() / 4;
    Cursor next, refill;
    if (threadIdx.x == 0)
        load_b(shared, plan);
#pragma unroll 1
    for (int step = 0; step < ahead; step++, refill.advance(plan.stages))
        if (threadIdx.x == 0)
            load_stage(shared, plan, refill.stage, panel, step);
    wait_for<S::wait>(shared.b_loaded, 0);
    Accumulator sum;
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        wait_for<S::wait>(shared.full(next.stage), next.parity);
        multiply<S>(sum, shared.stages[next.stage].boxes[box], shared.b, step > 0);
        wait_for_math<S>(sum);
        __syncthreads();
        if (warp_index() == 0 && step + ahead < steps && elect_one())
            load_stage(shared, plan, refill.stage, panel, step + ahead);
        if (S::in_flight == 0)
            busy_for(plan.delays.step);
        next.advance(plan.stages);
        refill.advance(plan.stages);
    }
    wgmma_wait(sum);
    finish_tile<S>(plan, sum, blockIdx.x, box);
    note_exit(plan);
}

template <class S>
__global__ __launch_bounds__(THREADS<S>, THREADS<S> < 256
                                             ? 2
                                             : 1) void product(const __grid_constant__ Plan plan) {
    extern __shared__ __align__(1024) uint8_t bytes[];
    auto &shared = *reinterpret_cast<Shared<S> *>(bytes);
    note_entry(plan);
    busy_for(plan.delays.entry);
    init_barriers(shared, plan);
    const int warp = warp_index();
    if constexpr (S::producer == Producer::None) {
        load_and_consume(shared, plan);
    } else if constexpr (S::producer == Producer::LastWarp) {
        if (warp == 4 * S::consumers) {
            wait_for_previous_grid();
            produce(shared, plan);
        } else {
            consume(shared, plan, warp / 4);
        }
    } else {
        wait_for_previous_grid();
        if (warp < 4) {
            if (S::consumers == 2)
                shrink_registers<40>();
            if (warp == 0 && elect_one())
                produce(shared, plan);
            if (S::gated && warp == 1) {
                busy_for(plan.delays.gate);
                barrier_arrive(shared.gate);
            }
        } else {
            if (S::consumers == 2)
                grow_registers<232>();
            consume(shared, plan, warp / 4 - 1);
        }
    }
    if (S::cluster > 1) { // A peer may still arrive at this CTA's barriers.
        __syncwarp();
        cluster_sync();
    }
}
