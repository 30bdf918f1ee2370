#include "pane.h"

#include <math.h>
#include <string.h>

#include "timeline/units.h"
#include "widgets.h"

enum {
    OVERVIEW_BINS = 2048,
    WIDEST_EVENED_ROUND = 32,
    PICK_REACH = 3
};

// The tensor cores tell the most, if they did anything.
static bool is_in_overview(const ht_timeline *timeline, uint32_t index) {
    const ht_row *row = &timeline->rows[index];
    ht_row_kind telling = timeline->rows[0].bars.paint_count ? HT_ROW_TENSOR : HT_ROW_WARPGROUP;
    return !(row->flags & HT_ROW_PEER) &&
           (row->kind == HT_ROW_SM || row->kind == telling || row->kind == HT_ROW_STREAM);
}

static void make_overview(ht_pane *pane) {
    ht_timeline *timeline = pane->timeline;
    ht_arena scratch = {0};
    float *sums = HT_NEW(&scratch, float, (size_t)OVERVIEW_BINS *HT_PAINT_COUNT);
    float *shares = HT_NEW(&scratch, float, (size_t)OVERVIEW_BINS *HT_PAINT_COUNT);
    float rows = 0;
    for (uint32_t i = 0; i < timeline->row_count; i++)
        rows += (float)is_in_overview(timeline, i);
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        const ht_bars *bars = &timeline->rows[i].bars;
        if (!is_in_overview(timeline, i))
            continue;
        ht_bars_sample_evenly(bars, 0, (double)timeline->end, OVERVIEW_BINS, WIDEST_EVENED_ROUND,
                              shares);
        for (size_t bin = 0; bin < OVERVIEW_BINS; bin++)
            for (uint32_t paint = 0; paint < bars->paint_count; paint++)
                sums[bin * HT_PAINT_COUNT + bars->paints[paint]] +=
                    shares[bin * bars->paint_count + paint] / rows;
    }
    ht_bars_set_bins(&pane->overview, sums, OVERVIEW_BINS, timeline->end, &timeline->arena);
    ht_arena_free(&scratch);
}

void ht_pane_set(ht_pane *pane, ht_timeline *timeline, const ht_analysis *analysis) {
    *pane = (ht_pane){.timeline = timeline, .analysis = analysis};
    pane->folded = HT_NEW(&timeline->arena, bool, timeline->row_count + 1);
    for (uint32_t i = 0; i < timeline->row_count; i++)
        pane->folded[i] = timeline->rows[i].flags & HT_ROW_FOLDED;
    make_overview(pane);
}

void ht_pane_replace(ht_pane *pane, ht_timeline *timeline) {
    ht_pane old = *pane;
    ht_pane_set(pane, timeline, old.analysis);
    pane->axis = old.axis;
    pane->minimap = old.minimap;
    pane->chart = old.chart;
    pane->chart.timeline = timeline;
    pane->chart.folded = pane->folded;
    ht_pane_clear(&old);
}

void ht_pane_clear(ht_pane *pane) {
    ht_timeline_free(pane->timeline);
    *pane = (ht_pane){0};
}

ht_pane *ht_pane_at(ht_viewer *viewer, ht_xy point) {
    for (int i = 0; viewer->document && i < HT_PANE_COUNT; i++) {
        ht_pane *pane = &viewer->document->panes[i];
        if (pane->chart.rows &&
            (ht_box_holds(pane->chart.box, point) || ht_box_holds(pane->axis, point) ||
             ht_box_holds(pane->minimap, point)))
            return pane;
    }
    return NULL;
}

static const ht_bar *nearest_bar(const ht_bars *bars, double time, double reach) {
    size_t after = ht_bars_find(bars, time);
    double ahead = after < bars->count ? (double)bars->items[after].begin - time : INFINITY;
    double behind = after > 0 ? time - (double)bars->items[after - 1].end : INFINITY;
    if (fmin(ahead, behind) > reach)
        return NULL;
    return &bars->items[ahead <= behind ? after : after - 1];
}

