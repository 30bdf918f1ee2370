#include "timeline/program_opening.h"

#include "timeline/units.h"

enum {
    LONG_PAUSE = 50, // in mean kernels
};

typedef struct stretch {
    int64_t begin, end;
} stretch;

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

void ht_open_program(ht_builder *builder, int64_t begin, int64_t end, const char *what) {
    ht_timeline *timeline = builder->timeline;
    const ht_bars *busiest = NULL;
    for (const ht_row *row = timeline->rows; row < timeline->rows + timeline->row_count; row++)
        if (row->bars.count > (busiest ? busiest->count : 0) &&
            row->bars.items->paint != HT_PAINT_RANGE)
            busiest = &row->bars;
    if (!busiest)
        return;
    bool repeats = what;
    stretch shown = repeats ? (stretch){begin, end} : (stretch){0, timeline->end};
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
