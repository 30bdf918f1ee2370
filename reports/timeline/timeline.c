#include "timeline/timeline.h"

#include <stdlib.h>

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
