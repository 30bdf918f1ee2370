// The probes of an outline: a stamp on each way into a tile's math, and on each way out a stamp and
// the tensor cycles that the warp has issued. Inside, one add in each block keeps that count.
#ifndef HT_PATCH_PLAN_OUTLINE_H
#define HT_PATCH_PLAN_OUTLINE_H

#include "patch/plan/probe.h"
#include "patch/sites/sites.h"

// `counter` is the register to count in, or HT_NO_REGISTER to go without. Afterwards only the
// kernel's sites that name a span are marked as probed.
ht_probes ht_plan_outline(const ht_program *program, const ht_places *places, uint16_t counter,
                          ht_kernel *kernel, ht_arena *arena);

#endif
