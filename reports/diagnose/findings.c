// From the SMs' accounts to shares of the launch, and from their gains to speed-ups.
#include <math.h>
#include <stdlib.h>

#include "diagnose/parts.h"

// An SM's account with its missing time filled in.
typedef struct estimate {
    double inside[HT_USE_COUNT];
    double resident;
    bool recorded;
    bool work_known; // its tensor time is recorded, or surely like the others'
} estimate;

typedef struct books {
    ht_analysis *analysis;
    const ht_sm_account *accounts;
    estimate *sms;
    double recorded_resident;
    double borrowed[HT_CAUSE_COUNT]; // of the tail, summed over SMs
    double added, inflation; // by tracing: in cycles, and as a share of the idle time in CTAs
} books;

static double known(const ht_sm_account *account, unsigned use) {
    return account->cycles[HT_PLACE_INSIDE][use] + account->cycles[HT_PLACE_CLOSING][use];
}

static double sum_of_known(const double *cycles) {
    double sum = 0;
    for (unsigned use = 0; use < HT_USE_MISSING; use++)
        sum += cycles[use];
    return sum;
}

// The start of a wrapped recording is taken to be like its middle; its end happens only once.
static void estimate_recorded(estimate *sm, const ht_sm_account *account) {
    const double *middle = account->cycles[HT_PLACE_INSIDE];
    double missing =
        known(account, HT_USE_MISSING) + account->cycles[HT_PLACE_OUTSIDE][HT_USE_MISSING];
    double weight = sum_of_known(middle);
    sm->resident = weight + sum_of_known(account->cycles[HT_PLACE_CLOSING]) + missing;
    sm->work_known = sm->recorded = weight > 0 || !missing;
    for (unsigned use = 0; sm->recorded && use < HT_USE_MISSING; use++)
        sm->inside[use] = known(account, use) + (missing ? missing * middle[use] / weight : 0);
}

// Whether the SMs must all have had the same work: those that were recorded did, the others ran as
// many CTAs, and none ran longer than another by most of a tile.
static bool work_is_even(const books *book) {
    const ht_sm_summary *model = NULL;
    double least = INFINITY, most = 0, work = 0;
    for (uint32_t i = 0; i < book->analysis->sm_count && !model; i++) {
        if (book->sms[i].recorded && book->analysis->sms[i].tiles) {
            model = &book->analysis->sms[i];
            work = book->sms[i].inside[HT_USE_BUSY];
        }
    }
    for (uint32_t i = 0; model && i < book->analysis->sm_count; i++) {
        const estimate *sm = &book->sms[i];
        if (!book->analysis->sms[i].cta_count)
            continue;
        if (book->analysis->sms[i].cta_count != model->cta_count ||
            (sm->recorded && fabs(sm->inside[HT_USE_BUSY] - work) > work * 0.03))
            return false;
        least = fmin(least, sm->resident);
        most = fmax(most, sm->resident);
    }
    return model && most - least < 0.5 * least / model->tiles && work < 0.9 * least;
}

// An SM with no events is taken to be like the average of the others. If it took longer over the
// same work, it was idle for longer.
static void estimate_all(books *book) {
    double totals[HT_USE_COUNT] = {0}, recorded = 0;
    for (uint32_t i = 0; i < book->analysis->sm_count; i++) {
        estimate *sm = &book->sms[i];
        estimate_recorded(sm, &book->accounts[i]);
        for (unsigned use = 0; use < HT_USE_MISSING; use++)
            totals[use] += sm->inside[use];
        book->recorded_resident += sm->recorded ? sm->resident : 0;
        recorded += sm->recorded && sm->resident;
    }
    bool even = work_is_even(book);
    double idle = book->recorded_resident - totals[HT_USE_BUSY];
    for (estimate *sm = book->sms; sm < book->sms + book->analysis->sm_count; sm++) {
        if (sm->recorded)
            continue;
        double busy =
            totals[HT_USE_BUSY] * (even ? 1 / recorded : sm->resident / book->recorded_resident);
        sm->work_known = even;
        sm->inside[HT_USE_BUSY] = busy;
        for (ht_cause cause = 0; idle > 0 && cause < HT_CAUSE_COUNT; cause++)
            sm->inside[cause] = (sm->resident - busy) * totals[cause] / idle;
    }
}

