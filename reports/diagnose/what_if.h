// Runs a scene's dependency graph again with one thing changed.
#ifndef HT_DIAGNOSE_WHAT_IF_H
#define HT_DIAGNOSE_WHAT_IF_H

#include "model/scene.h"

typedef struct ht_change {
    ht_cause without;      // or HT_CAUSE_COUNT
    uint32_t extra_stages; // in every ring that turns with the main loop
} ht_change;

typedef struct ht_replay ht_replay;

// It lives in the scene's arena.
ht_replay *ht_replay_prepare(ht_scene *scene);
// How much sooner each of the scene's SMs would finish.
void ht_replay_run(ht_replay *replay, ht_change change, ht_time *gains);

#endif
