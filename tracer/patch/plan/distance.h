// How long before a point the last stamp was, as far as the code can tell.
#ifndef HT_PATCH_PLAN_DISTANCE_H
#define HT_PATCH_PLAN_DISTANCE_H

#include "patch/plan/probe.h"

typedef struct ht_ruler {
    const ht_program *program;
    const ht_probes *probes;
    const uint32_t *slow_scoreboards; // before each instruction: those that may await global memory
} ht_ruler;

typedef struct ht_distance {
    uint32_t least; // in cycles, over all paths
    bool is_short;  // no path is long enough for `least` to mislead
} ht_distance;

ht_ruler ht_ruler_make(const ht_program *program, const ht_probes *probes, ht_arena *arena);
// Stamps at the point itself count as before it.
ht_distance ht_distance_from_stamp(const ht_ruler *ruler, const ht_point *point);

#endif
