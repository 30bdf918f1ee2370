// The code in which a warp does a tile's math: the main loops, the batches peeled off them, and
// what leads from one of those to the next or to the last wait. Any read-out lies outside.
#ifndef HT_PATCH_PLAN_MATH_H
#define HT_PATCH_PLAN_MATH_H

#include "patch/sites/sites.h"

typedef struct ht_math {
    ht_program flow; // as in nest.h
    bool *is_inside; // by instruction
} ht_math;

// The kernel has been described.
ht_math ht_math_find(const ht_program *program, const ht_places *places, const ht_kernel *kernel,
                     ht_arena *arena);

#endif
