// One SM and its cluster peers. CTAs that follow each other share rows; those that run at the same
// time (in different slots) each get a set.
#include <math.h>

#include "diagnose/detail.h"
#include "timeline/names.h"
#include "timeline/units.h"
#include "timeline/views.h"

enum {
    NUMBERED_STAGES = 32,
    MOST_STAGES_UNFOLDED = 12,
    DEEPEST_REGION = 8
};

typedef struct section {
    ht_sm_detail *detail;
    uint32_t first_chain;
    uint32_t *role_rows; // [slot * role_count + role]
    uint32_t *fill_rows; // by fill: its stage's
} section;

typedef struct sm_view {
    ht_builder builder;
    const ht_analysis *analysis;
    ht_sm_layout layout;
    section *sections;
    uint32_t section_count;
    uint32_t labels[HT_PAINT_COUNT][NUMBERED_STAGES + 1]; // filled as they are needed
} sm_view;

static uint32_t label_of(sm_view *view, ht_paint paint, uint32_t stage) {
    bool numbered = stage < NUMBERED_STAGES;
    uint32_t *label = &view->labels[paint][numbered ? stage : NUMBERED_STAGES];
    const char *name = ht_paint_short_label(paint);
    if (!*label)
        *label = numbered ? ht_builder_label(&view->builder, "%s[%u]", name, stage)
                          : ht_builder_label(&view->builder, "%s", name);
    return *label;
}

static ht_bar labelled_bar(sm_view *view, int64_t begin, int64_t end, ht_paint paint) {
    ht_bar bar = ht_bar_plain(begin, end, paint);
    bar.label = label_of(view, paint, HT_NONE);
    return bar;
}

static uint32_t chain_of(const section *part, uint32_t fill) {
    return fill == HT_NONE ? HT_NONE : part->first_chain + fill;
}

static uint16_t bar_site(uint32_t site) {
    return site < HT_BAR_NO_SITE ? (uint16_t)site : HT_BAR_NO_SITE;
}

static bool names_barrier(ht_site_kind kind) {
    return kind == HT_SITE_TMA_LOAD || kind == HT_SITE_MBARRIER_WAIT ||
           kind == HT_SITE_MBARRIER_ARRIVE || kind == HT_SITE_MBARRIER_INIT ||
           kind == HT_SITE_MBARRIER_EXPECT;
}

static ht_bar bar_of_span(sm_view *view, const section *part, const ht_span *span, ht_paint paint) {
    ht_bar bar = ht_bar_plain(span->begin, span->end, paint);
    bar.site = bar_site(span->site);
    bar.item = chain_of(part, span->fill);
    bar.label = label_of(view, paint,
                         span->fill == HT_NONE ? HT_NONE : part->detail->fills[span->fill].stage);
    if (span->site != HT_NONE &&
        names_barrier(view->analysis->launch->kernel->sites[span->site].kind))
        bar.barrier = span->operand;
    bar.flags = (span->flags & HT_SPAN_BEGIN_DERIVED ? HT_BAR_BEGIN_INFERRED : 0) |
                (span->flags & HT_SPAN_END_DERIVED ? HT_BAR_END_INFERRED : 0) |
                (span->flags & HT_SPAN_UNFINISHED ? HT_BAR_UNFINISHED : 0) |
                (span->flags & HT_SPAN_BLOCKED ? HT_BAR_BLOCKED : 0);
    return bar;
}

static void add_track(sm_view *view, const section *part, const ht_track *track, uint32_t row) {
    const ht_site *sites = view->analysis->launch->kernel->sites;
    ht_time standstill = part->detail->sm->standstill;
    for (size_t i = 0; i < track->span_count; i++) {
        const ht_span *span = &track->spans[i];
        ht_bar bar = bar_of_span(view, part, span, ht_paint_of_state(span->state));
        bool stuck = standstill ? span->begin <= standstill && standstill < span->end
                                : view->analysis->hung && span->flags & HT_SPAN_UNFINISHED;
        if (stuck && span->site != HT_NONE) {
            bar.paint = HT_PAINT_STUCK;
            bar.label = ht_builder_label(&view->builder, "stuck: %s",
                                         ht_builder_text(&view->builder, bar.label));
        }
        ht_builder_bar(&view->builder, row, bar);
    }
    for (size_t i = 0; i < track->mark_count; i++) {
        const ht_span *mark = &track->marks[i];
        ht_paint paint =
            mark->site == HT_NONE ? HT_PAINT_COUNT : ht_paint_of_instant(sites[mark->site].kind);
        if (paint != HT_PAINT_COUNT)
            ht_builder_mark(&view->builder, row, bar_of_span(view, part, mark, paint));
    }
}

