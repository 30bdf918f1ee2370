// Calls through pointers, which the kernel makes itself or finds in the module's data.
#include "support/feed.cuh"

using Step = uint32_t (*)(Feed &, uint32_t);

template <int Factor>
__device__ __noinline__ uint32_t step(Feed &feed, uint32_t sum) {
    return sum * Factor + feed.fetch(sum);
}

__global__ void function_pointers(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    const Step steps[] = {step<3>, step<5>, step<7>};
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++)
        sum = steps[scramble(round) % 3](feed, sum);
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(function_pointers, ALL_WARPS *ROUNDS);

// The original and the twin share this table, but not their code.
__device__ Step step_table[] = {step<3>, step<5>, step<7>};

__global__ void pointers_in_data(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++)
        sum = step_table[scramble(round) % 3](feed, sum + feed.fetch(round));
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(pointers_in_data, 2 * ALL_WARPS * ROUNDS);
