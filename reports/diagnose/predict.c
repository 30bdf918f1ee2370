// From each SM's gain in a what-if to the launch's speed-up.
#include <math.h>

#include "diagnose/less_traffic.h"
#include "diagnose/parts.h"
#include "model/timing.h"

// A gain found in the recorded part of an SM's time, carried over to all of it.
static double whole_gain(const ht_accounts *accounts, uint32_t sm, unsigned trial) {
    const ht_sm_account *account = &accounts->by_sm[sm];
    double gain = account->gain[trial];
    unsigned like =
        trial >= HT_CAUSE_COUNT || !ht_account_inside(account, trial) ? HT_USE_BUSY : trial;
    return ht_account_inside(account, like)
               ? gain * accounts->sms[sm].inside[like] / ht_account_inside(account, like)
               : 0;
}

// The launch ends with its last SM.
static double span_after(const ht_accounts *accounts, unsigned trial) {
    const ht_analysis *analysis = accounts->analysis;
    double total_gain = 0, total_idle = 0, span = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        if (accounts->sms[i].recorded) {
            total_gain += whole_gain(accounts, i, trial);
            total_idle += ht_estimate_idle(&accounts->sms[i]);
        }
    }
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        double gain = accounts->sms[i].recorded
                          ? whole_gain(accounts, i, trial)
                          : total_gain * ht_estimate_idle(&accounts->sms[i]) / fmax(total_idle, 1);
        if (trial < HT_CAUSE_COUNT)
            gain += accounts->by_sm[i].cycles[HT_PLACE_OUTSIDE][trial];
        if (analysis->sms[i].cta_count)
            span = fmax(span, (double)analysis->sms[i].end - gain);
    }
    return span;
}

// A spin ends when another SM's work does. To be rid of it, the two must share that work better.
static double span_without_spins(const ht_accounts *accounts) {
    double gain = 0;
    for (uint32_t i = 0; i < accounts->analysis->sm_count; i++)
        gain += accounts->sms[i].recorded ? whole_gain(accounts, i, HT_CAUSE_FIXUP_WAIT) : 0;
    double evenly = (double)accounts->analysis->span * (1 - gain / accounts->recorded_resident);
    return fmin(evenly, span_after(accounts, HT_CAUSE_FIXUP_WAIT));
}

static double span_without_tail(const ht_accounts *accounts) {
    const ht_analysis *analysis = accounts->analysis;
    return (double)analysis->span - ht_accounts_mean(accounts, HT_CAUSE_TAIL) * analysis->sm_count /
                                        analysis->occupancy.sms_used;
}

// Whole tiles move to the idle SMs. Where that saves no round, only a new tiling could use them,
// and that is not worth it for a few SMs.
static double span_with_all_sms(const ht_accounts *accounts) {
    const ht_analysis *analysis = accounts->analysis;
    double span = (double)analysis->span,
           idle = ht_accounts_mean(accounts, HT_CAUSE_IDLE_SMS) / span;
    double tiles = 0, rounds = 0, counted = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        tiles += analysis->sms[i].tiles;
        rounds = fmax(rounds, analysis->sms[i].tiles);
        counted += analysis->sms[i].tiles > 0;
    }
    double all_tiles = counted ? tiles / counted * analysis->occupancy.sms_used : 0;
    double fewer_rounds = ceil(all_tiles / analysis->sm_count - 1e-9);
    double once = ht_accounts_mean(accounts, HT_CAUSE_PROLOGUE) -
                  (double)(analysis->duration - analysis->span);
    once = fmin(once / (1 - idle), span);
    if (fewer_rounds && fewer_rounds < rounds)
        return once + (span - once) * fmax(fewer_rounds / rounds, 1 - idle);
    return idle < HT_FEW_IDLE_SMS ? span : once + (span - once) * (1 - idle);
}

// For a cause outside the CTAs, which the probes do not touch.
static double speedup_outside(const ht_analysis *analysis, double span) {
    double duration = (double)analysis->duration;
    return fmax(duration / fmax(duration - ((double)analysis->span - span), 1), 1);
}

