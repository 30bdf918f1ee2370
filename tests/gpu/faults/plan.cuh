// What the kernels with barrier mistakes share. Every wait gives up at the plan's deadline, after
// which its warp does no more work, so a kernel that hangs ends by itself.
#pragma once

#include "support/harness.cuh"
#include "support/waits.cuh"

constexpr int STAGES = 3;

enum Mistake {
    NONE,
    EXPECT_MORE,
    EXPECT_LESS,
    EXPECT_WITHOUT_ARRIVAL,
    SKIP_LOAD,
    SKIP_RELEASE,
    LOCAL_RELEASE,
    COUNT_HIGH,
    COUNT_LOW,
    RESET_PARITY,
    PRODUCER_PARITY,
    CONSUMER_PARITY,
    FEWER_STEPS,
    EARLY_RELEASE,
    NO_FREE_WAIT,
    NAMED_COUNT,
    SYNC_IN_BRANCH,
    SPIN,
    NO_STORE_WAIT,
    LAX_STORE_WAIT,
    NO_GO_AHEAD,
    PRIMED, // no mistake: the empty barriers start with a round of arrivals
};

struct Plan {
    Mistake mistake;
    int bad_cta, bad_launch; // -1 for all
    int bad_step;            // counted over all tiles
    int tiles, steps;
    uint64_t patience_ns, step_ns;
    const int *launch; // how many came before
    const uint32_t *input;
    uint32_t *output; // a word for each thread

    DEVICE Mistake mistake_here() const {
        const bool here = (bad_cta < 0 || bad_cta == int(blockIdx.x)) &&
                          (bad_launch < 0 || bad_launch == *launch);
        return here ? mistake : NONE;
    }
};

struct Position {
    int stage = 0;
    uint32_t parity = 0;

    DEVICE void advance() {
        stage = stage + 1 == STAGES ? 0 : stage + 1;
        parity ^= stage == 0;
    }
};

struct Ring {
    Barrier full[STAGES], empty[STAGES];

    DEVICE void init(int releases) {
        for (int stage = 0; stage < STAGES; stage++) {
            barrier_init(full[stage], 1);
            barrier_init(empty[stage], releases);
        }
        fence_barrier_init();
        fence_async_proxy();
    }
};

// False if it gave up.
DEVICE bool wait_until(Barrier &barrier, uint32_t parity, uint64_t deadline) {
    while (!try_wait(barrier, parity))
        if (global_timer() > deadline)
            return false;
    return true;
}

DEVICE bool doze_until(Barrier &barrier, uint32_t parity, uint64_t deadline) {
    while (!test_wait(barrier, parity)) {
        __nanosleep(40);
        if (global_timer() > deadline)
            return false;
    }
    return true;
}

// After a mistake, loads may still be in flight when the loops end.
DEVICE void let_loads_land() {
    busy_for_ns(10000);
}

constexpr int INPUT_BYTES = 1 << 20, MOST_THREADS = 384;

// Reads the options, and runs the launches. `launch` puts one into the stream.
void run_plan(Mistake mistake, const std::function<void(const Plan &, int ctas, cudaStream_t)> &);
