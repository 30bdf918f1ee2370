// The smallest TMA pipeline, for kernels whose point is something else: each warp copies lines of
// random words into its own slot. One fetch is exactly one load, one arrival and one wait.
#pragma once

#include "support/harness.cuh"
#include "support/waits.cuh"

constexpr int FEED_LINES = 1024, LINE_BYTES = 128;

struct alignas(LINE_BYTES) Slot {
    uint32_t words[32];
    Barrier full;
};

struct Feed {
    Slot *slot;
    const uint32_t *lines;
    uint32_t lanes;  // those that take part
    bool leads;      // true in the one that issues the loads
    uint32_t parity; // of the next fetch

    DEVICE static Feed open(Slot &slot, const uint32_t *lines, uint32_t lanes = ~0U) {
        const bool leads = lane_index() == __ffs(lanes) - 1;
        if (leads) {
            barrier_init(slot.full, 1);
            fence_async_proxy();
        }
        __syncwarp(lanes);
        return {&slot, lines, lanes, leads, 0};
    }

    // Each lane gets its word of the line. The leader's `line` counts.
    template <WaitForm Form = WaitForm::Assembly>
    DEVICE uint32_t fetch(uint32_t line) {
        if (leads) {
            barrier_arrive_expect(slot->full, LINE_BYTES);
            bulk_load(slot->words, lines + line % FEED_LINES * 32, LINE_BYTES, slot->full);
        }
        __syncwarp(lanes);
        wait_for<Form>(slot->full, parity);
        parity ^= 1;
        const uint32_t word = static_cast<volatile uint32_t *>(slot->words)[lane_index()];
        __syncwarp(lanes);
        return word;
    }
};

template <int Warps>
DEVICE Feed open_feed(const uint32_t *lines) {
    __shared__ Slot slots[Warps];
    return Feed::open(slots[warp_index()], lines);
}

DEVICE int thread_in_grid() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// The usual launch: its shape, and its arguments.
constexpr int CTAS = 6, WARPS = 4, THREADS = 32 * WARPS, ROUNDS = 25;
constexpr int ALL_WARPS = CTAS * WARPS;

struct Work {
    const uint32_t *lines;
    uint32_t *out; // a word for each thread
    int rounds;
};

inline Work make_work(int threads = CTAS * THREADS) {
    return {static_cast<uint32_t *>(device_random(FEED_LINES * LINE_BYTES, Values::Words, 1)),
            static_cast<uint32_t *>(device_zeros(4 * threads)), int(option("rounds", ROUNDS))};
}

inline void expect_fetches(uint64_t count) {
    for (const char *kind : {"tma_load", "mbarrier_arrive", "mbarrier_wait"})
        expect(kind, count);
}

inline void run_feed(void (*kernel)(Work), uint64_t fetches, int threads = THREADS) {
    const Work work = make_work(CTAS * threads);
    expect_fetches(fetches);
    run_launches(work.out, 4 * CTAS * threads, [&](int) { kernel<<<CTAS, threads>>>(work); });
}

// Makes a case of a kernel with the usual launch, in which the warps fetch so often in all.
#define FEED_CASE(kernel, fetches)                                                                 \
    static Case kernel##_case(#kernel, [] { run_feed(kernel, fetches); })
