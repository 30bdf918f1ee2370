// Everything that the reports say about one launch. Its size does not grow with the number of
// events; diagnose/detail.h gives one SM's events on demand. A figure that was not measured is NAN.
#ifndef HT_DIAGNOSE_ANALYSIS_H
#define HT_DIAGNOSE_ANALYSIS_H

#include <math.h>

#include "base/numbers.h"
#include "diagnose/causes.h"
#include "diagnose/floor.h"
#include "format/read/reader.h"
#include "lines/lines.h"
#include "model/histogram.h"
#include "model/layout.h"
#include "model/terms.h"
#include "model/timing.h"

// One stretch of a role's typical step. Offsets are from the step's start.
typedef struct ht_step_phase {
    ht_state state;
    uint32_t site; // or HT_NONE for the time between two sites
    double begin;  // the sum of the medians before it
    double p10, p50, p90;
} ht_step_phase;

// Warps that do one job together: a WGMMA warpgroup, or the warps that load, or that store.
typedef struct ht_role {
    ht_role_kind kind;
    const char *label; // "producer", "consumer 1"
    uint64_t warps;    // bit i is warp i of the CTA
    // Over all CTAs, counting one warp of the role in each.
    double state_cycles[HT_STATE_COUNT];
    // The commonest way round its main loop. A step starts at its wait on the first ring.
    ht_step_phase *phases;
    uint32_t phase_count;
    double phase_share; // of its steps, those that go this way (0 to 1)
} ht_role;

typedef struct ht_ring {
    uint32_t stages;
    uint32_t *barriers;            // a barrier of each stage, as an offset in shared memory
    uint32_t load_site, wait_site; // the commonest, or HT_NONE
    uint64_t fills;
    bool loaded_once;           // a lone buffer beside the real rings, such as attention's Q
    ht_histogram latency;       // load issue to data, where a consumer was blocked and so saw it
    ht_histogram latency_bound; // the same where none was: upper bounds
    ht_histogram hold;          // a consumer's first use to the last release
    ht_histogram refill;        // release to the next load's issue
    double mean_stages[HT_STAGE_STATE_COUNT]; // how many stages are in each state, on average
} ht_ring;

enum {
    HT_MAP_BINS = 512
};

// How an SM spent one HT_MAP_BINS-th of the span, in 255ths. They add up to about 255.
typedef struct ht_map_bin {
    uint8_t share[HT_USE_COUNT];
} ht_map_bin;

typedef struct ht_sm_summary {
    uint32_t sm;          // its id; SMs 2n and 2n + 1 are a TPC
    uint32_t clock_group; // equal for SMs whose counters agree, as in a GPC; HT_NONE if unused
    uint32_t *ctas;       // indices into ht_analysis.ctas, ascending by begin
    uint32_t cta_count;   // 0 for an SM that got no work
    uint32_t slot_count;
    uint32_t tiles;
    uint64_t events;
    ht_time begin, end;
    ht_time standstill;          // a moment in waits that later gave up, or 0
    double cycles[HT_USE_COUNT]; // add up to the span
    ht_map_bin *map;             // HT_MAP_BINS of them
} ht_sm_summary;

// A stretch of one SM's time to jump to.
typedef struct ht_instance {
    uint32_t sm;
    uint32_t cta, warp; // who was to blame, or HT_NONE
    ht_time begin, end;
} ht_instance;

// Where the gain depends on how the fix is made, it lies between these. Otherwise both are NAN.
typedef struct ht_speedup_range {
    double least, most;
} ht_speedup_range;

typedef struct ht_finding {
    ht_cause cause;
    ht_because because;
    double lost_pct;          // of the traced launch
    double share_pct;         // the one to show: of the untraced launch, if that is known
    double lost_cycles;       // on the average available SM
    double tracing_cycles;    // how many of those tracing itself is estimated to have added
    double predicted_speedup; // NAN for `unexplained`
    ht_speedup_range range;
    uint32_t site; // or HT_NONE
    bool alarm;
    bool probes_own;      // it is mostly tracing's, and too little is left to be sure of
    bool within_noise;    // the gain is smaller than the launch-to-launch spread
    uint64_t count;       // of bubbles
    const char *source;   // "gemm.cu:88", or NULL
    const char *evidence; // a phrase with figures
    const char *fix;      // a sentence
    ht_instance worst;
    ht_lines lines;
} ht_finding;

// The first ring with another number of stages.
typedef struct ht_stage_prediction {
    uint32_t stages;
    uint32_t resident_ctas; // that an SM would then hold
    double predicted_speedup;
    ht_speedup_range range;
} ht_stage_prediction;

typedef struct ht_occupancy {
    uint32_t sms_used;
    uint32_t resident_ctas, resident_warps; // the most seen on one SM at once
    uint32_t cta_limit;                     // what an SM could hold
    const char *limited_by; // "shared memory", "registers", "warps", "CTA slots" or "grid size"
    uint32_t shared_bytes;  // of a CTA
} ht_occupancy;

