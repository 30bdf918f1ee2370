// From each SM's gain in a replay to the launch's speed-up.
#include <math.h>

#include "diagnose/accounts.h"

// A gain found in the recorded part of an SM's time, carried over to all of it.
static double whole_gain(const ht_books *book, uint32_t sm, ht_cause cause, uint32_t extra_stages) {
    const ht_sm_account *account = &book->accounts[sm];
    double gain = extra_stages ? account->stage_gain[extra_stages - 1] : account->gain[cause];
    unsigned like = extra_stages || !ht_account_inside(account, cause) ? HT_USE_BUSY : cause;
    return ht_account_inside(account, like)
               ? gain * book->sms[sm].inside[like] / ht_account_inside(account, like)
               : 0;
}

// The launch ends with its last SM.
static double span_after(const ht_books *book, ht_cause cause, uint32_t extra_stages) {
    const ht_analysis *analysis = book->analysis;
    double total_gain = 0, total_idle = 0, span = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        if (book->sms[i].recorded) {
            total_gain += whole_gain(book, i, cause, extra_stages);
            total_idle += ht_estimate_idle(&book->sms[i]);
        }
    }
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        double gain = book->sms[i].recorded
                          ? whole_gain(book, i, cause, extra_stages)
                          : total_gain * ht_estimate_idle(&book->sms[i]) / fmax(total_idle, 1);
        if (!extra_stages)
            gain += book->accounts[i].cycles[HT_PLACE_OUTSIDE][cause];
        if (analysis->sms[i].cta_count)
            span = fmax(span, (double)analysis->sms[i].end - gain);
    }
    return span;
}

// A spin ends when another SM's work does. To be rid of it, the two must share that work better.
static double span_without_spins(const ht_books *book) {
    double gain = 0;
    for (uint32_t i = 0; i < book->analysis->sm_count; i++)
        gain += book->sms[i].recorded ? whole_gain(book, i, HT_CAUSE_FIXUP_WAIT, 0) : 0;
    double evenly = (double)book->analysis->span * (1 - gain / book->recorded_resident);
    return fmin(evenly, span_after(book, HT_CAUSE_FIXUP_WAIT, 0));
}

static double span_without_tail(const ht_books *book) {
    const ht_analysis *analysis = book->analysis;
    return (double)analysis->span -
           ht_books_mean(book, HT_CAUSE_TAIL) * analysis->sm_count / analysis->occupancy.sms_used;
}

// Whole tiles move to the idle SMs. Where that saves no round, only a new tiling could use them,
// and that is not worth it for a few SMs.
static double span_with_all_sms(const ht_books *book) {
    const ht_analysis *analysis = book->analysis;
    double span = (double)analysis->span, idle = ht_books_mean(book, HT_CAUSE_IDLE_SMS) / span;
    double tiles = 0, rounds = 0, counted = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        tiles += analysis->sms[i].tiles;
        rounds = fmax(rounds, analysis->sms[i].tiles);
        counted += analysis->sms[i].tiles > 0;
    }
    double all_tiles = counted ? tiles / counted * analysis->occupancy.sms_used : 0;
    double fewer_rounds = ceil(all_tiles / analysis->sm_count - 1e-9);
    double once =
        ht_books_mean(book, HT_CAUSE_PROLOGUE) - (double)(analysis->duration - analysis->span);
    once = fmin(once / (1 - idle), span);
    if (fewer_rounds && fewer_rounds < rounds)
        return once + (span - once) * fmax(fewer_rounds / rounds, 1 - idle);
    return idle < 0.05 ? span : once + (span - once) * (1 - idle);
}

// For a cause outside the CTAs, which the probes do not touch.
static double speedup_outside(const ht_analysis *analysis, double span) {
    double duration = (double)analysis->duration;
    return fmax(duration / fmax(duration - ((double)analysis->span - span), 1), 1);
}

static double speedup_inside(const ht_books *book, ht_cause cause, double span) {
    double gain = ((double)book->analysis->span - span) * (1 - book->inflation[cause]);
    double untraced = (double)book->analysis->duration - book->added;
    return fmax(untraced / fmax(untraced - gain, 1), 1);
}

double ht_predict_without(const ht_books *book, ht_cause cause) {
    switch (cause) {
    case HT_CAUSE_UNEXPLAINED: return NAN;
    case HT_CAUSE_TAIL: return speedup_outside(book->analysis, span_without_tail(book));
    case HT_CAUSE_IDLE_SMS: return speedup_outside(book->analysis, span_with_all_sms(book));
    case HT_CAUSE_FIXUP_WAIT: return speedup_inside(book, cause, span_without_spins(book));
    default: return speedup_inside(book, cause, span_after(book, cause, 0));
    }
}

double ht_predict_with_stages(const ht_books *book, uint32_t extra_stages) {
    static const ht_cause eased[] = {HT_CAUSE_NO_OVERLAP, HT_CAUSE_SHALLOW_RING,
                                     HT_CAUSE_LATE_RELEASE};
    ht_cause most = eased[0];
    for (size_t i = 1; i < HT_COUNT(eased); i++)
        most = ht_books_mean(book, eased[i]) > ht_books_mean(book, most) ? eased[i] : most;
    return speedup_inside(book, most, span_after(book, most, extra_stages));
}
