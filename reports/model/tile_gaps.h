// Tells the end of a tile from the end of a step in a trace that has no flow graph, such as one
// from the first release. Private to this directory.
#ifndef HT_MODEL_TILE_GAPS_H
#define HT_MODEL_TILE_GAPS_H

#include "model/scene.h"

// The ops after one batch, up to and including the next batch or the exit.
typedef struct ht_gap {
    ht_op *batch, *end;
    ht_op *drain, *last_drain; // or NULL
    bool stores;               // after the drain
    ht_time work;              // the same, outside waits
    uint64_t number;           // counted from 1
} ht_gap;

// What tells the end of a tile from the end of a step.
typedef struct ht_gap_pattern {
    ht_gap last;
    bool loop_drains, stores_after_drain;
    ht_time least_work, least_uneven_work;
    uint64_t period; // the gaps in a tile, or 0 if tiles are uneven
} ht_gap_pattern;

ht_gap ht_gap_after(const ht_scene *scene, ht_op *batch);
ht_gap ht_gap_next(const ht_scene *scene, const ht_gap *previous);
// From a consumer whose steps are marked.
ht_gap_pattern ht_gaps_learn(const ht_scene *scene, ht_op *first_batch, ht_op *exit);
bool ht_gap_ends_tile(const ht_gap *candidate, const ht_gap_pattern *learnt);

#endif
