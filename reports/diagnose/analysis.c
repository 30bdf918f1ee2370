#include "diagnose/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/parts.h"
#include "format/names.h"
#include "model/timing.h"

double ht_spread_ns(double min, double median, double max, uint32_t count) {
    if (count < 2)
        return NAN;
    return count == 2 ? max - min : fmin(median - min, max - median);
}

static void time_launch(ht_analysis *analysis) {
    const ht_traced_launch *launch = analysis->launch;
    const ht_layout *layout = &analysis->model->layout;
    analysis->span = analysis->duration = layout->span;
    analysis->cycles_per_ns = layout->clocks.cycles_per_ns;
    double span_ns =
        layout->cta_count ? round((double)layout->span / analysis->cycles_per_ns) : NAN;
    bool timed = launch->duration_ns && !(launch->launch.flags & HT_LAUNCH_STUCK) &&
                 !((double)launch->duration_ns + HT_CLOCK_DISAGREEMENT_NS < span_ns * 0.98);
    analysis->duration_ns = timed ? (double)launch->duration_ns : span_ns;
    double outside_ns = analysis->duration_ns - span_ns;
    if (!(outside_ns > 0 && outside_ns <= HT_LONGEST_LAUNCH_OVERHEAD_NS))
        outside_ns = 0;
    analysis->duration += (ht_time)(outside_ns * analysis->cycles_per_ns);
    analysis->origin_ns =
        (launch->start_ns ? launch->start_ns : launch->launch.host_ns) + (uint64_t)(outside_ns / 2);

    double untraced = launch->untraced_count ? (double)launch->untraced_median_ns : NAN;
    double spread = ht_spread_ns((double)launch->untraced_min_ns, untraced,
                                 (double)launch->untraced_max_ns, launch->untraced_count);
    analysis->untraced_duration_ns = untraced;
    analysis->overhead_pct = timed ? 100 * (analysis->duration_ns / untraced - 1) : NAN;
    analysis->noise_pct = 100 * spread / untraced;
}

// Which SMs a green context grants is not recorded, only how many: unused ones get the free ids.
static void list_sms(ht_analysis *analysis) {
    const ht_layout *layout = &analysis->model->layout;
    const ht_launch *launch = &analysis->launch->launch;
    uint32_t spare =
        launch->available_sms ? launch->available_sms : analysis->launch->device->sm_count;
    for (uint32_t sm = 0; sm < layout->clocks.sm_count; sm++)
        spare -= spare && layout->sms[sm].cta_count;
    analysis->sms = HT_NEW(&analysis->arena, ht_sm_summary, layout->clocks.sm_count);
    for (uint32_t sm = 0; sm < layout->clocks.sm_count; sm++) {
        const ht_placement *placed = &layout->sms[sm];
        if (!placed->cta_count && !spare)
            continue;
        spare -= !placed->cta_count;
        ht_sm_summary *summary = &analysis->sms[analysis->sm_count++];
        *summary = (ht_sm_summary){
            .sm = sm,
            .clock_group = layout->clocks.sms[sm].group,
            .ctas = placed->ctas,
            .cta_count = placed->cta_count,
            .slot_count = placed->slot_count,
            .events = placed->events,
            .begin = placed->cta_count ? layout->ctas[placed->ctas[0]].begin : 0,
            .map = HT_NEW(&analysis->arena, ht_map_bin, HT_MAP_BINS),
        };
        for (uint32_t i = 0; i < placed->cta_count; i++)
            summary->end = HT_MAX(summary->end, layout->ctas[placed->ctas[i]].end);
    }
    analysis->ctas = layout->ctas;
    analysis->cta_count = layout->cta_count;
}

static const char *role_label(const ht_structure *structure, uint32_t role, ht_arena *arena) {
    if (!ht_role_does_math(structure->roles[role].kind))
        return ht_role_name(structure->roles[role].kind);
    uint32_t consumers = 0, before = 0;
    for (uint32_t i = 0; i < structure->role_count; i++) {
        consumers += ht_role_does_math(structure->roles[i].kind);
        before += ht_role_does_math(structure->roles[i].kind) && i < role;
    }
    return consumers > 1 ? ht_must(ht_arena_printf(arena, "consumer %u", before)) : "consumer";
}

static void list_structure(ht_analysis *analysis) {
    const ht_structure *structure = &analysis->model->structure;
    analysis->role_count = structure->role_count;
    analysis->roles = HT_NEW(&analysis->arena, ht_role, structure->role_count);
    for (uint32_t i = 0; i < structure->role_count; i++) {
        analysis->roles[i].kind = structure->roles[i].kind;
        analysis->roles[i].warps = structure->roles[i].warps;
        analysis->roles[i].label = role_label(structure, i, &analysis->arena);
    }
    analysis->ring_count = structure->ring_count;
    analysis->rings = HT_NEW(&analysis->arena, ht_ring, structure->ring_count);
    for (uint32_t i = 0; i < structure->ring_count; i++) {
        analysis->rings[i].stages = structure->rings[i].stages;
        analysis->rings[i].barriers = structure->rings[i].barriers;
        analysis->rings[i].load_site = structure->rings[i].load_site;
        analysis->rings[i].wait_site = structure->rings[i].wait_site;
    }
}

