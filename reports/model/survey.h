// What a sample of CTAs did with each barrier, in the order of each warp's own events. Private to
// this directory.
#ifndef HT_MODEL_SURVEY_H
#define HT_MODEL_SURVEY_H

#include "model/copy_groups.h"
#include "model/stamps.h"
#include "model/structure.h"

enum {
    HT_DOES_MATH = 1,
    HT_DOES_LOADS = 2,
    HT_DOES_STORES = 4,
    HT_DOES_COPIES = 8,
    HT_DOES_FILL = 16,
};

typedef struct ht_barrier_use {
    uint32_t offset;
    uint32_t set;    // a barrier that is in the same array, or itself
    uint64_t source; // a bit for each tensor that is loaded on it; 0 if they are not known
    uint64_t loads, fills, waits, math_waits, waits_before_math, math_arrivals;
    uint64_t waits_before_scores;            // before a sum that is not a tile's
    uint64_t other_arrivers, waiting_groups; // a bit for each warp; for each warpgroup
    uint64_t issued;                         // loads, with those of muted warps
    uint64_t announced_bytes, known_bytes, unknown_loads;
    uint64_t early_fills; // issued while the math on the one before was still to finish
    ht_vote load_site, wait_site, batch_site;
    ht_vote empty;          // the barrier waited on before a load on this one
    uint64_t loader_waits;  // by warps that load
    uint64_t guarded_fills; // that followed a wait of their own
    uint32_t feeds;         // the reverse: a barrier loaded on after a wait on this one
    uint32_t first_feeds;   // the same, by the first load after it
    ht_vote first_slice;    // the lowest barrier of its source that one product needs with it
} ht_barrier_use;

// Of the fills that the math's own cp.async copies make for one kind of product.
typedef struct ht_copy_use {
    uint64_t waits, depths[HT_DEEPEST_COPIES + 1];
    ht_vote commit_site, wait_site, warp_bytes;
} ht_copy_use;

typedef struct ht_survey {
    const ht_traced_launch *launch;
    const ht_code *code;
    const ht_traffic *traffic;
    ht_structure *structure;
    ht_arena *arena;
    ht_barrier_use barriers[HT_MOST_BARRIERS];
    uint32_t barrier_count, cta_count;
    uint32_t *barrier_of_site; // one that the site has used, or 0
    uint64_t *source_of_site;
    ht_copy_use copies[HT_COPY_KINDS];
    ht_stamp
        *fills; // each CTA's in time order, with the barrier as `channel` and the CTA as `actor`
    uint32_t fill_count;
    uint64_t wgmma_cycles, run_cycles; // of all warps
    bool is_triton;
    uint8_t does[HT_MOST_WARPS];
} ht_survey;

// With its first five fields filled in, and the rest zero.
void ht_survey_begin(ht_survey *seen);
void ht_survey_cta(ht_survey *seen, const ht_warp *warps, uint32_t count, const ht_event *events);

uint32_t ht_survey_set(const ht_survey *seen, uint32_t barrier);
void ht_survey_unite(ht_survey *seen, uint32_t a, uint32_t b);

// Fills in the structure's barriers and stage rings.
void ht_rings_form(ht_survey *seen, ht_arena *arena);

#endif
