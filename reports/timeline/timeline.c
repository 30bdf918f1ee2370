#include "timeline/timeline.h"

#include <stdlib.h>

const char *ht_row_kind_name(ht_row_kind kind) {
    static const char *const names[] = {
        [HT_ROW_HEADING] = "heading",     [HT_ROW_STREAM] = "stream",
        [HT_ROW_RANGES] = "ranges",       [HT_ROW_SM] = "sm",
        [HT_ROW_TENSOR] = "tensor",       [HT_ROW_CTAS] = "ctas",
        [HT_ROW_WARPGROUP] = "warpgroup", [HT_ROW_WARP] = "warp",
        [HT_ROW_STAGE] = "stage",
    };
    return names[kind];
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
