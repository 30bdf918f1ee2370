// The occupancy map.
#include <math.h>
#include <stdatomic.h>

#include "diagnose/detail.h"
#include "timeline/builder.h"
#include "timeline/views.h"

// A Hopper card has seven or eight. Any other number of groups is not its GPCs.
enum {
    FEWEST_GPCS = 7,
    MOST_GPCS = 8
};

static uint32_t root_of(uint32_t *parents, uint32_t i) {
    while (parents[i] != i)
        i = parents[i] = parents[parents[i]];
    return i;
}

static void unite(uint32_t *parents, uint32_t a, uint32_t b) {
    a = root_of(parents, a);
    b = root_of(parents, b);
    parents[HT_MAX(a, b)] = HT_MIN(a, b);
}

// No register names an SM's GPC, but SMs that share a TPC, a clock or a cluster are in the same
// one. Yields, for each SM, the index of the first SM of its group.
static uint32_t *group_sms(const ht_analysis *analysis, ht_arena *arena) {
    const ht_sm_summary *sms = analysis->sms;
    uint32_t *parents = HT_NEW(arena, uint32_t, analysis->sm_count + 1);
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        parents[i] = i;
        for (uint32_t j = 0; j < i; j++)
            if (sms[i].sm / 2 == sms[j].sm / 2 ||
                (sms[i].clock_group != HT_NONE && sms[i].clock_group == sms[j].clock_group))
                unite(parents, i, j);
    }
    for (uint32_t i = 1; i < analysis->cta_count; i++) {
        const ht_cta_summary *a = &analysis->ctas[i - 1], *b = &analysis->ctas[i];
        const ht_sm_summary *sm_a = ht_analysis_sm(analysis, a->sm);
        const ht_sm_summary *sm_b = ht_analysis_sm(analysis, b->sm);
        if (a->cluster == b->cluster && sm_a && sm_b)
            unite(parents, (uint32_t)(sm_a - sms), (uint32_t)(sm_b - sms));
    }
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        parents[i] = root_of(parents, i);
    return parents;
}

// Moves the TPCs that ran nothing, whose place is unknown, to the group HT_NONE.
static uint32_t count_used_groups(const ht_analysis *analysis, uint32_t *groups, ht_arena *arena) {
    bool *used = HT_NEW(arena, bool, analysis->sm_count + 1);
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        used[groups[i]] |= analysis->sms[i].cta_count > 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        count += used[i];
        if (!used[groups[i]])
            groups[i] = HT_NONE;
    }
    return count;
}

// Between the lines of the recorded SMs, a line of hatching for each of the others would hide them.
static bool is_left_out(const ht_analysis *analysis, const ht_sm_summary *sm) {
    return sm->cta_count && !sm->events && sm->cycles[HT_USE_MISSING] > 0 &&
           analysis->launch->complete && !isnan(analysis->tensor_busy_pct);
}

static void add_sm_row(ht_builder *builder, const ht_analysis *analysis, uint32_t which,
                       const char *group) {
    ht_timeline *timeline = builder->timeline;
    const ht_sm_summary *sm = &analysis->sms[which];
    if (is_left_out(analysis, sm))
        return;
    uint32_t index = ht_builder_row(builder, HT_ROW_SM, HT_NONE,
                                    HT_BUILDER_TEXT(builder, "SM %u", sm->sm), group);
    ht_row *row = &timeline->rows[index];
    row->sm = sm->sm;
    if (index == 0 || row[-1].sm / 2 != sm->sm / 2)
        row->flags |= HT_ROW_STARTS_PAIR;
    if (*group && (index == 0 || row[-1].note != group))
        row->flags |= HT_ROW_STARTS_GROUP;
}

static ht_builder lay_out_rows(const ht_analysis *analysis) {
    ht_builder builder = ht_builder_start(analysis->span, analysis->cycles_per_ns);
    uint32_t *groups = group_sms(analysis, &builder.scratch);
    uint32_t group_count = count_used_groups(analysis, groups, &builder.scratch);
    bool grouped = group_count >= FEWEST_GPCS && group_count <= MOST_GPCS;
    builder.timeline->title = "Tensor cores of every SM";
    builder.timeline->caption =
        grouped ? "By TPC and inferred GPC. A paler shade is a bubble for part of the time."
                : "By TPC. A paler shade is a bubble for part of the time.";
    for (uint32_t first = 0, gpc = 0; first < analysis->sm_count; first++) {
        if (!grouped) {
            add_sm_row(&builder, analysis, first, "");
        } else if (groups[first] == first) {
            const char *name = HT_BUILDER_TEXT(&builder, "GPC %c", 'A' + gpc++);
            for (uint32_t i = first; i < analysis->sm_count; i++)
                if (groups[i] == first)
                    add_sm_row(&builder, analysis, i, name);
        }
    }
    for (uint32_t i = 0; grouped && i < analysis->sm_count; i++)
        if (groups[i] == HT_NONE)
            add_sm_row(&builder, analysis, i,
                       HT_BUILDER_TEXT(&builder, "%s",
                                       analysis->launch->complete ? "Unused" : "No records"));
    if (builder.timeline->row_count < analysis->sm_count)
        builder.timeline->title = HT_BUILDER_TEXT(&builder, "Tensor cores of %u of the %u SMs",
                                                  builder.timeline->row_count, analysis->sm_count);
    return builder;
}

