// One SM of an analysed launch, event by event, for drawing.
#ifndef HT_DIAGNOSE_DETAIL_H
#define HT_DIAGNOSE_DETAIL_H

#include "diagnose/analysis.h"
#include "model/scene.h"

enum {
    HT_SPAN_BEGIN_DERIVED = HT_EVENT_BEGIN_DERIVED,
    HT_SPAN_END_DERIVED = HT_EVENT_END_DERIVED,
    HT_SPAN_UNFINISHED = HT_EVENT_UNFINISHED,
    HT_SPAN_BLOCKED = 1 << 8, // a wait that took longer than passing straight through does
};

typedef struct ht_span {
    ht_time begin, end;
    uint32_t site;    // or HT_NONE for the time between two sites
    uint32_t operand; // as in ht_event
    uint32_t fill;    // index into ht_sm_detail.fills, or HT_NONE
    uint16_t state;   // an ht_state
    uint16_t flags;
} ht_span;

// A named region, from hopper_trace.h.
typedef struct ht_region {
    ht_time begin, end;
    const char *name;
    uint32_t site;
    uint32_t depth;
} ht_region;

// One warp of one CTA.
typedef struct ht_track {
    uint32_t cta; // index into ht_analysis.ctas
    uint32_t warp;
    uint32_t role;  // index into ht_analysis.roles
    bool lead;      // stands for its role in this CTA: exactly one track of each does
    ht_span *spans; // cover the warp's life in order, with no gap or overlap
    size_t span_count;
    ht_span *marks; // instants, in order: loads, stores, arrivals
    size_t mark_count;
    ht_region *regions; // ascending by begin
    size_t region_count;
    ht_time *tile_ends; // when each of a consumer's tiles had its epilogue done
    size_t tile_count;
} ht_track;

// A stretch of the tensor cores' time. When they ran is inferred from the issue stamps.
typedef struct ht_tensor_span {
    ht_time begin, end;
    uint32_t use;   // HT_USE_BUSY, HT_USE_MISSING, or the cause of a bubble
    uint32_t track; // who issued the work or is to blame, or HT_NONE
    uint32_t site;  // or HT_NONE
    uint32_t fill;  // the data used or waited for, or HT_NONE
} ht_tensor_span;

// One use of a stage: loading from `issue`, full from `ready`, in use from `used`, and empty from
// `released` until the next fill's issue. The four never decrease.
typedef struct ht_fill {
    uint32_t cta; // index into ht_analysis.ctas
    uint16_t ring, stage;
    ht_time issue, ready, used, released;
    bool ready_measured; // otherwise the data came at some time before `ready`
    uint32_t first_edge, edge_count;
} ht_fill;

typedef enum ht_edge_kind {
    HT_EDGE_LOAD_TO_WAIT,
    HT_EDGE_WAIT_TO_WGMMA,
    HT_EDGE_WGMMA_TO_RELEASE,
    HT_EDGE_RELEASE_TO_LOAD, // from the stage's previous fill to this one
} ht_edge_kind;

typedef struct ht_edge_end {
    ht_time time;
    uint32_t cta; // index into ht_analysis.ctas: a cluster peer's is on another SM
    uint32_t warp;
    uint32_t track; // the lead track of that warp's role, or HT_NONE if it is on another SM
} ht_edge_end;

typedef struct ht_edge {
    ht_edge_kind kind;
    ht_edge_end from, to;
} ht_edge;

typedef struct ht_sm_detail {
    const ht_sm_summary *sm;
    ht_track *tracks; // by CTA as in sm->ctas, then by warp
    size_t track_count;
    ht_tensor_span *tensor; // cover 0 to the span in order, with no gap or overlap
    size_t tensor_count;
    ht_fill *fills; // by CTA as in sm->ctas, then by issue
    size_t fill_count;
    ht_edge *edges; // grouped by fill
    size_t edge_count;
    ht_level *in_flight; // the bytes of its loads over time; none if their sizes are not known
    size_t in_flight_count;
    uint32_t *peers; // the other SMs that ran CTAs of the same clusters, ascending
    size_t peer_count;
    ht_arena arena;
} ht_sm_detail;

// Costs about as much as reading that SM's and its peers' events. May run on several threads.
ht_sm_detail *ht_sm_detail_read(const ht_analysis *analysis, uint32_t sm, ht_error *error);
void ht_sm_detail_free(ht_sm_detail *detail);

#endif
