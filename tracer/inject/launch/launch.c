#include "inject/launch/launch.h"

#include "inject/collect/activity.h"
#include "inject/collect/blocked_launch.h"
#include "inject/collect/counting.h"
#include "inject/collect/watchdog.h"
#include "inject/collect/windows.h"
#include "inject/collect/worker.h"
#include "inject/host/host.h"
#include "inject/kernels/marked_twin.h"
#include "inject/kernels/twin_loading.h"
#include "inject/launch/blocking_calls.h"
#include "inject/launch/counters.h"
#include "inject/launch/out_of_memory.h"
#include "inject/shapes/budget.h"
#include "inject/shapes/gate.h"

// From a call's entry to its exit.
static _Thread_local ht_context *working_in;
static _Thread_local struct {
    ht_request request;
    ht_known_shape *shape; // NULL if the launch has no tag
    ht_flight *flight;
    bool counted; // the context then stays locked
    bool is_captured;
} current;

void ht_work_begin(ht_context *context, CUstream stream) {
    ht_context_counters *recent = &context->counters;
    ht_work_end();
    ht_counting_spoil(context);
    context->open_calls++;
    uint64_t number = ++context->blocking.work_count;
    recent->last_launched = NULL;
    recent->sole_stream = !recent->new_work++ || recent->sole_stream == stream ? stream : NULL;
    if (!recent->sole_stream)
        recent->last_mixed_work = number;
    ht_watchdog_work(context);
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
    ht_work_begin(context, NULL);
    pthread_mutex_unlock(&context->lock);
}

bool ht_launch_admit(ht_target *target, ht_known_shape *shape) {
    target->launches++;
    target->context->watchdog.last_pipeline = target;
    if (target->state == HT_TARGET_REFUSED && ht_gate_is_open())
        ht_target_step(target); // so that the launches which it misses are counted
    if (target->state == HT_TARGET_REFUSED || target->state == HT_TARGET_GONE) {
        shape->progress.not_traced = target->why_not;
        return false;
    }
    const char *closed = ht_gate_reason();
    if (closed)
        ht_gate_count_missed();
    const char *unchosen = ht_options()->exact
                               ? "--launch-skip and --launch-count chose none of its launches"
                               : "it was in no traced replay of its graph";
    if (!target->why_not || (!closed && ht_options()->exact && !target->schedule.seen))
        target->why_not = closed ? closed : unchosen;
    if (!shape->progress.not_traced || (!closed && ht_options()->exact && !shape->progress.dropped))
        shape->progress.not_traced = closed ? closed : unchosen;
    return !closed;
}

bool ht_launch_is_in_budget(ht_target *target, ht_known_shape *shape) {
    const char *why_not = ht_budget_admit(shape);
    if (why_not)
        shape->progress.not_traced = target->why_not = why_not;
    return !why_not;
}

bool ht_launch_is_ready(ht_target *target) {
    if (target->state == HT_TARGET_PATCHING && !target->context->kernels.failed_waits)
        target->why_not = "it was still being patched, and the program was not kept waiting. The "
                          "next run will find it in the cache";
    else if (target->state < HT_TARGET_READY)
        target->why_not = "the GPU was never idle before a chosen launch, and loading a patched "
                          "kernel while others run could deadlock the program";
    return target->state == HT_TARGET_READY;
}

ht_target *ht_launch_outline(ht_target *target) {
    bool is_ready = target->outline && target->outline->state == HT_TARGET_READY;
    return is_ready && ht_options()->adds_outlines ? ht_target_extra(target, &target->outline)
                                                   : NULL;
}

void ht_launch_drop(const ht_target *target, ht_known_shape *shape, bool counted) {
    shape->progress.not_traced = target->why_not;
    shape->progress.dropped += counted;
    shape->revision += counted;
}

