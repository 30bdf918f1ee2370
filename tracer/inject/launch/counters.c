#include "inject/launch/counters.h"

#include "inject/collect/counting.h"
#include "inject/collect/windows.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/shapes/family.h"
#include "inject/shapes/gate.h"

enum {
    MAX_ATTEMPTS = 3,
    // So early, an extra traced launch could leave no untraced one to measure the overhead by.
    FIRST_EXTRA_LAUNCH = 4,
    WARM_LAUNCH = 3, // counting from 1
    MANY_CTAS = 32,  // for each SM
};

// A kernel that is not patched is worth its counters from this share of the GPU's time, and from
// this length. A long one would outlast the patience of the call after it.
static const double LEAST_SHARE = 0.0005, LARGE_SHARE = 0.01;
static const uint64_t SHORTEST_LAUNCH_NS = 5 * HT_MICROSECOND;
static const uint64_t RESERVED_NS = HT_SECOND;
static const uint64_t LONGEST_LAUNCH_NS = 50 * HT_MILLISECOND;

static const char OTHER_WORK[] =
    "other work was running at its launch, and would have been counted too";

void ht_counters_before_call(CUcontext current) {
    ht_context *context = ht_context_find(current);
    context = context && context->parent ? context->parent : context;
    if (!context || (ht_counting_context() != context && !context->counters.is_reserved))
        return;
    pthread_mutex_lock(&context->lock);
    ht_counting_make_way(context);
    pthread_mutex_unlock(&context->lock);
}

// Waiting around this launch then keeps nothing from running beside it.
static bool runs_alone(const ht_context *context, const ht_request *request) {
    return !context->counters.new_work || (context->counters.sole_stream == request->stream &&
                                           !(request->flags & HT_LAUNCH_DEPENDENT));
}

bool ht_counters_may_wait(const ht_context *context, CUstream stream) {
    return ht_options()->metrics != HT_METRICS_OFF && ht_counting_is_available() &&
           !context->is_timing && runs_alone(context, &(ht_request){.stream = stream}) &&
           ht_allowance_left_ns(&ht_counting_waits);
}

static bool may_try(const ht_shape_set *set) {
    return ht_options()->metrics != HT_METRICS_OFF && ht_counting_is_available() &&
           !set->is_uncountable && set->counter_failures < MAX_ATTEMPTS;
}

static bool is_due(const ht_known_shape *shape, const ht_request *request, bool is_warm,
                   bool chosen) {
    const ht_inject_options *options = ht_options();
    const ht_shape_progress *progress = &shape->progress;
    const ht_context *context = shape->set->context;
    if (options->metrics == HT_METRICS_ON)
        return chosen && (options->exact || progress->counted_launches < 2);
    bool may_add = !options->exact && progress->schedule.seen > FIRST_EXTRA_LAUNCH;
    // Where the program times several launches together, the wait would be in all of its figure.
    return !progress->counted_launches && progress->is_waited_for && is_warm &&
           options->launch_every == 1 && (chosen || may_add) && runs_alone(context, request) &&
           (!context->is_timing || progress->ended_timed_stretch) &&
           ht_allowance_left_ns(&ht_counting_waits);
}

// Why the counts would not be those of this launch, or NULL.
static const char *obstacle(const ht_context *context, CUstream stream) {
    if (context->is_under_mps)
        return "the GPU is shared through MPS, so other processes' work would be counted too";
    if (ht_stream_is_green(stream))
        return "the kernel ran in a green context, and the counters are those of the whole GPU";
    return NULL;
}

static bool is_possible(ht_known_shape *shape, const ht_request *request, bool is_traced) {
    const char *why_not = obstacle(shape->set->context, request->stream);
    if (why_not) {
        shape->set->counter_failures++;
        ht_counting_explain(shape, is_traced, why_not);
    }
    return !why_not;
}

bool ht_counters_wanted(ht_known_shape *shape, const ht_request *request, bool is_warm,
                        bool chosen) {
    return may_try(shape->set) && ht_windows_are_open() &&
           is_due(shape, request, is_warm, chosen) && is_possible(shape, request, true);
}

static bool is_hot(const ht_known_shape *shape) {
    const struct ht_family_progress *kin = &shape->family->progress;
    // A benchmark, or the warm-up before a capture, may be over before the timeline has a launch.
    if (!kin->timed_launches)
        return ht_volume(shape->record.grid) / (shape->progress.is_waited_for ? 1 : MANY_CTAS) >=
               shape->set->context->sm_count;
    return kin->gpu_ns >= SHORTEST_LAUNCH_NS * kin->timed_launches &&
           ht_share_of_gpu_time(kin->gpu_ns) >= LEAST_SHARE;
}

