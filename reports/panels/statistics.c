#include "panels/statistics.h"

#include <math.h>

#include "timeline/views.h"

static double cycles_of(const ht_role *role) {
    double total = 0;
    for (ht_state state = 0; state < HT_STATE_COUNT; state++)
        total += role->state_cycles[state];
    return total;
}

static void add_roles(ht_voice voice, const ht_analysis *analysis, ht_statistics *statistics) {
    const ht_role *past = analysis->roles + analysis->role_count;
    double longest = 0;
    int exited = 0;
    for (const ht_role *role = analysis->roles; role < past; role++)
        longest = fmax(longest, cycles_of(role));
    for (const ht_role *role = analysis->roles; role < past; role++) {
        if (role->kind == HT_ROLE_OTHER && cycles_of(role) < longest / 2) {
            exited += __builtin_popcountll(role->warps);
            continue;
        }
        double cycles[HT_PAINT_COUNT] = {0};
        for (ht_state state = 0; state < HT_STATE_COUNT; state++)
            cycles[ht_paint_of_state(state)] += role->state_cycles[state];
        if (cycles_of(role) > 0)
            *HT_PUSH(voice.arena, statistics->roles, statistics->role_count) =
                ht_shares_of(voice, ht_voice_capitalized(voice, role->label), cycles);
    }
    if (exited)
        statistics->roles_note =
            HT_WORDS(voice, "Left out: %d warp%s of each CTA that exit%s early.", exited,
                     ht_plural(exited), exited == 1 ? "s" : "");
}

static ht_shares shares_of_ring(ht_voice voice, const ht_ring *ring, const char *label) {
    bool measured = ring->latency.count >= ring->latency_bound.count;
    const struct {
        ht_stage_state state;
        ht_paint paint;
    } parts[] = {{HT_STAGE_LOADING, measured ? HT_PAINT_LOADING : HT_PAINT_LOADING_BOUND},
                 {HT_STAGE_FULL, HT_PAINT_FULL},
                 {HT_STAGE_IN_USE, HT_PAINT_IN_USE},
                 {HT_STAGE_EMPTY, HT_PAINT_EMPTY}};
    ht_shares shares = {.label = label};
    for (size_t i = 0; i < HT_COUNT(parts); i++) {
        double stages = ring->mean_stages[parts[i].state];
        if (stages >= 0.005)
            *HT_PUSH(voice.arena, shares.items, shares.count) =
                (ht_portion){parts[i].paint, stages, HT_WORDS(voice, "%.2f", stages), NULL};
    }
    return shares;
}

static const char *say_predictions(ht_voice voice, const ht_analysis *analysis) {
    const char *text = NULL;
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++) {
        const ht_stage_prediction *depth = &analysis->stage_predictions[i];
        if (isnan(depth->predicted_speedup))
            continue;
        text = HT_WORDS(
            voice, "%s%s %s with %u stage%s", text ? text : "Predicted speed-up", text ? "," : ":",
            ht_voice_typeset(voice, ht_speedup_text(depth->predicted_speedup, depth->range).text),
            depth->stages, ht_plural(depth->stages));
        if (depth->resident_ctas != analysis->occupancy.resident_ctas)
            text = HT_WORDS(voice, "%s (%u CTA%s an SM)", text, depth->resident_ctas,
                            ht_plural(depth->resident_ctas));
    }
    return text ? HT_WORDS(voice, "%s.", text) : NULL;
}

static void add_distribution(ht_voice voice, const ht_analysis *analysis, ht_statistics *statistics,
                             ht_distribution added) {
    static const double quantiles[] = {0.1, 0.5, 0.9};
    if (!added.cycles->count)
        return;
    const char *at[HT_COUNT(quantiles)];
    for (size_t i = 0; i < HT_COUNT(quantiles); i++)
        at[i] = ht_voice_number(voice, ht_histogram_quantile(added.cycles, quantiles[i]),
                                analysis->cycles_per_ns);
    double count = (double)added.cycles->count;
    added.title = ht_voice_capitalized(voice, added.title);
    added.median = HT_WORDS(voice, "median %s", at[1]);
    added.spread = HT_WORDS(voice, "%s sample%s; 80%% from %s to %s", ht_format_count(count).text,
                            ht_plural(count), at[0], at[2]);
    *HT_PUSH(voice.arena, statistics->distributions, statistics->distribution_count) = added;
}

#define ADD(in, called, painted, histogram)                                                        \
    add_distribution(                                                                              \
        voice, analysis, &statistics,                                                              \
        (ht_distribution){                                                                         \
            .group = (in), .title = (called), .paint = (painted), .cycles = (histogram)})

ht_statistics ht_statistics_of(ht_voice voice, const ht_analysis *analysis) {
    ht_statistics statistics = {.rings_note = say_predictions(voice, analysis)};
    add_roles(voice, analysis, &statistics);
    ADD("Main loop", "step", HT_PAINT_BUSY, &analysis->step_cycles);
    ADD("Main loop", "tile", HT_PAINT_BUSY, &analysis->tile_cycles);
    if (analysis->verdict)
        ADD("Main loop", "bubble", ht_paint_of_use(HT_CAUSE_NO_OVERLAP), &analysis->bubble_cycles);
    for (uint32_t i = 0; i < analysis->ring_count; i++) {
        const ht_ring *ring = &analysis->rings[i];
        if (ring->loaded_once)
            continue;
        const char *name = ht_voice_figure(voice, ht_ring_label(analysis, i));
        *HT_PUSH(voice.arena, statistics.rings, statistics.ring_count) =
            shares_of_ring(voice, ring, name);
        ADD(name, "load latency", HT_PAINT_LOADING, &ring->latency);
        ADD(name, "load latency, at most", HT_PAINT_LOADING_BOUND, &ring->latency_bound);
        ADD(name, "first use to release", HT_PAINT_IN_USE, &ring->hold);
        ADD(name, "release to next load", HT_PAINT_EMPTY, &ring->refill);
    }
    for (ht_state state = HT_STATE_COMPUTE; state < HT_STATE_COUNT; state++) {
        ht_paint paint = ht_paint_of_state(state);
        if (state != HT_STATE_MISSING)
            ADD("Waits and work", ht_paint_styles[paint].label, paint,
                &analysis->state_cycles[state]);
    }
    return statistics;
}
