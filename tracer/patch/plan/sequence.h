// Puts planned probes in the order of the code, and gives each its form and its id.
#ifndef HT_PATCH_PLAN_SEQUENCE_H
#define HT_PATCH_PLAN_SEQUENCE_H

#include "patch/plan/probe.h"
#include "patch/sites/sites.h"

// Afterwards an edge belongs to at most one point, the fall-through edge's point comes first, and
// `table` has the probes' types in the same order.
ht_refusal ht_sequence_probes(const ht_program *program, const ht_places *places, ht_detail detail,
                              ht_probes *probes, ht_probe_table *table, ht_arena *arena);

#endif
