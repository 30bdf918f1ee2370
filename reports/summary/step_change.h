// How a program's whole step changed between two traces, and in which kernels, traced or not.
#ifndef HT_SUMMARY_STEP_CHANGE_H
#define HT_SUMMARY_STEP_CHANGE_H

#include "summary/summary.h"

// In a step, before and after. A kernel's has all its shapes and configurations.
typedef struct ht_step_part {
    const char *name;
    double ns[2], calls[2];
} ht_step_part;

typedef struct ht_step_change {
    double step_ns[2], busy_ns[2];
    double change_pct; // positive is slower
    bool within_noise; // no more than the two sides' spreads together
    const char *headline;
    ht_step_part *parts; // the largest change first. The GPU's idle time is one, with NAN calls
    size_t part_count;
} ht_step_change;

// NULL unless both have a step, and there is more to it than one kernel.
const ht_step_change *ht_step_change_of(const ht_summary *before, const ht_summary *after,
                                        ht_arena *arena);

#endif
