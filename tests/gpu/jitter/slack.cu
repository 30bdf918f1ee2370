// A ring of two stages whose producer dawdles before each load. That slack hides any of three
// races, for as long as the consumers keep up. With fixed=1 a case has no race.
//
//     early_release    the consumers release a stage, and then read it
//     unawaited_reader only the first consumer releases
//     no_empty_wait    the producer trusts to its slack
#include "support/harness.cuh"
#include "support/waits.cuh"

namespace {

constexpr int STAGES = 2, STAGE_BYTES = 2048, STEPS = 24, CTAS = 16;
constexpr int GROUPS = 2, CONSUMERS = 128 * GROUPS;
constexpr int SLACK_TURNS = 600, PATIENT_LOOKS = 1 << 14;

enum Race {
    NONE,
    EARLY_RELEASE,
    UNAWAITED_READER,
    NO_EMPTY_WAIT,
};

struct Shared {
    alignas(1024) uint8_t stages[STAGES][STAGE_BYTES];
    Barrier full[STAGES], empty[STAGES];
};

// A consumer that has been lapped may wait for a phase that never comes.
DEVICE void wait_a_while(Barrier &barrier, uint32_t parity) {
#pragma unroll 1
    for (int look = 0; look < PATIENT_LOOKS && !test_wait(barrier, parity); look++) {
    }
}

// By work and not by a clock, which would run on while another process has the GPU.
DEVICE uint32_t dawdle(uint32_t seed) {
#pragma unroll 4
    for (int turn = 0; turn < SLACK_TURNS; turn++)
        asm volatile("mad.lo.u32 %0, %0, %0, 1;" : "+r"(seed));
    return seed;
}

DEVICE void produce(Shared &shared, const uint8_t *input, Race race) {
#pragma unroll 1
    for (int step = 0; step < STEPS; step++) {
        const int stage = step % STAGES, parity = step / STAGES & 1;
        if (race != NO_EMPTY_WAIT)
            barrier_wait(shared.empty[stage], parity ^ 1);
        const uint8_t *from = input + (step + dawdle(step) % 2) * STAGE_BYTES;
        barrier_arrive_expect(shared.full[stage], STAGE_BYTES);
        bulk_load(shared.stages[stage], from, STAGE_BYTES, shared.full[stage]);
        barrier_wait(shared.full[stage], parity);
    }
}

// The stage is a 64x16 matrix, and B is its first eight rows.
DEVICE void multiply(float (&sum)[4], const uint8_t *stage) {
    const uint64_t operand = (shared_address(stage) & 0x3ffff) >> 4 | uint64_t{128 >> 4} << 16 |
                             uint64_t{256 >> 4} << 32;
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16"
                 " {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                 : "l"(operand)
                 : "memory");
}

DEVICE uint32_t consume(Shared &shared, Race race) {
    const bool releases = lane_index() == 0 && (race != UNAWAITED_READER || threadIdx.x < 128);
    float sum[4] = {};
#pragma unroll 1
    for (int step = 0; step < STEPS; step++) {
        const int stage = step % STAGES;
        wait_a_while(shared.full[stage], step / STAGES & 1);
        __syncwarp();
        if (releases && race == EARLY_RELEASE)
            barrier_arrive(shared.empty[stage]);
        __syncwarp();
        multiply(sum, shared.stages[stage]);
        if (releases && race != EARLY_RELEASE && race != NO_EMPTY_WAIT)
            barrier_arrive(shared.empty[stage]);
        __syncwarp();
    }
    return __float_as_uint(sum[0] + sum[1] + sum[2] + sum[3]);
}

// Keeps each thread's least and greatest result, so that one bad launch among many shows.
__global__ void __launch_bounds__(CONSUMERS + 32)
    slack_ring(const uint8_t *input, uint32_t *extremes, Race race) {
    __shared__ Shared shared;
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < STAGES; stage++) {
            barrier_init(shared.full[stage], 1);
            barrier_init(shared.empty[stage], race == UNAWAITED_READER ? 4 : 4 * GROUPS);
        }
        fence_async_proxy();
    }
    __syncthreads();
    if (warp_index() < CONSUMERS / 32) {
        const uint32_t result = consume(shared, race);
        uint32_t *own = extremes + 2 * (blockIdx.x * CONSUMERS + threadIdx.x);
        atomicMin(own, result);
        atomicMin(own + 1, ~result);
    } else if (lane_index() == 0) {
        produce(shared, input, race);
    }
}

// Each hash is of repeats=N launches.
void run(Race race) {
    constexpr size_t BYTES = 8 * CTAS * CONSUMERS;
    auto *input = static_cast<uint8_t *>(device_random((STEPS + 1) * STAGE_BYTES, Values::Bf16, 1));
    auto *extremes = static_cast<uint32_t *>(device_zeros(BYTES));
    run_launches(extremes, BYTES, [&](int) {
        for (long left = option("repeats", 1); left > 0; left--)
            slack_ring<<<CTAS, CONSUMERS + 32>>>(input, extremes, option("fixed", 0) ? NONE : race);
    });
}

Case cases[] = {
    {"early_release", [] { run(EARLY_RELEASE); }},
    {"unawaited_reader", [] { run(UNAWAITED_READER); }},
    {"no_empty_wait", [] { run(NO_EMPTY_WAIT); }},
};

} // namespace
