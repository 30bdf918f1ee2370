// A step is the run of kernels that the busiest stream repeats. Start-up, which can take far longer
// than all the steps, is in no such run.
#include "timeline/program_step.h"

#include <stdlib.h>

#include "timeline/units.h"

enum {
    LONGEST_STEP = 20000,   // in bars
    MOST_COMPARED = 50000,  // bars, on each side of the anchor
    LONG_PAUSE = 50,        // in mean kernels
    LONE_KERNELS_SHOWN = 8, // where a step is one kernel
};

// The bars from `first` to `past` repeat every `period`.
typedef struct run {
    size_t first, past, period;
} run;

static run run_of_period(const ht_bars *bars, size_t anchor, size_t period) {
    const ht_bar *items = bars->items;
    size_t first = anchor, past = anchor;
    while (first > period && anchor - first < MOST_COMPARED &&
           items[first - 1].label == items[first - 1 - period].label)
        first--;
    while (past < bars->count && past - anchor < MOST_COMPARED &&
           items[past].label == items[past - period].label)
        past++;
    return past - first >= period ? (run){first - period, past, period} : (run){0};
}

// A model's layers repeat too, but only the whole step goes on doing so.
static run longest_run(const ht_bars *bars) {
    size_t anchor = bars->count * 3 / 4;
    run best = {0};
    for (size_t period = 1; period <= HT_MIN(anchor, (size_t)LONGEST_STEP); period++) {
        if (best.period && period % best.period == 0 && period < (best.past - best.first) / 2)
            continue;
        run found = run_of_period(bars, anchor, period);
        if (found.past - found.first > best.past - best.first + (best.period ? period : 0))
            best = found;
    }
    return best;
}

typedef struct stretch {
    int64_t begin, end;
} stretch;

static int by_length(const void *left, const void *right) {
    const stretch *a = left, *b = right;
    int64_t order = (a->end - a->begin) - (b->end - b->begin);
    order = order ? order : a->begin - b->begin;
    return (order > 0) - (order < 0);
}

// Of the steps, each starting where the last had its longest gap, the one of median length.
static stretch median_step(const ht_bars *bars, run steps, size_t shown, ht_arena *arena) {
    const ht_bar *items = bars->items;
    size_t start = steps.past - steps.period, count = 0;
    for (size_t i = start; i < steps.past; i++)
        if (items[i].begin - items[i - 1].end > items[start].begin - items[start - 1].end)
            start = i;
    stretch *all = NULL;
    for (start = steps.first + (start - steps.first) % steps.period; start + shown <= steps.past;
         start += shown)
        *HT_PUSH(arena, all, count) = (stretch){items[start].begin, items[start + shown - 1].end};
    if (!count)
        return (stretch){items[steps.first].begin, items[steps.past - 1].end};
    qsort(all, count, sizeof *all, by_length);
    return all[(count - 1) / 2];
}

static bool is_work_in(const ht_bar *bar, stretch within) {
    return bar->paint != HT_PAINT_COPY && bar->begin >= within.begin && bar->end <= within.end;
}

// Of kernels and graphs. `count` may be NULL.
static int64_t kernel_time(const ht_bars *bars, stretch within, int64_t *count) {
    int64_t total = 0;
    for (const ht_bar *bar = bars->items; bar < bars->items + bars->count; bar++) {
        if (!is_work_in(bar, within))
            continue;
        total += bar->end - bar->begin;
        if (count)
            ++*count;
    }
    return total;
}

// Of the bursts that long pauses part, the one with the most work in it.
static stretch busiest_burst(const ht_bars *bars, stretch within) {
    int64_t count = 0, total = kernel_time(bars, within, &count), work = 0, most = 0;
    stretch burst = {0}, best = {0};
    for (const ht_bar *bar = bars->items; bar < bars->items + bars->count; bar++) {
        if (!is_work_in(bar, within))
            continue;
        if (!work || bar->begin - burst.end > LONG_PAUSE * (total / HT_MAX(count, 1))) {
            burst.begin = bar->begin;
            work = 0;
        }
        burst.end = bar->end;
        work += bar->end - bar->begin;
        best = work > most ? burst : best;
        most = HT_MAX(most, work);
    }
    return best;
}

void ht_open_on_step(ht_builder *builder) {
    ht_timeline *timeline = builder->timeline;
    const ht_bars *busiest = NULL;
    for (const ht_row *row = timeline->rows; row < timeline->rows + timeline->row_count; row++)
        if (row->bars.count > (busiest ? busiest->count : 0) &&
            row->bars.items->paint != HT_PAINT_RANGE)
            busiest = &row->bars;
    if (!busiest)
        return;
    run steps = longest_run(busiest);
    size_t repeated = steps.past - steps.first;
    bool repeats = repeated > LONE_KERNELS_SHOWN &&
                   repeated >= HT_MIN(busiest->count / 3, (size_t)MOST_COMPARED);
    size_t length = steps.period > 1 ? steps.period : LONE_KERNELS_SHOWN;
    stretch shown = repeats ? median_step(busiest, steps, length, &builder->scratch)
                            : (stretch){0, timeline->end};
    const char *what = steps.period > 1
                           ? HT_BUILDER_TEXT(builder, "one step of %zu launches", length)
                           : HT_BUILDER_TEXT(builder, "%zu launches", length);
    if (!repeats || kernel_time(busiest, shown, NULL) * LONG_PAUSE < shown.end - shown.begin) {
        shown = busiest_burst(busiest, shown);
        what = repeats ? "the busiest moment of a step" : "the longest burst of work";
    }
    if (shown.end == shown.begin || shown.end - shown.begin > timeline->end / 2)
        return;
    int64_t margin = (shown.end - shown.begin) / 25 + 1;
    timeline->opening_begin = HT_MAX(shown.begin - margin, 0);
    timeline->opening_end = HT_MIN(shown.end + margin, timeline->end);
    timeline->caption = HT_BUILDER_TEXT(builder, "Opens on %s, %s long. Press 0 for all %s.", what,
                                        ht_format_ns((double)(shown.end - shown.begin)).text,
                                        ht_format_ns((double)timeline->end).text);
}
