// What the code between two sites spends its time on, from the instructions that it holds.
#ifndef HT_DIAGNOSE_BLAME_CODE_MIX_H
#define HT_DIAGNOSE_BLAME_CODE_MIX_H

#include "diagnose/causes.h"
#include "model/scene.h"

// The shares of an op's lead-in, which add up to 1. False if the trace does not hold the code.
bool ht_code_mix(const ht_scene *scene, const ht_actor *actor, const ht_op *op,
                 double shares[HT_BECAUSE_COUNT]);

// By site: it lies in a loop of WGMMAs whose spills are most of its other work, or serialize it.
bool *ht_spilling_sites(const ht_kernel *kernel, ht_arena *arena);

#endif
