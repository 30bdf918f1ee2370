#include "inject/launch/counters.h"

#include "inject/collect/counting.h"
#include "inject/host/host.h"
#include "inject/host/output.h"

enum {
    MAX_ATTEMPTS = 3,
    // So early, an extra traced launch could leave no untraced one to measure the overhead by.
    FIRST_EXTRA_LAUNCH = 4,
};

void ht_counters_before_call(CUcontext current) {
    ht_context *context = ht_counting_context();
    if (!context || ht_context_get(current) != context)
        return;
    pthread_mutex_lock(&context->lock);
    ht_counting_make_way(context);
    pthread_mutex_unlock(&context->lock);
}

// Waiting around this launch then keeps nothing from running beside it.
static bool runs_alone(const ht_context *context, const ht_request *request) {
    return !context->counters.has_new_work || (context->counters.sole_stream == request->stream &&
                                               !(request->flags & HT_LAUNCH_DEPENDENT));
}

static bool may_try(const ht_target *target) {
    return ht_options()->metrics != HT_METRICS_OFF && ht_counting_is_available() &&
           !target->is_uncountable && target->counter_failures < MAX_ATTEMPTS;
}

static bool is_due(const ht_target *target, const ht_request *request, bool chosen) {
    const ht_inject_options *options = ht_options();
    if (options->metrics == HT_METRICS_ON)
        return chosen && (options->exact || target->counted_launches < 2);
    bool may_add = !options->exact && target->schedule.seen > FIRST_EXTRA_LAUNCH;
    return !target->counted_launches && target->synchronised_after && target->warm &&
           options->launch_every == 1 && (chosen || may_add) &&
           runs_alone(target->context, request);
}

// Why the counts would not be those of this launch, or NULL.
static const char *obstacle(const ht_context *context, CUstream stream) {
    if (context->is_under_mps)
        return "the GPU is shared through MPS, so other processes' work would be counted too";
    if (ht_stream_is_green(stream))
        return "the kernel ran in a green context, and the counters are those of the whole GPU";
    return NULL;
}

bool ht_counters_wanted(ht_target *target, const ht_request *request, bool chosen) {
    if (target->state != HT_TARGET_READY || !may_try(target) || !is_due(target, request, chosen))
        return false;
    const char *why_not = obstacle(target->context, request->stream);
    if (why_not) {
        target->counter_failures++;
        ht_post_note(HT_NOTE_METRICS_UNAVAILABLE, target->name, "%s", why_not);
    }
    return !why_not;
}

void ht_counters_synchronised(ht_context *context) {
    ht_counting_synchronised(context);
    ht_target *last = context->counters.last_launched;
    if (ht_options()->metrics != HT_METRICS_AUTO || !last || !last->warm ||
        last->synchronised_after || !may_try(last))
        return;
    ht_scope scope = ht_scope_enter(context->handle);
    // What the program waited for may have been another stream.
    last->synchronised_after = ht_context_is_quiet(context);
    last->counter_failures += !last->synchronised_after;
    ht_scope_leave(scope);
}

bool ht_counters_begin(ht_target *target) {
    if (ht_counting_context())
        return false;
    ht_context *context = target->context;
    ht_scope scope = ht_scope_enter(NULL);
    // The worker's copies would count as the kernel's traffic.
    bool alone = ht_context_wait_idle(context, ht_counting_patience_ns()) &&
                 ht_context_wait_read(context, HT_SECOND);
    bool begun = alone && ht_counting_open(target);
    ht_scope_leave(scope);
    target->counted_launches += begun;
    target->counter_failures += !begun;
    if (!alone && (ht_options()->metrics == HT_METRICS_ON || !may_try(target)))
        ht_post_note(HT_NOTE_METRICS_UNAVAILABLE, target->name,
                     "other work was running at its launch, and would have been counted too");
    return begun;
}
