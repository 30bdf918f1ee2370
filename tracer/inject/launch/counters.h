// SM counters for one launch, through CUPTI's range profiler: one range, one pass, no replay.
// The range needs the context to itself, so the context is quiet and locked from begin to end.
#ifndef HT_INJECT_LAUNCH_COUNTERS_H
#define HT_INJECT_LAUNCH_COUNTERS_H

#include "inject/kernels/target.h"

// All of these are called with the context's lock.

// Whether this launch should have counters. If it was not `chosen`, it is then traced for them.
bool ht_counters_wanted(const ht_target *target, const ht_request *request, bool chosen);
// The program has just waited for the GPU.
void ht_counters_synchronised(ht_context *context);

// Just before the launch. False if it goes without counters.
bool ht_counters_begin(ht_target *target, CUstream stream);
// Just after it: waits a bounded time for the kernel, and posts the values.
void ht_counters_end(ht_context *context, CUstream stream, uint64_t correlation, bool launched);

#endif
