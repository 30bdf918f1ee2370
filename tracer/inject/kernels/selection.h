// Which launches are traced.
#ifndef HT_INJECT_KERNELS_SELECTION_H
#define HT_INJECT_KERNELS_SELECTION_H

#include <stdbool.h>
#include <stdint.h>

// The progress of one kernel, or of one graph. A zeroed one is at its start.
typedef struct ht_schedule {
    uint64_t seen; // launches while the window was open
    uint64_t next; // the default schedule traces the first that it can from this one on
    uint32_t traced;
    bool after_start; // the counts are since the first cudaProfilerStart
} ht_schedule;

// Whether --nvtx, cudaProfilerStart/Stop and the program's own profiler allow tracing now.
bool ht_window_is_open(void);
// Why it is not.
const char *ht_window_reason(void);
void ht_window_profiler(bool started);
void ht_window_range(int opened); // +1 or -1, for a range that --nvtx names
void ht_window_yield(bool yielded);
// Counts a launch that the window kept out; the second returns those since the last yield.
void ht_window_count_missed(void);
uint64_t ht_window_yielded_launches(void);
// For good: the driver does not behave as tracing needs.
void ht_window_shut(void);

// Counts a launch in the open window, and says whether to trace it.
bool ht_schedule_step(ht_schedule *schedule);
// That launch was traced.
void ht_schedule_traced(ht_schedule *schedule);
// Whether some later launch would be.
bool ht_schedule_has_more(const ht_schedule *schedule);

#endif
