#include "inject/kernels/schedule.h"

#include "inject/host/options.h"
#include "inject/kernels/gate.h"

// By default launches 0, 2, 7 and 20: a short program gets a warm one too, each has untraced
// neighbours to compare with, and a kernel that alternates between two problems shows both.
static const uint64_t GAPS[] = {2, 5, 13};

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
    ht_schedule fresh = {.block = ht_options()->block,
                         .after_start = ht_gate_profiler_has_started()};
    if (schedule->after_start != fresh.after_start || schedule->block != fresh.block)
        *schedule = fresh;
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
