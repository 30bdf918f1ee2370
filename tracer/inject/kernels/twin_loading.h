// Gets twins patched and loaded, at moments when that cannot harm the program. All of these are
// called with the context's lock, and may give it up for a while.
#ifndef HT_INJECT_KERNELS_TWIN_LOADING_H
#define HT_INJECT_KERNELS_TWIN_LOADING_H

#include "inject/kernels/target.h"

// Asks for the twin, and in a small module for those of the other kernels too: they may wait for
// this one, and then the context will not be quiet when their turn comes.
void ht_twin_loading_want(ht_target *target);

// Loads what is wanted, before a launch into `stream`. Waits for quiet a bounded time, and less
// and less often while that fails.
void ht_twin_loading_before(ht_context *context, CUstream stream);
// The same, if the context is quiet already.
void ht_twin_loading_if_quiet(ht_context *context);

// Readies the twin for a launch in `stream`. On false the target says why not.
bool ht_twin_loading_refresh(ht_target *target, CUstream stream, uint32_t stream_id);

// The context is being destroyed, and takes the twins' modules with it.
void ht_twin_loading_forget(ht_context *context);

#endif