static double speedup_inside(const ht_accounts *accounts, ht_cause cause, double span) {
    double gain = (double)accounts->analysis->span - span;
    gain -= fmin(fmax(gain, 0) * accounts->inflation[cause], accounts->added - accounts->at_launch);
    double untraced = ht_accounts_untraced(accounts);
    return untraced / fmax(untraced - gain, 1);
}

static double speedup_without(const ht_accounts *accounts, ht_cause cause) {
    uint32_t edits = ht_causes[cause].edits;
    if (edits & HT_EDIT_EVEN_ENDS)
        return speedup_outside(accounts->analysis, span_without_tail(accounts));
    if (edits & HT_EDIT_ALL_SMS)
        return speedup_outside(accounts->analysis, span_with_all_sms(accounts));
    return speedup_inside(accounts, cause,
                          edits & HT_EDIT_NO_SPIN ? span_without_spins(accounts)
                                                  : span_after(accounts, cause));
}

// A GPU whose tensor cores are busier draws more power, and its clock sags. Like a fix's other
// costs, that is left out where nothing is known of the data that they work on.
static double at_its_clock(const ht_analysis *analysis, double speedup) {
    if (isnan(analysis->bytes.loaded))
        return speedup;
    double busy =
        fmin(analysis->tensor_busy_cycles / analysis->cycles_per_ns / analysis->roofline.ns, 1);
    double then = fmin(busy * speedup, 1);
    return speedup * (1 - HT_CLOCK_SAG * then * then) / (1 - HT_CLOCK_SAG * busy * busy);
}

// A faster loop meets the next limit.
static double within_reach(const ht_analysis *analysis, double speedup, uint32_t edits) {
    double most = analysis->roofline.ns / ht_reachable_ns(analysis, edits & HT_EDIT_LESS_TRAFFIC);
    speedup = speedup > most ? fmin(speedup, fmax(most, 1)) : speedup;
    return round(speedup * 1e4) / 1e4;
}

static ht_speedup_range range_of(double least, double most) {
    return most >= least * HT_WIDE_RANGE ? (ht_speedup_range){least, most}
                                         : (ht_speedup_range){NAN, NAN};
}

// The cycles that the usual fix leaves or adds, which a perfect one would not.
static double cost_of_fix(const ht_accounts *accounts, const ht_finding *finding) {
    const ht_analysis *analysis = accounts->analysis;
    uint32_t edits = ht_causes[finding->cause].edits;
    double tiles = (double)analysis->tiles * 100 / analysis->coverage_pct;
    double stored = isnan(analysis->bytes.stored) || !tiles ? 0 : analysis->bytes.stored;
    // Other math can hide every epilogue but the last, once they store through TMA.
    if (edits & HT_EDIT_NO_EPILOGUE && stored)
        return stored / (analysis->tma_store_count ? tiles : analysis->occupancy.sms_used) /
               HT_STORE_BYTES_PER_CYCLE;
    // Arithmetic that has to be done can hide behind the other consumers' math, if it does not yet.
    // Triton has no turns, and its smaller blocks have more such work.
    if (finding->cause == HT_CAUSE_EXPOSED_COMPUTE && finding->because != HT_BECAUSE_UNKNOWN) {
        double lost = finding->lost_cycles - fmax(finding->tracing_cycles, 0);
        return analysis->traits & (HT_TRAIT(TAKES_TURNS) | HT_TRAIT(SHARES_SM) | HT_TRAIT(TRITON))
                   ? lost / 2
                   : fmax(lost - analysis->tensor_busy_cycles / 2, 0);
    }
    if (edits & (HT_EDIT_EVEN_ENDS | HT_EDIT_ALL_SMS) &&
        finding->because != HT_BECAUSE_UNEVEN_TILES && stored)
        return stored / tiles / HT_SPLIT_BYTES_PER_CYCLE;
    return 0;
}

