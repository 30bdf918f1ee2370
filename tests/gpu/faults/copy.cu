// Two pipelines of 1-D bulk copies, with no WGMMA. In `relay`, a lone last warp feeds four readers,
// whose every thread arrives. In `solo`, all warps read, one thread also loads, __syncthreads frees
// a stage, and each tile starts with new barriers.
#include "faults/plan.cuh"

namespace {

constexpr int READERS = 128, STAGE_BYTES = 4096, STAGE_WORDS = STAGE_BYTES / 4;

struct Shared {
    alignas(128) uint32_t stages[STAGES][STAGE_WORDS];
    Ring ring;
};

DEVICE void barrier_expect(Barrier &barrier, int bytes) {
    asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;"
                 :
                 : "r"(shared_address(&barrier)), "r"(bytes)
                 : "memory");
}

DEVICE void barrier_invalidate(Barrier &barrier) {
    asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(shared_address(&barrier)) : "memory");
}

DEVICE void fill(Shared &shared, const Plan &plan, int stage, int step, Mistake mistake) {
    const Mistake now = step == plan.bad_step ? mistake : NONE;
    const int error = now == EXPECT_MORE ? 16 : now == EXPECT_LESS ? -48 : 0;
    Barrier &full = shared.ring.full[stage];
    if (mistake == EXPECT_WITHOUT_ARRIVAL)
        barrier_expect(full, STAGE_BYTES);
    else
        barrier_arrive_expect(full, STAGE_BYTES + error);
    bulk_load(shared.stages[stage], plan.input + step % 64 * STAGE_WORDS, STAGE_BYTES, full);
}

DEVICE uint32_t read_stage(const Shared &shared, int stage) {
    uint32_t sum = 0;
    for (int word = threadIdx.x; word < STAGE_WORDS; word += READERS)
        sum += static_cast<const volatile uint32_t *>(shared.stages[stage])[word];
    return sum;
}

DEVICE void feed(Shared &shared, const Plan &plan, Mistake mistake, uint64_t deadline) {
    const int total = plan.tiles * plan.steps - (mistake == FEWER_STEPS);
    Position at;
#pragma unroll 1
    for (int step = 0; step < total; step++, at.advance()) {
        if (mistake == RESET_PARITY && step % plan.steps == 0)
            at = {};
        if (mistake == NO_FREE_WAIT)
            busy_for_ns(3000);
        else if (!doze_until(shared.ring.empty[at.stage], at.parity ^ 1, deadline))
            return;
        fill(shared, plan, at.stage, step, mistake);
    }
}

DEVICE uint32_t drain(Shared &shared, const Plan &plan, Mistake mistake, uint64_t deadline) {
    uint32_t sum = 0;
    Position at;
#pragma unroll 1
    for (int step = 0; step < plan.tiles * plan.steps; step++, at.advance()) {
        if (mistake == RESET_PARITY && step % plan.steps == 0)
            at = {};
        if (!doze_until(shared.ring.full[at.stage], at.parity, deadline))
            break;
        const Mistake now = step == plan.bad_step ? mistake : NONE;
        busy_for_ns(now == NO_FREE_WAIT ? 11000 : plan.step_ns);
        sum += read_stage(shared, at.stage);
        if (now == SYNC_IN_BRANCH)
            __syncthreads();
        while (now == SPIN && load_acquire(plan.output) != 0 && global_timer() < deadline) {
        }
        if (now != SKIP_RELEASE || threadIdx.x != 70)
            barrier_arrive(shared.ring.empty[at.stage]);
    }
    return sum;
}

__global__ void __launch_bounds__(READERS + 32) relay(const __grid_constant__ Plan plan) {
    __shared__ Shared shared;
    const Mistake mistake = plan.mistake_here();
    const uint64_t deadline = global_timer() + plan.patience_ns;
    if (threadIdx.x == 0)
        shared.ring.init(mistake == COUNT_LOW    ? READERS / 2
                         : mistake == COUNT_HIGH ? READERS + 32
                                                 : READERS);
    __syncthreads();
    if (threadIdx.x < READERS)
        plan.output[1 + blockIdx.x * READERS + threadIdx.x] =
            drain(shared, plan, mistake, deadline);
    else if (threadIdx.x == READERS)
        feed(shared, plan, mistake, deadline);
    let_loads_land();
}

__global__ void __launch_bounds__(READERS) solo(const __grid_constant__ Plan plan) {
    __shared__ Shared shared;
    const Mistake mistake = plan.mistake_here();
    const uint64_t deadline = global_timer() + plan.patience_ns;
    uint32_t sum = 0;
    bool alive = true;
#pragma unroll 1
    for (int tile = 0; tile < plan.tiles && alive; tile++) {
        const int first = tile * plan.steps;
        if (threadIdx.x == 0) {
            shared.ring.init(1);
            for (int step = 0; step < STAGES; step++)
                fill(shared, plan, step, first + step, mistake);
        }
        __syncthreads();
        Position at;
#pragma unroll 1
        for (int step = 0; step < plan.steps && alive; step++, at.advance()) {
            const uint32_t parity = mistake == CONSUMER_PARITY ? 0 : at.parity;
            const bool passed = wait_until(shared.ring.full[at.stage], parity, deadline);
            sum += read_stage(shared, at.stage);
            if (mistake == CONSUMER_PARITY)
                busy_for_ns(100);
            alive = __syncthreads_and(passed);
            if (alive && threadIdx.x == 0 && step + STAGES < plan.steps)
                fill(shared, plan, at.stage, first + step + STAGES, mistake);
        }
        let_loads_land();
        for (int stage = 0; threadIdx.x == 0 && stage < STAGES; stage++) {
            barrier_invalidate(shared.ring.full[stage]);
            barrier_invalidate(shared.ring.empty[stage]);
        }
    }
    plan.output[blockIdx.x * READERS + threadIdx.x] = sum;
}

Case planted(const char *name, void (*kernel)(Plan), Mistake mistake) {
    return Case(name, [=] {
        run_plan(mistake, [=](const Plan &plan, int ctas, cudaStream_t stream) {
            kernel<<<ctas, kernel == relay ? READERS + 32 : READERS, 0, stream>>>(plan);
        });
    });
}

const Case CASES[] = {
    planted("relay_healthy", relay, NONE),
    planted("relay_expect_more", relay, EXPECT_MORE),
    planted("relay_expect_less", relay, EXPECT_LESS),
    planted("relay_no_arrival", relay, EXPECT_WITHOUT_ARRIVAL),
    planted("relay_skip_release", relay, SKIP_RELEASE),
    planted("relay_count_high", relay, COUNT_HIGH),
    planted("relay_count_low", relay, COUNT_LOW),
    planted("relay_reset_parity", relay, RESET_PARITY),
    planted("relay_fewer_steps", relay, FEWER_STEPS),
    planted("relay_no_free_wait", relay, NO_FREE_WAIT),
    planted("relay_sync_in_branch", relay, SYNC_IN_BRANCH),
    planted("relay_spin", relay, SPIN),
    planted("solo_healthy", solo, NONE),
    planted("solo_expect_more", solo, EXPECT_MORE),
    planted("solo_fixed_parity", solo, CONSUMER_PARITY),
};

} // namespace
