// The ways in which kernels wait: for an mbarrier, and for time to pass.
#pragma once

#include "common/ptx.cuh"

DEVICE uint64_t global_timer() {
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns)::"memory");
    return ns;
}

DEVICE uint32_t cycle_count() {
    uint32_t cycles;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles)::"memory");
    return cycles;
}

// Stands for arithmetic that takes this long. It overshoots by a few tens of cycles.
DEVICE void busy_for(uint32_t cycles) {
    if (cycles == 0)
        return;
    const uint32_t start = cycle_count();
#pragma unroll 1
    while (cycle_count() - start < cycles) {
    }
}

DEVICE void busy_for_ns(uint64_t ns) {
    const uint64_t start = global_timer();
#pragma unroll 1
    while (global_timer() - start < ns) {
    }
}

#define DEFINE_POLL(name, instruction, more_operands)                                              \
    DEVICE bool name(Barrier &barrier, uint32_t parity) {                                          \
        uint32_t done;                                                                             \
        asm volatile("{ .reg .pred p; " instruction " p, [%1], %2" more_operands                   \
                     "; selp.u32 %0, 1, 0, p; }"                                                   \
                     : "=r"(done)                                                                  \
                     : "r"(shared_address(&barrier)), "r"(parity)                                  \
                     : "memory");                                                                  \
        return done;                                                                               \
    }

DEFINE_POLL(try_wait, "mbarrier.try_wait.parity.shared::cta.b64", "")
DEFINE_POLL(test_wait, "mbarrier.test_wait.parity.shared::cta.b64", "")
DEFINE_POLL(hinted_wait, "mbarrier.try_wait.parity.shared::cta.b64", ", 10000000")
DEFINE_POLL(cluster_wait, "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64", "")

enum class WaitForm {
    Assembly, // the retry loop is inside the PTX
    Try,
    Test,
    Hint,
    Cluster,
    Peek,    // one look, then the loop, as in CUTLASS
    Backoff, // sleeps between looks
    Timeout, // traps after two seconds
    Counted, // gives up silently after so many looks
};

template <WaitForm Form>
DEVICE void wait_for(Barrier &barrier, uint32_t parity) {
    if constexpr (Form == WaitForm::Assembly) {
        barrier_wait(barrier, parity);
    } else if constexpr (Form == WaitForm::Peek) {
        if (!try_wait(barrier, parity))
            barrier_wait(barrier, parity);
    } else if constexpr (Form == WaitForm::Backoff) {
        while (!test_wait(barrier, parity))
            __nanosleep(50);
    } else if constexpr (Form == WaitForm::Timeout) {
        const uint64_t start = global_timer();
        while (!try_wait(barrier, parity))
            if (global_timer() - start > 2000000000)
                __trap();
    } else if constexpr (Form == WaitForm::Counted) {
        for (int look = 0; look < 1 << 22 && !test_wait(barrier, parity); look++) {
        }
    } else {
        while (!(Form == WaitForm::Try    ? try_wait(barrier, parity)
                 : Form == WaitForm::Test ? test_wait(barrier, parity)
                 : Form == WaitForm::Hint ? hinted_wait(barrier, parity)
                                          : cluster_wait(barrier, parity))) {
        }
    }
}
