// `@P0 EXIT P2` ends the lanes in which both hold, and a probe can obey only one predicate. So each
// such EXIT is lent a dead one, which the probes before it compute.
#ifndef HT_PATCH_PLAN_EXITS_H
#define HT_PATCH_PLAN_EXITS_H

#include "patch/sass/program.h"

bool ht_exit_has_two_conditions(const ht_instruction *exit);
// Sets `leaving` in the node of each EXIT.
ht_refusal ht_exits_plan(ht_program *program, ht_arena *arena);

#endif
