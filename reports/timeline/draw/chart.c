#include "timeline/draw/chart.h"

#include <math.h>

#include "timeline/units.h"

enum {
    INDENT = 12,
    FOLD_SIGN = 12,
    PIXELS_PER_TICK = 96
};

void ht_chart_draw_axis(ht_canvas *canvas, const ht_chart *chart, ht_box strip) {
    const ht_timeline *timeline = chart->timeline;
    bool in_ns = chart->in_ns || !timeline->ticks_are_cycles;
    double unit = in_ns ? timeline->ns_per_tick : 1;
    double begin = chart->begin * unit, end = chart->end * unit;
    ht_type type = ht_type_in(canvas, HT_FONT_SMALL, HT_INK_MUTED, HT_ALIGN_RIGHT);
    ht_draw_text(canvas, ht_box_inset(ht_cut_left(&strip, HT_CHART_GUTTER), 8, 0), type,
                 in_ns ? "time" : "cycles");
    if (strip.w < 1)
        return;
    ht_color rule = ht_ink_color(canvas, HT_INK_RULE);
    ht_draw_fill(canvas, (ht_box){strip.x, strip.y + strip.h - 1, strip.w, 1}, rule);
    double step = ht_round_step((end - begin) * PIXELS_PER_TICK / strip.w);
    type.align = HT_ALIGN_LEFT;
    for (int64_t i = (int64_t)ceil(begin / step); (double)i * step < end; i++) {
        double value = (double)i * step, x = round(ht_chart_x(chart, value / unit));
        ht_figure label = in_ns ? ht_format_axis_ns(value, step, end) : ht_format_count(value);
        ht_box room = {x + 4, strip.y, strip.x + strip.w - x - 4, strip.h};
        ht_draw_fill(canvas, (ht_box){x, strip.y + 6, 1, strip.h - 6}, rule);
        if (ht_text_width(canvas, type.font, label.text) <= room.w)
            ht_draw_text(canvas, room, type, label.text);
    }
}

static void draw_fold_sign(ht_canvas *canvas, ht_box box, bool folded) {
    double x = box.x + 4, y = box.y + box.h / 2;
    ht_xy closed[] = {{x - 2, y - 4}, {x + 3, y}, {x - 2, y + 4}};
    ht_xy open[] = {{x - 4, y - 2}, {x + 4, y - 2}, {x, y + 3}};
    canvas->ops->polygon(canvas, folded ? closed : open, 3, ht_ink_color(canvas, HT_INK_MUTED));
}

static void draw_row_label(ht_canvas *canvas, const ht_chart *chart, uint32_t index) {
    const ht_row *row = &chart->timeline->rows[index];
    bool heading = row->kind == HT_ROW_HEADING;
    bool major = heading || row->kind == HT_ROW_TENSOR || row->kind == HT_ROW_WARPGROUP;
    ht_box box = {chart->box.x, chart->rows[index].y, heading ? chart->box.w : HT_CHART_GUTTER - 8,
                  chart->rows[index].h};
    ht_cut_left(&box, row->depth * INDENT);
    if (chart->folded) {
        ht_box sign = ht_cut_left(&box, FOLD_SIGN);
        if (ht_row_can_fold(chart->timeline, index))
            draw_fold_sign(canvas, sign, ht_chart_is_folded(chart, index));
    }
    ht_type type =
        ht_type_in(canvas, major ? HT_FONT_STRONG : HT_FONT_SMALL, HT_INK_TEXT, HT_ALIGN_LEFT);
    ht_cut_left(&box, ht_draw_text(canvas, box, type, row->label) + 6);
    type =
        ht_type_in(canvas, HT_FONT_SMALL, HT_INK_MUTED, heading ? HT_ALIGN_LEFT : HT_ALIGN_RIGHT);
    ht_draw_text(canvas, box, type, row->note);
}

// The map's rows are too thin for a label each.
static void draw_map_labels(ht_canvas *canvas, const ht_chart *chart) {
    const ht_timeline *timeline = chart->timeline;
    double free_from = -INFINITY;
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        const ht_row *row = &timeline->rows[i];
        ht_box box = {chart->box.x, chart->rows[i].y, HT_CHART_GUTTER - 8,
                      fmax(chart->rows[i].h, 11)};
        bool starts_group = row->flags & HT_ROW_STARTS_GROUP;
        bool labelled =
            box.h == chart->rows[i].h || (*row->note ? starts_group : row->sm % 12 == 0);
        if (!labelled || box.y < free_from)
            continue;
        free_from = box.y + box.h;
        ht_type type = ht_type_in(canvas, HT_FONT_SMALL, HT_INK_MUTED, HT_ALIGN_RIGHT);
        uint32_t size = 1;
        while (i + size < timeline->row_count && !(row[size].flags & HT_ROW_STARTS_GROUP))
            size++;
        if (starts_group && box.h != chart->rows[i].h) {
            ht_draw_textf(canvas, box, type, "%s, %u SMs", row->note, size);
            continue;
        }
        ht_draw_text(canvas, box, type, row->label);
        if (starts_group)
            ht_draw_text(canvas, box, ht_type_in(canvas, HT_FONT_SMALL, HT_INK_TEXT, HT_ALIGN_LEFT),
                         row->note);
    }
}

