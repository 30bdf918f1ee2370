// Chooses the launches that get SM counters: one range, one pass, and no kernel run twice.
#ifndef HT_INJECT_LAUNCH_COUNTERS_H
#define HT_INJECT_LAUNCH_COUNTERS_H

#include "inject/shapes/shape_set.h"

// Before any call of the program's that may use the GPU. Takes the context's lock if it must.
void ht_counters_before_call(CUcontext current);

// The rest are called with the context's lock.

// Whether this launch of a kernel whose twin is warm or not should have counters. If it was not
// `chosen`, it is then traced for them.
bool ht_counters_wanted(ht_known_shape *shape, const ht_request *request, bool is_warm,
                        bool chosen);
// The same for a kernel that is not patched, of which counters are all that can be had.
bool ht_counters_wanted_untraced(ht_known_shape *shape, const ht_request *request);
// Whether it is worth waiting for the stream, and harmless, to find out what should have counters.
bool ht_counters_may_wait(const ht_context *context, CUstream stream);
// Just before the launch. False if it goes without counters.
bool ht_counters_begin(ht_known_shape *shape, bool is_traced);
// After the choice, for every launch.
void ht_counters_launched(ht_known_shape *shape);
// The program has just waited for the GPU.
void ht_counters_synchronised(ht_context *context);

#endif