ht_pick ht_pane_pick(ht_pane *pane, ht_xy point) {
    const ht_chart *chart = &pane->chart;
    uint32_t index = ht_chart_row_at(chart, point.y);
    if (index == HT_NONE || !ht_box_holds(ht_chart_plot(chart), point))
        return (ht_pick){0};
    const ht_row *row = &pane->timeline->rows[index];
    double time = ht_chart_time(chart, point.x),
           reach = ht_chart_time(chart, point.x + PICK_REACH) - time;
    const ht_bar *mark = nearest_bar(&row->marks, time, reach),
                 *bar = nearest_bar(&row->bars, time, reach);
    if (mark && row->kind == HT_ROW_STREAM)
        bar = nearest_bar(&row->bars, (double)mark->begin + 0.5, reach);
    else if (mark && point.y > chart->rows[index].y + chart->rows[index].h * 0.6)
        bar = mark;
    return bar ? (ht_pick){pane, index, bar} : (ht_pick){0};
}

void ht_pane_shares(const ht_pane *pane, uint32_t row, ht_interval interval,
                    float shares[HT_PAINT_COUNT]) {
    uint32_t first = row == HT_NONE ? 0 : row,
             count = row == HT_NONE ? pane->timeline->row_count : 1;
    memset(shares, 0, HT_PAINT_COUNT * sizeof *shares);
    for (uint32_t i = first; i < first + count; i++) {
        const ht_bars *bars = &pane->timeline->rows[i].bars;
        float own[HT_PAINT_COUNT];
        ht_bars_sample(bars, interval.begin, interval.end, 1, own);
        for (uint32_t paint = 0; paint < bars->paint_count; paint++)
            shares[bars->paints[paint]] += own[paint] / (float)count;
    }
}

static void draw_minimap(ht_viewer *viewer, ht_canvas *canvas, ht_pane *pane, ht_box strip) {
    const ht_range *range = ht_viewer_range(viewer);
    ht_box label = ht_box_inset(ht_cut_left(&strip, HT_CHART_GUTTER), 8, 0);
    ht_draw_text(canvas, label, ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_RIGHT), "overview");
    ht_box box = pane->minimap = ht_box_inset(strip, 0, 3);
    ht_draw_fill(canvas, box, ht_ink_color(canvas, HT_INK_PANEL));
    ht_draw_bars(canvas, box, &pane->overview, 0, range->limit);
    if (range->shown.end - range->shown.begin >= range->limit)
        return;
    double left = round(box.x + box.w * range->shown.begin / range->limit);
    double right = round(box.x + box.w * range->shown.end / range->limit);
    ht_color ground = ht_ink_color(canvas, HT_INK_BACKGROUND);
    canvas->ops->fill(canvas, (ht_box){box.x, box.y, left - box.x, box.h}, ground, 0.5, 0);
    canvas->ops->fill(canvas, (ht_box){right, box.y, box.x + box.w - right, box.h}, ground, 0.5, 0);
    ht_draw_frame(canvas, (ht_box){left - 2, box.y - 2, right - left + 4, box.h + 4},
                  (ht_pen){ht_ink_color(canvas, HT_INK_TEXT), 2, false});
}

static void draw_marked(ht_viewer *viewer, ht_canvas *canvas, const ht_pane *pane) {
    ht_interval marked = viewer->document->marked;
    const ht_chart *chart = &pane->chart;
    if (!(marked.end > marked.begin) || marked.end < chart->begin || marked.begin > chart->end)
        return;
    ht_color accent = ht_ink_color(canvas, HT_INK_ACCENT);
    double left = round(ht_chart_x(chart, fmax(marked.begin, chart->begin)));
    double right = round(ht_chart_x(chart, fmin(marked.end, chart->end)));
    ht_box band = {left, pane->axis.y + 2, fmax(right - left, 1), pane->axis.h - 2 + chart->box.h};
    canvas->ops->fill(canvas, band, accent, 0.14, 0);
    ht_draw_frame(canvas, band, (ht_pen){accent, 1, false});
    ht_figure length = ht_format_ticks(pane->timeline, marked.end - marked.begin, viewer->in_ns);
    double width = ht_text_width(canvas, HT_FONT_SMALL, length.text) + 12;
    ht_box tag = {round(band.x + (band.w - width) / 2), band.y, width, 18};
    canvas->ops->fill(canvas, tag, accent, 1, 3);
    ht_draw_text(canvas, tag,
                 (ht_type){HT_FONT_SMALL, ht_color_for_text_on(accent), HT_ALIGN_CENTER},
                 length.text);
}

