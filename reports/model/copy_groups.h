// A ring of cp.async copies has no barriers. Its fills are in the order of one warp's own events:
// a fill is the groups that the warp waits for before a batch.
#ifndef HT_MODEL_COPY_GROUPS_H
#define HT_MODEL_COPY_GROUPS_H

#include "model/structure.h"
#include "model/vote.h"

enum {
    HT_DEEPEST_COPIES = 32,
};

// Positions among the warp's events.
typedef struct ht_copy_fill {
    uint32_t first_commit, last_commit, wait, first_batch, last_batch;
    uint32_t retired; // the wait after which its math was done, or HT_NONE
    uint32_t kind;    // 1 if it feeds a tile's accumulator, and 0 if another sum such as scores
    uint32_t depth;   // the fills of its kind that needed a buffer when it was issued, with itself
    uint32_t ahead;   // those that were not yet waited for, with itself
} ht_copy_fill;

typedef struct ht_copy_fills {
    ht_copy_fill *items;
    uint32_t count;
} ht_copy_fills;

// `sites` has the site of each event.
ht_copy_fills ht_copy_fills_find(const ht_kernel *kernel, const ht_structure *structure,
                                 const uint16_t *sites, uint32_t count, ht_arena *arena);

#endif
