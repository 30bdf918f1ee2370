#include "inject/collect/worker.h"

#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "format/warnings.h"
#include "inject/collect/activity.h"
#include "inject/collect/blocked_launch.h"
#include "inject/collect/counting.h"
#include "inject/collect/graph_spans.h"
#include "inject/collect/heartbeat.h"
#include "inject/collect/readback.h"
#include "inject/collect/watchdog.h"
#include "inject/collect/windows.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/kernels/patcher.h"
#include "inject/shapes/gate.h"

static const uint64_t POLL_INTERVAL = HT_MILLISECOND;
static const uint64_t FLUSH_INTERVAL = 200 * HT_MILLISECOND;
// How long a kernel may keep others waiting with nothing else finishing.
static const uint64_t KERNEL_PATIENCE = 2 * HT_SECOND;
static const uint64_t PATCHER_PATIENCE = 5 * HT_SECOND;
static const uint64_t ABRUPT_PATIENCE = 200 * HT_MILLISECOND;
// How long the worker may show no sign of life before it is given up on.
static const uint64_t WORKER_PATIENCE = 2 * HT_SECOND;

// Shared. All atomic, since a signal handler may be the other side.
static atomic_bool running;
static pid_t owner;
static sem_t wake;
static ht_flight *_Atomic arrivals; // newest first
static _Atomic ht_ending ending;
static _Atomic uint64_t catch_ups_asked, catch_ups_done;
static void (*_Atomic errand)(void);

// The worker's own.
static ht_flight *flights, **flights_end = &flights;
static bool faulted, kept_one, condemned;
static void (*post_last_notes)(void);

static void admit_arrivals(void) {
    ht_flight *newest = atomic_exchange(&arrivals, NULL), *oldest = NULL;
    for (ht_flight *flight = newest, *older; flight; flight = older) {
        older = flight->next;
        flight->next = oldest;
        oldest = flight;
    }
    if (newest) {
        *flights_end = oldest;
        flights_end = &newest->next;
    }
}

static void mark_ended(uint64_t correlation, uint32_t graph_node) {
    admit_arrivals();
    for (ht_flight *flight = flights; flight; flight = flight->next)
        if (flight->launch.correlation == correlation && flight->launch.graph_node == graph_node)
            flight->ended = true;
}

static void explain_loss(ht_flight *flight, ht_launch_progress progress) {
    ht_target *target = flight->target;
    if (progress == HT_UNREADABLE) {
        // The oldest is the one that was running. Its code, or where it stood, may show why.
        bool has_race = !faulted && ht_warning_find(&target->twin.kernel, HT_WARNING_PEER_EXIT);
        if (!flight->watch.saved && (has_race || flight->watch.kept))
            ht_readback_write_failed(flight);
        faulted = true;
        kept_one |= flight->watch.saved || flight->watch.kept;
        target->why_not = "the GPU reported an error before its records were read";
        ht_post_note(
            HT_NOTE_PROBLEM, NULL,
            "the GPU reported an error (%s), so the launches in flight were lost%s. If the "
            "program runs cleanly by itself, please report this",
            ht_cuda_api_failure(), kept_one ? ", but for one that stood still" : "");
    } else if (progress == HT_NOT_STARTED && flight->ended) {
        ht_gate_shut();
        target->why_not = "its patched copy wrote no records";
        ht_post_note(HT_NOTE_PROBLEM, NULL,
                     "a launch ran without its probes, so tracing was turned off: this driver "
                     "does not let a kernel be swapped at launch. Please report its version");
    } else if (progress == HT_NOT_STARTED) {
        target->why_not = "the program ended before the launch began";
    }
}

static void take_up_hang(void) {
    if (!ht_options()->kill_on_hang)
        return;
    condemned = true;
    ending = HT_ENDING_ABRUPT;
}

