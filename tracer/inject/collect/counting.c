#include "inject/collect/counting.h"

#include "inject/collect/activity.h"
#include "inject/collect/heartbeat.h"
#include "inject/collect/range_profiler.h"
#include "inject/host/host.h"
#include "inject/host/output.h"

// How long a counted kernel may go unseen by the watchdog.
static const uint64_t KERNEL_PATIENCE = HT_SECOND;
static const uint64_t WORKER_PATIENCE = 2 * HT_SECOND;
static const uint64_t RETRY_INTERVAL = 200 * HT_MILLISECOND;

ht_allowance ht_counting_waits = {.base_ns = 5 * HT_SECOND, .percent = 2};

static ht_context *_Atomic open_in, *_Atomic held_in;
static atomic_bool unavailable, is_to_let_go;
static _Atomic uint64_t next_try_ns; // to let go
static struct {
    ht_known_shape *shape;
    bool is_traced;
    uint64_t key;                 // see ht_work_key
    _Atomic uint64_t launched_ns; // 0 until the launch call is over
    _Atomic uint64_t next_look_ns;
    atomic_bool is_spoiled;
} range;

ht_context *ht_counting_context(void) {
    ht_context *context = open_in;
    return context && !context->destroyed ? context : NULL;
}

bool ht_counting_is_taken(const ht_context *asking) {
    const ht_context *holder = held_in;
    return ht_counting_context() || (holder && holder != asking && !holder->destroyed);
}

bool ht_counting_is_available(void) {
    return !unavailable;
}

void ht_counting_renew(void) {
    if (!ht_counting_is_taken(NULL))
        ht_range_renew();
    unavailable = false;
}

uint64_t ht_counting_patience_ns(void) {
    return ht_options()->metrics == HT_METRICS_ON ? 2 * HT_SECOND : 100 * HT_MILLISECOND;
}

static void give_up(const ht_error *error) {
    unavailable = true;
    ht_post_note(HT_NOTE_METRICS_UNAVAILABLE, NULL, "%s", error->message);
}

static void forget_range(void) {
    range.launched_ns = range.next_look_ns = 0;
    range.is_spoiled = false;
    open_in = NULL;
}

bool ht_counting_open(ht_known_shape *shape, bool is_traced) {
    ht_context *context = shape->set->context, *nobody = NULL;
    if (!atomic_compare_exchange_strong(&open_in, &nobody, context))
        return false;
    ht_context *holder = atomic_exchange(&held_in, NULL);
    if (holder && holder != context)
        ht_range_forget();
    ht_error error;
    range.shape = shape;
    range.is_traced = is_traced;
    if (ht_range_begin(context->handle, context->device, &error))
        return true;
    give_up(&error);
    forget_range();
    return false;
}

void ht_counting_launched(uint64_t key, bool succeeded) {
    range.key = key;
    if (succeeded) {
        range.launched_ns = ht_steady_ns();
        return;
    }
    ht_scope scope = ht_scope_enter(NULL);
    ht_range_discard();
    ht_scope_leave(scope);
    forget_range();
}

void ht_counting_explain(ht_known_shape *shape, bool is_traced, const char *why) {
    shape->progress.not_counted = shape->set->not_counted = why;
    shape->revision++;
    if (is_traced)
        ht_post_note(HT_NOTE_METRICS_UNAVAILABLE, shape->set->name, "%s", why);
}

static void spoil(const char *why) {
    if (!atomic_exchange(&range.is_spoiled, true))
        ht_counting_explain(range.shape, range.is_traced, why);
}

void ht_counting_spoil(ht_context *context) {
    if (open_in == context && range.launched_ns)
        spoil("the program added other work while the kernel ran, which would have been counted "
              "too. Synchronise after its launch");
}

// CUPTI runs work of its own when a range closes. On the worker, that is in none of the program's
// calls, and so cannot be taken for theirs.
static void await_closing(ht_context *context) {
    uint64_t launched_ns = open_in == context ? range.launched_ns : 0;
    range.next_look_ns = 0;
    ht_stall_begin();
    uint64_t start = ht_steady_ns();
    pthread_mutex_unlock(&context->lock);
    while (((launched_ns && range.launched_ns == launched_ns) || is_to_let_go) &&
           ht_steady_ns() - start < WORKER_PATIENCE)
        ht_sleep(100 * HT_MICROSECOND);
    is_to_let_go = false;
    ht_counting_waits.spent_ns += ht_steady_ns() - start;
    pthread_mutex_lock(&context->lock);
}

