// The twin's copies of large variables are cut down. What lies between them must still be found.
#include "support/feed.cuh"

constexpr int WORKSPACE_WORDS = 1 << 24, PATTERN_WORDS = 1 << 14;

__device__ uint32_t workspace[WORKSPACE_WORDS];
__device__ uint32_t pattern[PATTERN_WORDS] = {2, 3, 5, 7};
__device__ uint32_t *end_of_pattern = &pattern[PATTERN_WORDS - 1];

__global__ void large_variables(Work work) {
    const char *literal = "a string, which the twin has a copy of";
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t &kept = workspace[WORKSPACE_WORDS - 1 - thread_in_grid()];
    uint32_t sum = kept + pattern[lane_index() % 4] + *end_of_pattern;
    for (int round = 0; round < work.rounds; round++)
        sum = sum * 31 + feed.fetch(round) + literal[sum % 32];
    work.out[thread_in_grid()] = kept = sum;
}
FEED_CASE(large_variables, ALL_WARPS *ROUNDS);
