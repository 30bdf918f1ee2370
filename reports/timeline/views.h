// Lays out each view as a timeline. A timeline owns its text and may outlive its analysis.
// All of these may run on several threads, and give NULL only with an error.
#ifndef HT_TIMELINE_VIEWS_H
#define HT_TIMELINE_VIEWS_H

#include "base/numbers.h"
#include "diagnose/analysis.h"
#include "summary/summary.h"
#include "timeline/timeline.h"

ht_timeline *ht_timeline_of_nothing(void);

// Processes, streams and NVTX ranges. Ticks are ns after `*origin_ns`. With a summary, it opens on
// a typical step, and a very long run has each launch only near that; with none, it has every one.
ht_timeline *ht_timeline_of_program(ht_trace *trace, const ht_summary *summary,
                                    uint64_t *origin_ns);

// The occupancy map: a row for every available SM, grouped by GPC where known, and by TPC.
// The first has the analysis's bins and costs nothing. The second has exact bars and reads every
// event again; it gives up, with an error, once `*cancel` is set (`cancel` may be NULL).
ht_timeline *ht_timeline_of_map(const ht_analysis *analysis);
ht_timeline *ht_timeline_of_exact_map(const ht_analysis *analysis, const _Atomic bool *cancel,
                                      ht_error *error);

typedef struct ht_sm_layout {
    bool warps;     // folded rows under each role
    bool links;     // arrows
    uint32_t peers; // at most this many SMs of the same clusters follow
    bool bytes;     // in flight, under the tensor cores
} ht_sm_layout;

// Tensor cores, bytes in flight, CTAs, roles, named regions and ring stages of one SM.
ht_timeline *ht_timeline_of_sm(const ht_analysis *analysis, uint32_t sm, ht_sm_layout layout,
                               ht_error *error);

// The median step, drawn twice in a row so that each phase appears whole. It has no rows if the
// kernel has no main loop.
ht_timeline *ht_timeline_of_step(const ht_analysis *analysis, ht_error *error);

// "Ring 1", numbered as in the JSON; or "Buffer" for one that is loaded once.
ht_figure ht_ring_label(const ht_analysis *analysis, uint32_t ring);
// The bubble that the finding leads to, in the timeline of its worst instance's SM; or NULL.
const ht_bar *ht_worst_bubble(const ht_timeline *sm, const ht_finding *finding);
bool ht_cta_hung(const ht_analysis *analysis, const ht_cta_summary *cta);
// A fully recorded SM of median busy time; HT_NONE if there are no SMs.
uint32_t ht_typical_sm(const ht_analysis *analysis);
// What to show first: a CTA that hung or never ended, the worst instance of the verdict, or else a
// moment in a typical SM's main loop.
ht_instance ht_telling_instance(const ht_analysis *analysis);
// The range to show so that an instance has a few steps of context.
void ht_frame_instance(const ht_analysis *analysis, ht_instance instance, double *begin,
                       double *end);
// The same for the moments in which an SM's warps got stuck. False if none did.
bool ht_frame_hang(const ht_timeline *sm, double *begin, double *end);

#endif
