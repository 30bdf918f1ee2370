// Warps whose lanes part ways. The probes' cursor belongs to the whole warp.
#include "support/feed.cuh"

// The halves of each warp run different loops, each with its own barrier.
__global__ void half_warps(Work work) {
    __shared__ Slot slots[WARPS][2];
    const int half = lane_index() / 16;
    Feed feed = Feed::open(slots[threadIdx.x / 32][half], work.lines, 0xffffU << 16 * half);
    uint32_t sum = 0;
    if (half == 0) {
        for (int round = 0; round < work.rounds; round++)
            sum = sum * 31 + feed.fetch(round);
    } else {
        for (int round = 0; round < 2 * work.rounds; round++)
            sum ^= scramble(sum + feed.fetch<WaitForm::Test>(500 - round));
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(half_warps, 3 * ALL_WARPS * ROUNDS);

// One lane runs the pipeline while the others wait at the CTA's barrier.
__global__ void lone_lane(Work work) {
    __shared__ Slot slots[WARPS];
    uint32_t sum = 0;
    if (lane_index() == 19) {
        Feed feed = Feed::open(slots[threadIdx.x / 32], work.lines, 1U << 19);
        for (int round = 0; round < work.rounds; round++)
            sum = sum * 31 + feed.fetch(round);
    }
    __syncthreads();
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(lone_lane, ALL_WARPS *ROUNDS);

// Four lanes each issue a load with the one instruction.
__global__ void loads_from_lanes(Work work) {
    __shared__ Slot slots[WARPS];
    Slot &slot = slots[warp_index()];
    Feed::open(slot, work.lines);
    const int lane = lane_index();
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        if (lane == 0)
            barrier_arrive_expect(slot.full, LINE_BYTES);
        __syncwarp();
        if (lane % 8 == 0)
            bulk_load(slot.words + lane, work.lines + 32 * (round + lane), 32, slot.full);
        __syncwarp();
        barrier_wait(slot.full, round % 2);
        sum = sum * 31 + slot.words[lane];
        __syncwarp();
    }
    work.out[thread_in_grid()] = sum;
}

static Case loads_from_lanes_case("loads_from_lanes", [] {
    const Work work = make_work();
    expect("tma_load", 4 * ALL_WARPS * ROUNDS);
    expect("mbarrier_wait", ALL_WARPS * ROUNDS);
    run_launches(work.out, 4 * CTAS * THREADS,
                 [&](int) { loads_from_lanes<<<CTAS, THREADS>>>(work); });
});

// CTA 0 leaves at once. In the others, warp w leaves after w rounds.
__global__ void early_warps(Work work) {
    if (blockIdx.x == 0)
        return;
    Feed feed = open_feed<WARPS>(work.lines);
    for (int round = 0; round < work.rounds; round++) {
        if (round == warp_index())
            return;
        work.out[thread_in_grid()] += feed.fetch(round);
    }
}
FEED_CASE(early_warps, (CTAS - 1) * WARPS * (WARPS - 1) / 2);

// Lane 0 leaves first, and another follows in each round. The last lane issues the loads.
__global__ void early_lanes(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    feed.leads = lane_index() == 31;
#pragma unroll 1 // Unrolled, each lane would get a loop of its own length.
    for (int round = 0; round < work.rounds; round++) {
        if (round == lane_index())
            asm volatile("exit;");
        feed.lanes = ~1U << round;
        work.out[thread_in_grid()] += feed.fetch(round);
    }
}
static_assert(ROUNDS < 31, "the last lane must stay");
FEED_CASE(early_lanes, ALL_WARPS *ROUNDS);

// A grid and CTAs of three dimensions, whose last warp has only 9 lanes.
__global__ void ragged_shape(Work work) {
    __shared__ Slot slots[WARPS];
    const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    const int cta = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    Slot &slot = slots[thread / 32];
    if (thread % 32 == 0) {
        barrier_init(slot.full, 1);
        fence_async_proxy();
        for (int round = 0; round <= cta; round++) {
            barrier_arrive_expect(slot.full, LINE_BYTES);
            bulk_load(slot.words, work.lines + 32 * round, LINE_BYTES, slot.full);
            barrier_wait(slot.full, round % 2);
        }
    }
    __syncthreads();
    work.out[cta * THREADS + thread] = slot.words[thread % 32];
}

static Case ragged_shape_case("ragged_shape", [] {
    constexpr int ctas = 2 * 3 * 2;
    const Work work = make_work(ctas * THREADS);
    expect_fetches(WARPS * ctas * (ctas + 1) / 2);
    run_launches(work.out, 4 * ctas * THREADS,
                 [&](int) { ragged_shape<<<dim3(2, 3, 2), dim3(3, 5, 7)>>>(work); });
});

// The compiler makes this `@P0 EXIT P1`.
__global__ void exit_on_two(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = feed.fetch(0);
    work.out[thread_in_grid()] = 0;
#pragma unroll 1
    for (int round = 0; round < work.rounds; round++) {
        sum = sum * 31 + work.lines[sum % FEED_LINES];
        if (sum % 4 == 0 && round > lane_index() / 8)
            return;
        atomicAdd(&work.out[thread_in_grid()], sum);
    }
}
FEED_CASE(exit_on_two, ALL_WARPS);
