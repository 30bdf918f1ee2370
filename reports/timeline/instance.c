// Where to look first.
#include <math.h>

#include "timeline/views.h"

enum {
    CONTEXT_STEPS = 3,
    BARS_BEFORE_HANG = 30
};

static bool is_whole(const ht_sm_summary *sm) {
    return sm->events && !(sm->cycles[HT_USE_MISSING] > 0);
}

// 0 for an SM that is recorded in full, up to 3 for one that ran nothing.
static int shortcomings(const ht_sm_summary *sm) {
    return !sm->cta_count + !sm->events + !is_whole(sm);
}

uint32_t ht_typical_sm(const ht_analysis *analysis) {
    const ht_sm_summary *past = analysis->sms + analysis->sm_count, *best = NULL;
    double best_score = INFINITY;
    for (const ht_sm_summary *sm = analysis->sms; sm < past; sm++) {
        // The median is the one that is nearest to all the others.
        double distance = 0;
        for (const ht_sm_summary *other = analysis->sms; other < past; other++)
            if (shortcomings(other) == shortcomings(sm))
                distance += fabs(sm->cycles[HT_USE_BUSY] - other->cycles[HT_USE_BUSY]);
        double score =
            shortcomings(sm) + distance / ((double)analysis->span + 1) / analysis->sm_count;
        if (!best || score < best_score) {
            best = sm;
            best_score = score;
        }
    }
    return best ? best->sm : HT_NONE;
}

bool ht_cta_hung(const ht_analysis *analysis, const ht_cta_summary *cta) {
    const ht_sm_summary *sm = ht_analysis_sm(analysis, cta->sm);
    return analysis->hung &&
           (!cta->exited ||
            (sm && sm->standstill && cta->begin <= sm->standstill && sm->standstill < cta->end));
}

static const ht_cta_summary *unfinished_cta(const ht_analysis *analysis) {
    for (uint32_t i = 0; i < analysis->cta_count; i++) {
        const ht_cta_summary *cta = &analysis->ctas[i];
        const ht_sm_summary *sm = ht_analysis_sm(analysis, cta->sm);
        if ((!cta->exited || ht_cta_hung(analysis, cta)) && sm && sm->events)
            return cta;
    }
    return NULL;
}

// Past the middle of its busy time, since a tile tends to end right there. Failing that, the middle
// of what is known of its last CTA.
static ht_time moment_at_work(const ht_analysis *analysis, const ht_sm_summary *sm) {
    double total = 0, done = 0;
    for (int bin = 0; bin < HT_MAP_BINS; bin++)
        total += sm->map[bin].share[HT_USE_BUSY];
    for (int bin = 0; total > 0 && bin < HT_MAP_BINS; bin++) {
        done += sm->map[bin].share[HT_USE_BUSY];
        if (done >= 0.6 * total)
            return (ht_time)((double)analysis->span * (bin + 0.5) / HT_MAP_BINS);
    }
    const ht_cta_summary *cta = &analysis->ctas[sm->ctas[sm->cta_count - 1]];
    ht_time from = HT_MAX(cta->begin, HT_MIN(cta->known_from, cta->end));
    return from + (cta->end - from) / 2;
}

ht_instance ht_telling_instance(const ht_analysis *analysis) {
    const ht_cta_summary *stuck = unfinished_cta(analysis);
    if (stuck)
        return (ht_instance){stuck->sm, HT_NONE, HT_NONE, stuck->begin, stuck->end};
    const ht_finding *finding = analysis->verdict_finding;
    const ht_sm_summary *sm = finding ? ht_analysis_sm(analysis, finding->worst.sm) : NULL;
    if (sm && sm->events)
        return finding->worst;

    ht_instance instance = {ht_typical_sm(analysis), HT_NONE, HT_NONE, 0, 0};
    sm = ht_analysis_sm(analysis, instance.sm);
    if (!sm || !sm->cta_count)
        return instance;
    instance.begin = instance.end = moment_at_work(analysis, sm);
    return instance;
}

const ht_bar *ht_worst_bubble(const ht_timeline *sm, const ht_finding *finding) {
    const ht_bars *tensor = &sm->rows[0].bars;
    const ht_bar *longest = NULL;
    for (size_t i = ht_bars_find(tensor, (double)finding->worst.begin + 0.5);
         i < tensor->count && tensor->items[i].begin < finding->worst.end; i++) {
        const ht_bar *bar = &tensor->items[i];
        if (bar->paint == ht_paint_of_use(finding->cause) &&
            (!longest || bar->end - bar->begin > longest->end - longest->begin))
            longest = bar;
    }
    return longest;
}

void ht_frame_instance(const ht_analysis *analysis, ht_instance instance, double *begin,
                       double *end) {
    double span = (double)HT_MAX(analysis->span, 1);
    double step = ht_histogram_quantile(&analysis->step_cycles, 0.5);
    double length = (double)(instance.end - instance.begin);
    double margin = HT_MAX(step > 0 ? CONTEXT_STEPS * step : span / 20, length / 3);
    double width = HT_MIN(length + 2 * margin, span);
    *begin = HT_MAX(HT_MIN((double)instance.begin - margin, span - width), 0);
    *end = *begin + width;
}

bool ht_frame_hang(const ht_timeline *sm, double *begin, double *end) {
    double first = INFINITY, last = -INFINITY;
    for (const ht_row *row = sm->rows; row < sm->rows + sm->row_count; row++) {
        size_t count = row->bars.count; // up to the stuck wait, which more follow if it gave up
        while (count && row->bars.items[count - 1].paint != HT_PAINT_STUCK)
            count--;
        if (!count)
            continue;
        last = fmax(last, (double)row->bars.items[count - 1].begin);
        // A warp with few bars has been parked since the start, and is no part of the loop.
        if (count > BARS_BEFORE_HANG)
            first = fmin(first, (double)row->bars.items[count - BARS_BEFORE_HANG].begin);
    }
    if (last < 0)
        return false;
    *begin = isinf(first) ? 0 : first;
    *end = fmin(last + (last - *begin) / 3 + 1, (double)sm->end);
    return true;
}