typedef struct ht_analysis {
    ht_trace *trace;
    const ht_traced_launch *launch;
    const ht_traced_launch *outline; // of the same shape, which its shares are scaled to; or NULL
    const char *name;                // the kernel's, demangled and shortened
    const char *shape;               // "m64n256k16, 4 stages, 1 producer + 2 consumers"

    // The axis runs from 0 to `span`. The launch also takes some time before its first warp and
    // after its last: `duration` includes that, and the accounting counts it as prologue.
    ht_time span, duration;
    double cycles_per_ns; // the measured clock rate, in GHz
    uint64_t origin_ns;   // of time 0, on the clock of ht_activity; good to some microseconds
    double duration_ns, untraced_duration_ns, overhead_pct;
    double noise_pct; // ht_spread_ns of the untraced durations

    ht_role *roles; // ascending by first warp
    uint32_t role_count;
    ht_ring *rings; // the most used first
    uint32_t ring_count;
    ht_sm_summary *sms; // every available SM, ascending by id
    uint32_t sm_count;
    ht_cta_summary *ctas; // ascending by `cta`
    uint32_t cta_count;

    bool hung;    // it was stuck when it was read, or its waits gave up
    bool gave_up; // the second: it ended by itself

    // Of (available SMs) x duration. tensor_busy_pct and every lost_pct add up to 100. With no
    // WGMMA, or a hang, it is NAN, there are no findings, and the verdict is NULL.
    double tensor_busy_pct;
    double busy_share_pct;      // and so does this with every share_pct
    double shared_cycles;       // what those are shares of: the duration, less what tracing added
    double tensor_busy_cycles;  // on the average available SM
    double coverage_pct;        // of the CTAs' time, what was recorded; the rest is prorated
    double reassigned_tail_pct; // tail in `sms` that the findings count under the last SM's causes
    ht_finding *findings;       // the largest share_pct first
    uint32_t finding_count;
    const char *verdict;               // a cause's name, "tensor_bound" or "bandwidth_bound"
    const char *verdict_label;         // the same for people
    const ht_finding *verdict_finding; // NULL unless the verdict is a cause; not always an alarm
    const char *advice;                // for a verdict that is no cause; or NULL
    const char *headline;              // the verdict as a sentence; never NULL
    ht_stage_prediction *stage_predictions;
    uint32_t stage_prediction_count;
    uint32_t stages; // of the first ring; 1 for plain loads that a compiler can make one of; or 0
    double multicast_speedup; // were pairs of CTAs to share their larger operand; or NAN

    // A step is one turn of a consumer's main loop. The ideal is the tensor time of all the work
    // that its SM was given meanwhile.
    ht_histogram step_cycles, tile_cycles;
    double ideal_step_cycles, ideal_tile_cycles;
    double steps_per_tile;
    uint64_t tiles;
    uint64_t wgmma_count, tma_load_count, tma_store_count; // recorded; a WGMMA once a warpgroup
    double thinned_by; // the grid's CTAs for each that was kept; 1 unless HT_LAUNCH_THINNED
    double tflops;
    double loads_per_step;
    double padding_pct; // of the math, what boxes hold beyond their tensors
    ht_bytes_moved bytes;
    ht_floor floor;
    ht_roofline roofline;
    const char *floor_text, *bytes_text; // the two as phrases; never NULL
    ht_histogram *state_cycles;          // [HT_STATE_COUNT]: the lengths of single spans
    ht_histogram bubble_cycles;
    ht_occupancy occupancy;

    const char **caveats; // sentences on what was lost, left out or estimated
    uint32_t caveat_count;

    struct ht_phase_sums *phases, *outline_phases; // private
    uint32_t traits;                               // HT_TRAITs
    struct ht_model *model;                        // private
    ht_arena arena;
} ht_analysis;

// A count of what was recorded, with the CTAs that the tracer left out taken to be like the rest.
static inline uint64_t ht_whole_count(const ht_analysis *analysis, uint64_t count) {
    return (uint64_t)((double)count * analysis->thinned_by + 0.5);
}

// Reads the launch's events once, a few SMs at a time, on several threads. The trace must outlive
// the result.
ht_analysis *ht_analyse(ht_trace *trace, const ht_traced_launch *launch, ht_error *error);
void ht_analysis_free(ht_analysis *analysis);

// How far durations stray from their median: the nearer of their extremes, since outliers, such as
// the first launch after a pause, fall on one side. With two durations it is their distance.
double ht_spread_ns(double min, double median, double max, uint32_t count);

// "1.45x", or "1.2-1.6x" with a range; empty for NAN.
ht_figure ht_speedup_text(double predicted, ht_speedup_range range);

// Whether the shares to show are known to be those of an untraced launch.
static inline bool ht_shares_are_untraced(const ht_analysis *analysis) {
    return !isnan(analysis->overhead_pct) || analysis->outline;
}

// NULL if that SM was not available to the launch.
static inline const ht_sm_summary *ht_analysis_sm(const ht_analysis *analysis, uint32_t sm) {
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        if (analysis->sms[i].sm == sm)
            return &analysis->sms[i];
    return NULL;
}

// The launch that best stands for the same kernel and geometry as `launch`: whole, warm, not
// slowed by counters, and of median duration. Reads no events.
const ht_traced_launch *ht_representative_launch(const ht_trace *trace,
                                                 const ht_traced_launch *launch);

#endif
