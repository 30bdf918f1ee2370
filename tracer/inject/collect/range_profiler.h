// CUPTI's range profiler, reduced to one range at a time. It leaves the GPU's clocks alone.
#ifndef HT_INJECT_COLLECT_RANGE_PROFILER_H
#define HT_INJECT_COLLECT_RANGE_PROFILER_H

#include "inject/host/cuda_api.h"

bool ht_range_begin(CUcontext context, uint32_t device, ht_error *error);

// These need an idle context. The first posts the values, and keeps hold of the GPU's counters for
// another range in the same context, since taking hold is the slow part. The second lets them go.
bool ht_range_end(uint64_t correlation, ht_error *error);
void ht_range_discard(void);
// In its place, once the context is gone.
void ht_range_forget(void);
// Has the next range read the metrics that the options name now.
void ht_range_renew(void);

#endif