void ht_counting_make_way(ht_context *context) {
    if (open_in != context || range.is_spoiled)
        return;
    ht_scope scope = ht_scope_enter(context->handle);
    ht_stall_begin();
    if (ht_context_wait_idle(context, ht_counting_patience_ns()))
        await_closing(context);
    ht_scope_leave(scope);
    ht_counting_spoil(context);
}

void ht_counting_synchronised(ht_context *context) {
    if (open_in != context && (held_in != context || ht_steady_ns() < next_try_ns))
        return;
    ht_scope scope = ht_scope_enter(context->handle);
    // What the program waited for may have been another stream.
    if (ht_context_is_quiet(context)) {
        is_to_let_go = true;
        await_closing(context);
    } else {
        next_try_ns = ht_steady_ns() + RETRY_INTERVAL;
    }
    ht_scope_leave(scope);
}

static void close_range(ht_context *context) {
    uint64_t start = ht_wall_ns();
    ht_known_shape *shape = ht_shape_resolve(range.shape);
    ht_error error;
    bool has_ended = !range.is_spoiled && ht_range_end(range.key, &error);
    if (!has_ended && !range.is_spoiled)
        give_up(&error);
    if (has_ended && !range.is_traced) {
        shape->progress.counted = range.key;
        held_in = context;
    } else {
        ht_range_discard();
    }
    shape->revision++;
    HT_DEBUG("closed the counters in %.1f ms", (double)(ht_wall_ns() - start) / HT_MILLISECOND);
    shape->set->is_uncountable |= range.is_spoiled;
    forget_range();
}

bool ht_counting_close(ht_context *context) {
    uint64_t start = ht_steady_ns();
    bool is_idle = ht_context_wait_idle(context, ht_counting_patience_ns());
    if (is_idle)
        close_range(context);
    else
        ht_counting_spoil(context);
    ht_counting_waits.spent_ns += ht_steady_ns() - start;
    return is_idle;
}

static void close_on_worker(ht_context *context) {
    uint64_t start = ht_wall_ns();
    ht_heartbeat();
    close_range(context);
    ht_heartbeat();
    ht_activity_hide_stretch(context->device, start, ht_wall_ns());
}

static void close_if_idle(ht_context *context) {
    if (ht_steady_ns() < range.next_look_ns || pthread_mutex_trylock(&context->lock))
        return;
    ht_scope scope = ht_scope_enter(context->handle);
    if (open_in == context && ht_context_is_quiet(context))
        close_on_worker(context);
    else if (range.is_spoiled)
        range.next_look_ns = ht_steady_ns() + RETRY_INTERVAL;
    ht_scope_leave(scope);
    pthread_mutex_unlock(&context->lock);
}

static void let_go_if_idle(bool giving_up) {
    ht_context *context = held_in;
    if (!giving_up && !is_to_let_go)
        return;
    if (context && !context->destroyed) {
        if (pthread_mutex_trylock(&context->lock))
            return;
        uint64_t start = ht_wall_ns();
        ht_scope scope = ht_scope_enter(context->handle);
        if (held_in == context && ht_context_is_quiet(context)) {
            ht_range_discard();
            held_in = NULL;
            ht_activity_hide_stretch(context->device, start, ht_wall_ns());
        }
        ht_scope_leave(scope);
        pthread_mutex_unlock(&context->lock);
    }
    is_to_let_go = false;
}

ht_context *ht_counting_tend(bool giving_up) {
    uint64_t launched_ns = range.launched_ns;
    ht_context *context = ht_counting_context();
    if (launched_ns && context)
        close_if_idle(context);
    if (!launched_ns || !context || range.launched_ns != launched_ns) {
        let_go_if_idle(giving_up);
        return NULL;
    }
    if (giving_up || ht_steady_ns() - launched_ns > KERNEL_PATIENCE)
        spoil("the kernel ran for over a second, and then had to be watched for a hang");
    return range.is_spoiled ? NULL : context;
}
