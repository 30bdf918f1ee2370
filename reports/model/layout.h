// Where and when a launch's CTAs ran, from its warps' entries and exits.
#ifndef HT_MODEL_LAYOUT_H
#define HT_MODEL_LAYOUT_H

#include "format/read/reader.h"
#include "model/clock.h"

typedef struct ht_cta_summary {
    uint32_t cta;     // as in ht_warp
    uint32_t cluster; // equal for the CTAs of one cluster
    uint16_t sm;
    uint16_t slot; // CTAs that share an SM at the same time have different slots, from 0
    uint32_t first_warp, warp_count; // in ht_trace_warps
    ht_time begin, end;
    ht_time known_from; // every warp has its events from here; `end` if none has
    uint32_t tiles;
    bool exited;
} ht_cta_summary;

typedef struct ht_placement {
    uint32_t *ctas; // indices into ht_layout.ctas, ascending by begin
    uint32_t cta_count, slot_count;
    uint64_t events;
} ht_placement;

typedef struct ht_layout {
    ht_trace *trace;
    const ht_traced_launch *launch;
    const ht_warp *warps;
    ht_clocks clocks;
    ht_time span;
    ht_cta_summary *ctas; // ascending by `cta`
    uint32_t cta_count;
    uint32_t cluster_size;
    uint32_t *next_in_cluster; // a cycle through each cluster's CTAs
    ht_placement *sms;         // by id; clocks.sm_count of them
} ht_layout;

bool ht_layout_build(ht_layout *layout, ht_trace *trace, const ht_traced_launch *launch,
                     ht_arena *arena, ht_error *error);

// A CTA's cluster and its rank in it.
void ht_layout_locate(const ht_launch *launch, uint32_t cta, uint32_t *cluster, uint32_t *rank);
// A CTA's rank in its cluster.
uint32_t ht_layout_rank(const ht_layout *layout, const ht_cta_summary *cta);
uint64_t ht_layout_event_count(const ht_layout *layout, const ht_cta_summary *cta);
// The events of a CTA's warps, one warp after another. They last until `scratch` is used again.
const ht_event *ht_layout_events(const ht_layout *layout, const ht_cta_summary *cta,
                                 ht_buffer *scratch, ht_error *error);

#endif
