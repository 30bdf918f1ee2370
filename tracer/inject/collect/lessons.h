// What a launch teaches the later ones of its shape: how long their record rings must be, and
// which warps they can mute.
#ifndef HT_INJECT_COLLECT_LESSONS_H
#define HT_INJECT_COLLECT_LESSONS_H

#include "inject/collect/snapshot.h"

// For a launch that is over.
void ht_lessons_ring_size(const ht_snapshot *snapshot);

// Whether a muted warp still does only what the lower warps of its warpgroup recorded.
bool ht_lessons_still_repeats(const ht_snapshot *snapshot, size_t slot);
// Takes ht_muting_finish's result. `was_wrong` if some muted warp no longer repeats.
void ht_lessons_muting(const ht_flight *flight, uint32_t mutable, bool is_whole, bool was_wrong);

#endif
