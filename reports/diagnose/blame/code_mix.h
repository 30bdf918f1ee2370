// What the code between two sites spends its time on, from the instructions that it holds.
#ifndef HT_DIAGNOSE_BLAME_CODE_MIX_H
#define HT_DIAGNOSE_BLAME_CODE_MIX_H

#include "diagnose/causes.h"
#include "model/scene.h"

// The cycles of an op's lead-in that go to spills.
ht_time ht_spill_cycles(const ht_scene *scene, const ht_actor *actor, const ht_op *op);

// By site: it lies in a loop of WGMMAs whose spills are most of its other work, or serialize it.
// One more entry says whether any does.
bool *ht_spilling_sites(const ht_kernel *kernel, ht_arena *arena);

static inline bool ht_op_spills(const ht_scene *scene, const ht_op *op) {
    return op->kind != HT_SITE_EXIT && scene->model->spilling[op->site];
}

#endif
