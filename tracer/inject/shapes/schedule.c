#include "inject/shapes/schedule.h"

#include "inject/host/options.h"
#include "inject/shapes/gate.h"

// By default launches 0, 2, 7 and 20: a short program gets a warm one too, and each has untraced
// neighbours to compare with. Outlines are 4 and 6, so that a script which takes the last launch
// for the warmest still gets a detailed one.
static const uint64_t GAPS[] = {2, 5, 13};

enum {
    FIRST_OUTLINE = 4,
    OUTLINES = 2, // the first is cold
    NEIGHBOURS = 4,
    TRIES_THINNING = 32,
    LONGEST_PAUSE = 256,
};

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

// What came before the program first marked its interesting part must not use up the count.
static void restart_if_due(ht_schedule *schedule) {
    ht_schedule fresh = {.block = ht_options()->block,
                         .after_start = ht_gate_profiler_has_started()};
    if (schedule->after_start != fresh.after_start || schedule->block != fresh.block)
        *schedule = fresh;
}

bool ht_schedule_step(ht_schedule *schedule) {
    restart_if_due(schedule);
    bool has_more = ht_schedule_has_more(schedule);
    uint64_t index = schedule->seen++;
    if (ht_options()->exact)
        return has_more && selected_before(index + 1) > selected_before(index);
    return has_more && index >= schedule->next;
}

bool ht_schedule_step_outline(ht_schedule *schedule) {
    restart_if_due(schedule);
    if (!schedule->seen)
        schedule->next = FIRST_OUTLINE;
    return ht_schedule_step(schedule) && schedule->traced < OUTLINES;
}

void ht_schedule_traced(ht_schedule *schedule) {
    if (schedule->traced < HT_COUNT(GAPS))
        schedule->next = schedule->seen - 1 + GAPS[schedule->traced];
    schedule->traced++;
    schedule->is_late = false;
}

bool ht_schedule_missed(ht_schedule *schedule) {
    bool is_new = ht_options()->exact || !schedule->is_late;
    schedule->is_late = true;
    // A try has its cost, and the obstacle may last.
    schedule->next = schedule->seen + HT_MIN(schedule->seen / TRIES_THINNING, LONGEST_PAUSE);
    return is_new;
}

bool ht_schedule_is_near(const ht_schedule *schedule) {
    if (ht_options()->exact)
        return ht_schedule_has_more(schedule) &&
               selected_before(schedule->seen + NEIGHBOURS) > selected_before(schedule->seen);
    return ht_schedule_has_more(schedule) && !schedule->is_late;
}