// An SM that ends early although it had as much work as the last one has been spared what held that
// one up. No tiling would fill that part of its tail, so it goes to the last SM's causes.
static void explain_tail(books *book) {
    const ht_analysis *analysis = book->analysis;
    uint32_t last = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        last = analysis->sms[i].end > analysis->sms[last].end ? i : last;
    const estimate *slowest = &book->sms[last];
    double work = slowest->inside[HT_USE_BUSY];
    for (uint32_t i = 0; slowest->work_known && work && i < analysis->sm_count; i++) {
        const estimate *sm = &book->sms[i];
        double share = sm->inside[HT_USE_BUSY] / work, spared[HT_CAUSE_COUNT], total = 0;
        double left = book->accounts[i].cycles[HT_PLACE_OUTSIDE][HT_CAUSE_TAIL] -
                      fmax(1 - share, 0) * slowest->resident;
        for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
            total += spared[cause] = fmax(slowest->inside[cause] * share - sm->inside[cause], 0);
        for (ht_cause cause = 0; sm->work_known && left > 0 && total && cause < HT_CAUSE_COUNT;
             cause++) {
            double part = spared[cause] * fmin(left / total, 1);
            book->borrowed[cause] += part;
            book->borrowed[HT_CAUSE_TAIL] -= part;
        }
    }
}

static double mean_cycles(const books *book, unsigned use) {
    const ht_analysis *analysis = book->analysis;
    double sum = use < HT_CAUSE_COUNT ? book->borrowed[use] : 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        sum += book->sms[i].inside[use] + book->accounts[i].cycles[HT_PLACE_OUTSIDE][use];
    return sum / analysis->sm_count +
           (use == HT_CAUSE_PROLOGUE ? (double)(analysis->duration - analysis->span) : 0);
}

// A gain found in the recorded part of an SM's time, carried over to all of it.
static double whole_gain(const books *book, uint32_t sm, ht_cause cause, uint32_t extra_stages) {
    const ht_sm_account *account = &book->accounts[sm];
    double gain = extra_stages ? account->stage_gain[extra_stages - 1] : account->gain[cause];
    unsigned like = extra_stages || !known(account, cause) ? HT_USE_BUSY : cause;
    return known(account, like) ? gain * book->sms[sm].inside[like] / known(account, like) : 0;
}

static double idle_inside(const estimate *sm) {
    return sm->resident - sm->inside[HT_USE_BUSY];
}

// The launch ends with its last SM.
static double span_after(const books *book, ht_cause cause, uint32_t extra_stages) {
    const ht_analysis *analysis = book->analysis;
    double total_gain = 0, total_idle = 0, span = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        if (book->sms[i].recorded) {
            total_gain += whole_gain(book, i, cause, extra_stages);
            total_idle += idle_inside(&book->sms[i]);
        }
    }
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        double gain = book->sms[i].recorded
                          ? whole_gain(book, i, cause, extra_stages)
                          : total_gain * idle_inside(&book->sms[i]) / fmax(total_idle, 1);
        if (!extra_stages)
            gain += book->accounts[i].cycles[HT_PLACE_OUTSIDE][cause];
        if (analysis->sms[i].cta_count)
            span = fmax(span, (double)analysis->sms[i].end - gain);
    }
    return span;
}

// A spin ends when another SM's work does. To be rid of it, the two must share that work better.
static double span_without_spins(const books *book) {
    double gain = 0;
    for (uint32_t i = 0; i < book->analysis->sm_count; i++)
        gain += book->sms[i].recorded ? whole_gain(book, i, HT_CAUSE_FIXUP_WAIT, 0) : 0;
    double evenly = (double)book->analysis->span * (1 - gain / book->recorded_resident);
    return fmin(evenly, span_after(book, HT_CAUSE_FIXUP_WAIT, 0));
}