// Returns whether the worker is done with it.
static bool visit(ht_flight *flight, bool last_chance, ht_launch_progress *progress) {
    ht_context *context = flight->target->context;
    *progress = HT_NOT_STARTED;
    if (context->destroyed)
        return true;
    bool is_final = last_chance || flight->ended;
    ht_scope scope = ht_scope_enter(context->handle);
    ht_heartbeat();
    if (last_chance && !flight->ended)
        ht_watchdog_last_look(flight);
    *progress = ht_snapshot_peek(flight, flight->warp_count - 1);
    if (*progress == HT_OVER || (is_final && *progress != HT_UNREADABLE))
        *progress = ht_readback_collect(flight, is_final);
    bool is_done = is_final || *progress == HT_OVER || *progress == HT_UNREADABLE;
    if (!is_done && ht_watchdog_look(flight))
        take_up_hang();
    if (is_done || (!flight->watch.saved && (*progress == HT_RUNNING || flight->watch.started)))
        context->blocking.seen_running_ns = ht_steady_ns();
    ht_scope_leave(scope);
    return is_done;
}

// It is now the oldest of its context's.
static void take_the_lead(const ht_flight *flight) {
    flight->target->context->blocking.oldest_work = flight->work_number;
    flight->target->context->blocking.oldest_stream = flight->stream;
}

static void pass_the_lead(ht_context *context) {
    admit_arrivals();
    const ht_flight *oldest = flights;
    while (oldest && oldest->target->context != context)
        oldest = oldest->next;
    if (oldest)
        take_the_lead(oldest);
    context->blocking.waited_in_vain = false;
}

// Returns how many left. With `giving_up`, so do all those of closing contexts, or all at the end.
static size_t sweep(bool giving_up) {
    admit_arrivals();
    size_t landed = 0;
    const ht_context *counted = ht_counting_tend(giving_up);
    for (ht_flight **link = &flights; *link;) {
        ht_flight *flight = *link;
        ht_context *context = flight->target->context;
        ht_launch_progress progress;
        if (context == counted ||
            !visit(flight, giving_up && (ending || context->closing), &progress)) {
            link = &flight->next;
            continue;
        }
        *link = flight->next;
        if (!*link)
            flights_end = link;
        explain_loss(flight, progress);
        ht_watchdog_forget(flight);
        if (progress == HT_OVER)
            ht_flight_close(flight);
        else
            ht_flight_abandon(flight);
        context->flights--;
        pass_the_lead(context);
        landed++;
    }
    return landed;
}

static void land_all(uint64_t patience) {
    uint64_t deadline = ht_steady_ns() + patience;
    for (admit_arrivals(); flights && ht_steady_ns() < deadline;)
        if (sweep(false))
            deadline = ht_steady_ns() + patience;
        else
            ht_sleep(POLL_INTERVAL);
    sweep(true);
}

static void write_timeline(void) {
    ht_heartbeat();
    ht_activity_write(mark_ended);
    ht_shapes_write(false);
    ht_output_flush();
}

// A launch's last warp exits a moment before CUPTI has its end.
static void fetch_timeline(bool forced) {
    ht_heartbeat();
    ht_sleep(POLL_INTERVAL);
    ht_activity_request(forced);
    write_timeline();
}

static void finish(void) {
    HT_DEBUG("finishing");
    ht_blocked_launch_look(true);
    land_all(ending == HT_ENDING_NORMAL ? KERNEL_PATIENCE : ABRUPT_PATIENCE);
    fetch_timeline(true);
    ht_graph_spans_post(true);
    post_last_notes();
    ht_targets_note_untraced();
    ht_shapes_write(true);
    ht_windows_end();
    ht_output_flush();
    if (ending == HT_ENDING_NORMAL && !faulted)
        ht_output_close();
    if (ending == HT_ENDING_ABRUPT) {
        ht_watchdog_check_untraced(true);
        ht_output_flush();
    }
    // So that the next run finds them in the cache.
    for (uint64_t deadline = ht_steady_ns() + PATCHER_PATIENCE;
         ending == HT_ENDING_NORMAL && ht_patcher_is_busy() && ht_steady_ns() < deadline;
         ht_sleep(POLL_INTERVAL))
        ht_heartbeat();
    ht_patcher_abandon();
    HT_DEBUG("finished");
}

static void rest(uint64_t ns) {
    uint64_t until = ht_wall_ns() + ns;
    sem_timedwait(&wake,
                  &(struct timespec){(time_t)(until / HT_SECOND), (long)(until % HT_SECOND)});
    while (!sem_trywait(&wake)) {
    }
}

