// The places in a loop where storing records delays nothing that others wait for.
#ifndef HT_PATCH_PLAN_STORE_POINTS_H
#define HT_PATCH_PLAN_STORE_POINTS_H

#include "patch/sites/loops.h"

// The instructions that they come after. All the lanes that run a loop pass each together.
ht_indexes ht_store_points_find(const ht_program *program, const ht_places *places,
                                const ht_loops *loops, ht_arena *arena);

#endif
