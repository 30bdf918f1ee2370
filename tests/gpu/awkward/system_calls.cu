// Kernels that enter the driver's own device code between probes.
#undef NDEBUG
#include "support/feed.cuh"

#include <cassert>

// One thread prints, so that the order of the lines is fixed.
__global__ void prints(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        sum = sum * 31 + feed.fetch(round);
        if (thread_in_grid() == 37 && round % 8 == 0)
            printf("printed prints %d %08x %s\n", round, sum, round % 16 ? "odd" : "even");
        __syncwarp();
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(prints, ALL_WARPS *ROUNDS);

__global__ void asserts(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        const uint32_t word = feed.fetch(round);
        assert(word == work.lines[32 * round + lane_index()]);
        sum = sum * 31 + word;
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(asserts, ALL_WARPS *ROUNDS);

__global__ void allocates(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        const uint32_t word = feed.fetch(round);
        if (round % 8 == 0) {
            auto *cell = static_cast<volatile uint32_t *>(malloc(4));
            *cell = word;
            sum += *cell;
            free(const_cast<uint32_t *>(cell));
        }
        __syncwarp();
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(allocates, ALL_WARPS *ROUNDS);