static bool in_slot(const sm_view *view, uint32_t cta, uint32_t slot) {
    return view->analysis->ctas[cta].slot == slot;
}

static void add_warps(sm_view *view, const section *part, uint32_t slot, uint64_t warps,
                      uint32_t parent) {
    for (uint32_t warp = 0; warp < 64; warp++) {
        if (!(warps >> warp & 1))
            continue;
        const char *label = HT_BUILDER_TEXT(&view->builder, "Warp %u", warp);
        uint32_t row = ht_builder_row(&view->builder, HT_ROW_WARP, parent, label, "");
        for (size_t i = 0; i < part->detail->track_count; i++) {
            const ht_track *track = &part->detail->tracks[i];
            if (track->warp == warp && in_slot(view, track->cta, slot))
                add_track(view, part, track, row);
        }
    }
}

static bool leads(const sm_view *view, const ht_track *track, uint32_t slot, uint32_t role) {
    return track->lead && track->role == role && in_slot(view, track->cta, slot);
}

static void add_regions(sm_view *view, const section *part, uint32_t slot, uint32_t role,
                        uint32_t parent) {
    uint32_t rows[DEEPEST_REGION], depths = 0;
    for (size_t i = 0; i < part->detail->track_count; i++) {
        const ht_track *track = &part->detail->tracks[i];
        for (size_t r = 0; leads(view, track, slot, role) && r < track->region_count; r++) {
            const ht_region *region = &track->regions[r];
            if (region->depth >= DEEPEST_REGION)
                continue;
            for (; depths <= region->depth; depths++)
                rows[depths] = ht_builder_row(&view->builder, HT_ROW_RANGES, parent, "",
                                              depths ? "" : "regions");
            ht_bar bar = ht_bar_plain(region->begin, region->end, HT_PAINT_RANGE);
            bar.label = ht_builder_label(&view->builder, "%s", region->name ? region->name : "");
            bar.site = bar_site(region->site);
            ht_builder_bar(&view->builder, rows[region->depth], bar);
        }
    }
}

static uint32_t add_role(sm_view *view, const section *part, uint32_t slot, uint32_t role,
                         uint32_t parent) {
    uint64_t warps = view->analysis->roles[role].warps;
    uint32_t row = ht_add_role_row(&view->builder, &view->analysis->roles[role], parent);
    for (size_t i = 0; i < part->detail->track_count; i++)
        if (leads(view, &part->detail->tracks[i], slot, role))
            add_track(view, part, &part->detail->tracks[i], row);
    if (view->layout.warps && warps & (warps - 1)) {
        view->builder.timeline->rows[row].flags |= HT_ROW_FOLDED;
        add_warps(view, part, slot, warps, row);
    }
    add_regions(view, part, slot, role, parent);
    return row;
}

// Where a barrier of the whole CTA guards the stage, no arrival releases it.
static bool lacks_release(const sm_view *view, const section *part, const ht_fill *fill) {
    bool used = false;
    for (uint32_t i = fill->first_edge; i < fill->first_edge + fill->edge_count; i++) {
        if (part->detail->edges[i].kind == HT_EDGE_WGMMA_TO_RELEASE)
            return false;
        used |= part->detail->edges[i].kind == HT_EDGE_WAIT_TO_WGMMA;
    }
    return used && !view->analysis->hung;
}

// Returns when the stage is free again. A buffer that is loaded once serves its CTA to the end.
static int64_t add_fill(sm_view *view, const section *part, uint32_t index, uint32_t row) {
    const ht_fill *fill = &part->detail->fills[index];
    const ht_ring *ring = &view->analysis->rings[fill->ring];
    int64_t freed = ring->loaded_once ? view->analysis->ctas[fill->cta].end : fill->released;
    ht_bar bars[] = {
        labelled_bar(view, fill->issue, fill->ready,
                     fill->ready_measured ? HT_PAINT_LOADING : HT_PAINT_LOADING_BOUND),
        labelled_bar(view, fill->ready, fill->used, HT_PAINT_FULL),
        labelled_bar(view, fill->used, freed, HT_PAINT_IN_USE),
    };
    bars[0].site = bar_site(ring->load_site);
    bars[2].site = bar_site(ring->wait_site);
    for (size_t i = 0; i < HT_COUNT(bars); i++) {
        bars[i].item = chain_of(part, index);
        bars[i].barrier = ring->barriers[fill->stage];
        ht_builder_bar(&view->builder, row, bars[i]);
    }
    part->fill_rows[index] = row;
    if (view->layout.links && !ring->loaded_once && lacks_release(view, part, fill)) {
        ht_bar release = labelled_bar(view, fill->released, fill->released, HT_PAINT_RELEASE);
        release.item = chain_of(part, index);
        ht_builder_mark(&view->builder, row, release);
    }
    return freed;
}

