// What one launch shows: each cluster that needs it is replayed, and alike faults are counted.
#ifndef HT_FAULTS_LAUNCH_CHECK_H
#define HT_FAULTS_LAUNCH_CHECK_H

#include "faults/faults.h"

// At most one of each kind; the others have no launch.
typedef struct ht_launch_faults {
    ht_fault of_kind[HT_FAULT_UNKNOWN + 1];
} ht_launch_faults;

// Adds to the counts of `faults`, whose arena takes the texts.
bool ht_launch_check(ht_faults *faults, ht_trace *trace, const ht_traced_launch *launch,
                     ht_launch_faults *found, ht_error *error);

static inline uint64_t ht_launch_ctas(const ht_launch *launch) {
    return (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
}

// A fault with its launch, kernel, occasion and warp filled in.
ht_fault ht_fault_in(const ht_traced_launch *launch, const ht_warp *warp, ht_arena *arena);

#endif
