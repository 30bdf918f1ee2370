// Kernels that use the stack pointer, which the probes borrow.
#include "support/feed.cuh"

#include <alloca.h>

__global__ __maxnreg__(32) void spills(Work work) {
    constexpr int LIVE = 48;
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t live[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        live[i] = work.lines[threadIdx.x + i];
    for (int round = 0; round < work.rounds; round++) {
        const uint32_t word = feed.fetch(round);
#pragma unroll
        for (int i = 0; i < LIVE; i++)
            live[i] = live[i] * word + live[(i + 7) % LIVE] + 1;
    }
    uint32_t sum = 0;
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        sum = sum * 31 + live[i];
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(spills, ALL_WARPS *ROUNDS);

__global__ void local_array(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    alignas(64) uint32_t bins[64] = {};
    for (int round = 0; round < work.rounds; round++) {
        const uint32_t word = feed.fetch(round);
        bins[word % 64] += bins[word / 64 % 64] + word;
    }
    uint32_t sum = 0;
    for (const uint32_t bin : bins)
        sum = sum * 31 + bin;
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(local_array, ALL_WARPS *ROUNDS);

// The stack pointer differs from lane to lane.
__global__ void dynamic_stack(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    const int count = 4 + lane_index();
    auto *bins = static_cast<uint32_t *>(alloca(4 * count));
    for (int i = 0; i < count; i++)
        bins[i] = i;
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        const uint32_t word = feed.fetch(round);
        sum += bins[word % count] += word;
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(dynamic_stack, ALL_WARPS *ROUNDS);
