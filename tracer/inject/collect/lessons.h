// What a launch teaches the later ones of its shape: how long their record rings must be,
// which warps they can mute, and where they need marks.
#ifndef HT_INJECT_COLLECT_LESSONS_H
#define HT_INJECT_COLLECT_LESSONS_H

#include "inject/collect/snapshot.h"
#include "twin/stretch_times.h"

// For a launch that is over.
void ht_lessons_ring_size(const ht_snapshot *snapshot);

// Whether a muted warp still does only what the lower warps of its warpgroup recorded.
bool ht_lessons_still_repeats(const ht_snapshot *snapshot, size_t slot);
// Takes ht_muting_finish's result. `was_wrong` if some muted warp no longer repeats.
void ht_lessons_muting(const ht_flight *flight, uint32_t mutable, bool is_whole, bool was_wrong);

// Whether it can show a need for marks. A whole model is spared the patches, and a graph has none.
bool ht_lessons_seek_marks(const ht_flight *flight);
// For such a launch, once it is over and has taught the rest.
void ht_lessons_marks(const ht_flight *flight, const ht_stretch_times *times);

#endif
