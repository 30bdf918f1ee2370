#include "inject/kernels/selection.h"

#include <stdatomic.h>

#include "inject/host/options.h"

// By default launches 0, 2, 7 and 20: a short program gets a warm one too, each has untraced
// neighbours to compare with, and a kernel that alternates between two problems shows both.
static const uint64_t GAPS[] = {2, 5, 13};

static atomic_bool ever_started, stopped, is_yielded, is_shut;
static atomic_int open_ranges;
static _Atomic uint64_t yielded_launches;

const char *ht_window_reason(void) {
    if (is_shut)
        return "tracing had been turned off after a problem";
    if (is_yielded)
        return "it ran only while the program's own profiler was recording";
    if (stopped || (!ever_started && !ht_options()->from_start))
        return "it ran only outside cudaProfilerStart and cudaProfilerStop";
    if (ht_options()->nvtx && open_ranges <= 0)
        return "it ran only outside the range that --nvtx names";
    return NULL;
}

bool ht_window_is_open(void) {
    return !ht_window_reason();
}

void ht_window_profiler(bool started) {
    if (started)
        ever_started = true;
    stopped = !started;
}

void ht_window_range(int opened) {
    open_ranges += opened;
}

void ht_window_yield(bool yielded) {
    yielded_launches = 0;
    is_yielded = yielded;
}

void ht_window_count_missed(void) {
    yielded_launches++;
}

uint64_t ht_window_yielded_launches(void) {
    return yielded_launches;
}

void ht_window_shut(void) {
    is_shut = true;
}

// How many launches before number `index` the user's options select.
static uint64_t selected_before(uint64_t index) {
    const ht_inject_options *options = ht_options();
    return index <= options->launch_skip
               ? 0
               : (index - options->launch_skip - 1) / options->launch_every + 1;
}

bool ht_schedule_has_more(const ht_schedule *schedule) {
    if (ht_options()->exact)
        return selected_before(schedule->seen) < ht_options()->launch_count;
    return schedule->traced <= HT_COUNT(GAPS);
}

bool ht_schedule_step(ht_schedule *schedule) {
    // What came before the program first marked its interesting part must not use up the count.
    if (schedule->after_start != ever_started)
        *schedule = (ht_schedule){.after_start = true};
    bool has_more = ht_schedule_has_more(schedule);
    uint64_t index = schedule->seen++;
    if (ht_options()->exact)
        return has_more && selected_before(index + 1) > selected_before(index);
    return has_more && index >= schedule->next;
}

void ht_schedule_traced(ht_schedule *schedule) {
    if (schedule->traced < HT_COUNT(GAPS))
        schedule->next = schedule->seen - 1 + GAPS[schedule->traced];
    schedule->traced++;
}