static double spread_of(const ht_whisker *whisker) {
    return whisker->p90 - whisker->p10;
}

// Under each role go the widest of its whiskers, one to a lane.
static int lane_of(const ht_timeline *timeline, const ht_whisker *whisker) {
    int wider = 0;
    for (const ht_whisker *other = timeline->whiskers;
         other < timeline->whiskers + timeline->whisker_count; other++)
        wider += other->row == whisker->row && other->drawn &&
                 (spread_of(other) > spread_of(whisker) ||
                  (spread_of(other) == spread_of(whisker) && other < whisker));
    return wider;
}

static void draw_whisker(ht_canvas *canvas, const ht_chart *chart, const ht_whisker *whisker) {
    const ht_bar *bar = &chart->timeline->rows[whisker->row].bars.items[whisker->bar];
    int lane = lane_of(chart->timeline, whisker);
    if (!ht_row_has_whiskers(chart->timeline, whisker->row) || lane >= HT_WHISKER_LANES)
        return;
    double median = (double)bar->end;
    ht_box box = ht_chart_stretch_box(chart, whisker->row, median - whisker->p50 + whisker->p10,
                                      median - whisker->p50 + whisker->p90);
    if (box.w < 4)
        return;
    double y = box.y + box.h + 5 + lane * HT_WHISKER_LANE, x = round(ht_chart_x(chart, median));
    ht_color ink = ht_ink_color(canvas, HT_INK_TEXT);
    ht_color color = ht_color_mix(ht_paint_color(canvas, bar->paint), ink, 0.25);
    ht_draw_fill(canvas, (ht_box){round(box.x), y - 1, round(box.w), 3}, color);
    ht_draw_fill(canvas, (ht_box){x - 1, y - 3, 2, 7}, ink);
}

static bool is_in_view(const ht_chart *chart, uint32_t row) {
    ht_box box = chart->rows[row];
    return box.h > 0 && box.y + box.h > chart->box.y && box.y < chart->box.y + chart->box.h;
}

void ht_chart_draw(ht_canvas *canvas, const ht_chart *chart) {
    const ht_timeline *timeline = chart->timeline;
    canvas->ops->clip(canvas, &chart->box);
    if (timeline->row_count && timeline->rows[0].kind == HT_ROW_SM)
        draw_map_labels(canvas, chart);
    else
        for (uint32_t i = 0; i < timeline->row_count; i++)
            if (is_in_view(chart, i))
                draw_row_label(canvas, chart, i);

    ht_box plot = ht_chart_plot(chart);
    canvas->ops->clip(canvas, &plot);
    for (uint32_t i = 0; i < timeline->row_count; i++)
        if (is_in_view(chart, i))
            ht_chart_draw_row(canvas, chart, i);
    for (uint32_t i = 0; i < timeline->whisker_count; i++)
        if (timeline->whiskers[i].drawn)
            draw_whisker(canvas, chart, &timeline->whiskers[i]);
    canvas->ops->clip(canvas, NULL);
}

static ht_xy anchor_point(const ht_chart *chart, ht_anchor anchor, double down) {
    uint32_t row = anchor.row;
    while (chart->rows[row].h == 0)
        row = chart->timeline->rows[row].parent;
    return (ht_xy){ht_chart_x(chart, (double)anchor.time),
                   chart->rows[row].y + chart->rows[row].h * down};
}

// Moves a far end along the line to where a canvas's coordinates still hold.
static ht_xy bring_near(ht_xy end, ht_xy other, ht_box plot) {
    double x = fmin(fmax(end.x, plot.x - 20), plot.x + plot.w + 20);
    if (x == end.x)
        return end;
    return (ht_xy){x, end.y + (other.y - end.y) * (x - end.x) / (other.x - end.x)};
}

void ht_chart_draw_chain(ht_canvas *canvas, const ht_chart *chart, uint32_t chain) {
    size_t count;
    const ht_link *links = ht_timeline_chain(chart->timeline, chain, &count);
    ht_box plot = ht_chart_plot(chart);
    ht_color color = ht_ink_color(canvas, HT_INK_TEXT);
    canvas->ops->clip(canvas, &plot);
    for (size_t i = 0; i < count; i++) {
        // Along one row an arrow runs near the top, clear of the labels.
        bool level = links[i].from.row == links[i].to.row,
             falls = links[i].from.row < links[i].to.row;
        ht_xy from = anchor_point(chart, links[i].from, level || !falls ? 0.18 : 0.82);
        ht_xy to = anchor_point(chart, links[i].to, level || falls ? 0.18 : 0.82);
        if (fmax(from.x, to.x) < plot.x || fmin(from.x, to.x) > plot.x + plot.w)
            continue;
        ht_xy near = bring_near(from, to, plot);
        ht_draw_arrow(canvas, near, bring_near(to, from, plot), color);
        canvas->ops->fill(canvas, (ht_box){near.x - 2.5, near.y - 2.5, 5, 5}, color, 1, 2.5);
    }
    canvas->ops->clip(canvas, NULL);
}
