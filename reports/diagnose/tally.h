// What the scenes of a launch add up to, before it is turned into findings.
#ifndef HT_DIAGNOSE_TALLY_H
#define HT_DIAGNOSE_TALLY_H

#include "diagnose/analysis.h"
#include "diagnose/blame/blame.h"
#include "diagnose/outline.h"

enum {
    HT_MOST_EXTRA_STAGES = 3,
    HT_MOST_FEWER_STAGES = 2,
    HT_MOST_DEPTHS = HT_MOST_EXTRA_STAGES + HT_MOST_FEWER_STAGES,
    // A trial is a what-if: without a cause, with one of the stage predictions' depths, or with
    // that and one CTA at a time.
    HT_TRIAL_FIRST_DEPTH = HT_CAUSE_COUNT,
    HT_TRIAL_FIRST_DEPTH_ALONE = HT_TRIAL_FIRST_DEPTH + HT_MOST_DEPTHS,
    HT_TRIAL_COUNT = HT_TRIAL_FIRST_DEPTH_ALONE + HT_MOST_DEPTHS,
};

// One SM's time. Only the thread that reads the SM writes it.
typedef struct ht_sm_account {
    double cycles[HT_PLACE_COUNT][HT_USE_COUNT];
    double gain[HT_TRIAL_COUNT]; // in the recorded time
} ht_sm_account;

static inline double ht_account_inside(const ht_sm_account *account, unsigned use) {
    return account->cycles[HT_PLACE_INSIDE][use] + account->cycles[HT_PLACE_CLOSING][use];
}

typedef struct ht_cause_tally {
    uint64_t count;
    uint64_t pieces; // of its bubbles inside CTAs, one for each site in each
    double cycles;
    double *site_cycles; // by site
    ht_instance worst;
} ht_cause_tally;

typedef struct ht_ring_tally {
    uint64_t fills;
    ht_histogram latency, latency_bound, hold, refill;
    double stage_cycles[HT_STAGE_STATE_COUNT];
} ht_ring_tally;

// Sums over scenes. Each thread has its own.
typedef struct ht_tally {
    ht_cause_tally causes[HT_CAUSE_COUNT];
    ht_exposure exposure;            // has memory of its own
    const ht_kernel *exposed_kernel; // whose sites those are: the marked one, if there is one
    ht_ring_tally *rings;
    double (*role_cycles)[HT_STATE_COUNT];
    ht_histogram states[HT_STATE_COUNT], bubbles, steps, tiles, step_work, tile_work, tile_math;
    double cta_cycles, flops, tensor_cycles;
    double peak_cycles;       // that the same math needs at the card's peak rate
    double least_read_cycles; // of the WGMMAs' operands, were they as wide as can be
    ht_phase_sums phases;     // only of an outline, and of a launch that has one beside it
    double loaded, stored;
    ht_bytes *tensors; // as in ht_launch
    uint64_t unknown_copies;
    uint64_t consumers, ctas_taking_turns, ctas_handing_over, whole_tiles, steps_in_tiles, wgmmas,
        loads, stores, stores_in_loop;
} ht_tally;

ht_tally *ht_tally_new(const ht_model *model, ht_arena *arena);
void ht_tally_merge(ht_tally *into, const ht_tally *from, const ht_model *model);
// The scene's own CTAs: their states, steps, tiles and fills.
void ht_tally_scene(ht_tally *tally, const ht_scene *scene);
void ht_tally_blames(ht_tally *tally, const ht_scene *scene, uint32_t sm, const ht_blame *blames,
                     size_t count);

// Reads every SM of the launch. Fills in the analysis's SMs and CTAs, and an account for each SM.
ht_tally *ht_tally_launch(ht_analysis *analysis, ht_sm_account *accounts, ht_arena *arena,
                          ht_error *error);

#endif
