#include "diagnose/accounts.h"

#include <math.h>

#include "model/timing.h"

static double sum_of_known(const double *cycles) {
    double sum = 0;
    for (unsigned use = 0; use < HT_USE_MISSING; use++)
        sum += cycles[use];
    return sum;
}

// The start of a wrapped recording is taken to be like its middle; its end happens only once.
static void estimate_recorded(ht_sm_estimate *sm, const ht_sm_account *account) {
    const double *middle = account->cycles[HT_PLACE_INSIDE];
    double missing = ht_account_inside(account, HT_USE_MISSING) +
                     account->cycles[HT_PLACE_OUTSIDE][HT_USE_MISSING];
    double weight = sum_of_known(middle);
    sm->resident = weight + sum_of_known(account->cycles[HT_PLACE_CLOSING]) + missing;
    sm->work_known = sm->recorded = weight > 0 || !missing;
    for (unsigned use = 0; sm->recorded && use < HT_USE_MISSING; use++)
        sm->inside[use] =
            ht_account_inside(account, use) + (missing ? missing * middle[use] / weight : 0);
}

// Whether the SMs must all have had the same work: those that were recorded did, the others ran as
// many CTAs, and none ran longer than another by most of a tile.
static bool work_is_even(const ht_accounts *accounts) {
    const ht_sm_summary *model = NULL;
    double least = INFINITY, most = 0, work = 0;
    for (uint32_t i = 0; i < accounts->analysis->sm_count && !model; i++) {
        if (accounts->sms[i].recorded && accounts->analysis->sms[i].tiles) {
            model = &accounts->analysis->sms[i];
            work = accounts->sms[i].inside[HT_USE_BUSY];
        }
    }
    for (uint32_t i = 0; model && i < accounts->analysis->sm_count; i++) {
        const ht_sm_estimate *sm = &accounts->sms[i];
        if (!accounts->analysis->sms[i].cta_count)
            continue;
        if (accounts->analysis->sms[i].cta_count != model->cta_count ||
            (sm->recorded && fabs(sm->inside[HT_USE_BUSY] - work) > work * HT_SAME_WORK))
            return false;
        least = fmin(least, sm->resident);
        most = fmax(most, sm->resident);
    }
    // An SM with one more tile would have run a whole tile longer, so half of one tells the two
    // apart. And if the work nearly fills the shortest SM's time, that SM may well have had less.
    return model && most - least < 0.5 * least / model->tiles && work < HT_ROOM_FOR_WORK * least;
}

// An SM with no events is taken to be like the average of the others. If it took longer over the
// same work, it was idle for longer.
static void estimate_all(ht_accounts *accounts) {
    double totals[HT_USE_COUNT] = {0}, recorded = 0;
    for (uint32_t i = 0; i < accounts->analysis->sm_count; i++) {
        ht_sm_estimate *sm = &accounts->sms[i];
        estimate_recorded(sm, &accounts->by_sm[i]);
        for (unsigned use = 0; use < HT_USE_MISSING; use++)
            totals[use] += sm->inside[use];
        accounts->recorded_resident += sm->recorded ? sm->resident : 0;
        recorded += sm->recorded && sm->resident;
    }
    bool even = work_is_even(accounts);
    double idle = accounts->recorded_resident - totals[HT_USE_BUSY];
    for (ht_sm_estimate *sm = accounts->sms; sm < accounts->sms + accounts->analysis->sm_count;
         sm++) {
        if (sm->recorded)
            continue;
        double busy = totals[HT_USE_BUSY] *
                      (even ? 1 / recorded : sm->resident / accounts->recorded_resident);
        sm->work_known = even;
        sm->inside[HT_USE_BUSY] = busy;
        for (ht_cause cause = 0; idle > 0 && cause < HT_CAUSE_COUNT; cause++)
            sm->inside[cause] = (sm->resident - busy) * totals[cause] / idle;
    }
}

// An SM that ends early although it had as much work as the last one has been spared what held that
// one up. No tiling would fill that part of its tail, so it goes to the last SM's causes.
// With share = its work over the last SM's:
//   left = its tail - (1 - share) x the last SM's time      what less work does not account for
//   spared[cause] = share x the last SM's cycles - its own  scaled down if they add up to over
//   `left`
static void explain_tail(ht_accounts *accounts) {
    const ht_analysis *analysis = accounts->analysis;
    uint32_t last = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        last = analysis->sms[i].end > analysis->sms[last].end ? i : last;
    const ht_sm_estimate *slowest = &accounts->sms[last];
    double work = slowest->inside[HT_USE_BUSY];
    for (uint32_t i = 0; slowest->work_known && work && i < analysis->sm_count; i++) {
        const ht_sm_estimate *sm = &accounts->sms[i];
        double share = sm->inside[HT_USE_BUSY] / work, spared[HT_CAUSE_COUNT], total = 0;
        double left = accounts->by_sm[i].cycles[HT_PLACE_OUTSIDE][HT_CAUSE_TAIL] -
                      fmax(1 - share, 0) * slowest->resident;
        for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
            total += spared[cause] = fmax(slowest->inside[cause] * share - sm->inside[cause], 0);
        for (ht_cause cause = 0; sm->work_known && left > 0 && total && cause < HT_CAUSE_COUNT;
             cause++) {
            double part = spared[cause] * fmin(left / total, 1);
            accounts->borrowed[cause] += part;
            accounts->borrowed[HT_CAUSE_TAIL] -= part;
        }
    }
}

double ht_accounts_mean(const ht_accounts *accounts, unsigned use) {
    const ht_analysis *analysis = accounts->analysis;
    double sum = use < HT_CAUSE_COUNT ? accounts->borrowed[use] : 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        sum += accounts->sms[i].inside[use] + accounts->by_sm[i].cycles[HT_PLACE_OUTSIDE][use];
    return sum / analysis->sm_count +
           (use == HT_CAUSE_PROLOGUE ? (double)(analysis->duration - analysis->span) : 0);
}

