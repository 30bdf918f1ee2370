// Chooses the launches that get SM counters: one range, one pass, and no kernel run twice.
#ifndef HT_INJECT_LAUNCH_COUNTERS_H
#define HT_INJECT_LAUNCH_COUNTERS_H

#include "inject/kernels/target.h"

// Before any call of the program's that may use the GPU. Takes the context's lock if it must.
void ht_counters_before_call(CUcontext current);

// The rest are called with the context's lock.

// Whether this launch should have counters. If it was not `chosen`, it is then traced for them.
bool ht_counters_wanted(ht_target *target, const ht_request *request, bool chosen);
// Just before the launch. False if it goes without counters.
bool ht_counters_begin(ht_target *target);
// The program has just waited for the GPU.
void ht_counters_synchronised(ht_context *context);

#endif