// CUTLASS hides a stored tile by ping-pong, in which one consumer holds a tile that two shared.
static bool halves_its_tile(const ht_analysis *analysis, const ht_finding *finding) {
    enum {
        WIDEST = 256 // a consumer has registers for 64 rows of this many sums
    };
    const ht_kernel *kernel = analysis->launch->kernel;
    uint32_t traits = HT_TRAIT(CUTLASS) | HT_TRAIT(TMA_STORE) | HT_TRAIT(SEVERAL_CONSUMERS);
    bool fits_twice = true;
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        fits_twice &= 2 * site->mma_n * __builtin_popcountll(site->accumulators) <= WIDEST;
    return finding->cause == HT_CAUSE_EXPOSED_EPILOGUE && !fits_twice &&
           (analysis->traits & (traits | HT_TRAIT(TAKES_TURNS) | HT_TRAIT(NO_MATH_TO_SPARE))) ==
               traits;
}

const ht_stage_prediction *ht_best_depth(const ht_analysis *analysis) {
    const ht_stage_prediction *best = NULL;
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++) {
        const ht_stage_prediction *other = &analysis->stage_predictions[i];
        if (other->stages > analysis->stages &&
            (!best || other->predicted_speedup >= HT_ALARM_SPEEDUP * best->predicted_speedup))
            best = other;
    }
    return best;
}

// Its fix is then worth no more than the depth that is advised, which may cost a resident CTA.
static bool asks_for_stages(const ht_analysis *analysis, ht_cause cause) {
    return ht_best_depth(analysis) &&
           (cause == HT_CAUSE_SHALLOW_RING ||
            (cause == HT_CAUSE_NO_OVERLAP && ht_rings_are_compiled(analysis)));
}

// With no floor, or an outline, the trace cannot show what else would hold a fix up.
static bool may_gain_nothing(const ht_analysis *analysis, ht_cause cause) {
    if (cause == HT_CAUSE_TAIL || cause == HT_CAUSE_IDLE_SMS)
        return false;
    return analysis->traits & HT_TRAIT(OUTLINE) ||
           (cause == HT_CAUSE_MEMORY_BOUND && isnan(analysis->floor.ns));
}

// From the usual fix to a perfect one, unless the model knows less than that.
static ht_speedup_range range_of_gain(const ht_analysis *analysis, const ht_finding *finding,
                                      double perfect) {
    uint32_t edits = ht_causes[finding->cause].edits;
    double usual = finding->predicted_speedup;
    // Moving to WGMMA is writing another kernel, which only the floor bounds.
    if (finding->cause == HT_CAUSE_ISSUE_GAP && analysis->traits & HT_TRAIT(MMA_SYNC))
        return range_of(1, within_reach(analysis, fmax(analysis->floor.max_speedup, usual), edits));
    if (may_gain_nothing(analysis, finding->cause))
        return range_of(1, usual);
    if (asks_for_stages(analysis, finding->cause) && !isnan(ht_best_depth(analysis)->range.least))
        return range_of(fmin(ht_best_depth(analysis)->range.least, usual),
                        ht_best_depth(analysis)->range.most);
    // Heavy spills slow all else, by more than the trace can tell apart.
    if (edits & HT_EDIT_NO_SPILLS && finding->share_pct > 100 * HT_MOSTLY)
        return range_of(fmax(usual / HT_REBUILD_DOUBT, 1),
                        within_reach(analysis, usual * HT_REBUILD_DOUBT, edits));
    if (ht_waits_for_l2(analysis, finding))
        perfect = fmax(perfect, ht_speedup_on_a_large_tile(analysis));
    return range_of(usual, within_reach(analysis, at_its_clock(analysis, perfect), edits));
}

