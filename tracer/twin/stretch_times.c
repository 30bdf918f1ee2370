#include "twin/stretch_times.h"

enum {
    MOST_WARPS = 64,
};

static bool feeds_tensor_cores(const ht_kernel *kernel, const ht_warp *warp,
                               const ht_event *events) {
    for (uint32_t i = 0; i < warp->event_count; i++) {
        const ht_site *site = &kernel->sites[events[i].site];
        if (site->mma_count || site->kind == HT_SITE_TMA_LOAD)
            return true;
    }
    return false;
}

// NULL without memory.
static ht_stretch_time *find_or_add(ht_stretch_times *times, uint32_t from, uint32_t to) {
    uint64_t key = ((uint64_t)(from + 1) << 32 | (to + 1)) + 1;
    const ht_map_value *found = ht_map_get(&times->places, key);
    size_t place = found ? found->number : times->items.size;
    if (!found)
        ht_buffer_append(&times->items, &(ht_stretch_time){.from = from, .to = to},
                         sizeof(ht_stretch_time));
    if (times->items.failed || (!found && !ht_map_put(&times->places, key, (ht_map_value){place})))
        return NULL;
    return (ht_stretch_time *)(times->items.data + place);
}

void ht_stretch_times_add(ht_stretch_times *times, const ht_kernel *kernel, const ht_warp *warp,
                          const ht_event *events) {
    if (times->warps == MOST_WARPS || warp->lost_records || !(warp->flags & HT_WARP_EXITED) ||
        !feeds_tensor_cores(kernel, warp, events))
        return;
    times->warps++;
    for (uint32_t i = 0; i <= warp->event_count; i++) {
        bool is_last = i == warp->event_count;
        uint64_t begin = i ? events[i - 1].end : warp->entry_clock;
        uint64_t end = is_last ? warp->exit_clock : events[i].begin;
        ht_stretch_time *time = find_or_add(times, i ? events[i - 1].site : HT_WARP_END,
                                            is_last ? HT_WARP_END : events[i].site);
        if (!time)
            return;
        time->runs++;
        time->cycles += HT_MAX(end, begin) - begin;
        if (time->last_warp == times->warps)
            continue;
        time->last_warp = times->warps;
        time->warps++;
        time->warp_cycles += warp->exit_clock - warp->entry_clock;
    }
}

void ht_stretch_times_free(ht_stretch_times *times) {
    ht_buffer_free(&times->items);
    ht_map_clear(&times->places);
}
