// Which probes can come next after each, within the loops, and the probes that mark those loops.
#ifndef HT_PATCH_PLAN_LOOP_ORDER_H
#define HT_PATCH_PLAN_LOOP_ORDER_H

#include "patch/plan/probe.h"
#include "patch/sites/loops.h"

// Adds the probes on the ways into and out of each loop, and at its store points (see
// held_records.h).
void ht_loop_order_mark(const ht_program *program, const ht_places *places, const ht_loops *loops,
                        ht_probes *probes, ht_arena *arena);

typedef struct ht_loop_order {
    uint32_t loop; // or HT_NOWHERE, and then the lists are empty
    ht_indexes next, previous;
} ht_loop_order;

// One for each of the probes, which have been sequenced. Implied records are in no loop.
const ht_loop_order *ht_loop_order_find(const ht_program *program, const ht_loops *loops,
                                        const ht_probes *probes, ht_arena *arena);

#endif
