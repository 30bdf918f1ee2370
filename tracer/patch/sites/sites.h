// Finds the places in a kernel that a trace speaks of.
#ifndef HT_PATCH_SITES_SITES_H
#define HT_PATCH_SITES_SITES_H

#include "format/records.h"
#include "patch/flow/waits.h"

// A site, and what its probes need to know.
typedef struct ht_place {
    ht_site site;
    uint32_t first, last; // the instructions that it covers, unless it is a wait
    const ht_wait *wait;
    bool is_span;
    bool has_barrier;
    ht_address barrier;
    ht_predicate guard;
} ht_place;

typedef struct ht_places {
    ht_place *items; // ascending by offset
    uint32_t count;
    ht_indexes read_outs; // that get a record; filled in when the kernel is described
} ht_places;

// The cubin is searched for the names of regions.
ht_places ht_places_find(const ht_program *program, const ht_cubin *cubin, ht_detail detail,
                         ht_arena *arena);

#endif
