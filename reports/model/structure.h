// A kernel's roles and stage rings, inferred from the events of a sample of its CTAs.
#ifndef HT_MODEL_STRUCTURE_H
#define HT_MODEL_STRUCTURE_H

#include "model/traffic.h"

enum {
    HT_MOST_WARPS = 64,
    HT_MOST_BARRIERS = 1024,
    HT_WARPGROUP_WARPS = 4,
    HT_COPY_KINDS = 2,          // see ht_copy_fill
    HT_BARRIER_SLOTS = 1 << 15, // mbarriers are 8 bytes, in at most 256 KB
};

typedef struct ht_role_shape {
    ht_role_kind kind;
    uint64_t warps;
} ht_role_shape;

typedef struct ht_ring_shape {
    uint32_t stages;
    uint32_t *barriers;     // each stage's full barrier, as an offset
    bool by_empty_barriers; // its empty one instead: the full ones are not tied to stages
    bool shares_barrier;    // the stages all complete on one
    uint8_t copy_kind;
    uint32_t load_site, wait_site;
    uint64_t waits;          // in the sample
    uint32_t stage_bytes;    // what a fill brings to a CTA; 0 if that is not known
    double loads_per_fill;   // that the CTA issues itself
    uint32_t fills_per_step; // 2 where keys and values share it
    bool of_copies;          // cp.async fills it, and it has no barriers
    bool per_step;           // turns with the main loop, rather than once a tile
} ht_ring_shape;

typedef enum ht_barrier_kind {
    HT_BARRIER_OTHER,
    HT_BARRIER_FULL,        // completed by TMA loads
    HT_BARRIER_HAND_FILLED, // a full barrier on which a producer arrives after copying by itself
    HT_BARRIER_EMPTY,
} ht_barrier_kind;

typedef struct ht_barrier {
    ht_barrier_kind kind;
    uint32_t ring, stage;
    uint32_t empty;       // of a full barrier: the index of its stage's empty barrier, or 0
    uint32_t full;        // of an empty one: the full barrier whose fills, and no others, await it
    uint32_t first_slice; // of a full barrier: the lowest of its stage's, which is mostly itself
    uint32_t array;       // equal for the barriers that do one job for different stages
} ht_barrier;

// Of a batch: the mbarrier wait that comes before it.
typedef struct ht_feed {
    uint16_t barrier; // one that is waited on there, or 0
    uint16_t groups;  // a bit for each warpgroup that waits; the others rely on them
} ht_feed;

typedef struct ht_structure {
    ht_role_shape *roles; // ascending by first warp
    uint32_t role_count;
    uint8_t role_of_warp[HT_MOST_WARPS];
    ht_ring_shape *rings; // the most used first
    uint32_t ring_count;
    ht_barrier *barriers; // entry 0 stands for every barrier that the sample did not use
    uint32_t barrier_count;
    uint16_t *barrier_at;  // [HT_BARRIER_SLOTS]
    double loads_per_step; // TMA and bulk loads, into all the rings that turn with the main loop
    bool loads_asynchronously; // by TMA or cp.async
    bool uses_mma_sync;        // for most of its math
    ht_feed *feeds;            // by site
    bool steps_at_scores;   // the first ring feeds a sum that is not a tile's, and perhaps that too
    bool *waits_for_copies; // by site: a wait for cp.async loads, not for TMA stores
} ht_structure;

// It also gives `traffic` the bytes of loads that only their barriers show.
bool ht_structure_infer(ht_structure *structure, const ht_layout *layout, const ht_code *code,
                        ht_traffic *traffic, ht_arena *arena, ht_error *error);

static inline uint32_t ht_barrier_slot(uint32_t operand) {
    return HT_BARRIER_OFFSET(operand) / 8 % HT_BARRIER_SLOTS;
}

static inline const ht_barrier *ht_structure_barrier(const ht_structure *structure,
                                                     uint32_t operand) {
    return &structure->barriers[structure->barrier_at[ht_barrier_slot(operand)]];
}

static inline bool ht_barrier_is_full(const ht_barrier *barrier) {
    return barrier->kind == HT_BARRIER_FULL || barrier->kind == HT_BARRIER_HAND_FILLED;
}

static inline bool ht_site_is_batch(const ht_site *site) {
    return (site->kind == HT_SITE_WGMMA_COMMIT || site->kind == HT_SITE_WGMMA_ISSUE ||
            site->kind == HT_SITE_MMA_RUN) &&
           site->mma_count;
}

// Of a batch that keeps all four tensor cores busy for its site's tensor_cycles.
static inline double ht_site_group_flops(const ht_site *site) {
    return (double)site->flops * (site->kind == HT_SITE_MMA_RUN ? HT_WARPGROUP_WARPS : 1);
}

// True too if neither has one.
static inline bool ht_sites_share_line(const ht_site *a, const ht_site *b) {
    return ht_frames_same(a->frames, a->frame_count, b->frames, b->frame_count);
}

#endif
