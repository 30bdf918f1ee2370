// Times several ways of doing something against each other.
#ifndef HT_KERNELS_TIMING_H
#define HT_KERNELS_TIMING_H

#include <cuda_runtime_api.h>

typedef struct ht_contestant {
    const char *name; // also the NVTX range around its launches
    void (*launch)(const void *context);
    const void *context;
    double median_us, spread_pct; // for one launch; the spread is that of the rounds' middle half
} ht_contestant;

typedef struct ht_timing {
    int rounds;
    int launches; // back to back, for each contestant in each round
    int rest_ms;  // of idling before each turn, which then opens with one untimed launch
    cudaStream_t stream;
} ht_timing;

// A busy Hopper's clock follows its power draw, so the contestants take turns, in an order that is
// shuffled after each round.
void ht_timing_run(const ht_timing *timing, ht_contestant *contestants, int count);

#endif