// Between its fills a stage is empty, unless a fill may have been lost there.
static void add_gap(sm_view *view, const ht_cta_summary *cta, int64_t begin, int64_t end,
                    uint32_t row) {
    ht_paint paint = begin < cta->known_from ? HT_PAINT_MISSING : HT_PAINT_EMPTY;
    ht_builder_bar(&view->builder, row, labelled_bar(view, begin, end, paint));
}

static void add_stage(sm_view *view, const section *part, uint32_t slot, uint32_t ring,
                      uint32_t stage, uint32_t row) {
    const ht_sm_detail *detail = part->detail;
    size_t next = 0;
    for (uint32_t i = 0; i < detail->sm->cta_count; i++) {
        uint32_t index = detail->sm->ctas[i];
        const ht_cta_summary *cta = &view->analysis->ctas[index];
        size_t first = next;
        while (next < detail->fill_count && detail->fills[next].cta == index)
            next++;
        if (cta->slot != slot)
            continue;
        int64_t from = cta->begin;
        for (size_t f = first; f < next; f++) {
            if (detail->fills[f].ring != ring || detail->fills[f].stage != stage)
                continue;
            add_gap(view, cta, from, detail->fills[f].issue, row);
            from = add_fill(view, part, (uint32_t)f, row);
        }
        add_gap(view, cta, from, cta->end, row);
    }
}

static void add_ring(sm_view *view, const section *part, uint32_t slot, uint32_t ring,
                     uint32_t parent) {
    uint32_t heading = ht_add_ring_heading(&view->builder, view->analysis, ring, parent);
    if (part != view->sections || view->analysis->rings[ring].stages > MOST_STAGES_UNFOLDED)
        view->builder.timeline->rows[heading].flags |= HT_ROW_FOLDED;
    for (uint32_t stage = 0; stage < view->analysis->rings[ring].stages; stage++) {
        const char *label = HT_BUILDER_TEXT(&view->builder, "Stage %u", stage);
        uint32_t row = ht_builder_row(&view->builder, HT_ROW_STAGE, heading, label, "");
        add_stage(view, part, slot, ring, stage, row);
    }
}

static void add_ctas(sm_view *view, const ht_sm_summary *sm, uint32_t slot, uint32_t parent) {
    ht_builder *builder = &view->builder;
    const uint32_t *grid = view->analysis->launch->launch.grid;
    const char *note = sm->slot_count > 1 ? HT_BUILDER_TEXT(builder, "slot %u", slot) : "";
    uint32_t row = ht_builder_row(builder, HT_ROW_CTAS, parent, "CTAs", note);
    builder->timeline->rows[row].flags |= HT_ROW_STARTS_GROUP;
    for (uint32_t i = 0; i < sm->cta_count; i++) {
        const ht_cta_summary *cta = &view->analysis->ctas[sm->ctas[i]];
        if (cta->slot != slot)
            continue;
        ht_bar bar = ht_bar_plain(cta->begin, cta->end, HT_PAINT_CTA);
        bar.item = sm->ctas[i];
        bar.flags = cta->exited ? 0 : HT_BAR_UNFINISHED;
        if (grid[0] && grid[1] && (grid[1] > 1 || grid[2] > 1))
            bar.label =
                ht_builder_label(builder, "CTA (%u, %u, %u)", cta->cta % grid[0],
                                 cta->cta / grid[0] % grid[1], cta->cta / grid[0] / grid[1]);
        else
            bar.label = ht_builder_label(builder, "CTA %u", cta->cta);
        ht_builder_bar(builder, row, bar);
    }
}

// Busy spans stay apart, each with its own arrows. One bubble is one bar, which takes the site and
// the arrows of its longest part.
static void add_tensor(sm_view *view, const section *part, uint32_t parent) {
    uint32_t row = ht_add_tensor_row(&view->builder, parent);
    bool has_causes = !isnan(view->analysis->tensor_busy_pct);
    if (!has_causes && !view->analysis->wgmma_count && view->analysis->coverage_pct > 0) {
        view->builder.timeline->rows[row].note = "no WGMMA";
        view->builder.timeline->rows[row].height = 14;
        return;
    }
    const ht_tensor_span *past = part->detail->tensor + part->detail->tensor_count;
    for (const ht_tensor_span *first = part->detail->tensor, *next; first < past; first = next) {
        const ht_tensor_span *longest = first;
        for (next = first + 1; next < past && next->use == first->use && first->use != HT_USE_BUSY;
             next++)
            if (next->end - next->begin > longest->end - longest->begin)
                longest = next;
        ht_bar bar = labelled_bar(view, first->begin, next[-1].end, ht_paint_of_use(first->use));
        bar.site = bar_site(longest->site);
        bar.item = chain_of(part, longest->fill);
        if (has_causes || !ht_paint_is_cause(bar.paint))
            ht_builder_bar(&view->builder, row, bar);
    }
}