// For a kernel that hung or has no WGMMA, where the tensor cores have nothing to tell.
static ht_timeline *map_of_ctas(const ht_analysis *analysis) {
    ht_builder builder = lay_out_rows(analysis);
    builder.timeline->title = "Time with a CTA on every SM";
    builder.timeline->caption = analysis->gave_up
                                    ? "A CTA whose waits gave up is red from its start."
                                : analysis->hung ? "A CTA that never exited is red from its start."
                                                 : "";
    for (uint32_t row = 0; row < builder.timeline->row_count; row++) {
        const ht_sm_summary *sm = ht_analysis_sm(analysis, builder.timeline->rows[row].sm);
        ht_paint gap =
            analysis->launch->complete ? ht_paint_of_use(HT_CAUSE_IDLE_SMS) : HT_PAINT_MISSING;
        for (uint32_t i = 0; i < sm->cta_count; i++) {
            const ht_cta_summary *cta = &analysis->ctas[sm->ctas[i]];
            ht_builder_bar(&builder, row, ht_bar_plain(0, cta->begin, gap));
            ht_paint paint = ht_cta_hung(analysis, cta) ? HT_PAINT_STUCK : HT_PAINT_RUNNING;
            ht_builder_bar(&builder, row, ht_bar_plain(cta->begin, cta->end, paint));
        }
        ht_builder_bar(&builder, row, ht_bar_plain(0, analysis->span, gap));
    }
    return ht_builder_finish(&builder);
}

ht_timeline *ht_timeline_of_map(const ht_analysis *analysis) {
    if (isnan(analysis->tensor_busy_pct))
        return map_of_ctas(analysis);
    ht_builder builder = lay_out_rows(analysis);
    ht_timeline *timeline = builder.timeline;
    float *shares = HT_NEW(&builder.scratch, float, (size_t)HT_MAP_BINS *HT_PAINT_COUNT);
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        const ht_map_bin *map = ht_analysis_sm(analysis, timeline->rows[i].sm)->map;
        for (size_t bin = 0; bin < HT_MAP_BINS; bin++) {
            unsigned total = 0;
            for (unsigned use = 0; use < HT_USE_COUNT; use++)
                total += map[bin].share[use];
            for (unsigned use = 0; use < HT_USE_COUNT; use++)
                shares[bin * HT_PAINT_COUNT + ht_paint_of_use(use)] =
                    (float)map[bin].share[use] / (float)HT_MAX(total, 1U);
        }
        ht_bars_set_bins(&timeline->rows[i].bars, shares, HT_MAP_BINS, timeline->end,
                         &timeline->arena);
    }
    return ht_builder_finish(&builder);
}

static void add_exact_bars(ht_timeline *timeline, ht_bars *bars, const ht_sm_detail *detail) {
    size_t runs = 1;
    for (size_t i = 1; i < detail->tensor_count; i++)
        runs += detail->tensor[i].use != detail->tensor[i - 1].use;
    bars->items = HT_NEW(&timeline->arena, ht_bar, runs);
    for (size_t i = 0; i < detail->tensor_count; i++) {
        const ht_tensor_span *span = &detail->tensor[i];
        if (i == 0 || span->use != span[-1].use)
            bars->items[bars->count++] = ht_bar_plain(span->begin, 0, ht_paint_of_use(span->use));
        bars->items[bars->count - 1].end = span->end;
    }
}

ht_timeline *ht_timeline_of_exact_map(const ht_analysis *analysis, const _Atomic bool *cancel,
                                      ht_error *error) {
    if (isnan(analysis->tensor_busy_pct))
        return map_of_ctas(analysis);
    ht_builder builder = lay_out_rows(analysis);
    for (uint32_t i = 0; i < builder.timeline->row_count; i++) {
        ht_row *row = &builder.timeline->rows[i];
        ht_sm_detail *detail = NULL;
        if (cancel && atomic_load(cancel))
            ht_error_set(error, "drawing the map was cancelled");
        else
            detail = ht_sm_detail_read(analysis, row->sm, error);
        if (!detail) {
            ht_builder_abandon(&builder);
            return NULL;
        }
        add_exact_bars(builder.timeline, &row->bars, detail);
        ht_sm_detail_free(detail);
    }
    return ht_builder_finish(&builder);
}
