// What a CTA's consumers were all doing during a bubble. The walk follows only one of them.
#ifndef HT_DIAGNOSE_BLAME_OTHER_CONSUMERS_H
#define HT_DIAGNOSE_BLAME_OTHER_CONSUMERS_H

#include "diagnose/blame/blame.h"

typedef struct ht_position {
    const ht_actor *actor;
    const ht_op *op; // the moment is inside it or inside its lead-in
} ht_position;

typedef struct ht_other_consumers {
    // The bubble's first part, often empty, in which WGMMAs were still in flight although at their
    // peak rate they would have been done.
    ht_blame stall;
    // Who is to blame if the walk finds only short steps: why no other consumer covered them.
    ht_blame gap;
} ht_other_consumers;

// `ender` is the batch that ended the bubble.
ht_other_consumers ht_other_consumers_of(const ht_scene *scene, ht_position ender, ht_time begin,
                                         ht_time end);

#endif
