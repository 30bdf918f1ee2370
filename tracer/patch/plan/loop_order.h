// Which probes can come next after each, within the loops, and the probes that mark those loops.
#ifndef HT_PATCH_PLAN_LOOP_ORDER_H
#define HT_PATCH_PLAN_LOOP_ORDER_H

#include "patch/plan/probe.h"
#include "patch/sites/loops.h"

// Adds the probes on the ways into and out of each loop, and at its windows (see stash.h).
void ht_succession_mark(const ht_program *program, const ht_places *places, const ht_loops *loops,
                        ht_probes *probes, ht_arena *arena);

typedef struct ht_succession {
    uint32_t loop; // or HT_NOWHERE, and then the lists are empty
    ht_indexes next, previous;
} ht_succession;

// One for each of the probes, which have been sequenced. Implied records are in no loop.
const ht_succession *ht_succession_find(const ht_program *program, const ht_loops *loops,
                                        const ht_probes *probes, ht_arena *arena);

#endif
