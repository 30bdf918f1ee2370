#include "inject/launch/launch.h"

#include "inject/collect/activity.h"
#include "inject/collect/counting.h"
#include "inject/collect/watchdog.h"
#include "inject/collect/worker.h"
#include "inject/host/host.h"
#include "inject/kernels/gate.h"
#include "inject/kernels/twin_loading.h"
#include "inject/launch/blocking_calls.h"
#include "inject/launch/counters.h"
#include "inject/launch/out_of_memory.h"

// From a call's entry to its exit.
static _Thread_local ht_context *working_in;
static _Thread_local struct {
    ht_request request;
    uint64_t shape; // 0 if the launch has no tag
    ht_flight *flight;
    bool counted; // the context then stays locked
} current;

void ht_work_begin(ht_context *context, ht_target *launched, CUstream stream) {
    ht_work_end();
    ht_counting_spoil(context);
    context->open_calls++;
    context->blocking.work_count++;
    context->counters.last_launched = launched;
    if (launched)
        ht_target_note_refusal(launched);
    context->counters.sole_stream =
        !context->counters.has_new_work || context->counters.sole_stream == stream ? stream : NULL;
    context->counters.has_new_work = true;
    ht_watchdog_work(context, NULL);
    working_in = context;
}

void ht_work_end(void) {
    if (working_in)
        working_in->open_calls--;
    working_in = NULL;
}

void ht_work_enter(const CUpti_CallbackData *data) {
    ht_context *context = ht_context_get(data->context);
    if (!context)
        return;
    pthread_mutex_lock(&context->lock);
    ht_work_begin(context, NULL, NULL);
    pthread_mutex_unlock(&context->lock);
}

bool ht_launch_admit(ht_target *target) {
    target->launches++;
    ht_watchdog_work(target->context, target);
    if (target->state == HT_TARGET_REFUSED && ht_gate_is_open())
        ht_target_step(target); // so that the launches which it misses are counted
    if (target->state == HT_TARGET_REFUSED || target->state == HT_TARGET_GONE)
        return false;
    const char *closed = ht_gate_reason();
    if (closed)
        ht_gate_count_missed();
    if (!closed && (!target->why_not || (ht_options()->exact && !target->schedule.seen)))
        target->why_not = ht_options()->exact
                              ? "--launch-skip and --launch-count chose none of its launches"
                              : "it was in no traced replay of its graph";
    else if (!target->why_not)
        target->why_not = closed;
    return !closed;
}

bool ht_launch_is_ready(ht_target *target) {
    if (target->state < HT_TARGET_READY)
        target->why_not = "the GPU was never idle before a chosen launch, and loading a patched "
                          "kernel while others run could deadlock the program";
    return target->state == HT_TARGET_READY;
}

static ht_flight *choose(ht_target *target, const ht_request *request, uint64_t shape) {
    if (!ht_launch_admit(target))
        return NULL;
    bool chosen = ht_target_step(target);
    // Loading ahead of a chosen launch lets that one run with no wait before it.
    if (chosen || ht_schedule_has_more(&target->schedule))
        ht_twin_loading_want(target);
    ht_twin_loading_before(target->context, request->stream);
    bool wants_counters = ht_counters_wanted(target, request, chosen);
    if ((!chosen && !wants_counters) || !ht_launch_is_ready(target))
        return NULL;
    if (target->flights && !target->traced)
        ht_flight_await_first(target->context, &target->schedule);
    ht_scope scope = ht_scope_enter(NULL);
    ht_flight *flight = ht_flight_open(target, request, shape, UINT64_MAX);
    ht_scope_leave(scope);
    if (!flight)
        return NULL;
    if (chosen)
        ht_schedule_traced(&target->schedule);
    current.counted = wants_counters && ht_counters_begin(target);
    flight->launch.flags |= current.counted ? HT_LAUNCH_COUNTED : 0;
    return flight;
}

