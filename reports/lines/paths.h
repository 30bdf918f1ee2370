// The ways through the code from one site to the next. Branches leave no record, so these are
// candidates, for the time that was measured to choose between.
#ifndef HT_LINES_PATHS_H
#define HT_LINES_PATHS_H

#include "format/kernel.h"
#include "model/terms.h"

// A kernel's blocks, with what searches of them need.
typedef struct ht_flow_graph {
    const ht_kernel *kernel;
    uint32_t *site_of;    // by block: the site that ends it, or HT_NONE
    uint32_t *block_of;   // by site, or HT_NONE
    uint32_t *first_work; // by block, and one more: numbers all of the kernel's work
    bool *turns_unseen;   // by loop: it leaves no event, so nobody has counted its turns
} ht_flow_graph;

ht_flow_graph ht_flow_graph_of(const ht_kernel *kernel, ht_arena *arena);

static inline bool ht_is_mark(const ht_kernel *kernel, uint32_t site) {
    return site != HT_NONE && kernel->sites[site].kind == HT_SITE_MARK;
}

typedef struct ht_path {
    uint32_t *blocks; // in order; a loop's are there once
    uint32_t count;
} ht_path;

typedef struct ht_paths {
    ht_path *items;
    uint32_t count;
} ht_paths;

// The shortest comes first. Then the longest, and for each large block that can be skipped the
// shortest with it and the longest without. `from` may be HT_NONE for the entry, `to` for the exit.
// Between two real sites, paths lead through marks.
ht_paths ht_paths_between(const ht_flow_graph *graph, uint32_t from, uint32_t to, ht_arena *arena);

#endif
