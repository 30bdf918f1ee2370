// Keeps a stuck kernel readable.
//
// Some calls wait for the GPU inside the driver, holding a lock that the worker needs, and loading
// a lazy kernel stops all of the context's later work, our copies too. Behind a stuck kernel that
// is for good. So while a traced launch is unread, such a call does its waiting here first.
//
// The call would nearly always have waited as long. In case it would not, the wait ends as soon as
// no traced launch is running or the watchdog has saved it, and always soon after the hang timeout.
#ifndef HT_INJECT_LAUNCH_BLOCKING_CALLS_H
#define HT_INJECT_LAUNCH_BLOCKING_CALLS_H

#include "inject/device/context.h"
#include "inject/device/request.h"

// All are called before the program's call, without the context's lock.

void ht_blocking_calls_launch(ht_context *context, const ht_request *request);
void ht_blocking_calls_graph_launch(ht_context *context, CUstream stream);
// `returns_when_done` for a copy that is synchronous whatever memory it uses.
void ht_blocking_calls_copy(ht_context *context, const cuMemcpy_params *copy, CUstream stream,
                            bool returns_when_done);
void ht_blocking_calls_free(ht_context *context);

#endif
