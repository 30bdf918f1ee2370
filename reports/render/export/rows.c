#include "render/export/rows.h"

#include <math.h>
#include <stdlib.h>

// Where an arrow meets a row: on a bar, or on a mark, which is numbered after the row's bars.
typedef struct flow_end {
    uint32_t row;
    size_t item;
    ht_export_flow flow;
} flow_end;

typedef struct flow_list {
    flow_end *ends; // ascending by row and item
    size_t count, next;
} flow_list;

static int64_t ns_of(const ht_export_rows *rows, int64_t ticks) {
    return rows->offset_ns + llround((double)ticks * rows->timeline->ns_per_tick);
}

static const char *certainty_of(const ht_row *row, const ht_bar *bar) {
    ht_certainty certainty = ht_paint_styles[bar->paint].certainty;
    if (certainty == HT_MISSING)
        return "missing";
    bool inferred = certainty == HT_INFERRED || row->flags & HT_ROW_INFERRED ||
                    bar->flags & (HT_BAR_BEGIN_INFERRED | HT_BAR_END_INFERRED);
    return inferred ? "inferred" : "measured";
}

static ht_export_slice slice_of(const ht_export_rows *rows, const ht_row *row, const ht_bar *bar) {
    const ht_paint_style *style = &ht_paint_styles[bar->paint];
    bool named = bar->label && (row->kind == HT_ROW_STREAM || row->kind == HT_ROW_RANGES ||
                                row->kind == HT_ROW_CTAS);
    bool chained = row->kind != HT_ROW_STREAM && row->kind != HT_ROW_CTAS;
    return (ht_export_slice){
        .begin = ns_of(rows, bar->begin),
        .end = ns_of(rows, bar->end),
        .is_instant = bar->begin == bar->end,
        .name = named ? rows->timeline->labels[bar->label] : style->label,
        .state = style->key,
        .certainty = certainty_of(row, bar),
        .source = rows->sources && bar->site != HT_BAR_NO_SITE ? rows->sources[bar->site] : NULL,
        .note = bar->flags & HT_BAR_UNFINISHED ? "never ended" : NULL,
        .has_cycles = rows->timeline->ticks_are_cycles,
        .begin_cycle = bar->begin,
        .end_cycle = bar->end,
        .launch = row->kind == HT_ROW_STREAM ? bar->item : HT_NONE,
        .step = chained ? bar->item : HT_NONE,
        .barrier = bar->barrier,
    };
}

// Prefers a mark. Between two bars, prefers the one of the arrow's own step that is not `other`.
static bool attach(const ht_export_rows *rows, uint32_t chain, ht_anchor anchor,
                   const flow_end *other, flow_end *end) {
    const ht_row *row = &rows->timeline->rows[anchor.row];
    if (!rows->groups[row->sm])
        return false;
    size_t mark = ht_bars_find(&row->marks, (double)anchor.time);
    *end = (flow_end){anchor.row, row->bars.count + mark, {.time = ns_of(rows, anchor.time)}};
    if (mark < row->marks.count && row->marks.items[mark].begin == anchor.time)
        return true;
    if (anchor.bar == HT_NONE)
        return false;
    const ht_bar *bar = &row->bars.items[anchor.bar];
    bool taken = other && other->row == anchor.row && other->item == anchor.bar;
    if ((taken || bar->item != chain) && anchor.bar + 1 < row->bars.count &&
        bar[1].begin == anchor.time && bar[1].item == chain)
        bar++;
    end->item = (size_t)(bar - row->bars.items);
    end->flow.time = HT_MIN(end->flow.time, ns_of(rows, bar->end) - 1);
    return end->flow.time >= ns_of(rows, bar->begin);
}

static int compare_ends(const void *left, const void *right) {
    const flow_end *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->item != b->item)
        return a->item < b->item ? -1 : 1;
    return (a->flow.id > b->flow.id) - (a->flow.id < b->flow.id);
}

