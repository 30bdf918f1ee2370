#include "inject/launch/counters.h"

#include <sched.h>

#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/launch/range_profiler.h"

static const uint64_t KERNEL_PATIENCE = HT_SECOND;

enum {
    MAX_ATTEMPTS = 3,
    // So early, an extra traced launch could leave no untraced one to measure the overhead by.
    FIRST_EXTRA_LAUNCH = 4,
};

// The context whose range is open. It stays open past a launch that outlasts our patience.
static ht_context *_Atomic counting_in;
static atomic_bool unavailable;

// Waiting around this launch then keeps nothing from running beside it.
static bool runs_alone(const ht_context *context, const ht_request *request) {
    return !context->counters.has_new_work || (context->counters.sole_stream == request->stream &&
                                               !(request->flags & HT_LAUNCH_DEPENDENT));
}

bool ht_counters_wanted(const ht_target *target, const ht_request *request, bool chosen) {
    const ht_inject_options *options = ht_options();
    if (options->metrics == HT_METRICS_OFF || unavailable || target->state != HT_TARGET_READY ||
        target->counter_failures >= MAX_ATTEMPTS)
        return false;
    if (options->metrics == HT_METRICS_ON)
        return chosen && (options->exact || target->counted_launches < 2);
    bool may_add = !options->exact && target->schedule.seen > FIRST_EXTRA_LAUNCH;
    return !target->counted_launches && target->synchronised_after && target->warm &&
           options->launch_every == 1 && (chosen || may_add) &&
           runs_alone(target->context, request);
}

static void give_up(const ht_error *error) {
    unavailable = true;
    ht_post_note(HT_NOTE_METRICS_UNAVAILABLE, NULL, "%s", error->message);
}

void ht_counters_synchronised(ht_context *context) {
    ht_target *last = context->counters.last_launched;
    bool learns = ht_options()->metrics == HT_METRICS_AUTO && !unavailable && last && last->warm &&
                  !last->synchronised_after && last->counter_failures < MAX_ATTEMPTS;
    if (!learns && counting_in != context)
        return;
    ht_scope scope = ht_scope_enter(context->handle);
    // What the program waited for may have been another stream.
    bool quiet = ht_context_is_quiet(context);
    if (learns) {
        last->synchronised_after = quiet;
        last->counter_failures += !quiet;
    }
    if (quiet && counting_in == context) {
        ht_range_discard();
        counting_in = NULL;
    }
    ht_scope_leave(scope);
}

bool ht_counters_begin(ht_target *target, CUstream stream) {
    ht_context *context = target->context, *nobody = NULL;
    if (!atomic_compare_exchange_strong(&counting_in, &nobody, context))
        return false;
    ht_error error;
    ht_scope scope = ht_scope_enter(NULL);
    // The worker's copies would count as the kernel's traffic.
    bool alone = ht_context_wait_quiet(context, stream) && ht_context_wait_read(context, HT_SECOND);
    bool begun = alone && ht_range_begin(context->handle, context->device, &error);
    ht_scope_leave(scope);
    target->counted_launches += begun;
    target->counter_failures += !begun;
    if (alone && !begun)
        give_up(&error);
    if (!alone && ht_options()->metrics == HT_METRICS_ON)
        ht_post_note(HT_NOTE_METRICS_UNAVAILABLE, target->name,
                     "other work was running at its launch, and would have been counted too");
    if (!begun)
        counting_in = NULL;
    return begun;
}

// Spins, since the range's elapsed cycles include the time until we notice.
static CUresult wait_for_kernel(CUstream stream) {
    uint64_t deadline = ht_steady_ns() + KERNEL_PATIENCE;
    CUresult state;
    while ((state = ht_cuda_api.cuStreamQuery(stream)) == CUDA_ERROR_NOT_READY &&
           ht_steady_ns() < deadline)
        sched_yield();
    return state;
}

void ht_counters_end(ht_context *context, CUstream stream, uint64_t correlation, bool launched) {
    ht_scope scope = ht_scope_enter(NULL);
    CUresult state = wait_for_kernel(stream);
    ht_error error;
    if (state == CUDA_ERROR_NOT_READY) {
        context->counters.last_launched->counter_failures = MAX_ATTEMPTS;
        ht_post_note(HT_NOTE_METRICS_UNAVAILABLE, context->counters.last_launched->name,
                     "it ran for over a second, and waiting longer could have held up a launch "
                     "that it needs");
    } else if (state != CUDA_SUCCESS || !launched) {
        ht_range_discard();
    } else if (!ht_range_end(correlation, &error)) {
        give_up(&error);
    }
    if (state != CUDA_ERROR_NOT_READY)
        counting_in = NULL;
    ht_scope_leave(scope);
}
