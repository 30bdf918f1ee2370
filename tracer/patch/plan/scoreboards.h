// Scoreboards count a warp's unfinished accesses. Probes must share one of the six with the kernel.
#ifndef HT_PATCH_PLAN_SCOREBOARDS_H
#define HT_PATCH_PLAN_SCOREBOARDS_H

#include "patch/plan/probe.h"

// Before each instruction: which of the scoreboards that `sets` picks out may not have been
// waited for.
const uint32_t *ht_scoreboards_pending(const ht_program *program,
                                       unsigned (*sets)(const ht_instruction *), ht_arena *arena);

// The same for the accesses to `count` registers from `first`, from instruction `start` on.
const uint32_t *ht_scoreboards_guarding(const ht_program *program, unsigned first, unsigned count,
                                        uint32_t start, ht_arena *arena);

// The one on which the probes and the kernel will least often wait for each other's accesses, or
// HT_NO_SCOREBOARD.
unsigned ht_scoreboard_choose(const ht_program *program, const ht_probes *probes, ht_arena *arena);

// The scoreboard, as a bit, that says when the instruction is done with a register; 0 if it does
// not touch it or has none.
unsigned ht_scoreboard_guarding(const ht_instruction *instruction, unsigned id);

#endif