// Readers reject an arrow that does not go forward, so one shorter than a nanosecond is dropped.
static flow_list list_flows(ht_export_sink *sink, const ht_export_rows *rows, ht_arena *arena) {
    const ht_timeline *timeline = rows->timeline;
    flow_list list = {.ends = HT_NEW(arena, flow_end, 2 * timeline->link_count + 1)};
    for (size_t i = 0; i < timeline->link_count; i++) {
        const ht_link *link = &timeline->links[i];
        flow_end *from = &list.ends[list.count], *to = from + 1;
        if (!attach(rows, link->chain, link->from, NULL, from) ||
            !attach(rows, link->chain, link->to, from, to) || from->flow.time >= to->flow.time ||
            (from->row == to->row && from->item == to->item))
            continue;
        from->flow.id = to->flow.id = ++sink->last_flow;
        to->flow.ends = true;
        list.count += 2;
    }
    qsort(list.ends, list.count, sizeof *list.ends, compare_ends);
    return list;
}

static void export_row(ht_export_sink *sink, const ht_export_rows *rows,
                       const ht_export_track *track, uint32_t index, flow_list *list,
                       ht_export_flow *flows) {
    const ht_row *row = &rows->timeline->rows[index];
    // A stream's marks only point out its traced launches, which are bars as well.
    size_t marks = row->kind == HT_ROW_STREAM ? 0 : row->marks.count;
    for (size_t item = 0; item < row->bars.count + marks; item++) {
        const ht_bar *bar = item < row->bars.count ? &row->bars.items[item]
                                                   : &row->marks.items[item - row->bars.count];
        ht_export_slice slice = slice_of(rows, row, bar);
        slice.flows = flows;
        while (list->next < list->count && list->ends[list->next].row == index &&
               list->ends[list->next].item == item)
            flows[slice.flow_count++] = list->ends[list->next++].flow;
        sink->format->slice(sink, track, &slice);
    }
}

// The page tells rows apart by where they stand. A track has only its name.
static const char *track_name(const ht_timeline *timeline, uint32_t index, ht_arena *arena) {
    const ht_row *row = &timeline->rows[index], *first = row;
    while (!*first->label && !*first->note && first > timeline->rows)
        first--;
    const ht_row *owner = row->parent == HT_NONE ? NULL : &timeline->rows[row->parent];
    const char *name = *first->label ? first->label : first->note;
    if (owner && (row->kind == HT_ROW_STAGE || row->kind == HT_ROW_WARP || !*first->label))
        name = ht_must(ht_arena_printf(arena, "%s (%s)", name, owner->label));
    else if (*first->note && row->kind != HT_ROW_TENSOR && row->kind != HT_ROW_CTAS)
        name = ht_must(ht_arena_printf(arena, "%s (%s)", name, first->note));
    if (first < row)
        name = ht_must(ht_arena_printf(arena, "%s +%td", name, row - first));
    return name;
}

void ht_export_timeline(ht_export_sink *sink, const ht_export_rows *rows) {
    const ht_timeline *timeline = rows->timeline;
    ht_arena arena = {0};
    flow_list list = list_flows(sink, rows, &arena);
    ht_export_flow *flows = HT_NEW(&arena, ht_export_flow, list.count + 1);
    ht_export_group own = {.launch = HT_NONE, .sm = HT_NONE};
    const char *slot = "";
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        const ht_row *row = &timeline->rows[i];
        if (row->kind == HT_ROW_HEADING && !rows->groups) {
            own.name = ht_must(ht_arena_printf(&arena, "%s: %s", row->label, row->note));
            ht_sink_group(sink, &own);
        }
        if (row->kind == HT_ROW_CTAS || row->kind == HT_ROW_TENSOR)
            slot = row->kind == HT_ROW_CTAS ? row->note : "";
        const ht_export_group *group = rows->groups ? rows->groups[row->sm] : &own;
        if (!group || (!row->bars.count && !row->marks.count))
            continue;
        ht_export_track track = {.group = group,
                                 .name = track_name(timeline, i, &arena),
                                 .kind = ht_row_kind_name(row->kind)};
        if (*slot)
            track.name = ht_must(ht_arena_printf(&arena, "%s, %s", track.name, slot));
        ht_sink_track(sink, &track);
        export_row(sink, rows, &track, i, &list, flows);
    }
    ht_arena_free(&arena);
}