static void *work(void *unused) {
    (void)unused;
    ht_in_tracer = true;
    pthread_setname_np(pthread_self(), "hopper-trace");
    uint64_t next_flush = ht_steady_ns() + FLUSH_INTERVAL;
    while (!ending) {
        uint64_t asked = catch_ups_asked;
        if (asked != catch_ups_done) {
            void (*run)(void) = errand;
            land_all(KERNEL_PATIENCE);
            fetch_timeline(false);
            if (run) {
                run();
                errand = NULL;
            }
            catch_ups_done = asked;
        }
        uint64_t start = ht_steady_ns();
        if (ht_blocked_launch_look(false))
            take_up_hang();
        bool is_blocked = ht_blocked_launch_exists(); // CUPTI might wait for that launch
        if (start >= next_flush && !is_blocked) {
            ht_windows_tend(flights || arrivals);
            ht_activity_request(false);
            write_timeline();
            if (!ht_options_are_paused())
                ht_watchdog_check_untraced(false);
            next_flush = ht_steady_ns() + FLUSH_INTERVAL;
        }
        // Polling takes at most a fifth of the time, however many launches are queued.
        if (!sweep(false))
            rest(flights || is_blocked || ht_counting_is_taken(NULL)
                     ? POLL_INTERVAL + 4 * (ht_steady_ns() - start)
                     : FLUSH_INTERVAL);
    }
    finish();
    if (condemned)
        kill(getpid(), SIGKILL);
    running = false;
    return NULL;
}

static void disown(void) {
    running = false;
}

bool ht_worker_start(void (*at_end)(void)) {
    pthread_t thread;
    post_last_notes = at_end;
    owner = getpid();
    running = !sem_init(&wake, 0, 0) && !pthread_atfork(NULL, NULL, disown);
    if (running && ht_thread_start(&thread, work, NULL))
        pthread_detach(thread);
    else
        running = false;
    return running;
}

bool ht_worker_is_running(void) {
    return running && !ending;
}

void ht_worker_watch(ht_flight *flight) {
    if (ht_blocked_launch_lend(flight))
        ht_worker_wake();
}

void ht_worker_wake(void) {
    sem_post(&wake);
}

void ht_worker_follow(ht_flight *flight) {
    ht_target *target = flight->target;
    HT_DEBUG("tracing launch %llu of %.80s: correlation %llu, node %x, shape %llx, %u warps, "
             "%u record rings of %u bytes",
             (unsigned long long)flight->launch.ordinal, target->name,
             (unsigned long long)flight->launch.correlation, flight->launch.graph_node,
             (unsigned long long)flight->launch.shape, flight->warp_count, flight->args.ring_count,
             flight->args.ring_bytes);
    target->warm = true;
    target->traced_launches++;
    ht_known_shape *shape = ht_shape_resolve(flight->shape);
    shape->revision += !shape->progress.traced++;
    if (!target->context->flights++)
        take_the_lead(flight);
    ht_flight *newest = arrivals;
    do
        flight->next = newest;
    while (!atomic_compare_exchange_weak(&arrivals, &newest, flight));
    sem_post(&wake);
}

// Until the worker has served catch-up number `ticket`, has finished, or seems stuck.
static void wait_for(uint64_t ticket) {
    ht_heartbeat();
    sem_post(&wake);
    while (running && catch_ups_done < ticket &&
           ht_steady_ns() < ht_heartbeat_last_ns() + WORKER_PATIENCE)
        ht_sleep(200 * HT_MICROSECOND);
}

void ht_worker_catch_up(ht_context *doomed) {
    if (doomed)
        doomed->closing = true;
    wait_for(++catch_ups_asked);
    if (doomed)
        doomed->closing = false;
}

bool ht_worker_run(void (*task)(void)) {
    void (*none)(void) = NULL;
    if (!atomic_compare_exchange_strong(&errand, &none, task))
        return false;
    ht_worker_catch_up(NULL);
    return !errand;
}

void ht_worker_finish(ht_ending how) {
    // The child of a vfork shares our memory, and runs no fork handler.
    if (!running || getpid() != owner)
        return;
    ht_ending none = HT_ENDING_NONE;
    atomic_compare_exchange_strong(&ending, &none, how);
    wait_for(UINT64_MAX);
}