static void consider(ht_target *target, uint32_t correlation) {
    const ht_request *request = &current.request;
    if (!ht_request_is_whole(request, &target->signature)) {
        if (!target->why_not)
            target->why_not = "it was launched with fewer arguments than it has parameters";
        return;
    }
    current.shape = ht_request_shape(request, &target->signature, target->code);
    current.flight = choose(target, request, current.shape);
    ht_activity_tag(correlation, 0, current.shape, current.flight);
    if (!current.flight)
        return;
    current.flight->launch.correlation = correlation;
    if (target->twin.copies_constants || current.counted)
        ht_activity_hide_extras(correlation);
}

void ht_launch_enter(const CUpti_CallbackData *data, ht_launch_call call, bool per_thread) {
    current.shape = 0;
    current.flight = NULL;
    ht_context *context = ht_context_get(data->context);
    // A captured launch stays as it is; it is traced when its graph runs.
    if (!context || !ht_swap_read(call, data->functionParams, per_thread, &current.request) ||
        ht_stream_is_capturing(current.request.stream))
        return;
    ht_blocking_calls_launch(context, &current.request);
    pthread_mutex_lock(&context->lock);
    ht_counting_make_way(context); // another thread may have had the lock for a counted launch
    ht_target *target = ht_target_find(context, current.request.handle);
    if (target)
        consider(target, data->correlationId);
    ht_work_begin(context, target, current.request.stream);
    // Counters take in all of the context's work. So a counted launch holds the lock across the
    // driver's call, to keep other threads' work out, and ht_launch_exit releases it.
    if (!current.counted)
        pthread_mutex_unlock(&context->lock);
    if (current.flight)
        ht_swap_write(call, data->functionParams, current.flight->target->twin_function,
                      current.flight->arguments, NULL);
}

// The program gets the original's launch, and the original's result.
static void fall_back(const CUpti_CallbackData *data, ht_launch_call call, ht_flight *flight) {
    CUresult *result = data->functionReturnValue;
    ht_target *target = flight->target;
    ht_driver_succeeded(*result, data->functionName);
    ht_flight_close(flight);
    ht_activity_tag(data->correlationId, 0, current.shape, false);
    *result = ht_swap_relaunch(call, data->functionParams, current.request.stream);
    ht_work_end();
    pthread_mutex_lock(&target->context->lock);
    if (*result == CUDA_SUCCESS)
        ht_target_refuse(target, "the driver did not launch its patched copy (%s)",
                         ht_cuda_api_failure());
    else if (target->state == HT_TARGET_READY)
        target->why_not = "its launch failed, with or without probes";
    pthread_mutex_unlock(&target->context->lock);
}

void ht_launch_exit(const CUpti_CallbackData *data, ht_launch_call call) {
    const CUresult *result = data->functionReturnValue;
    ht_flight *flight = current.flight;
    if (current.counted) {
        ht_context *context = flight->target->context;
        ht_counting_launched(data->correlationId, *result == CUDA_SUCCESS);
        pthread_mutex_unlock(&context->lock);
        current.counted = false;
    }
    if (flight) {
        ht_swap_write(call, data->functionParams, current.request.handle,
                      current.request.parameters, current.request.extra);
        if (*result == CUDA_SUCCESS)
            ht_worker_follow(flight);
        else
            fall_back(data, call, flight);
    }
    if (current.shape && *result != CUDA_SUCCESS)
        ht_activity_untag(data->correlationId, 0);
    current.shape = 0;
    current.flight = NULL;
    ht_work_end();
}

void ht_synchronised(const CUpti_CallbackData *data) {
    ht_context *context = ht_context_get(data->context);
    if (!context)
        return;
    pthread_mutex_lock(&context->lock);
    context->counters.has_new_work = false;
    ht_counters_synchronised(context);
    ht_out_of_memory_renew_pool(context);
    ht_twin_loading_if_quiet(context);
    pthread_mutex_unlock(&context->lock);
}
