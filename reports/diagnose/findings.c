// From the SMs' accounts to shares of the launch, and from their gains to speed-ups.
#include <math.h>
#include <stdlib.h>

#include "diagnose/parts.h"

// An SM's account with its missing time filled in.
typedef struct estimate {
    double inside[HT_USE_COUNT];
    double resident;
    bool recorded;
} estimate;

typedef struct books {
    ht_analysis *analysis;
    const ht_sm_account *accounts;
    estimate *sms;
    double recorded_resident;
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
    sm->recorded = weight > 0 || !missing;
    for (unsigned use = 0; sm->recorded && use < HT_USE_MISSING; use++)
        sm->inside[use] = known(account, use) + (missing ? missing * middle[use] / weight : 0);
}

// An SM with no events is taken to be like the average of the others.
static void estimate_all(books *book) {
    double totals[HT_USE_COUNT] = {0};
    for (uint32_t i = 0; i < book->analysis->sm_count; i++) {
        estimate *sm = &book->sms[i];
        estimate_recorded(sm, &book->accounts[i]);
        for (unsigned use = 0; use < HT_USE_MISSING; use++)
            totals[use] += sm->inside[use];
        book->recorded_resident += sm->recorded ? sm->resident : 0;
    }
    for (estimate *sm = book->sms; sm < book->sms + book->analysis->sm_count; sm++)
        for (unsigned use = 0; !sm->recorded && use < HT_USE_MISSING; use++)
            sm->inside[use] = sm->resident * totals[use] / book->recorded_resident;
}

static double mean_cycles(const books *book, unsigned use) {
    const ht_analysis *analysis = book->analysis;
    double sum = 0;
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

// The launch ends with its last SM.
static double span_after(const books *book, ht_cause cause, uint32_t extra_stages) {
    const ht_analysis *analysis = book->analysis;
    double total_gain = 0, span = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        if (book->sms[i].recorded)
            total_gain += whole_gain(book, i, cause, extra_stages);
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        double gain = book->sms[i].recorded
                          ? whole_gain(book, i, cause, extra_stages)
                          : total_gain * book->sms[i].resident / book->recorded_resident;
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

static double span_without_tail(const ht_analysis *analysis) {
    double sum = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        sum += (double)analysis->sms[i].end;
    return sum / analysis->occupancy.sms_used;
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

static double predict(const books *book, ht_cause cause) {
    const ht_analysis *analysis = book->analysis;
    double outside = (double)(analysis->duration - analysis->span);
    switch (cause) {
    case HT_CAUSE_UNEXPLAINED: return NAN;
    case HT_CAUSE_TAIL: return speedup_with_span(analysis, span_without_tail(analysis), outside);
    case HT_CAUSE_IDLE_SMS: return speedup_with_span(analysis, span_with_all_sms(book), outside);
    case HT_CAUSE_FIXUP_WAIT: return speedup_with_span(analysis, span_without_spins(book), outside);
    case HT_CAUSE_PROLOGUE: return speedup_with_span(analysis, span_after(book, cause, 0), 0);
    default: return speedup_with_span(analysis, span_after(book, cause, 0), outside);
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
    if (lost <= 0)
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
    books book = {analysis, accounts, HT_NEW(&analysis->arena, estimate, analysis->sm_count), 0};
    estimate_all(&book);
    measure_coverage(&book);
    analysis->tensor_busy_pct = analysis->tensor_busy_cycles = analysis->tflops = NAN;
    if (!tally->tensor_cycles || !book.recorded_resident) {
        analysis->stage_prediction_count = 0;
        return;
    }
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
            speedup_with_span(analysis, span_after(&book, HT_CAUSE_SHALLOW_RING, i + 1),
                              (double)(analysis->duration - analysis->span));
}
