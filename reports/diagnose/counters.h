// The hardware's own counts, beside an analysis. They back it up, and measure what its floor
// otherwise estimates.
#ifndef HT_DIAGNOSE_COUNTERS_H
#define HT_DIAGNOSE_COUNTERS_H

#include "diagnose/analysis.h"

typedef struct ht_counter_reading {
    const char *label; // "DRAM traffic", or a metric's own name if it is not one that we know
    const char *text;  // "151 MB, 722 GB/s (22% of peak)"
} ht_counter_reading;

typedef struct ht_counters {
    // The analysed launch or, if it has no counters, the nearest one like it that has; or NULL.
    const ht_traced_launch *launch;
    const char *unavailable;           // with no launch: why, and the remedy
    double tensor_busy_cycles;         // on the average available SM; NAN if it was not counted
    double dram_bytes, bank_conflicts; // of the device; the same
    bool same_work; // they are the launch's own, or their tensor time is like its
    ht_counter_reading *readings;
    size_t reading_count;
} ht_counters;

ht_counters ht_counters_read(const ht_analysis *analysis, ht_arena *arena);

// The nominal peak; NAN if the trace does not give it.
double ht_dram_bytes_per_ns(const ht_device *device);

#endif