static double in_bubbles(const ht_accounts *accounts, ht_cause cause) {
    if (cause == HT_CAUSE_TAIL || cause == HT_CAUSE_IDLE_SMS)
        return 0;
    return ht_accounts_mean(accounts, cause) -
           (cause == HT_CAUSE_PROLOGUE ? accounts->at_launch : 0);
}

// Probes cannot lengthen tensor time, so their cycles lie in the bubbles, and mostly in those that
// are made of many short pieces, each with its probe. What a cause cannot hold goes to the others.
// Returns the cycles that found a place.
static double spread_over_bubbles(ht_accounts *accounts, const ht_tally *tally, ht_cause_set causes,
                                  double cycles) {
    double left = cycles;
    for (int round = 0; round < HT_CAUSE_COUNT && left > 1; round++) {
        double pieces[HT_CAUSE_COUNT], total = 0, offered = left;
        for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
            total += pieces[cause] = causes & HT_CAUSE_BIT(cause) &&
                                             in_bubbles(accounts, cause) > 0 &&
                                             accounts->inflation[cause] < HT_MOST_INFLATION
                                         ? (double)tally->causes[cause].pieces
                                         : 0;
        for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++) {
            if (!pieces[cause])
                continue;
            double lost = in_bubbles(accounts, cause), before = accounts->inflation[cause];
            accounts->inflation[cause] =
                fmin(before + offered * pieces[cause] / total / lost, HT_MOST_INFLATION);
            left -= (accounts->inflation[cause] - before) * lost;
        }
    }
    return cycles - left;
}

// Each phase of a tile is longer than the outline's by what its probes cost. The two are single
// launches, so the differences count for no more than `most` together, unless that is NAN.
static double spread_by_phase(ht_accounts *accounts, const ht_tally *tally, double most) {
    static const ht_cause_set causes[HT_PHASE_TAIL] = {
        [HT_PHASE_MAIN_LOOP] =
            ~(HT_CAUSE_BIT(HT_CAUSE_PROLOGUE) | HT_CAUSE_BIT(HT_CAUSE_EXPOSED_EPILOGUE)),
        [HT_PHASE_EPILOGUE] = HT_CAUSE_BIT(HT_CAUSE_EXPOSED_EPILOGUE),
        [HT_PHASE_PROLOGUE] = HT_CAUSE_BIT(HT_CAUSE_PROLOGUE),
    };
    const ht_phase_sums *own = &tally->phases, *outline = accounts->analysis->outline_phases;
    double busy = ht_accounts_mean(accounts, HT_USE_BUSY), longer[HT_PHASE_TAIL], total = 0;
    for (ht_tile_phase phase = 0; phase < HT_PHASE_TAIL; phase++)
        total += longer[phase] = busy * fmax(own->cycles[phase] / own->tensor_cycles -
                                                 outline->cycles[phase] / outline->tensor_cycles,
                                             0);
    double scale = total > most ? fmax(most, 0) / fmax(total, 1) : 1, placed = 0;
    for (ht_tile_phase phase = 0; phase < HT_PHASE_TAIL; phase++)
        placed += spread_over_bubbles(accounts, tally, causes[phase], scale * longer[phase]);
    return placed;
}

// Any traced launch takes a little longer to start and to end; the rest of what tracing measurably
// added is the probes'. An SM with no CTA only waits that much longer.
static void measure_inflation(ht_accounts *accounts, const ht_tally *tally) {
    const ht_analysis *analysis = accounts->analysis;
    double duration = (double)analysis->duration;
    double untraced = duration / (1 + analysis->overhead_pct / 100), added = duration - untraced;
    double noise_pct = isnan(analysis->noise_pct) ? HT_USUAL_NOISE_PCT : analysis->noise_pct;
    double resident = duration - ht_accounts_mean(accounts, HT_CAUSE_TAIL) -
                      ht_accounts_mean(accounts, HT_CAUSE_IDLE_SMS);
    if (!(resident > 0))
        return;
    accounts->at_launch = fmin(fmin(fmax(added, 0), HT_TRACED_LAUNCH),
                               ht_accounts_mean(accounts, HT_CAUSE_PROLOGUE) * HT_PROBES_OWN);
    double sure = added - fmax(untraced * noise_pct / 100, accounts->at_launch), placed = 0;
    if (analysis->outline && tally->phases.tensor_cycles)
        placed =
            spread_by_phase(accounts, tally, (added - accounts->at_launch) * resident / duration);
    else if (sure > 0)
        placed = spread_over_bubbles(accounts, tally, ~0U, sure * resident / duration);
    accounts->inflation[HT_CAUSE_TAIL] = accounts->inflation[HT_CAUSE_IDLE_SMS] = placed / resident;
    accounts->added = accounts->at_launch + placed / resident * duration;
}

double ht_accounts_tracing(const ht_accounts *accounts, ht_cause cause) {
    double at_launch = cause == HT_CAUSE_PROLOGUE ? accounts->at_launch : 0;
    return at_launch + (ht_accounts_mean(accounts, cause) - at_launch) * accounts->inflation[cause];
}

ht_accounts ht_accounts_close(const ht_analysis *analysis, const ht_tally *tally,
                              const ht_sm_account *by_sm, ht_arena *arena) {
    ht_accounts accounts = {.analysis = analysis,
                            .by_sm = by_sm,
                            .sms = HT_NEW(arena, ht_sm_estimate, analysis->sm_count)};
    estimate_all(&accounts);
    explain_tail(&accounts);
    measure_inflation(&accounts, tally);
    return accounts;
}
