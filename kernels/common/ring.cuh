// A ring of stages. Each has a `full` barrier, on which its loads complete, and an `empty` one, at
// which its readers arrive when they are done with it.
#pragma once

#include "common/tile.cuh"

constexpr int MAX_STAGES = 8;

struct RingBarriers {
    Barrier full[MAX_STAGES], empty[MAX_STAGES];

    DEVICE void init(int stages, int readers) {
#pragma unroll 1
        for (int stage = 0; stage < stages; stage++) {
            barrier_init(full[stage], 1);
            barrier_init(empty[stage], readers);
        }
        fence_barrier_init();
    }
};

// A place in the ring. The producer and each consumer walk their own.
struct Slot {
    int stage = 0;
    uint32_t parity = 0; // of the lap

    DEVICE void advance(int stages) {
        if (++stage == stages) {
            stage = 0;
            parity ^= 1;
        }
    }

    DEVICE void skip(int steps, int stages) {
        parity ^= (stage + steps) / stages & 1;
        stage = (stage + steps) % stages;
    }
};

// In a cluster, a stage receives loads from both CTAs, so each warp frees it in both.
DEVICE void release_in_cluster(Barrier &empty) {
    if (lane_index() < CLUSTER)
        barrier_arrive_at(empty, lane_index());
}

// Keeps a producer, and so its CTA, alive until the peer has made its last arrival here.
DEVICE void drain(RingBarriers &ring, Slot slot, int stages) {
#pragma unroll 1
    for (int i = 0; i < stages; i++, slot.advance(stages))
        barrier_wait(ring.empty[slot.stage], slot.parity ^ 1);
}
