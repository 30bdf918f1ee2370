// Which of a kernel's launches are traced, of those that come while the gate is open.
#ifndef HT_INJECT_KERNELS_SCHEDULE_H
#define HT_INJECT_KERNELS_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

// The progress of one kernel, or of one graph. A zeroed one is at its start.
typedef struct ht_schedule {
    uint64_t seen; // launches while the gate was open
    uint64_t next; // the default schedule traces the first that it can from this one on
    uint32_t traced;
    uint32_t block;
    bool after_start; // the counts are since the first cudaProfilerStart
} ht_schedule;

// Counts a launch while the gate is open, and says whether to trace it.
bool ht_schedule_step(ht_schedule *schedule);
// That launch was traced.
void ht_schedule_traced(ht_schedule *schedule);
// Whether some later launch would be.
bool ht_schedule_has_more(const ht_schedule *schedule);

#endif