static void outline(ht_canvas *canvas, const ht_pane *pane, ht_pick pick, double width) {
    if (pane->chart.rows[pick.row].h == 0)
        return;
    ht_box box = ht_chart_stretch_box(&pane->chart, pick.row, (double)pick.bar->begin,
                                      (double)pick.bar->end);
    ht_draw_frame(canvas, ht_box_inset(box, -width, -width),
                  (ht_pen){ht_ink_color(canvas, HT_INK_TEXT), width, false});
}

static void draw_picks(ht_viewer *viewer, ht_canvas *canvas, ht_pane *pane) {
    ht_pick selection = viewer->document->selection;
    ht_box plot = ht_chart_plot(&pane->chart);
    canvas->ops->clip(canvas, &plot);
    uint32_t row = ht_box_holds(pane->chart.box, viewer->pointer) && viewer->drag <= HT_DRAG_PRESSED
                       ? ht_chart_row_at(&pane->chart, viewer->pointer.y)
                       : HT_NONE;
    ht_pick hovered = row == HT_NONE ? (ht_pick){0} : ht_pane_pick(pane, viewer->pointer);
    if (row != HT_NONE && pane->timeline->rows[row].kind == HT_ROW_SM)
        ht_draw_frame(canvas, ht_box_inset(pane->chart.rows[row], -1, -1),
                      (ht_pen){ht_ink_color(canvas, HT_INK_TEXT), 1, false});
    else if (hovered.pane)
        outline(canvas, pane, hovered, 1);
    if (selection.pane == pane) {
        outline(canvas, pane, selection, 2);
        if (pane->timeline->rows[selection.row].kind != HT_ROW_CTAS)
            ht_chart_draw_chain(canvas, &pane->chart, selection.bar->item);
    }
    canvas->ops->clip(canvas, NULL);
}

static void scroll_to_row(ht_chart *chart, uint32_t row, ht_arena *arena) {
    ht_box box = ht_box_inset(chart->rows[row], 0, -3);
    chart->scroll +=
        fmin(box.y - chart->box.y, 0) + fmax(box.y + box.h - chart->box.y - chart->box.h, 0);
    ht_chart_place(chart, arena);
}

void ht_pane_draw(ht_viewer *viewer, ht_canvas *canvas, ht_pane *pane, ht_box *room,
                  double most_stretch) {
    const ht_range *range = ht_viewer_range(viewer);
    pane->minimap = (ht_box){0};
    if (viewer->tab != HT_TAB_STEP && viewer->tab != HT_TAB_DIFF)
        draw_minimap(viewer, canvas, pane, ht_cut_top(room, HT_MINIMAP_HEIGHT));
    pane->axis = ht_cut_top(room, HT_CHART_AXIS_HEIGHT);
    pane->chart = (ht_chart){.timeline = pane->timeline,
                             .box = *room,
                             .begin = range->shown.begin,
                             .end = range->shown.end,
                             .in_ns = viewer->in_ns,
                             .folded = pane->folded,
                             .scroll = pane->chart.scroll};
    ht_chart_fit(&pane->chart, viewer->tab == HT_TAB_LAUNCH ? 1.0 / 3 : 0.87, most_stretch,
                 &viewer->frame);
    if (pane->reveals_selection && viewer->document->selection.pane == pane)
        scroll_to_row(&pane->chart, viewer->document->selection.row, &viewer->frame);
    pane->reveals_selection = false;
    pane->chart.box = ht_cut_top(room, pane->chart.content_height);
    ht_chart_draw_axis(canvas, &pane->chart, pane->axis);
    ht_chart_draw(canvas, &pane->chart);
    draw_marked(viewer, canvas, pane);
    draw_picks(viewer, canvas, pane);
    ht_box beside = {pane->chart.box.x, pane->chart.box.y, pane->chart.box.w + 10,
                     pane->chart.box.h};
    ht_draw_scrollbar(canvas,
                      &(ht_scroller){beside, pane->chart.scroll, pane->chart.content_height});
}

void ht_draw_pane_and_legend(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, double reserve,
                             double most_stretch) {
    ht_pane *pane = &viewer->document->panes[viewer->tab];
    ht_legend legend = {0};
    ht_legend_add(&legend, pane->timeline);
    double legend_height = ht_legend_height(canvas, room->w, &legend);
    ht_box chart = *room;
    ht_cut_bottom(&chart, reserve + legend_height + 10);
    ht_pane_draw(viewer, canvas, pane, &chart, most_stretch);
    ht_cut_top(room, chart.y - room->y + 10);
    ht_draw_legend(canvas, ht_cut_top(room, legend_height), &legend);
}
