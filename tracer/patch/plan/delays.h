// Where --jitter holds a warp up. A race shows when one side of it is late, so each side must be
// able to be: the one that signals before it does, and the one that has signalled or been let
// through before it goes on.
#ifndef HT_PATCH_PLAN_DELAYS_H
#define HT_PATCH_PLAN_DELAYS_H

#include "patch/plan/probe.h"
#include "patch/sites/sites.h"

// Each comes before an instruction, and none inside a site.
void ht_plan_delays(const ht_program *program, const ht_places *places, ht_probes *probes,
                    ht_arena *arena);

#endif
