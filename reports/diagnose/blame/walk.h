// Explains one bubble by following the dependency edges back from its end.
#ifndef HT_DIAGNOSE_BLAME_WALK_H
#define HT_DIAGNOSE_BLAME_WALK_H

#include "diagnose/blame/blame.h"

typedef struct ht_walk {
    const ht_scene *scene;
    ht_buffer *out;     // ht_blames
    ht_time floor, now; // what is still to explain
    ht_blame_place place;
} ht_walk;

// Each appends blames that cover [floor, now), in order.
void ht_walk_from_batch(ht_walk *walk, const ht_batch *batch);
void ht_walk_from_exit(ht_walk *walk, const ht_scene_cta *cta);

#endif
