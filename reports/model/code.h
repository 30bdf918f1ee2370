// The code that a warp ran between two of its events, from the kernel's flow graph.
#ifndef HT_MODEL_CODE_H
#define HT_MODEL_CODE_H

#include "format/kernel.h"
#include "model/terms.h"

// The global memory that each thread moves along a route, by plain accesses or cp.async.
typedef struct ht_access {
    ht_work_kind kind;
    uint32_t parameter; // as in ht_site
    uint32_t bytes;
} ht_access;

// From one site to the next that leaves an event. Where several paths lead there the figures are
// the shortest one's, and a loop on the way counts once.
typedef struct ht_route {
    uint32_t to; // a site, or HT_NONE for the exit
    uint32_t instructions, cycles;
    uint32_t work[HT_WORK_KIND_COUNT]; // instructions
    uint32_t *blocks;                  // in order
    uint32_t block_count;
    // Stores and copies are those of the path with the most, since a bounds check can skip any.
    ht_access *accesses;
    uint32_t access_count;
    uint32_t may_read_out; // the accumulators that some path reads out
    uint32_t must_end;     // those that every path reads out or renews
} ht_route;

typedef struct ht_routes {
    ht_route *items; // ascending by `to`
    uint32_t count;
} ht_routes;

typedef struct ht_code {
    ht_routes *from; // by site, and then from the entry; NULL if the kernel has no flow graph
    uint32_t site_count;
    // Accumulators that a loop reads out while it goes on adding to another: scores, not a tile's.
    uint32_t passing_sums;
} ht_code;

ht_code ht_code_map(const ht_kernel *kernel, ht_arena *arena);
// `from` is HT_NONE for the entry. NULL if no route is known.
const ht_route *ht_route_between(const ht_code *code, uint32_t from, uint32_t to);

#endif
