// The bytes that a launch asks of the memory system, and the tensors that they belong to.
#ifndef HT_MODEL_TRAFFIC_H
#define HT_MODEL_TRAFFIC_H

#include "model/code.h"
#include "model/layout.h"

enum {
    HT_WARP_LANES = 32
};

// Of a TMA or bulk copy, or of an arrival that announces bytes.
typedef struct ht_site_traffic {
    uint32_t bytes;  // of one execution, a multicast counting once; 0 if they are not known
    uint32_t tensor; // index into ht_launch.tensors, or HT_NONE
    uint32_t warps;  // a bit for each that issued it in the kernel's first launch, which mutes none
} ht_site_traffic;

typedef struct ht_traffic {
    ht_site_traffic *sites;
} ht_traffic;

typedef struct ht_bytes {
    uint64_t loaded, stored;
} ht_bytes;

// Of a CTA's recorded events. Plain accesses and cp.async are estimated from the code between
// them.
typedef struct ht_cta_traffic {
    uint64_t loaded, stored;
    ht_bytes *of_tensor; // as far as the tensor is known
    uint64_t tma_loads, tma_stores;
    uint64_t unknown; // copies whose bytes are not known, and are left out
} ht_cta_traffic;

// From the code and the launch's arguments. ht_structure_infer adds what the barriers are told.
ht_traffic ht_traffic_of_sites(const ht_layout *layout, ht_arena *arena);

// A bit for each of a CTA's muted warps.
uint32_t ht_muted_warps(const ht_warp *warps, uint32_t count);
// How many copies one warp's event stands for, with those of the muted warps that repeat it.
uint32_t ht_traffic_repeats(const ht_traffic *traffic, uint32_t site, uint32_t warp,
                            uint32_t muted);

// The index of the tensor that a site's `parameter` names, or HT_NONE.
uint32_t ht_tensor_at(const ht_launch *launch, uint32_t parameter);

// What a warp's cp.async copies bring on the way to a site. `from` is as for ht_route_between.
uint32_t ht_copied_bytes(const ht_code *code, uint32_t from, uint32_t to);

// How many CTAs a load lands in. A multicast's mask is not recorded, so that is an estimate.
static inline uint32_t ht_load_receivers(const ht_launch *launch, const ht_site *load) {
    return load->flags & HT_SITE_MULTICAST ? HT_MAX(launch->cluster[0], launch->cluster[1]) : 1;
}

#endif
