// Finds the epilogues that no site gives away. Where a main loop waits for all of its WGMMAs at
// each step and the epilogue has no barrier or TMA store, a tile's end passes the same sites as a
// step's.
#ifndef HT_PATCH_SITES_READ_OUTS_H
#define HT_PATCH_SITES_READ_OUTS_H

#include "patch/flow/accumulators.h"
#include "patch/sites/nest.h"

// The instructions before which a record says that an accumulator is being read out. The kernel's
// sites have their loops and accumulators.
ht_indexes ht_read_outs_unseen(const ht_nest *nest, const ht_accumulator_use *uses,
                               const ht_places *places, const ht_kernel *kernel, ht_arena *arena);

#endif