static void add_bytes_in_flight(sm_view *view, const ht_sm_detail *detail) {
    ht_builder *builder = &view->builder;
    uint32_t index = ht_builder_row(builder, HT_ROW_BYTES, HT_NONE, "Bytes in flight", "");
    ht_row *row = &builder->timeline->rows[index];
    if (!detail->in_flight_count) {
        ht_bar unknown = ht_bar_plain(detail->sm->begin, detail->sm->end, HT_PAINT_MISSING);
        unknown.label = ht_builder_label(builder, "sizes not recorded");
        row->height = 14;
        ht_builder_bar(builder, index, unknown);
        return;
    }
    ht_levels *levels = &row->levels;
    *levels = (ht_levels){HT_NEW(&builder->timeline->arena, ht_row_level, detail->in_flight_count),
                          detail->in_flight_count, 1};
    for (size_t i = 0; i < levels->count; i++) {
        const ht_level *level = &detail->in_flight[i];
        levels->items[i] = (ht_row_level){level->time, (uint32_t)level->seen,
                                          (uint32_t)(level->bytes - level->seen)};
        levels->peak = HT_MAX(levels->peak, (uint32_t)level->bytes);
    }
    row->note = HT_BUILDER_TEXT(builder, "%s", ht_format_bytes(levels->peak).text);
    for (const ht_tensor_span *span = detail->tensor; span < detail->tensor + detail->tensor_count;
         span++)
        if (span->use == HT_USE_MISSING)
            ht_builder_bar(builder, index,
                           labelled_bar(view, span->begin, span->end, HT_PAINT_MISSING));
}

static void add_section(sm_view *view, section *part) {
    const ht_analysis *analysis = view->analysis;
    const ht_sm_summary *sm = part->detail->sm;
    ht_timeline *timeline = view->builder.timeline;
    uint32_t first_row = timeline->row_count, parent = HT_NONE;
    if (part != view->sections) {
        const char *label = HT_BUILDER_TEXT(&view->builder, "SM %u", sm->sm);
        parent = ht_builder_row(&view->builder, HT_ROW_HEADING, HT_NONE, label, "cluster peer");
        timeline->rows[parent].flags |= HT_ROW_PEER | HT_ROW_STARTS_GROUP;
    }
    add_tensor(view, part, parent);
    if (view->layout.bytes && part == view->sections && part->detail->fill_count)
        add_bytes_in_flight(view, part->detail);
    part->role_rows =
        HT_NEW(&view->builder.scratch, uint32_t, (size_t)sm->slot_count * analysis->role_count + 1);
    part->fill_rows = HT_NEW(&view->builder.scratch, uint32_t, part->detail->fill_count + 1);
    for (uint32_t slot = 0; slot < sm->slot_count; slot++) {
        add_ctas(view, sm, slot, parent);
        for (uint32_t role = 0; role < analysis->role_count; role++)
            part->role_rows[slot * analysis->role_count + role] =
                add_role(view, part, slot, role, parent);
        for (uint32_t ring = 0; ring < analysis->ring_count; ring++)
            add_ring(view, part, slot, ring, parent);
    }
    for (uint32_t row = first_row; row < timeline->row_count; row++)
        timeline->rows[row].sm = sm->sm;
}

// False if the point lies on an SM that is not shown.
static bool anchor_of(const sm_view *view, const ht_edge_end *point, ht_anchor *anchor) {
    const ht_analysis *analysis = view->analysis;
    const ht_cta_summary *cta = &analysis->ctas[point->cta];
    uint32_t index = 0, role = 0;
    while (index < view->section_count && view->sections[index].detail->sm->sm != cta->sm)
        index++;
    while (role < analysis->role_count && !(analysis->roles[role].warps >> (point->warp & 63) & 1))
        role++;
    if (index == view->section_count || role == analysis->role_count)
        return false;
    anchor->row = view->sections[index].role_rows[cta->slot * analysis->role_count + role];
    anchor->time = point->time;
    const ht_bars *bars = &view->builder.timeline->rows[anchor->row].bars;
    size_t bar = ht_bars_find(bars, (double)point->time);
    anchor->bar =
        bar < bars->count && bars->items[bar].begin <= point->time ? (uint32_t)bar : HT_NONE;
    return true;
}