void ht_predict_finding(const ht_accounts *accounts, ht_finding *finding) {
    const ht_analysis *analysis = accounts->analysis;
    uint32_t edits = ht_causes[finding->cause].edits;
    finding->predicted_speedup = finding->range.least = finding->range.most = NAN;
    if (!edits)
        return;
    double perfect = fmax(speedup_without(accounts, finding->cause), 1);
    if (finding->cause == HT_CAUSE_MEMORY_BOUND && ht_has_no_bytes_to_shed(analysis))
        perfect = 1;
    else if (ht_waits_for_l2(analysis, finding) && ht_needs_a_large_tile(analysis))
        perfect = fmax(ht_speedup_on_a_large_tile(analysis), 1);
    double cost = cost_of_fix(accounts, finding) / (double)analysis->duration;
    double usual = at_its_clock(analysis, 1 / (1 / perfect + cost));
    if (asks_for_stages(analysis, finding->cause))
        usual = fmin(usual, ht_best_depth(analysis)->predicted_speedup);
    if (halves_its_tile(analysis, finding))
        usual =
            fmin(usual,
                 1 / (ht_landing_ns(analysis, HT_HALF_TILE_BYTES) / analysis->roofline.ns + cost));
    finding->predicted_speedup = within_reach(analysis, fmax(usual, 1), edits);
    finding->range = range_of_gain(analysis, finding, perfect);
    // With no floor, every byte that it loads may be one that it must.
    if (finding->cause == HT_CAUSE_MEMORY_BOUND && isnan(analysis->floor.ns))
        finding->predicted_speedup = within_reach(analysis, finding->predicted_speedup, 0);
}

// Each resident CTA is taken to fill the same share of the time that the others leave idle.
static double span_with_residents(const ht_accounts *accounts, uint32_t index) {
    const ht_analysis *analysis = accounts->analysis;
    double span = span_after(accounts, HT_TRIAL_FIRST_DEPTH + index);
    double now = analysis->occupancy.resident_ctas,
           then = analysis->stage_predictions[index].resident_ctas;
    double work = fmin(
        analysis->tensor_busy_cycles * analysis->sm_count / analysis->occupancy.sms_used, span);
    if (then == now)
        return span;
    if (then > now)
        return work / (1 - pow(1 - work / span, then / now));
    double alone = fmax(span_after(accounts, HT_TRIAL_FIRST_DEPTH_ALONE + index), span);
    double idle = fmin(1 - work / alone, 0.99);
    double kept = (1 - pow(idle, then - 1)) / (1 - pow(idle, now - 1));
    return 1 / (1 / alone + kept * (1 / span - 1 / alone));
}

// DRAM's latency grows with the bytes in flight, so a stream nears its rate only slowly: the time
// beyond it goes as one over the stages.
static double streaming_speedup(const ht_accounts *accounts, uint32_t stages) {
    const ht_analysis *analysis = accounts->analysis;
    if (isnan(analysis->floor.ns) || analysis->floor.limit != HT_LIMIT_BY_DRAM)
        return INFINITY;
    double ns = analysis->roofline.ns, waits = ht_accounts_mean(accounts, HT_CAUSE_SHALLOW_RING) +
                                               ht_accounts_mean(accounts, HT_CAUSE_MEMORY_BOUND);
    if (waits < HT_MOSTLY * (double)analysis->duration)
        return INFINITY;
    double beyond = fmax(ns - ht_reachable_ns(analysis, false), 0);
    return ns / (ns + beyond * ((double)analysis->stages / stages - 1));
}

void ht_predict_depth(const ht_accounts *accounts, uint32_t index) {
    static const ht_cause eased[] = {HT_CAUSE_NO_OVERLAP, HT_CAUSE_SHALLOW_RING,
                                     HT_CAUSE_LATE_RELEASE};
    ht_cause most = eased[0];
    for (size_t i = 1; i < HT_COUNT(eased); i++)
        most = ht_accounts_mean(accounts, eased[i]) > ht_accounts_mean(accounts, most) ? eased[i]
                                                                                       : most;
    ht_stage_prediction *depth = &accounts->analysis->stage_predictions[index];
    const ht_analysis *analysis = accounts->analysis;
    double speedup = at_its_clock(
        analysis, speedup_inside(accounts, most, span_with_residents(accounts, index)));
    speedup = within_reach(analysis, fmin(speedup, streaming_speedup(accounts, depth->stages)), 0);
    depth->predicted_speedup = speedup;
    bool rebuilt = ht_rings_are_compiled(analysis) && HT_MIN(depth->stages, analysis->stages) == 1;
    double doubt = rebuilt                                                     ? HT_REBUILD_DOUBT
                   : depth->resident_ctas != analysis->occupancy.resident_ctas ? HT_RESIDENCY_DOUBT
                                                                               : 1;
    depth->range = range_of(speedup / doubt, within_reach(analysis, speedup * doubt, 0));
}
