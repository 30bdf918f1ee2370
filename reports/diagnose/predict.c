// From each SM's gain in a what-if to the launch's speed-up.
#include <math.h>

#include "diagnose/accounts.h"
#include "model/timing.h"

// A gain found in the recorded part of an SM's time, carried over to all of it.
static double whole_gain(const ht_accounts *accounts, uint32_t sm, ht_cause cause,
                         uint32_t extra_stages) {
    const ht_sm_account *account = &accounts->by_sm[sm];
    double gain = extra_stages ? account->stage_gain[extra_stages - 1] : account->gain[cause];
    unsigned like = extra_stages || !ht_account_inside(account, cause) ? HT_USE_BUSY : cause;
    return ht_account_inside(account, like)
               ? gain * accounts->sms[sm].inside[like] / ht_account_inside(account, like)
               : 0;
}

// The launch ends with its last SM.
static double span_after(const ht_accounts *accounts, ht_cause cause, uint32_t extra_stages) {
    const ht_analysis *analysis = accounts->analysis;
    double total_gain = 0, total_idle = 0, span = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        if (accounts->sms[i].recorded) {
            total_gain += whole_gain(accounts, i, cause, extra_stages);
            total_idle += ht_estimate_idle(&accounts->sms[i]);
        }
    }
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        double gain = accounts->sms[i].recorded
                          ? whole_gain(accounts, i, cause, extra_stages)
                          : total_gain * ht_estimate_idle(&accounts->sms[i]) / fmax(total_idle, 1);
        if (!extra_stages)
            gain += accounts->by_sm[i].cycles[HT_PLACE_OUTSIDE][cause];
        if (analysis->sms[i].cta_count)
            span = fmax(span, (double)analysis->sms[i].end - gain);
    }
    return span;
}

// A spin ends when another SM's work does. To be rid of it, the two must share that work better.
static double span_without_spins(const ht_accounts *accounts) {
    double gain = 0;
    for (uint32_t i = 0; i < accounts->analysis->sm_count; i++)
        gain += accounts->sms[i].recorded ? whole_gain(accounts, i, HT_CAUSE_FIXUP_WAIT, 0) : 0;
    double evenly = (double)accounts->analysis->span * (1 - gain / accounts->recorded_resident);
    return fmin(evenly, span_after(accounts, HT_CAUSE_FIXUP_WAIT, 0));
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
    double gain = ((double)accounts->analysis->span - span) * (1 - accounts->inflation[cause]);
    double untraced = (double)accounts->analysis->duration - accounts->added;
    return fmax(untraced / fmax(untraced - gain, 1), 1);
}

double ht_predict_without(const ht_accounts *accounts, ht_cause cause) {
    uint32_t edits = ht_causes[cause].edits;
    if (!edits)
        return NAN;
    if (edits & HT_EDIT_EVEN_ENDS)
        return speedup_outside(accounts->analysis, span_without_tail(accounts));
    if (edits & HT_EDIT_ALL_SMS)
        return speedup_outside(accounts->analysis, span_with_all_sms(accounts));
    return speedup_inside(accounts, cause,
                          edits & HT_EDIT_NO_SPIN ? span_without_spins(accounts)
                                                  : span_after(accounts, cause, 0));
}

double ht_predict_with_stages(const ht_accounts *accounts, uint32_t extra_stages) {
    static const ht_cause eased[] = {HT_CAUSE_NO_OVERLAP, HT_CAUSE_SHALLOW_RING,
                                     HT_CAUSE_LATE_RELEASE};
    ht_cause most = eased[0];
    for (size_t i = 1; i < HT_COUNT(eased); i++)
        most = ht_accounts_mean(accounts, eased[i]) > ht_accounts_mean(accounts, most) ? eased[i]
                                                                                       : most;
    return speedup_inside(accounts, most, span_after(accounts, most, extra_stages));
}
