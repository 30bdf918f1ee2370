// How long some of a launch's warps took from each site to the next. Safe inside the user's
// program.
#ifndef HT_TWIN_STRETCH_TIMES_H
#define HT_TWIN_STRETCH_TIMES_H

#include "base/map.h"
#include "format/records.h"

#define HT_WARP_END UINT32_MAX // in place of a site: the warp's entry, or its exit

typedef struct ht_stretch_time {
    uint32_t from, to;
    uint64_t runs, cycles;
    uint32_t warps, last_warp; // that ran it; the number of the newest of them, from 1
    uint64_t warp_cycles;      // of those warps in all
} ht_stretch_time;

// A zeroed one is empty and ready.
typedef struct ht_stretch_times {
    ht_buffer items;
    ht_map places; // in `items`
    uint32_t warps;
} ht_stretch_times;

// Takes only whole warps that load or multiply, and only the first few of those.
void ht_stretch_times_add(ht_stretch_times *times, const ht_kernel *kernel, const ht_warp *warp,
                          const ht_event *events);
void ht_stretch_times_free(ht_stretch_times *times);

#endif