static double span_without_tail(const books *book) {
    const ht_analysis *analysis = book->analysis;
    return (double)analysis->span -
           mean_cycles(book, HT_CAUSE_TAIL) * analysis->sm_count / analysis->occupancy.sms_used;
}

// Whole tiles move to the idle SMs. Where that saves no round, only a new tiling could use them,
// and that is not worth it for a few SMs.
static double span_with_all_sms(const books *book) {
    const ht_analysis *analysis = book->analysis;
    double span = (double)analysis->span, idle = mean_cycles(book, HT_CAUSE_IDLE_SMS) / span;
    double tiles = 0, rounds = 0, counted = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        tiles += analysis->sms[i].tiles;
        rounds = fmax(rounds, analysis->sms[i].tiles);
        counted += analysis->sms[i].tiles > 0;
    }
    double all_tiles = counted ? tiles / counted * analysis->occupancy.sms_used : 0;
    double fewer_rounds = ceil(all_tiles / analysis->sm_count - 1e-9);
    double once =
        mean_cycles(book, HT_CAUSE_PROLOGUE) - (double)(analysis->duration - analysis->span);
    once = fmin(once / (1 - idle), span);
    if (fewer_rounds && fewer_rounds < rounds)
        return once + (span - once) * fmax(fewer_rounds / rounds, 1 - idle);
    return idle < 0.05 ? span : once + (span - once) * (1 - idle);
}

static double speedup_with_span(const ht_analysis *analysis, double span, double outside) {
    return fmax((double)analysis->duration / fmax(span + outside, 1), 1);
}

// Probes cannot lengthen tensor time, so what tracing measurably added lies in the bubbles. That
// part of a gain is not there to be had in the untraced kernel.
static void measure_inflation(books *book) {
    const ht_analysis *analysis = book->analysis;
    double excess_pct = analysis->overhead_pct - fmax(analysis->noise_pct, 1), idle = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        idle += idle_inside(&book->sms[i]);
    if (!(excess_pct > 0) || !idle)
        return;
    double added = (double)analysis->duration * excess_pct / (100 + analysis->overhead_pct);
    idle /= analysis->occupancy.sms_used;
    book->inflation = fmin(added / idle, 0.5);
    book->added = book->inflation * idle;
}

static double speedup_inside(const books *book, double span, double outside) {
    const ht_analysis *analysis = book->analysis;
    double gain = ((double)analysis->duration - span - outside) * (1 - book->inflation);
    double untraced = (double)analysis->duration - book->added;
    return fmax(untraced / fmax(untraced - gain, 1), 1);
}

static double predict(const books *book, ht_cause cause) {
    const ht_analysis *analysis = book->analysis;
    double outside = (double)(analysis->duration - analysis->span);
    switch (cause) {
    case HT_CAUSE_UNEXPLAINED: return NAN;
    case HT_CAUSE_TAIL: return speedup_with_span(analysis, span_without_tail(book), outside);
    case HT_CAUSE_IDLE_SMS: return speedup_with_span(analysis, span_with_all_sms(book), outside);
    case HT_CAUSE_FIXUP_WAIT: return speedup_inside(book, span_without_spins(book), outside);

    default: return speedup_inside(book, span_after(book, cause, 0), outside);
    }
}

// Sites on one source line count together, since an unrolled loop has many for each.
static uint32_t heaviest_site(const ht_kernel *kernel, const double *cycles) {
    enum {
        MOST_COMPARED = 256
    };
    uint32_t sites[MOST_COMPARED], count = 0, best = HT_NONE;
    const ht_frame *frames[MOST_COMPARED];
    for (uint32_t i = 0; i < kernel->site_count && count < MOST_COMPARED; i++) {
        if (cycles[i] > 0) {
            frames[count] = ht_site_user_frame(kernel, &kernel->sites[i]);
            sites[count++] = i;
        }
    }
    double most = 0;
    for (uint32_t i = 0; i < count; i++) {
        double line = 0;
        for (uint32_t j = 0; j < count; j++)
            if (i == j || (frames[i] && frames[j] && frames[i]->file == frames[j]->file &&
                           frames[i]->line == frames[j]->line))
                line += cycles[sites[j]];
        if (line > most || (line == most && cycles[sites[i]] > cycles[best])) {
            most = line;
            best = sites[i];
        }
    }
    return best;
}

