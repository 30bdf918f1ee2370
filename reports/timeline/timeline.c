#include "timeline/timeline.h"

#include <stdlib.h>

const char *ht_row_kind_name(ht_row_kind kind) {
    static const char *const names[] = {
        [HT_ROW_HEADING] = "heading",     [HT_ROW_STREAM] = "stream",
        [HT_ROW_RANGES] = "ranges",       [HT_ROW_SM] = "sm",
        [HT_ROW_TENSOR] = "tensor",       [HT_ROW_CTAS] = "ctas",
        [HT_ROW_WARPGROUP] = "warpgroup", [HT_ROW_WARP] = "warp",
        [HT_ROW_STAGE] = "stage",         [HT_ROW_BYTES] = "bytes",
    };
    return names[kind];
}

const char *ht_row_gap_label(ht_row_kind kind) {
    if (kind == HT_ROW_WARPGROUP || kind == HT_ROW_WARP)
        return "not running";
    if (kind == HT_ROW_RANGES)
        return "in no range";
    return kind == HT_ROW_STAGE || kind == HT_ROW_CTAS ? "no CTA" : "idle";
}

const char *const ht_timing_words[HT_TIMING_COUNT] = {
    [HT_TIMING_MEASURED] = "measured",
    [HT_TIMING_NAMED] = "the time between two stamps; its name is inferred",
    [HT_TIMING_EDGE_DERIVED] = "a dashed edge is inferred from a nearby stamp",
    [HT_TIMING_UPPER_BOUND] = "an inferred upper bound: no warp saw this load land",
    [HT_TIMING_RELEASE] = "inferred: no arrival was seen to follow this stage's WGMMAs",
    [HT_TIMING_MODELLED] = "inferred from the WGMMAs' shapes and the times of their issue",
    [HT_TIMING_UNFINISHED] = "had not ended when the trace was read",
    [HT_TIMING_MEDIAN] = "over all steps; the bar is scaled and cut to fit the picture",
    [HT_TIMING_MERGED] = "the total of several short bars, merged to save room",
    [HT_TIMING_MISSING] = "missing: records were lost or not taken; not idle time",
};

ht_timing_kind ht_bar_timing(const ht_timeline *timeline, const ht_row *row, const ht_bar *bar) {
    if (bar->paint == HT_PAINT_MISSING)
        return HT_TIMING_MISSING;
    if (bar->flags & HT_BAR_MERGED)
        return HT_TIMING_MERGED;
    if (timeline->whisker_count)
        return HT_TIMING_MEDIAN;
    if (bar->flags & HT_BAR_UNFINISHED)
        return HT_TIMING_UNFINISHED;
    if (row->flags & HT_ROW_INFERRED ||
        (row->kind == HT_ROW_SM && (bar->paint == HT_PAINT_BUSY || ht_paint_is_cause(bar->paint))))
        return HT_TIMING_MODELLED;
    if (bar->paint == HT_PAINT_LOADING_BOUND || bar->paint == HT_PAINT_RELEASE)
        return bar->paint == HT_PAINT_RELEASE ? HT_TIMING_RELEASE : HT_TIMING_UPPER_BOUND;
    if (bar->flags & (HT_BAR_BEGIN_INFERRED | HT_BAR_END_INFERRED))
        return HT_TIMING_EDGE_DERIVED;
    bool between_stamps = bar->paint >= HT_PAINT_RUNNING && bar->paint <= HT_PAINT_EPILOGUE;
    return between_stamps ? HT_TIMING_NAMED : HT_TIMING_MEASURED;
}

void ht_timeline_free(ht_timeline *timeline) {
    if (!timeline)
        return;
    ht_arena_free(&timeline->arena);
    free(timeline);
}

const ht_link *ht_timeline_chain(const ht_timeline *timeline, uint32_t chain, size_t *count) {
    size_t low = 0, high = timeline->link_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (timeline->links[middle].chain < chain)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < timeline->link_count && timeline->links[high].chain == chain)
        high++;
    *count = high - low;
    return *count ? &timeline->links[low] : NULL;
}
