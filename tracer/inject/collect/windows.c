#include "inject/collect/windows.h"

#include "inject/collect/activity.h"
#include "inject/host/host.h"
#include "inject/host/output.h"

static const uint64_t SHORTEST = 200 * HT_MILLISECOND;
static const uint64_t LONGEST_SAMPLE = 2 * HT_SECOND;

enum {
    STEPS_IN_A_SAMPLE = 4,
    SAMPLES_APART = 10, // times their own length
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // over opening and closing
static atomic_bool is_closed;
static _Atomic uint64_t needed_ns, synchronisations;
// Under the lock. The second is on the wall clock.
static uint64_t opened_ns, posted_ns, next_sample_ns;
static _Thread_local bool is_needed;

void ht_windows_need(void) {
    if (ht_options()->timeline == HT_TIMELINE_FULL)
        return;
    needed_ns = ht_steady_ns();
    is_needed = true;
    ht_activity_expect_records();
}

static void open_window(void) {
    ht_activity_switch(true);
    is_closed = false;
    opened_ns = ht_steady_ns();
    posted_ns = ht_wall_ns();
    synchronisations = 0;
}

// In pieces, so that a process that is killed has them too.
static void post_window(void) {
    ht_period window = {HT_PERIOD_WINDOW, posted_ns, ht_wall_ns()};
    posted_ns = window.end_ns;
    if (!is_closed && ht_options()->timeline != HT_TIMELINE_FULL)
        ht_post_period(&window);
}

void ht_windows_open_if_needed(void) {
    if (!is_needed)
        return;
    is_needed = false;
    pthread_mutex_lock(&lock);
    if (is_closed)
        open_window();
    pthread_mutex_unlock(&lock);
}

bool ht_windows_are_open(void) {
    return !is_closed;
}

void ht_windows_synchronised(void) {
    synchronisations++;
}

static bool has_served(uint64_t now) {
    bool has_steps = ht_options()->timeline == HT_TIMELINE_OFF ||
                     synchronisations > STEPS_IN_A_SAMPLE || now >= opened_ns + LONGEST_SAMPLE;
    return has_steps && now >= HT_MAX(opened_ns, needed_ns) + SHORTEST;
}

void ht_windows_tend(bool has_flights) {
    if (ht_options()->timeline == HT_TIMELINE_FULL || ht_options_are_paused())
        return;
    pthread_mutex_lock(&lock);
    uint64_t now = ht_steady_ns();
    post_window();
    if (!is_closed && !has_flights && has_served(now) && ht_activity_switch(false)) {
        is_closed = true;
        next_sample_ns = now + SAMPLES_APART * HT_MIN(now - opened_ns, LONGEST_SAMPLE);
    } else if (is_closed && ht_options()->timeline == HT_TIMELINE_SAMPLED &&
               now >= next_sample_ns) {
        open_window();
    }
    pthread_mutex_unlock(&lock);
}

void ht_windows_begin(void) {
    pthread_mutex_lock(&lock);
    open_window();
    pthread_mutex_unlock(&lock);
}

void ht_windows_end(void) {
    pthread_mutex_lock(&lock);
    post_window();
    pthread_mutex_unlock(&lock);
}
