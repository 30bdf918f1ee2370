// Which launches are traced, of those that come while the gate is open.
#ifndef HT_INJECT_SHAPES_SCHEDULE_H
#define HT_INJECT_SHAPES_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

// The progress of one shape or one graph; or of one kernel, if the user named its launches. A
// zeroed one is at its start.
typedef struct ht_schedule {
    uint64_t seen; // launches while the gate was open
    uint64_t next; // the default schedule traces the first that it can from this one on
    uint32_t traced;
    uint32_t block;
    bool after_start; // the counts are since the first cudaProfilerStart
    bool is_late;     // a launch was chosen and not traced, and none has made up for it
} ht_schedule;

// Counts a launch while the gate is open, and says whether to trace it.
bool ht_schedule_step(ht_schedule *schedule);
// The same, for the outlines that are added by default.
bool ht_schedule_step_outline(ht_schedule *schedule);
// That launch was traced.
void ht_schedule_traced(ht_schedule *schedule);
// It was not. Returns false if it was only standing in for one that was missed before.
bool ht_schedule_missed(ht_schedule *schedule);
// Whether the launch that was just counted is to be compared with a traced one that comes soon.
bool ht_schedule_is_near(const ht_schedule *schedule);
// Whether some later launch would be.
bool ht_schedule_has_more(const ht_schedule *schedule);

#endif
