// Kernels whose code holds addresses of code: calls, returns and jump tables.
#include "support/feed.cuh"

// Has a frame of its own.
static __device__ __noinline__ uint32_t stir(uint32_t sum, uint32_t word) {
    uint32_t choices[8];
    for (int i = 0; i < 8; i++)
        choices[i] = scramble(word + i);
    return sum * 31 + static_cast<volatile uint32_t *>(choices)[sum % 8];
}

__global__ void calls(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++)
        sum = stir(stir(sum, round), feed.fetch(round));
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(calls, ALL_WARPS *ROUNDS);

__global__ void divergent_calls(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        const uint32_t word = feed.fetch(round);
        sum = word % 2 ? stir(sum, word) : sum + word;
        __syncwarp();
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(divergent_calls, ALL_WARPS *ROUNDS);

static __device__ __noinline__ uint32_t fetch_and_stir(Feed &feed, uint32_t sum, int line) {
    return stir(sum, feed.fetch(line)) + 1;
}

__global__ void sites_in_callee(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        sum = fetch_and_stir(feed, sum, round);
        sum += feed.fetch(round + 100);
        sum = fetch_and_stir(feed, sum, round + 200);
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(sites_in_callee, 3 * ALL_WARPS * ROUNDS);

// Fetches 2^(depth + 1) - 1 times.
static __device__ __noinline__ uint32_t fetch_tree(Feed &feed, int depth, int line) {
    const uint32_t word = feed.fetch(line);
    if (depth == 0)
        return word;
    const uint32_t left = fetch_tree(feed, depth - 1, 2 * line);
    return scramble(left + word) ^ fetch_tree(feed, depth - 1, 2 * line + 1);
}

__global__ void recursion(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    work.out[thread_in_grid()] = fetch_tree(feed, work.rounds / 8, 1);
}
FEED_CASE(recursion, ALL_WARPS *((2 << ROUNDS / 8) - 1));

static __device__ __noinline__ uint32_t fold_tree(uint32_t word, int depth) {
    if (depth == 0)
        return word;
    return scramble(fold_tree(word + 1, depth - 1)) ^ fold_tree(word * 3, depth - 1);
}

// The lanes recurse to different depths only at the end: they do not reliably come together again,
// and a fetch after that would hang with no tracer at all.
__global__ void divergent_recursion(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++)
        sum += fold_tree(feed.fetch(round), round % 4);
    work.out[thread_in_grid()] = fold_tree(sum, sum % 4);
}
FEED_CASE(divergent_recursion, ALL_WARPS *ROUNDS);

#define ARM(n)                                                                                     \
    case n: sum = __funnelshift_l(sum, feed.fetch(round + n), n + 1) * (2 * n + 3); break

__global__ void jump_table(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        switch (scramble(round + 64 * warp_index()) % 12) {
            ARM(0);
            ARM(1);
            ARM(2);
            ARM(3);
            ARM(4);
            ARM(5);
            ARM(6);
            ARM(7);
            ARM(8);
            ARM(9);
            ARM(10);
            ARM(11);
        }
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(jump_table, ALL_WARPS *ROUNDS);

// Each lane takes its own way through the table.
__global__ void divergent_jumps(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 1;
    for (int round = 0; round < work.rounds; round++) {
        const uint32_t word = feed.fetch(round);
        asm volatile("{ ways: .branchtargets one, two, three, four; brx.idx %2, ways;"
                     "  one: add.u32 %0, %0, %1; bra join;"
                     "  two: mad.lo.u32 %0, %0, 5, %1; bra join;"
                     "  three: xor.b32 %0, %0, %1; bra join;"
                     "  four: brev.b32 %0, %0;"
                     "  join: }"
                     : "+r"(sum)
                     : "r"(word), "r"(word % 4));
        __syncwarp();
    }
    work.out[thread_in_grid()] = sum;
}
FEED_CASE(divergent_jumps, ALL_WARPS *ROUNDS);