static ht_flight *open_flight(ht_target *target, ht_known_shape *shape) {
    if (!target || !ht_launch_is_ready(target))
        return NULL;
    ht_scope scope = ht_scope_enter(NULL);
    ht_flight *flight = ht_flight_open(target, &current.request, shape, UINT64_MAX);
    ht_scope_leave(scope);
    return flight;
}

static ht_flight *choose_outline(ht_target *target, ht_known_shape *shape) {
    ht_flight *flight = open_flight(ht_launch_outline(target), shape);
    if (flight)
        ht_schedule_traced(&shape->progress.outline_schedule);
    else
        ht_schedule_missed(&shape->progress.outline_schedule);
    return flight;
}

static ht_flight *choose_marked(ht_target *target, ht_known_shape *shape) {
    ht_target *marked = ht_marked_twin_due(target, shape);
    shape->progress.marked_tries += marked != NULL;
    return open_flight(marked, shape);
}

// Launches that the user named are counted by kernel, and otherwise by shape.
static ht_flight *choose(ht_target *target, ht_known_shape *shape) {
    const ht_request *request = &current.request;
    bool exact = ht_options()->exact;
    if (!ht_launch_admit(target, shape) || (!exact && !ht_launch_is_in_budget(target, shape)))
        return NULL;
    ht_schedule *schedule = exact ? &target->schedule : &shape->progress.schedule;
    // A module that is loaded again has the same shapes, and a new twin.
    bool chosen =
        exact ? ht_target_step(target) : ht_schedule_step(schedule) || !target->was_chosen;
    bool wants_outline =
        ht_options()->adds_outlines && ht_schedule_step_outline(&shape->progress.outline_schedule);
    ht_urgency urgency = ht_twin_loading_urgency(target, chosen);
    // Loading ahead of a chosen launch lets that one run with no wait before it.
    if (chosen || ht_schedule_has_more(schedule))
        ht_twin_loading_want(target);
    ht_twin_loading_before(target->context, request->stream, urgency);
    if (ht_schedule_is_near(schedule))
        ht_windows_need();
    chosen = chosen && ht_flight_await_first(shape, schedule);
    bool wants_counters = target->state == HT_TARGET_READY &&
                          ht_counters_wanted(shape, request, target->warm, chosen);
    if (!chosen && !wants_counters)
        return wants_outline ? choose_outline(target, shape) : choose_marked(target, shape);
    ht_flight *flight = open_flight(target, shape);
    if (chosen && flight)
        ht_schedule_traced(schedule);
    else if (chosen)
        ht_launch_drop(target, shape, ht_schedule_missed(schedule));
    current.counted = flight && wants_counters && ht_counters_begin(shape, true);
    if (current.counted)
        flight->launch.flags |= HT_LAUNCH_COUNTED;
    return flight;
}

static ht_known_shape *find_shape(ht_callee callee) {
    if (callee.shapes && ht_request_is_whole(&current.request, &callee.shapes->signature))
        return ht_shape_set_find(callee.shapes, &current.request);
    if (callee.target && !callee.target->why_not)
        callee.target->why_not = "it was launched with fewer arguments than it has parameters";
    return NULL;
}

static void consider(ht_target *target, ht_known_shape *shape, uint32_t correlation) {
    ht_shape_launched(shape);
    ht_flight *flight = current.flight = target ? choose(target, shape) : NULL;
    if (!flight && ht_target_never_runs_twin(target))
        current.counted =
            ht_counters_wanted_untraced(shape, &current.request) && ht_counters_begin(shape, false);
    ht_activity_tag(correlation, 0, shape,
                    (flight ? HT_ACTIVITY_TRACED : 0) |
                        (current.counted ? HT_ACTIVITY_COUNTED : 0));
    if (flight)
        flight->launch.correlation = correlation;
    if (current.counted || (flight && flight->target->twin.copies_constants))
        ht_activity_hide_extras(correlation);
    if (target)
        ht_target_note_refusal(target);
}