// From the end of the WGMMAs that the arrow before leads to.
static void add_release_link(ht_timeline *timeline, ht_link before, ht_anchor release) {
    const ht_bars *bars = &timeline->rows[before.to.row].bars;
    size_t bar = ht_bars_find(bars, (double)before.to.time + 0.5);
    if (bar < bars->count && bars->items[bar].end <= release.time)
        *HT_PUSH(&timeline->arena, timeline->links, timeline->link_count) =
            (ht_link){before.chain, {before.to.row, (uint32_t)bar, bars->items[bar].end}, release};
}

static void add_links(sm_view *view, const section *part) {
    ht_timeline *timeline = view->builder.timeline;
    for (uint32_t index = 0; index < part->detail->fill_count; index++) {
        const ht_fill *fill = &part->detail->fills[index];
        for (uint32_t i = 0; i < fill->edge_count; i++) {
            const ht_edge *edge = &part->detail->edges[fill->first_edge + i];
            ht_link link = {.chain = chain_of(part, index)};
            if (!anchor_of(view, &edge->from, &link.from) || !anchor_of(view, &edge->to, &link.to))
                continue;
            *HT_PUSH(&timeline->arena, timeline->links, timeline->link_count) = link;
            if (edge->kind == HT_EDGE_WAIT_TO_WGMMA && lacks_release(view, part, fill))
                add_release_link(timeline, link,
                                 (ht_anchor){part->fill_rows[index], HT_NONE, fill->released});
        }
    }
}

static void flag_worst_bubbles(sm_view *view, uint32_t sm) {
    ht_timeline *timeline = view->builder.timeline;
    ht_bar *bubbles = timeline->rows[0].bars.items;
    for (uint32_t i = 0; i < view->analysis->finding_count; i++) {
        const ht_finding *finding = &view->analysis->findings[i];
        const ht_bar *worst = finding->worst.sm == sm ? ht_worst_bubble(timeline, finding) : NULL;
        if (worst)
            bubbles[worst - bubbles].flags |= HT_BAR_WORST;
    }
}

static bool read_sections(sm_view *view, uint32_t sm, ht_error *error) {
    ht_sm_detail *own = ht_sm_detail_read(view->analysis, sm, error);
    if (!own)
        return false;
    size_t peers = HT_MIN(own->peer_count, (size_t)view->layout.peers);
    view->sections = HT_NEW(&view->builder.scratch, section, peers + 1);
    view->sections[view->section_count++].detail = own;
    for (size_t i = 0; i < peers; i++) {
        const section *last = &view->sections[i];
        ht_sm_detail *peer = ht_sm_detail_read(view->analysis, own->peers[i], error);
        if (!peer)
            return false;
        view->sections[view->section_count++] = (section){
            .detail = peer, .first_chain = last->first_chain + (uint32_t)last->detail->fill_count};
    }
    return true;
}

static const char *caption_of(sm_view *view) {
    const ht_sm_detail *own = view->sections[0].detail;
    if (!own->sm->cta_count)
        return view->analysis->launch->complete
                   ? "It ran no CTA of this launch."
                   : "The trace is incomplete, and has no CTA of this SM.";
    if (!own->sm->events)
        return "Only entries and exits were recorded here.";
    if (view->layout.peers && own->peer_count > view->layout.peers)
        return HT_BUILDER_TEXT(&view->builder, "With %u of the %zu SMs that shared its clusters.",
                               view->layout.peers, own->peer_count);
    return "";
}

ht_timeline *ht_timeline_of_sm(const ht_analysis *analysis, uint32_t sm, ht_sm_layout layout,
                               ht_error *error) {
    sm_view view = {.builder = ht_builder_start(analysis->span, analysis->cycles_per_ns),
                    .analysis = analysis,
                    .layout = layout};
    bool read = read_sections(&view, sm, error);
    if (read) {
        view.builder.timeline->title = HT_BUILDER_TEXT(&view.builder, "SM %u", sm);
        view.builder.timeline->caption = caption_of(&view);
        for (uint32_t i = 0; i < view.section_count; i++)
            add_section(&view, &view.sections[i]);
        flag_worst_bubbles(&view, sm);
        for (uint32_t i = 0; layout.links && i < view.section_count; i++)
            add_links(&view, &view.sections[i]);
    }
    for (uint32_t i = 0; i < view.section_count; i++)
        ht_sm_detail_free(view.sections[i].detail);
    if (read)
        return ht_builder_finish(&view.builder);
    ht_builder_abandon(&view.builder);
    return NULL;
}
