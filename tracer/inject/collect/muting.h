// The four warps of a WGMMA warpgroup mostly record the same things, and their stores are most of
// what tracing costs. A launch in which every warp records shows which ones add nothing; later
// launches of the same shape mute those.
#ifndef HT_INJECT_COLLECT_MUTING_H
#define HT_INJECT_COLLECT_MUTING_H

#include "format/records.h"

enum {
    HT_WARPGROUP_WARPS = 4,
};

// A zeroed one is ready.
typedef struct ht_muting {
    uint64_t *tallies;  // by warp of the current warpgroup, then by site
    bool group_is_cut;  // one of its warps lost records, so counts cannot be compared
    uint32_t computing; // the warps that have issued a WGMMA in some CTA
    uint32_t needed;    // those that did something that no lower warp of the warpgroup did
} ht_muting;

// Takes the launch's warps in order.
void ht_muting_observe(ht_muting *muting, const ht_kernel *kernel, const ht_warp *warp,
                       const ht_event *events);
// A bit for each warp of a CTA that can be muted. Frees what the observations took.
uint32_t ht_muting_finish(ht_muting *muting);

#endif