static int by_loss(const void *left, const void *right) {
    const ht_finding *a = left, *b = right;
    if (a->lost_pct != b->lost_pct)
        return a->lost_pct > b->lost_pct ? -1 : 1;
    return (int)a->cause - (int)b->cause;
}

static void add_finding(const books *book, ht_cause cause, const ht_cause_tally *tally) {
    ht_analysis *analysis = book->analysis;
    const ht_kernel *kernel = analysis->launch->kernel;
    double lost = mean_cycles(book, cause);
    if (lost <= 1e-9)
        return;
    ht_finding *finding = HT_PUSH(&analysis->arena, analysis->findings, analysis->finding_count);
    finding->cause = cause;
    finding->lost_cycles = lost;
    finding->lost_pct = 100 * lost / (double)analysis->duration;
    finding->predicted_speedup = round(predict(book, cause) * 1e4) / 1e4;
    finding->alarm = finding->predicted_speedup >= HT_ALARM_SPEEDUP;
    finding->within_noise = (finding->predicted_speedup - 1) * 100 < analysis->noise_pct;
    finding->count = tally->count;
    finding->worst = tally->worst;
    finding->site = heaviest_site(kernel, tally->site_cycles);
    if (finding->site != HT_NONE)
        finding->source = ht_site_source(kernel, &kernel->sites[finding->site], &analysis->arena);
}

static void measure_coverage(const books *book) {
    ht_analysis *analysis = book->analysis;
    double resident = 0, missing = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        resident += book->sms[i].resident;
        missing += analysis->sms[i].cycles[HT_USE_MISSING];
    }
    analysis->coverage_pct = resident ? 100 * (1 - missing / resident) : 0;
}

void ht_findings_derive(ht_analysis *analysis, const ht_tally *tally,
                        const ht_sm_account *accounts) {
    books book = {.analysis = analysis,
                  .accounts = accounts,
                  .sms = HT_NEW(&analysis->arena, estimate, analysis->sm_count)};
    estimate_all(&book);
    measure_coverage(&book);
    analysis->tensor_busy_pct = analysis->tensor_busy_cycles = analysis->tflops = NAN;
    if (!tally->tensor_cycles || !book.recorded_resident) {
        analysis->stage_prediction_count = 0;
        return;
    }
    explain_tail(&book);
    measure_inflation(&book);
    analysis->reassigned_tail_pct =
        -100 * book.borrowed[HT_CAUSE_TAIL] / analysis->sm_count / (double)analysis->duration;
    double busy = mean_cycles(&book, HT_USE_BUSY);
    analysis->tensor_busy_cycles = busy;
    analysis->tensor_busy_pct = 100 * busy / (double)analysis->duration;
    double flops = busy * analysis->sm_count * tally->flops / tally->tensor_cycles;
    analysis->tflops = flops / analysis->duration_ns / 1e3;

    for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
        add_finding(&book, cause, &tally->causes[cause]);
    if (analysis->finding_count)
        qsort(analysis->findings, analysis->finding_count, sizeof *analysis->findings, by_loss);
    for (uint32_t i = analysis->finding_count; i--;)
        if (analysis->findings[i].alarm)
            analysis->verdict_finding = &analysis->findings[i];
    analysis->verdict =
        analysis->verdict_finding ? ht_use_name(analysis->verdict_finding->cause) : "tensor_bound";
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++)
        analysis->stage_predictions[i].predicted_speedup =
            speedup_inside(&book, span_after(&book, HT_CAUSE_SHALLOW_RING, i + 1),
                           (double)(analysis->duration - analysis->span));
}
