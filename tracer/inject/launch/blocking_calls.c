#include "inject/launch/blocking_calls.h"

#include "inject/host/host.h"
#include "inject/host/stalls.h"

// How long to wait for a traced launch that has not started: its stream may be waiting for us.
static const uint64_t START_PATIENCE = 500 * HT_MILLISECOND;
static const uint64_t HUNTING_START_PATIENCE = 2 * HT_SECOND;
// The watchdog needs this long past its timeout.
static const uint64_t SAVING_TIME = 3 * HT_SECOND;

enum {
    QUEUE_DEPTH = 500,      // a launch blocks when about twice as many are queued
    STAGED_BYTES = 1 << 20, // a smaller copy from pageable memory is staged without waiting
};

// With a stream, only as long as that has work.
static void wait_outside_driver(ht_context *context, CUstream stream) {
    const ht_inject_options *options = ht_options();
    uint64_t start = ht_steady_ns();
    uint64_t patience = options->hang_timeout_given ? HUNTING_START_PATIENCE : START_PATIENCE;
    ht_scope scope = ht_scope_enter(NULL);
    while (context->flights && !context->blocking.waited_in_vain &&
           (!stream || ht_cuda_api.cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)) {
        ht_sleep(50 * HT_MICROSECOND);
        uint64_t seen_running = context->blocking.seen_running_ns, now = ht_steady_ns();
        if (now - HT_MAX(start, seen_running) > patience ||
            now - start > options->hang_timeout_ns + SAVING_TIME) {
            HT_DEBUG("a call goes ahead after %.1f s", (double)(now - start) / HT_SECOND);
            context->blocking.waited_in_vain = true;
        }
    }
    ht_scope_leave(scope);
}

// Asking the driver whether a kernel is loaded would load it.
static bool was_launched(ht_context *context, CUfunction handle) {
    pthread_mutex_lock(&context->lock);
    bool found = ht_map_get(&context->kernels.sets_by_handle, (uintptr_t)handle);
    pthread_mutex_unlock(&context->lock);
    return found;
}

void ht_blocking_calls_graph_launch(ht_context *context, CUstream stream) {
    if (context->flights && stream == context->blocking.oldest_stream &&
        context->blocking.work_count - context->blocking.oldest_work > QUEUE_DEPTH)
        wait_outside_driver(context, stream);
}

void ht_blocking_calls_launch(ht_context *context, const ht_request *request) {
    if (!context->flights)
        return;
    ht_blocking_calls_graph_launch(context, request->stream);
    // Loading a kernel lazily keeps a stuck one from being read. The launch itself may not have had
    // to wait, so only a user who is hunting a hang does, and only behind work that comes first.
    if (ht_options()->hang_timeout_given && request->stream == context->blocking.oldest_stream &&
        !was_launched(context, request->handle))
        wait_outside_driver(context, request->stream);
}

static bool is_pageable(CUdeviceptr address) {
    unsigned type;
    return ht_cuda_api.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
           CUDA_ERROR_INVALID_VALUE;
}

void ht_blocking_calls_copy(ht_context *context, const cuMemcpy_params *copy, CUstream stream,
                            bool returns_when_done) {
    if (context->flights && copy->ByteCount && !ht_stream_is_capturing(stream) &&
        (returns_when_done || is_pageable(copy->dst) ||
         (copy->ByteCount >= STAGED_BYTES && is_pageable(copy->src))))
        wait_outside_driver(context, stream);
}

void ht_blocking_calls_free(ht_context *context) {
    if (!context->flights)
        return;
    ht_stall_begin();
    wait_outside_driver(context, NULL);
}
