// Gets twins patched and loaded, at moments when that cannot harm the program. All of these are
// called with the context's lock, and may give it up for a while.
#ifndef HT_INJECT_KERNELS_TWIN_LOADING_H
#define HT_INJECT_KERNELS_TWIN_LOADING_H

#include "inject/kernels/target.h"

// Starts patching, in a small module for the other kernels too: they may wait for this one, and
// then the context will not be quiet when their turn comes.
void ht_twin_loading_want(ht_target *target);

typedef enum ht_urgency {
    HT_URGENCY_NONE,
    HT_URGENCY_FIRST, // a twin is missing for the first chosen launch, which may be the only one
    HT_URGENCY_NAMED, // the user named the launches
} ht_urgency;

// Counts a launch of the target that the schedule has or has not `chosen`.
ht_urgency ht_twin_loading_urgency(ht_target *target, bool chosen);
// Before a launch into `stream`, loads what has been patched, if it is a good moment. Waits for
// quiet a bounded time, and less and less often while that fails.
void ht_twin_loading_before(ht_context *context, CUstream stream, ht_urgency urgency);
// The program has just waited for the GPU.
void ht_twin_loading_synchronised(ht_context *context);
// For a twin that was ordered elsewhere. On true the target has taken the order's arena. Never
// waits.
bool ht_twin_loading_if_quiet(ht_target *target, const struct ht_twin_order *done);

// Readies the twin for a launch in `stream`. On false the target says why not.
bool ht_twin_loading_refresh(ht_target *target, CUstream stream, uint32_t stream_id);

// The context is being destroyed, and takes the twins' modules with it.
void ht_twin_loading_forget(ht_context *context);

#endif
