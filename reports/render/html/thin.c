#include "render/html/thin.h"

enum {
    FEWEST_RUNS = 64,      // in a row
    LONG_BAR_IN_MEANS = 8, // so under an eighth of a row's bars can be long
};

typedef struct stretch {
    int64_t begin, end;
} stretch;

typedef struct stretches {
    stretch items[HT_CAUSE_COUNT + 1];
    size_t count;
} stretches;

static bool touches(const stretches *kept, int64_t begin, int64_t end) {
    for (const stretch *at = kept->items; at < kept->items + kept->count; at++)
        if (end >= at->begin && begin <= at->end)
            return true;
    return false;
}

// The time around `focus` that holds about this part of the row's bars.
static stretch stretch_around(const ht_bars *bars, int64_t focus, double part) {
    size_t count = HT_MAX((size_t)((double)bars->count * part), 1U);
    size_t middle = ht_bars_find(bars, (double)focus);
    size_t first = HT_MIN(middle - HT_MIN(middle, count / 2), bars->count - count);
    return (stretch){bars->items[first].begin, bars->items[first + count - 1].end};
}

// Together they hold about `part` of the fullest row's bars.
static stretches stretches_to_keep(const ht_timeline *timeline, const ht_bars *fullest,
                                   int64_t focus, double part) {
    const ht_bars *tensor = &timeline->rows[0].bars;
    stretches kept = {{{focus, focus}}, 1};
    for (size_t i = 0; i < tensor->count && kept.count < HT_COUNT(kept.items); i++)
        if (tensor->items[i].flags & HT_BAR_WORST)
            kept.items[kept.count++] = (stretch){tensor->items[i].begin, tensor->items[i].end};
    for (stretch *at = kept.items; at < kept.items + kept.count; at++)
        *at = stretch_around(fullest, at->begin + (at->end - at->begin) / 2,
                             part / (double)kept.count);
    return kept;
}

// Replaces bars [first, end) with one for each of their paints, written from `*out` on.
static void merge_run(ht_bars *bars, size_t first, size_t end, size_t *out) {
    if (end - first == 1) {
        bars->items[(*out)++] = bars->items[first];
        return;
    }
    int64_t lengths[HT_PAINT_COUNT] = {0};
    int64_t time = bars->items[first].begin;
    for (size_t i = first; i < end; i++)
        lengths[bars->items[i].paint] += bars->items[i].end - bars->items[i].begin;
    for (unsigned paint = 0; paint < HT_PAINT_COUNT; paint++) {
        if (!lengths[paint])
            continue;
        bars->items[(*out)++] = (ht_bar){.begin = time,
                                         .end = time + lengths[paint],
                                         .item = HT_NONE,
                                         .barrier = HT_NONE,
                                         .site = HT_BAR_NO_SITE,
                                         .paint = (uint8_t)paint,
                                         .flags = HT_BAR_MERGED};
        time += lengths[paint];
    }
}

static void thin_bars(ht_bars *bars, const stretches *kept, size_t runs) {
    if (bars->count <= runs)
        return;
    const ht_bar *items = bars->items;
    int64_t extent = items[bars->count - 1].end - items[0].begin;
    int64_t longest_run = extent / (int64_t)runs;
    int64_t long_bar = extent / (int64_t)bars->count * LONG_BAR_IN_MEANS;
    size_t out = 0, first = 0;
    for (size_t i = 0; i < bars->count; i++) {
        bool stays = touches(kept, items[i].begin, items[i].end) ||
                     items[i].end - items[i].begin > long_bar || items[i].flags & HT_BAR_WORST ||
                     items[i].paint == HT_PAINT_TRACED_KERNEL || items[i].paint >= HT_PAINT_STUCK;
        if (first < i && (stays || items[i].end - items[first].begin > longest_run)) {
            merge_run(bars, first, i, &out);
            first = i;
        }
        if (stays || i + 1 == bars->count) {
            merge_run(bars, first, i + 1, &out);
            first = i + 1;
        }
    }
    bars->count = out;
}

// Each run of levels that is not kept becomes their mean.
static void thin_levels(ht_levels *levels, const stretches *kept, size_t runs) {
    ht_row_level *items = levels->items;
    size_t longest = levels->count / runs + 1, out = 0;
    for (size_t first = 0, past; first + 1 < levels->count; first = past) {
        double measured = 0, bounded = 0;
        past = first;
        do {
            measured +=
                (double)items[past].measured * (double)(items[past + 1].time - items[past].time);
            bounded +=
                (double)items[past].bounded * (double)(items[past + 1].time - items[past].time);
            past++;
        } while (past + 1 < levels->count && past - first < longest &&
                 !touches(kept, items[first].time, items[past + 1].time));
        double length = (double)(items[past].time - items[first].time);
        items[out++] = (ht_row_level){items[first].time, (uint32_t)(measured / length),
                                      (uint32_t)(bounded / length)};
    }
    if (levels->count)
        items[out++] = items[levels->count - 1];
    levels->count = out;
}

static void drop_marks(ht_bars *marks, const stretches *kept) {
    size_t out = 0;
    for (size_t i = 0; i < marks->count; i++)
        if (touches(kept, marks->items[i].begin, marks->items[i].end))
            marks->items[out++] = marks->items[i];
    marks->count = out;
}

static void drop_links(ht_timeline *timeline, const stretches *kept) {
    size_t out = 0;
    for (size_t i = 0; i < timeline->link_count; i++)
        if (touches(kept, timeline->links[i].from.time, timeline->links[i].from.time) &&
            touches(kept, timeline->links[i].to.time, timeline->links[i].to.time))
            timeline->links[out++] = timeline->links[i];
    timeline->link_count = out;
}

bool ht_thin_timeline(ht_timeline *timeline, size_t most, int64_t focus) {
    size_t total = timeline->link_count;
    const ht_bars *fullest = NULL;
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        const ht_row *row = &timeline->rows[i];
        total += row->bars.count + row->marks.count;
        if (row->bars.count > (fullest ? fullest->count : 0))
            fullest = &row->bars;
    }
    if (total <= most || !fullest)
        return false;

    stretches kept = stretches_to_keep(timeline, fullest, focus, (double)most / (double)total / 2);
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        ht_row *row = &timeline->rows[i];
        size_t runs = most / 2 / timeline->row_count / HT_MAX(row->bars.paint_count, 1U);
        thin_bars(&row->bars, &kept, HT_MAX(runs, (size_t)FEWEST_RUNS));
        thin_levels(&row->levels, &kept, HT_MAX(runs, (size_t)FEWEST_RUNS));
        drop_marks(&row->marks, &kept);
    }
    drop_links(timeline, &kept);
    return true;
}
