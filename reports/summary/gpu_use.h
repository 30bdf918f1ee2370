// How one process used one GPU: its step, and its busy and idle time.
#ifndef HT_SUMMARY_GPU_USE_H
#define HT_SUMMARY_GPU_USE_H

#include "format/read/reader.h"

enum {
    HT_MOST_READ_ACTIVITIES = 1 << 20, // of a part. A longer timeline is sampled
};

// The part of an ht_activity_sum that counts: what ran in the steps, or with no steps, from the
// first kernel to the last.
typedef struct ht_counted_sum {
    uint64_t calls, steps; // the second: how many had a call
    double ns;
    double overlapped_ns; // of a collective, beside other work
    uint64_t last_step;
} ht_counted_sum;

typedef struct ht_gpu_use {
    const ht_part *part;
    uint32_t device;
    bool is_sampled;      // what follows is from some stretches of the run only
    ht_counted_sum *sums; // parallel to the part's
    uint64_t steps;       // 0 if none was found
    const char *range;    // the name of one step's NVTX range; NULL if launches showed the steps

    // Of the steps that the tracer left alone; or with no steps, of the run less the tracer's
    // stalls. Lone long pauses are left out of both.
    uint64_t timed_steps;
    bool is_disturbed; // too few were left alone, so all are timed, less the stalls
    double span_ns, busy_ns;
    double waiting_ns;     // in which only collectives ran
    double step_spread_ns; // half the distance between the quartiles

    ht_period typical; // a step of median length, or of some loop; empty if nothing repeats
    uint64_t typical_launches;
} ht_gpu_use;

ht_gpu_use ht_gpu_use_measure(ht_trace *trace, const ht_part *part, uint32_t device,
                              ht_arena *arena);

// By the library that launched it.
bool ht_sum_is_collective(const ht_part *part, const ht_activity_sum *sum);

// The time by which this many of the part's activities have begun, to within a batch.
uint64_t ht_time_after_activities(const ht_part *part, uint64_t count);

#endif
