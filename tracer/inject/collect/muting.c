#include "inject/collect/muting.h"

#include <stdlib.h>
#include <string.h>

enum {
    COUNT_SHIFT = 40, // a tally is the number of events, over the sum of their barriers' offsets
};

static bool repeats_lower_warp(const ht_muting *muting, uint32_t sites, unsigned member,
                               uint32_t site) {
    uint64_t own = muting->tallies[member * sites + site];
    for (unsigned lower = 0; lower < member; lower++) {
        uint64_t other = muting->tallies[lower * sites + site];
        if (muting->group_is_cut ? other != 0 : other == own)
            return true;
    }
    return false;
}

void ht_muting_observe(ht_muting *muting, const ht_kernel *kernel, const ht_warp *warp,
                       const ht_event *events) {
    uint32_t sites = kernel->site_count, bit = 1U << warp->warp % 32;
    unsigned member = warp->warp % HT_WARPGROUP_WARPS;
    if (!muting->tallies)
        muting->tallies = calloc((size_t)HT_WARPGROUP_WARPS * sites + 1, sizeof(uint64_t));
    if (!muting->tallies) {
        muting->needed = UINT32_MAX;
        return;
    }
    muting->group_is_cut = (member && muting->group_is_cut) || warp->lost_records;
    uint64_t *tally = muting->tallies + (size_t)member * sites;
    memset(tally, 0, sites * sizeof *tally);
    for (uint32_t i = 0; i < warp->event_count; i++)
        tally[events[i].site] +=
            (UINT64_C(1) << COUNT_SHIFT) + HT_BARRIER_OFFSET(events[i].operand);
    for (uint32_t site = 0; site < sites; site++) {
        if (tally[site] && kernel->sites[site].mma_count)
            muting->computing |= bit;
        if (tally[site] && !repeats_lower_warp(muting, sites, member, site))
            muting->needed |= bit;
    }
}

uint32_t ht_muting_finish(ht_muting *muting) {
    free(muting->tallies);
    muting->tallies = NULL;
    return muting->computing & ~muting->needed;
}