void ht_launch_enter(const CUpti_CallbackData *data, ht_launch_call call, bool per_thread) {
    current.shape = NULL;
    current.flight = NULL;
    ht_context *context = ht_context_get(data->context);
    if (!context || !ht_swap_read(call, data->functionParams, per_thread, &current.request))
        return;
    // A captured launch stays as it is; it is traced when its graph runs.
    current.is_captured = ht_stream_is_capturing(current.request.stream);
    if (current.is_captured)
        return;
    ht_blocking_calls_launch(context, &current.request);
    pthread_mutex_lock(&context->lock);
    ht_counting_make_way(context); // another thread may have had the lock for a counted launch
    ht_callee callee = ht_callee_find(context, current.request.handle);
    current.shape = ht_options_are_paused() ? NULL : find_shape(callee);
    if (current.shape)
        consider(callee.target, current.shape, data->correlationId);
    else if (callee.target)
        callee.target->launches++;
    ht_work_begin(context, current.request.stream);
    if (current.shape)
        ht_counters_launched(current.shape);
    // Counters take in all of the context's work. So a counted launch holds the lock across the
    // driver's call, to keep other threads' work out, and ht_launch_exit releases it.
    if (!current.counted) {
        pthread_mutex_unlock(&context->lock);
        ht_windows_open_if_needed();
    }
    if (current.flight)
        ht_swap_write(call, data->functionParams, current.flight->target->twin_function,
                      current.flight->arguments, NULL);
    if (current.flight && !current.counted)
        ht_worker_watch(current.flight);
}

// After the driver's call, which has loaded the kernel: nothing is loaded for us in a capture.
static void note_captured(ht_context *context) {
    current.request.stream = NULL;
    pthread_mutex_lock(&context->lock);
    ht_scope scope = ht_scope_enter(NULL);
    ht_known_shape *shape = find_shape(ht_callee_find(context, current.request.handle));
    if (shape)
        ht_shape_captured(shape);
    ht_scope_leave(scope);
    pthread_mutex_unlock(&context->lock);
}

// The program gets the original's launch, and the original's result.
static void fall_back(const CUpti_CallbackData *data, ht_launch_call call, ht_flight *flight) {
    CUresult *result = data->functionReturnValue;
    ht_target *target = flight->target;
    ht_driver_succeeded(*result, data->functionName);
    ht_flight_close(flight);
    ht_activity_tag(data->correlationId, 0, current.shape, 0);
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
        ht_context *context = current.shape->set->context;
        ht_counting_launched(data->correlationId, *result == CUDA_SUCCESS);
        pthread_mutex_unlock(&context->lock);
        current.counted = false;
        ht_worker_wake();
    }
    if (flight) {
        ht_swap_write(call, data->functionParams, current.request.handle,
                      current.request.parameters, current.request.extra);
        bool has_faulted = ht_blocked_launch_take_back(flight, *result);
        if (*result == CUDA_SUCCESS || has_faulted) {
            ht_flight_describe(flight, &current.request);
            ht_worker_follow(flight);
        } else {
            fall_back(data, call, flight);
        }
    }
    if (current.shape && *result != CUDA_SUCCESS)
        ht_activity_untag(data->correlationId, 0);
    ht_context *context = current.is_captured ? ht_context_get(data->context) : NULL;
    if (context && *result == CUDA_SUCCESS && ht_worker_is_running())
        note_captured(context);
    current.shape = NULL;
    current.flight = NULL;
    current.is_captured = false;
    ht_work_end();
}

void ht_synchronised(const CUpti_CallbackData *data) {
    ht_context *context = ht_context_get(data->context);
    if (!context)
        return;
    pthread_mutex_lock(&context->lock);
    ht_counters_synchronised(context);
    ht_flights_synchronised(context);
    context->counters.new_work = 0;
    context->is_timing = false;
    ht_windows_synchronised();
    ht_out_of_memory_renew_pool(context);
    ht_twin_loading_synchronised(context);
    ht_marked_twins_synchronised(context);
    pthread_mutex_unlock(&context->lock);
}
