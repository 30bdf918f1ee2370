#include "inject/collect/watchdog.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/text.h"
#include "format/names.h"
#include "inject/collect/fingerprint.h"
#include "inject/collect/readback.h"
#include "inject/host/host.h"
#include "inject/host/output.h"

static const uint64_t SHORTEST_INTERVAL = 20 * HT_MILLISECOND;
static const uint64_t LONGEST_INTERVAL = 250 * HT_MILLISECOND;
// How long a launch must have stood still: at the timeout, and when the user will wait no longer.
static const uint64_t STILLNESS = HT_SECOND;
static const uint64_t BRIEF_STILLNESS = 150 * HT_MILLISECOND;

static uint64_t last_traced_running;

static uint64_t timeout(void) {
    return ht_options()->hang_timeout_ns;
}

// A young launch is looked at often, for the sake of kernels whose own timeouts are short.
static uint64_t interval(const ht_watch *watch, uint64_t now) {
    uint64_t age = watch->started ? now - watch->started : 0;
    return HT_MAX(HT_MIN(HT_MIN(timeout() / 8, age / 2), LONGEST_INTERVAL), SHORTEST_INTERVAL);
}

// A program may handle Ctrl-C, or, like Python, put it off until the kernel has ended.
static bool interrupted_since(uint64_t wall_ns) {
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/" HT_INTERRUPT_FILE, ht_options()->parts);
    return stat(path, &status) == 0 && (uint64_t)status.st_mtim.tv_sec * HT_SECOND +
                                               (uint64_t)status.st_mtim.tv_nsec + BRIEF_STILLNESS >=
                                           wall_ns;
}

void ht_watchdog_forget(ht_flight *flight) {
    if (flight->watch.kept)
        ht_snapshot_free(flight->watch.kept);
    free(flight->watch.kept);
    flight->watch.kept = NULL;
}

// A trap leaves the GPU's memory unreadable, and a wait may trap long before our timeout.
static void keep_copy(ht_flight *flight) {
    ht_snapshot *kept = flight->watch.kept = calloc(1, sizeof *kept);
    if (kept &&
        !(ht_snapshot_take(kept, flight) == HT_RUNNING && kept->headers && ht_snapshot_keep(kept)))
        ht_watchdog_forget(flight);
}

// Returns for how long the launch is known to have stood still.
static uint64_t measure_stillness(ht_flight *flight) {
    ht_watch *watch = &flight->watch;
    uint64_t before = ht_steady_ns(), fingerprint;
    if (ht_fingerprint_take(flight, &fingerprint) != HT_RUNNING)
        return 0;
    uint64_t now = last_traced_running = ht_steady_ns();
    watch->next_look = now + HT_MAX(interval(watch, now), 4 * (now - before));
    if (watch->started && fingerprint == watch->fingerprint) {
        if (!watch->kept)
            keep_copy(flight);
        return watch->stillness = before - watch->changed;
    }
    ht_watchdog_forget(flight);
    watch->started = watch->started ? watch->started : before;
    watch->longest_pause = HT_MAX(watch->longest_pause, watch->stillness);
    watch->fingerprint = fingerprint;
    watch->changed = now;
    return watch->stillness = 0;
}

// A launch that has come back from long pauses before is given longer.
static bool is_still(const ht_watch *watch, uint64_t least) {
    return watch->stillness >= HT_MAX(least, 2 * watch->longest_pause);
}

static bool is_due(const ht_flight *flight) {
    const ht_watch *watch = &flight->watch;
    if (ht_steady_ns() - watch->started >= timeout() &&
        is_still(watch, HT_MIN(timeout(), STILLNESS)))
        return true;
    return is_still(watch, BRIEF_STILLNESS) && interrupted_since(flight->launch.host_ns);
}

static void announce(const ht_launch *launch) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s.%llu-%u" HT_STUCK_ENDING, ht_output_path(),
             (unsigned long long)launch->correlation, launch->graph_node);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
}

bool ht_watchdog_look(ht_flight *flight) {
    ht_watch *watch = &flight->watch;
    uint64_t now = ht_steady_ns();
    if (watch->saved)
        last_traced_running = now;
    if (watch->saved || now < watch->next_look)
        return false;
    bool is_new = !watch->next_look;
    watch->next_look = now + interval(watch, now);
    if (is_new || !measure_stillness(flight) || !is_due(flight))
        return false;
    flight->launch.flags |= HT_LAUNCH_STUCK;
    watch->saved = ht_readback_save(flight);
    flight->launch.flags &= ~HT_LAUNCH_STUCK;
    if (watch->saved)
        announce(&flight->launch);
    return watch->saved;
}

void ht_watchdog_last_look(ht_flight *flight) {
    ht_watch *watch = &flight->watch;
    if (watch->saved)
        return;
    if (measure_stillness(flight) < BRIEF_STILLNESS && watch->started) {
        ht_sleep(BRIEF_STILLNESS);
        measure_stillness(flight);
    }
    if (is_still(watch, BRIEF_STILLNESS))
        flight->launch.flags |= HT_LAUNCH_STUCK;
}

void ht_watchdog_work(ht_context *context) {
    context->watchdog.last_work_ns = ht_steady_ns();
}

static void advise(const ht_target *suspect, uint64_t busy_ns, bool at_end) {
    ht_arena arena = {0};
    const char *remedy = ht_options()->hang_timeout_given
                             ? "see why it was not traced: -k, --nvtx, -s and -c still apply"
                             : "rerun with --hang-timeout SECONDS, which traces every launch";
    const char *text = ht_arena_printf(
        &arena,
        "the GPU is still busy %.1f s after the program last gave it work, in a launch that is "
        "not traced. If that is a hang, %s. The last kernel with a pipeline was %s",
        (double)busy_ns / HT_SECOND, remedy, ht_name_short(suspect->name, &arena));
    if (text && at_end)
        ht_post_note(HT_NOTE_PROBLEM, NULL, "%s", text);
    else if (text)
        HT_SAY("%s", text);
    ht_arena_free(&arena);
}

static void check_context(ht_context *context, bool at_end) {
    static bool advised;
    uint64_t last_work = context->watchdog.last_work_ns;
    uint64_t quiet = ht_steady_ns() - HT_MAX(last_work, last_traced_running);
    bool is_long = quiet >= timeout() ||
                   (quiet >= STILLNESS && (at_end || interrupted_since(ht_wall_ns() - quiet)));
    if (!context->watchdog.last_pipeline || context->destroyed || context->closing || !is_long ||
        last_work == context->watchdog.seen_idle_after || (advised && !at_end) ||
        pthread_mutex_trylock(&context->lock))
        return;
    ht_scope scope = ht_scope_enter(context->handle);
    bool busy = ht_context_is_busy(context);
    ht_scope_leave(scope);
    pthread_mutex_unlock(&context->lock);
    if (busy)
        advise(context->watchdog.last_pipeline, quiet, at_end);
    else
        context->watchdog.seen_idle_after = last_work;
    advised |= busy;
}

void ht_watchdog_check_untraced(bool at_end) {
    for (ht_context *context = ht_contexts(); context; context = context->next)
        check_context(context, at_end);
}
