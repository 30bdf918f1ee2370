// Decides which records each site needs. Every record costs time, so a site gets a stamp of its
// own only where the last one cannot stand in.
#ifndef HT_PATCH_PLAN_PLAN_H
#define HT_PATCH_PLAN_PLAN_H

#include "patch/plan/probe.h"
#include "patch/sites/sites.h"

// Probes at one point are in the order of execution; the points are in no order. `counter` is the
// register in which a loop of loads counts its turns, or HT_NO_REGISTER.
ht_probes ht_plan_probes(const ht_program *program, const ht_places *places, ht_detail detail,
                         bool jitters, uint16_t counter, ht_arena *arena);

#endif
