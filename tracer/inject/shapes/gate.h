// The switch that allows or stops tracing, for the whole process.
#ifndef HT_INJECT_SHAPES_GATE_H
#define HT_INJECT_SHAPES_GATE_H

#include <stdbool.h>
#include <stdint.h>

// Whether --nvtx, cudaProfilerStart/Stop and the program's own profiler allow tracing now.
bool ht_gate_is_open(void);
// Why it is not.
const char *ht_gate_reason(void);
void ht_gate_profiler(bool started);
// Whether the program has ever called cudaProfilerStart.
bool ht_gate_profiler_has_started(void);
void ht_gate_range(int opened); // +1 or -1, for a range that --nvtx names
void ht_gate_yield(bool yielded);
// Counts a launch that the gate kept out; the second returns those since the last yield.
void ht_gate_count_missed(void);
uint64_t ht_gate_yielded_launches(void);
// For good: the driver does not behave as tracing needs.
void ht_gate_shut(void);

#endif
