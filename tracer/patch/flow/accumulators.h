// Follows each WGMMA's or mma.sync's result to where it stops being a sum.
//
// A sum stays one while WGMMAs add to it, and while it is scaled, added to another, copied or
// spilled. That covers attention's rescaling and FP8's promotion. Any other use reads it out. A
// tile's accumulators are the sums that some loop carries, or all of them if none is.
#ifndef HT_PATCH_FLOW_ACCUMULATORS_H
#define HT_PATCH_FLOW_ACCUMULATORS_H

#include "patch/sass/program.h"

typedef struct ht_accumulator_use {
    uint32_t adds_to, reads_out; // a bit for each of the tile's accumulators
    bool continues;              // a WGMMA that may add to another's result
    bool handles;                // any other instruction that a sum passes through
} ht_accumulator_use;

// By instruction.
ht_accumulator_use *ht_accumulators_follow(const ht_program *program, ht_arena *arena);

#endif
