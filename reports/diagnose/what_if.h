// Runs a scene's dependency graph again with some things changed.
#ifndef HT_DIAGNOSE_WHAT_IF_H
#define HT_DIAGNOSE_WHAT_IF_H

#include "diagnose/causes.h"
#include "model/scene.h"

typedef struct ht_change {
    ht_cause_set without;
    int32_t extra_stages; // in every ring; fewer if negative
    // A compiler makes the ring: with one stage it waits for each load where it is used, and
    // from three it keeps WGMMAs in flight.
    bool compiled_ring;
    bool one_at_a_time; // an SM runs its CTAs one after another
} ht_change;

typedef struct ht_what_if ht_what_if;

// It lives in the scene's arena.
ht_what_if *ht_what_if_prepare(ht_scene *scene);
// How much sooner each of the scene's SMs would finish.
void ht_what_if_run(ht_what_if *what_if, ht_change change, ht_time *gains);

#endif
