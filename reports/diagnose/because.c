// What lies behind a finding.
#include <math.h>

#include "diagnose/counters.h"
#include "diagnose/parts.h"
#include "lines/pieces.h"

// Each conflict costs shared memory a cycle. They are counted for the whole launch, and could as
// well lie in a main loop's other work, where that is the larger.
static bool banks_conflict(ht_analysis *analysis, const ht_accounts *accounts,
                           const ht_finding *finding) {
    double in_loop = ht_accounts_mean(accounts, HT_CAUSE_EXPOSED_COMPUTE);
    if (!analysis->model->structure.loads_asynchronously)
        in_loop += ht_accounts_mean(accounts, HT_CAUSE_NO_OVERLAP);
    ht_counters counters = ht_counters_read(analysis, &analysis->arena);
    return counters.same_work && counters.bank_conflicts / analysis->sm_count >=
                                     HT_MOSTLY * fmax(finding->lost_cycles, in_loop);
}

void ht_marks_apply(ht_analysis *analysis, ht_tally *tally) {
    ht_kernel *marked = HT_NEW(&analysis->arena, ht_kernel, 1);
    bool is_cut = ht_exposure_cut(&tally->exposure, analysis->trace, analysis->launch, marked);
    tally->exposed_kernel = is_cut ? marked : analysis->launch->kernel;
}

// Of the cycles that a cause takes while CTAs are resident, for the same math.
static double slower_share(const ht_accounts *accounts, ht_cause cause, double resident_cycles) {
    double lost = 0, busy = 0;
    for (const ht_sm_estimate *sm = accounts->sms;
         sm < accounts->sms + accounts->analysis->sm_count; sm++) {
        lost += sm->recorded ? sm->inside[cause] : 0;
        busy += sm->recorded ? sm->inside[HT_USE_BUSY] : 0;
    }
    double recorded = lost / busy * ht_accounts_mean(accounts, HT_USE_BUSY);
    return recorded < resident_cycles ? 1 - recorded / resident_cycles : 0;
}

ht_lines ht_lines_of(ht_analysis *analysis, const ht_tally *tally, const ht_accounts *accounts,
                     const ht_finding *finding) {
    double outside = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        outside += accounts->by_sm[i].cycles[HT_PLACE_OUTSIDE][finding->cause] / analysis->sm_count;
    if (finding->cause == HT_CAUSE_PROLOGUE)
        outside += (double)(analysis->duration - analysis->span);
    ht_evidence evidence = {1 - outside / finding->lost_cycles,
                            slower_share(accounts, finding->cause, finding->lost_cycles - outside),
                            banks_conflict(analysis, accounts, finding)};
    return ht_lines_find(tally->exposed_kernel, &tally->exposure, finding->cause, evidence,
                         &analysis->arena);
}

// With tiles of one length, an SM that had less work had fewer of them. With neither, the SMs only
// ran at different speeds.
static ht_because from_tiles(const ht_analysis *analysis, const ht_tally *tally) {
    const ht_histogram *math = &tally->tile_math;
    if (ht_histogram_quantile(math, 0.9) > HT_UNEVEN_TILES * ht_histogram_quantile(math, 0.1))
        return HT_BECAUSE_UNEVEN_TILES;
    const ht_sm_summary *other = NULL;
    for (const ht_sm_summary *sm = analysis->sms; sm < analysis->sms + analysis->sm_count; sm++) {
        if (!sm->cta_count || sm->cycles[HT_USE_MISSING])
            continue;
        if (other && other->tiles != sm->tiles)
            return HT_BECAUSE_PARTIAL_WAVE;
        other = sm;
    }
    return HT_BECAUSE_UNKNOWN;
}

ht_because ht_because_find(ht_analysis *analysis, const ht_tally *tally,
                           const ht_finding *finding) {
    const ht_kernel *kernel = analysis->launch->kernel;
    switch (finding->cause) {
    case HT_CAUSE_REGISTER_SPILLS: return HT_BECAUSE_SPILLS;
    case HT_CAUSE_TAIL: return from_tiles(analysis, tally);
    case HT_CAUSE_SERIALIZED_WGMMA:
        return finding->site != HT_NONE &&
                       ht_serializer_of(kernel, &kernel->sites[finding->site]).kind ==
                           HT_SERIALIZER_SPILLS
                   ? HT_BECAUSE_SPILLS
                   : HT_BECAUSE_UNKNOWN;
    case HT_CAUSE_SLOW_PRODUCER:
        if (analysis->loads_per_step > HT_FEW_LOADS &&
            analysis->loads_per_step * HT_LOAD_ISSUE > analysis->ideal_step_cycles)
            return HT_BECAUSE_MANY_LOADS;
        break;
    default: break;
    }
    return finding->lines.because;
}