static void take_ring_figures(ht_ring *ring, const ht_ring_tally *tally, double cta_cycles) {
    ring->fills = tally->fills;
    ring->latency = tally->latency;
    ring->latency_bound = tally->latency_bound;
    ring->hold = tally->hold;
    ring->refill = tally->refill;
    ring->mean_stages[HT_STAGE_EMPTY] = ring->stages;
    for (int state = HT_STAGE_LOADING; state < HT_STAGE_STATE_COUNT; state++) {
        ring->mean_stages[state] = tally->stage_cycles[state] / cta_cycles;
        ring->mean_stages[HT_STAGE_EMPTY] -= ring->mean_stages[state];
    }
}

static void take_figures(ht_analysis *analysis, const ht_tally *tally) {
    for (uint32_t i = 0; i < analysis->role_count; i++)
        memcpy(analysis->roles[i].state_cycles, tally->role_cycles[i], sizeof *tally->role_cycles);
    for (uint32_t i = 0; i < analysis->ring_count; i++) {
        ht_ring *ring = &analysis->rings[i];
        take_ring_figures(ring, &tally->rings[i], tally->cta_cycles);
        ring->loaded_once = i && ring->stages == 1 && !ring->refill.count;
    }
    double kept_ctas = 0;
    for (const ht_sm_summary *sm = analysis->sms; sm < analysis->sms + analysis->sm_count; sm++) {
        analysis->tiles += sm->tiles;
        kept_ctas += sm->events ? sm->cta_count : 0;
    }
    bool is_thinned = analysis->launch->launch.flags & HT_LAUNCH_THINNED && kept_ctas;
    analysis->thinned_by = is_thinned ? analysis->cta_count / kept_ctas : 1;
    analysis->state_cycles = HT_NEW(&analysis->arena, ht_histogram, HT_STATE_COUNT);
    memcpy(analysis->state_cycles, tally->states, sizeof tally->states);
    analysis->phases = HT_NEW(&analysis->arena, ht_phase_sums, 1);
    *analysis->phases = tally->phases;
    analysis->bubble_cycles = tally->bubbles;
    analysis->step_cycles = tally->steps;
    analysis->tile_cycles = tally->tiles;
    analysis->ideal_step_cycles = ht_histogram_quantile(&tally->step_work, 0.5);
    analysis->ideal_tile_cycles = ht_histogram_quantile(&tally->tile_work, 0.5);
    analysis->steps_per_tile =
        tally->steps_in_tiles ? (double)tally->steps_in_tiles / (double)tally->whole_tiles : NAN;
    double loads = analysis->model->structure.loads_per_step;
    analysis->loads_per_step = loads ? loads : NAN;
    analysis->wgmma_count = tally->wgmmas;
    analysis->tma_load_count = tally->loads;
    analysis->tma_store_count = tally->stores;
}

static void note_hang(ht_analysis *analysis) {
    bool stuck = analysis->launch->launch.flags & HT_LAUNCH_STUCK;
    for (uint32_t i = 0; i < analysis->sm_count && !stuck; i++)
        analysis->gave_up |= analysis->sms[i].standstill > 0;
    analysis->hung = stuck || analysis->gave_up;
    if (analysis->hung || ht_is_jittered(analysis))
        analysis->overhead_pct = NAN;
}

// An outline that cannot be read is done without.
static void read_outline(ht_analysis *analysis) {
    const ht_traced_launch *launch = ht_outline_beside(analysis->trace, analysis->launch);
    ht_analysis *outline = launch ? ht_analyse(analysis->trace, launch, NULL) : NULL;
    if (outline && outline->verdict && outline->phases->tensor_cycles) {
        analysis->outline = launch;
        analysis->outline_phases = HT_NEW(&analysis->arena, ht_phase_sums, 1);
        *analysis->outline_phases = *outline->phases;
    }
    ht_analysis_free(outline);
}

static bool analyse(ht_analysis *analysis, ht_arena *scratch, ht_error *error) {
    ht_model *model = analysis->model = HT_NEW(&analysis->arena, ht_model, 1);
    if (!ht_model_build(model, analysis->trace, analysis->launch, &analysis->arena, error))
        return false;
    model->spilling = ht_spilling_sites(analysis->launch->kernel, &analysis->arena);
    analysis->name = ht_name_short(analysis->launch->kernel->name, &analysis->arena);
    time_launch(analysis);
    list_sms(analysis);
    list_structure(analysis);
    ht_occupancy_measure(analysis);
    read_outline(analysis);

    ht_sm_account *accounts = HT_NEW(scratch, ht_sm_account, analysis->sm_count);
    ht_tally *tally = ht_tally_launch(analysis, accounts, scratch, error);
    if (!tally)
        return false;
    bool folded = ht_typical_steps_fold(analysis, error);
    take_figures(analysis, tally);
    note_hang(analysis);
    ht_marks_apply(analysis, tally);
    ht_findings_derive(analysis, tally, accounts);
    ht_phrases_choose(analysis, tally);
    ht_wording_write(analysis);
    ht_exposure_free(&tally->exposure);
    return folded;
}

ht_analysis *ht_analyse(ht_trace *trace, const ht_traced_launch *launch, ht_error *error) {
    ht_analysis *analysis = ht_must(calloc(1, sizeof *analysis));
    analysis->trace = trace;
    analysis->launch = launch;
    ht_arena scratch = {0};
    if (!analyse(analysis, &scratch, error)) {
        ht_analysis_free(analysis);
        analysis = NULL;
    }
    ht_arena_free(&scratch);
    return analysis;
}

void ht_analysis_free(ht_analysis *analysis) {
    if (analysis)
        ht_arena_free(&analysis->arena);
    free(analysis);
}