// Counters make the launch run alone. By default that is only done where it did anyway.
static const char *objection(const ht_known_shape *shape, const ht_request *request) {
    const struct ht_family_progress *kin = &shape->family->progress;
    const ht_context *context = shape->set->context;
    const ht_context_counters *recent = &context->counters;
    if (kin->launches < WARM_LAUNCH)
        return "it ran fewer than 3 times; name it with -k";
    if (!ht_windows_are_open())
        return "it ran while the timeline was off; name it with -k";
    if (!is_hot(shape))
        return "it had taken too little of the GPU's time when it last ran; name it with -k";
    if (ht_family_has_counted(shape))
        return "another shape of its grid was counted in its place; name it with -k";
    if (ht_options()->metrics == HT_METRICS_ON)
        return NULL;
    if (kin->gpu_ns > LONGEST_LAUNCH_NS * kin->timed_launches)
        return "it runs for so long that other work would have been held up; use --metrics";
    if (context->is_timing)
        return "the program was timing it with events; use --metrics";
    if ((recent->new_work && recent->sole_stream != request->stream) ||
        recent->last_mixed_work >= kin->last_work)
        return "the program was using other streams too; use --metrics";
    // Launches come in no order of size, so some of the allowance is kept for the large ones.
    uint64_t reserved = ht_share_of_gpu_time(kin->gpu_ns) < LARGE_SHARE ? RESERVED_NS : 0;
    return ht_allowance_left_ns(&ht_counting_waits) > reserved
               ? NULL
               : "counters had held the program up for long enough; use --metrics";
}

static bool is_named(ht_shape_set *set) {
    if (set->filter.options != ht_options())
        set->filter.matches = ht_options_match_kernel(set->name);
    set->filter.options = ht_options();
    return set->filter.matches;
}

// A named kernel's first launch may be its only one, and a later one is warm.
static bool is_named_launch(ht_shape_progress *progress) {
    bool is_chosen = ht_schedule_step(&progress->schedule);
    if (is_chosen)
        ht_schedule_traced(&progress->schedule);
    return is_chosen && progress->counted_launches < 2;
}

bool ht_counters_wanted_untraced(ht_known_shape *shape, const ht_request *request) {
    const ht_inject_options *options = ht_options();
    ht_shape_progress *progress = &shape->progress;
    if (options->metrics == HT_METRICS_OFF)
        progress->not_counted = "counters were turned off";
    else if (!ht_counting_is_available())
        progress->not_counted = NULL; // a note says why
    else if (!may_try(shape->set))
        progress->not_counted = shape->set->not_counted;
    if (!may_try(shape->set) || shape->flags & HT_SHAPE_MIXED ||
        (progress->counted_launches && !options->has_kernel_filter))
        return false;
    const char *why_not = is_named(shape->set) ? ht_gate_reason() : "--kernel does not match it";
    if (!why_not && !options->has_kernel_filter)
        why_not = objection(shape, request);
    else if (!why_not && !is_named_launch(progress))
        return false;
    else if (!why_not && !ht_allowance_left_ns(&ht_counting_waits))
        why_not = "counters had held the program up for long enough; name fewer kernels";
    if (why_not)
        progress->not_counted = why_not;
    return !why_not && is_possible(shape, request, false);
}

void ht_counters_launched(ht_known_shape *shape) {
    ht_context *context = shape->set->context;
    shape->family->progress.last_work = context->blocking.work_count;
    shape->progress.ended_timed_stretch = false;
    context->counters.last_launched = shape;
}

void ht_counters_synchronised(ht_context *context) {
    ht_counting_synchronised(context);
    ht_known_shape *last = context->counters.last_launched;
    if (ht_options()->metrics != HT_METRICS_AUTO || !last)
        return;
    last->progress.ended_timed_stretch |= context->is_timing && context->counters.new_work == 1;
    if (last->progress.is_waited_for || !may_try(last->set) ||
        (last->set->has_pipeline && !last->progress.traced))
        return;
    ht_scope scope = ht_scope_enter(context->handle);
    // What the program waited for may have been another stream.
    last->progress.is_waited_for = ht_context_is_quiet(context);
    if (!last->progress.is_waited_for) {
        last->set->counter_failures++;
        last->set->not_counted = OTHER_WORK;
    }
    ht_scope_leave(scope);
}

bool ht_counters_begin(ht_known_shape *shape, bool is_traced) {
    ht_shape_set *set = shape->set;
    if (ht_counting_is_taken(set->context))
        return false;
    static atomic_bool is_set_up;
    uint64_t start = ht_steady_ns();
    ht_stall_begin();
    ht_scope scope = ht_scope_enter(NULL);
    // The worker's copies would count as the kernel's traffic.
    bool alone = ht_context_wait_idle(set->context, ht_counting_patience_ns()) &&
                 ht_context_wait_read(set->context, HT_SECOND);
    bool begun = alone && ht_counting_open(shape, is_traced);
    ht_scope_leave(scope);
    // The first takes seconds on a busy host, and would leave none of the allowance to the rest.
    if (!begun || atomic_exchange(&is_set_up, true))
        ht_counting_waits.spent_ns += ht_steady_ns() - start;
    shape->progress.counted_launches += begun;
    if (begun && !is_traced)
        ht_family_counted(shape);
    shape->progress.not_counted = alone ? NULL : OTHER_WORK;
    set->counter_failures += !begun;
    if (!alone && (ht_options()->metrics == HT_METRICS_ON || !may_try(set)))
        ht_counting_explain(shape, is_traced, OTHER_WORK);
    return begun;
}
