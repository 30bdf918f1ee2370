// The typical step. Lengths are the analysis's medians over every SM. How the roles, the stages and
// the tensor cores line up is folded from one typical SM, on the steps of its first consumer.
#include <math.h>
#include <stdlib.h>

#include "diagnose/detail.h"
#include "timeline/names.h"
#include "timeline/units.h"
#include "timeline/views.h"

enum {
    STEPS_SHOWN = 2,
    BINS_PER_STEP = 256
};

typedef struct step {
    ht_time begin, end;
    uint32_t cta;
} step;

typedef struct folding {
    ht_builder builder;
    const ht_analysis *analysis;
    const ht_sm_detail *detail;
    step *steps; // the ordinary ones of the reference role, ascending
    size_t step_count;
    double period;
} folding;

typedef struct samples {
    double *values;
    size_t count;
} samples;

static void add_sample(folding *fold, samples *set, double value) {
    *HT_PUSH(&fold->builder.scratch, set->values, set->count) = value;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(samples *set, double q) {
    if (!set->count)
        return 0;
    qsort(set->values, set->count, sizeof *set->values, compare_doubles);
    return set->values[(size_t)(q * (double)(set->count - 1) + 0.5)];
}

// The median of phases from 0 to 1, where 0.99 is next to 0.01.
static double circular_median(samples *phases) {
    double x = 0, y = 0;
    for (size_t i = 0; i < phases->count; i++) {
        x += cos(2 * M_PI * phases->values[i]);
        y += sin(2 * M_PI * phases->values[i]);
    }
    double mean = atan2(y, x) / (2 * M_PI);
    for (size_t i = 0; i < phases->count; i++)
        phases->values[i] = remainder(phases->values[i] - mean, 1);
    double median = mean + quantile(phases, 0.5);
    return median - floor(median);
}

static double length_of(const ht_role *role) {
    const ht_step_phase *last = &role->phases[role->phase_count - 1];
    return last->begin + last->p50;
}

static uint32_t reference_role(const ht_analysis *analysis) {
    uint32_t found = HT_NONE;
    for (uint32_t i = 0; i < analysis->role_count; i++) {
        const ht_role *role = &analysis->roles[i];
        if (!role->phase_count || !(length_of(role) >= 1))
            continue;
        if (role->kind == HT_ROLE_CONSUMER || role->kind == HT_ROLE_BOTH)
            return i;
        found = HT_MIN(found, i);
    }
    return found;
}

// A loop may be unrolled, so a step's start is known by its state and ring as well as by its site.
static bool starts_step(const folding *fold, const ht_role *role, const ht_span *span) {
    const ht_step_phase *first = &role->phases[0];
    if (span->state != first->state)
        return false;
    return span->fill == HT_NONE ? span->site == first->site
                                 : fold->detail->fills[span->fill].ring == 0;
}

// Leaves out the steps that hold an epilogue or a long stall, and CTAs beside the first slot's.
static void find_steps(folding *fold, uint32_t role) {
    for (size_t t = 0; t < fold->detail->track_count; t++) {
        const ht_track *track = &fold->detail->tracks[t];
        if (!track->lead || track->role != role || fold->analysis->ctas[track->cta].slot != 0)
            continue;
        const ht_span *previous = NULL;
        for (const ht_span *span = track->spans; span < track->spans + track->span_count; span++) {
            if (!starts_step(fold, &fold->analysis->roles[role], span))
                continue;
            double length = previous ? (double)(span->begin - previous->begin) : 0;
            if (previous && length > fold->period / 1.5 && length < fold->period * 1.5)
                *HT_PUSH(&fold->builder.scratch, fold->steps, fold->step_count) =
                    (step){previous->begin, span->begin, track->cta};
            previous = span;
        }
    }
}

// Adds where in its step the time falls, unless it is in no ordinary step of that CTA.
static bool add_phase(folding *fold, samples *phases, uint32_t cta, ht_time time) {
    size_t low = 0, high = fold->step_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fold->steps[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == fold->step_count || fold->steps[low].cta != cta || time < fold->steps[low].begin)
        return false;
    const step *in = &fold->steps[low];
    add_sample(fold, phases, (double)(time - in->begin) / (double)(in->end - in->begin));
    return true;
}

// NAN for a role whose loop runs while the reference role's does not, as in ping-pong.
static double offset_of_role(folding *fold, uint32_t role) {
    samples phases = {0};
    for (size_t t = 0; t < fold->detail->track_count; t++) {
        const ht_track *track = &fold->detail->tracks[t];
        for (size_t i = 0; track->lead && track->role == role && i < track->span_count; i++)
            if (starts_step(fold, &fold->analysis->roles[role], &track->spans[i]))
                add_phase(fold, &phases, track->cta, track->spans[i].begin);
    }
    return phases.count * 4 > fold->step_count ? circular_median(&phases) * fold->period : NAN;
}

typedef struct phase {
    ht_paint paint;
    uint32_t site;
    double p10, p50, p90;
} phase;

static void add_instant(folding *fold, uint32_t row, int64_t time, uint32_t site) {
    ht_paint paint = ht_paint_of_instant(fold->analysis->launch->kernel->sites[site].kind);
    if (paint == HT_PAINT_COUNT || site >= HT_BAR_NO_SITE)
        return;
    ht_bar mark = ht_bar_plain(time, time, paint);
    mark.site = (uint16_t)site;
    ht_builder_mark(&fold->builder, row, mark);
}

// Repeats the phases across the picture, starting one round at `offset`. A row's medians need not
// add up to the period, so they are scaled to it; the whiskers keep the true figures.
static void repeat_phases(folding *fold, uint32_t row, const phase *phases, size_t count,
                          double offset, double period) {
    ht_timeline *timeline = fold->builder.timeline;
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += phases[i].p50;
    if (count == 0 || !(total > 0) || !(period >= 1))
        return;
    double time = offset - ceil(offset / period) * period;
    for (size_t i = 0; time < (double)timeline->end; i = (i + 1) % count) {
        const phase *at = &phases[i];
        int64_t begin = llround(time);
        time += at->p50 * period / total;
        if (at->p90 == 0 && begin >= 0 && at->site != HT_NONE)
            add_instant(fold, row, begin, at->site);
        ht_bar bar =
            ht_bar_plain(HT_MAX(begin, 0), HT_MIN(llround(time), timeline->end), at->paint);
        if (bar.end <= bar.begin)
            continue;
        bar.site = at->site < HT_BAR_NO_SITE ? (uint16_t)at->site : HT_BAR_NO_SITE;
        bar.label = ht_builder_label(&fold->builder, "%s %s", ht_paint_short_label(at->paint),
                                     ht_format_count(at->p50).text);
        ht_builder_bar(&fold->builder, row, bar);
        bool drawn = begin >= 0 && (double)begin < fmin(period, fold->period) - 0.5 &&
                     time < (double)timeline->end;
        *HT_PUSH(&timeline->arena, timeline->whiskers, timeline->whisker_count) = (ht_whisker){
            row, (uint32_t)timeline->rows[row].bars.count - 1, at->p10, at->p50, at->p90, drawn};
    }
}

static void add_role(folding *fold, uint32_t index, bool is_reference) {
    const ht_role *role = &fold->analysis->roles[index];
    uint32_t row = ht_add_role_row(&fold->builder, role, HT_NONE);
    double offset = is_reference ? 0 : offset_of_role(fold, index);
    if (isnan(offset))
        fold->builder.timeline->rows[row].note = "not aligned";
    phase *phases = HT_NEW(&fold->builder.scratch, phase, role->phase_count);
    for (uint32_t i = 0; i < role->phase_count; i++) {
        const ht_step_phase *from = &role->phases[i];
        phases[i] =
            (phase){ht_paint_of_state(from->state), from->site, from->p10, from->p50, from->p90};
    }
    double length = length_of(role);
    bool in_step = !isnan(offset) && fabs(length / fold->period - 1) < 0.15;
    repeat_phases(fold, row, phases, role->phase_count, isnan(offset) ? 0 : offset,
                  in_step ? fold->period : HT_MAX(length, fold->period / 64));
}

static void add_tensor(folding *fold) {
    ht_timeline *timeline = fold->builder.timeline;
    const ht_sm_detail *detail = fold->detail;
    size_t step_size = (size_t)BINS_PER_STEP * HT_PAINT_COUNT, at = 0;
    float *shares = HT_NEW(&fold->builder.scratch, float, step_size *STEPS_SHOWN);
    for (const step *in = fold->steps; in < fold->steps + fold->step_count; in++) {
        for (size_t bin = 0; bin < BINS_PER_STEP; bin++) {
            ht_time time =
                in->begin + (in->end - in->begin) * (ht_time)(2 * bin + 1) / (2L * BINS_PER_STEP);
            while (at + 1 < detail->tensor_count && detail->tensor[at].end <= time)
                at++;
            shares[bin * HT_PAINT_COUNT + ht_paint_of_use(detail->tensor[at].use)] += 1;
        }
    }
    for (size_t i = step_size * STEPS_SHOWN; i-- > 0;)
        shares[i] = shares[i % step_size] / (float)fold->step_count;
    uint32_t row = ht_add_tensor_row(&fold->builder, HT_NONE);
    timeline->rows[row].note = "all steps";
    ht_bars_set_bins(&timeline->rows[row].bars, shares, BINS_PER_STEP * STEPS_SHOWN, timeline->end,
                     &timeline->arena);
}

// How long a ring's stages spend in each state, over fills that were used in an ordinary step.
typedef struct stage_life {
    samples lengths[HT_STAGE_STATE_COUNT], use_phases;
    size_t measured;
} stage_life;

static stage_life measure_stage_life(folding *fold, uint32_t ring) {
    stage_life life = {0};
    const ht_fill **latest =
        HT_NEW(&fold->builder.scratch, const ht_fill *, fold->analysis->rings[ring].stages + 1);
    for (size_t i = 0; i < fold->detail->fill_count; i++) {
        const ht_fill *next = &fold->detail->fills[i];
        if (next->ring != ring)
            continue;
        const ht_fill *fill = latest[next->stage];
        latest[next->stage] = next;
        if (!fill || fill->cta != next->cta ||
            !add_phase(fold, &life.use_phases, fill->cta, fill->used))
            continue;
        add_sample(fold, &life.lengths[HT_STAGE_LOADING], (double)(fill->ready - fill->issue));
        add_sample(fold, &life.lengths[HT_STAGE_FULL], (double)(fill->used - fill->ready));
        add_sample(fold, &life.lengths[HT_STAGE_IN_USE], (double)(fill->released - fill->used));
        add_sample(fold, &life.lengths[HT_STAGE_EMPTY],
                   (double)HT_MAX(next->issue - fill->released, 0));
        life.measured += fill->ready_measured;
    }
    return life;
}

static phase phase_of(samples *lengths, ht_paint paint, uint32_t site) {
    return (phase){paint, site, quantile(lengths, 0.1), quantile(lengths, 0.5),
                   quantile(lengths, 0.9)};
}

static void add_ring(folding *fold, uint32_t index) {
    const ht_ring *ring = &fold->analysis->rings[index];
    stage_life life = measure_stage_life(fold, index);
    if (life.use_phases.count * 2 < fold->step_count)
        return; // not filled on every step
    bool measured = life.measured * 2 >= life.use_phases.count;
    phase phases[] = {
        phase_of(&life.lengths[HT_STAGE_IN_USE], HT_PAINT_IN_USE, ring->wait_site),
        phase_of(&life.lengths[HT_STAGE_EMPTY], HT_PAINT_EMPTY, HT_NONE),
        phase_of(&life.lengths[HT_STAGE_LOADING],
                 measured ? HT_PAINT_LOADING : HT_PAINT_LOADING_BOUND, ring->load_site),
        phase_of(&life.lengths[HT_STAGE_FULL], HT_PAINT_FULL, HT_NONE),
    };
    double fills_per_step = round((double)life.use_phases.count / (double)fold->step_count);
    double cycle = ring->stages * fold->period / fills_per_step;
    double first_use = circular_median(&life.use_phases) * fold->period;
    uint32_t heading = ht_add_ring_heading(&fold->builder, fold->analysis, index, HT_NONE);
    for (uint32_t stage = 0; stage < ring->stages; stage++) {
        const char *label =
            stage ? HT_BUILDER_TEXT(&fold->builder, "Stage k+%u", stage) : "Stage k";
        uint32_t row = ht_builder_row(&fold->builder, HT_ROW_STAGE, heading, label, "");
        repeat_phases(fold, row, phases, HT_COUNT(phases), first_use + cycle * stage / ring->stages,
                      cycle);
    }
}

ht_timeline *ht_timeline_of_step(const ht_analysis *analysis, ht_error *error) {
    uint32_t reference = reference_role(analysis), sm = ht_typical_sm(analysis);
    double period = reference == HT_NONE ? 1 : length_of(&analysis->roles[reference]);
    folding fold = {.builder =
                        ht_builder_start(llround(period * STEPS_SHOWN), analysis->cycles_per_ns),
                    .analysis = analysis,
                    .period = period};
    ht_timeline *timeline = fold.builder.timeline;
    timeline->title = "Typical step";
    timeline->caption = "No main loop was found in this launch.";
    if (reference == HT_NONE || sm == HT_NONE)
        return ht_builder_finish(&fold.builder);
    ht_sm_detail *detail = ht_sm_detail_read(analysis, sm, error);
    if (!detail) {
        ht_builder_abandon(&fold.builder);
        return NULL;
    }
    fold.detail = detail;
    find_steps(&fold, reference);
    timeline->caption =
        HT_BUILDER_TEXT(&fold.builder,
                        "Medians in cycles, drawn twice, lined up on %zu steps of SM %u. A "
                        "whisker spans p10 to p90.",
                        fold.step_count, sm);
    if (fold.step_count && detail->tensor_count)
        add_tensor(&fold);
    for (uint32_t role = 0; role < analysis->role_count; role++)
        if (analysis->roles[role].phase_count)
            add_role(&fold, role, role == reference);
    for (uint32_t ring = 0; fold.step_count && ring < analysis->ring_count; ring++)
        add_ring(&fold, ring);
    ht_sm_detail_free(detail);
    return ht_builder_finish(&fold.builder);
}
