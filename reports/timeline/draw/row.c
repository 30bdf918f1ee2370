// Every zoom level is drawn the same way, as shares of each column's time;
// bars that are wide enough then get their edges and labels on top.
#include "timeline/draw/row.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOWEST_ITEM 0.25F

enum {
    WIDEST_EVENED_ROUND = 6,
    NARROWEST_DASHED = 18,
    NARROWEST_EDGED = 9,
    NARROWEST_LABELLED = 30,
    PIXELS_PER_MARK = 7,
    FEW_MARKS = 12
};

// Yields the number of columns in the box.
static size_t make_room_for_shares(ht_canvas *canvas, ht_box box, uint32_t paint_count) {
    size_t count =
        (size_t)fmax(round((box.x + box.w) * canvas->density) - round(box.x * canvas->density), 0);
    size_t needed = count * paint_count + 1;
    if (needed > canvas->share_capacity) {
        canvas->shares = ht_must(realloc(canvas->shares, needed * sizeof *canvas->shares));
        canvas->share_capacity = needed;
    }
    return count;
}

static ht_columns sample(ht_canvas *canvas, ht_box box, const ht_bars *bars, double begin,
                         double end) {
    size_t count = make_room_for_shares(canvas, box, bars->paint_count);
    ht_bars_sample_evenly(bars, begin, end, count, WIDEST_EVENED_ROUND * canvas->density,
                          canvas->shares);
    return (ht_columns){count, bars->paints, bars->paint_count, canvas->shares};
}

// The paint that fills the column, `count` if nothing is there, or HT_NONE for a mixture.
static uint32_t sole_paint(const float *shares, uint32_t count) {
    uint32_t found = count;
    for (uint32_t i = 0; i < count; i++) {
        if (shares[i] > 0.9999F)
            found = i;
        else if (shares[i] > 1e-4F)
            return HT_NONE;
    }
    return found;
}

// Gives the column where two wide bars meet to the one that has more of it, so the edge is clean.
// A sliver of a warp's state between them may go, but never one of a bubble or of lost records.
static void sharpen_edges(float *shares, const ht_columns *columns) {
    uint32_t count = columns->paint_count;
    for (size_t column = 1; column + 1 < columns->count; column++) {
        float *here = &shares[column * count];
        if (sole_paint(here, count) != HT_NONE)
            continue;
        uint32_t left = sole_paint(here - count, count), right = sole_paint(here + count, count);
        if (left == HT_NONE || right == HT_NONE || left == right)
            continue;
        float slivers = 0;
        for (uint32_t i = 0; i < count; i++)
            if (i != left && i != right && here[i] > 1e-4F)
                slivers += columns->paints[i] >= HT_PAINT_TRACED_KERNEL ? 1 : here[i];
        if (slivers >= 0.5F)
            continue;
        bool to_left = left < count ? here[left] >= 0.5F : here[right] < 0.5F;
        memcpy(here, to_left ? here - count : here + count, count * sizeof *here);
    }
}

// A program is mostly gaps, so a kernel or range keeps a foot however little of its column it
// takes.
static void raise_brief_items(float *shares, const ht_columns *columns) {
    uint32_t count = columns->paint_count;
    for (float *here = shares; here < shares + columns->count * count; here += count) {
        float total = 0;
        for (uint32_t i = 0; i < count; i++)
            total += here[i];
        for (uint32_t i = 0; total > 0 && total < LOWEST_ITEM && i < count; i++)
            here[i] *= LOWEST_ITEM / total;
    }
}

void ht_draw_bars(ht_canvas *canvas, ht_box box, const ht_bars *bars, double begin, double end) {
    ht_columns columns = sample(canvas, box, bars, begin, end);
    if (!columns.count || !columns.paint_count)
        return;
    sharpen_edges(canvas->shares, &columns);
    if (ht_paint_is_named(columns.paints[0]))
        raise_brief_items(canvas->shares, &columns);
    canvas->ops->stack(canvas, box, &columns);
}

void ht_draw_thin_bars(ht_canvas *canvas, ht_box box, const ht_bars *bars, double begin,
                       double end) {
    ht_columns columns = sample(canvas, box, bars, begin, end);
    if (columns.count && columns.paint_count)
        canvas->ops->blend(canvas, box, &columns);
}

static double snap(const ht_canvas *canvas, double x) {
    return round(x * canvas->density) / canvas->density;
}

static void draw_in_two_lines(ht_canvas *canvas, ht_box box, ht_type type, const char *label) {
    const char *space = strrchr(label, ' ');
    char first[32];
    snprintf(first, sizeof first, "%.*s", space ? (int)(space - label) : 0, label);
    if (!space || box.h < 26 || ht_text_width(canvas, type.font, first) > box.w ||
        ht_text_width(canvas, type.font, space + 1) > box.w)
        return;
    box = ht_box_inset(box, 0, (box.h - 26) / 2);
    ht_draw_text(canvas, ht_cut_top(&box, 13), type, first);
    ht_draw_text(canvas, box, type, space + 1);
}

static void draw_label(ht_canvas *canvas, ht_box box, ht_paint paint, const char *label,
                       bool may_cut) {
    ht_type type = {HT_FONT_SMALL, ht_color_for_text_on(ht_paint_color(canvas, paint)),
                    HT_ALIGN_CENTER};
    box = ht_box_inset(box, 4, 0);
    double width = ht_text_width(canvas, type.font, label);
    if (width > box.w && !may_cut) {
        if (ht_paint_is_cause(paint) || box.h >= 36)
            draw_in_two_lines(canvas, box, type, label);
        return;
    }
    if (paint == HT_PAINT_MISSING) {
        ht_box plate = {box.x + (box.w - width) / 2 - 3, box.y + box.h / 2 - 6, width + 6, 12};
        ht_draw_fill(canvas, plate, ht_paint_color(canvas, HT_PAINT_MISSING));
    }
    ht_draw_text(canvas, box, type, label);
}

static void draw_edges(ht_canvas *canvas, ht_box box, const ht_bar *bar, const ht_bar *before) {
    ht_pen dashes = {ht_ink_color(canvas, HT_INK_MUTED), 1, true};
    if (ht_paint_styles[bar->paint].certainty == HT_INFERRED && box.w >= NARROWEST_DASHED)
        ht_draw_frame(canvas, box, dashes);
    else if (before && before->end == bar->begin && before->paint == bar->paint)
        canvas->ops->fill(canvas, (ht_box){box.x, box.y, 1, box.h},
                          ht_ink_color(canvas, HT_INK_BACKGROUND), 0.7, 0);
    if (box.w < NARROWEST_LABELLED)
        return;
    dashes.color = ht_color_for_text_on(ht_paint_color(canvas, bar->paint));
    dashes.color = ht_color_mix(dashes.color, ht_paint_color(canvas, bar->paint), 0.35);
    double left = box.x + 0.5, right = box.x + box.w - 0.5;
    if (bar->flags & HT_BAR_BEGIN_INFERRED)
        ht_draw_line(canvas, (ht_xy){left, box.y}, (ht_xy){left, box.y + box.h}, dashes);
    if (bar->flags & HT_BAR_END_INFERRED)
        ht_draw_line(canvas, (ht_xy){right, box.y}, (ht_xy){right, box.y + box.h}, dashes);
}

static void draw_wide_bars(ht_canvas *canvas, const ht_chart *chart, uint32_t index) {
    const ht_row *row = &chart->timeline->rows[index];
    ht_box plot = chart->rows[index];
    double narrowest = NARROWEST_EDGED * (chart->end - chart->begin) / plot.w;
    bool names = row->kind == HT_ROW_STREAM || row->kind == HT_ROW_RANGES;
    for (size_t i = ht_bars_find(&row->bars, chart->begin); i < row->bars.count;) {
        const ht_bar *bar = &row->bars.items[i];
        if ((double)bar->begin >= chart->end)
            break;
        if ((double)(bar->end - bar->begin) < narrowest) {
            // No wide bar can end sooner than this.
            i = HT_MAX(i + 1, ht_bars_find(&row->bars, (double)bar->begin + narrowest));
            continue;
        }
        ht_box box = ht_chart_stretch_box(chart, index, (double)bar->begin, (double)bar->end);
        double left = snap(canvas, box.x), right = snap(canvas, box.x + box.w);
        // In the tensor cores' row, a line between two bars would pass for a bubble.
        bool parted = i > 0 && row->kind != HT_ROW_TENSOR;
        draw_edges(canvas, (ht_box){left, box.y, right - left, box.h}, bar,
                   parted ? bar - 1 : NULL);
        // The gap between two kernels is mostly far under a pixel.
        for (int side = 0; row->kind == HT_ROW_STREAM && side < 2; side++)
            canvas->ops->fill(canvas, (ht_box){side ? right - 1 : left - 1, box.y, 1, box.h},
                              ht_ink_color(canvas, HT_INK_BACKGROUND), 0.7, 0);
        left = fmax(left, plot.x);
        right = fmin(right, plot.x + plot.w);
        const char *label = chart->timeline->labels[bar->label];
        if (chart->timeline->briefs &&
            ht_text_width(canvas, HT_FONT_SMALL, label) > right - left - 8)
            label = chart->timeline->briefs[bar->label];
        if (right - left >= NARROWEST_LABELLED && bar->paint != HT_PAINT_BUSY)
            draw_label(canvas, (ht_box){left, box.y, right - left, box.h}, bar->paint, label,
                       names || bar->paint == HT_PAINT_STUCK);
        i++;
    }
}

// In a row of bins, names each stretch in which one cause takes most of the height.
static void label_bins(ht_canvas *canvas, const ht_chart *chart, uint32_t index) {
    const ht_bars *bars = &chart->timeline->rows[index].bars;
    double ticks = (double)bars->bins_end / bars->bin_count;
    for (uint32_t i = 0; i < bars->paint_count; i++) {
        for (uint32_t first = 0, past = 0;
             ht_paint_is_cause(bars->paints[i]) && first < bars->bin_count; first = ++past) {
            while (past < bars->bin_count && bars->bins[past * bars->paint_count + i] > 0.75F)
                past++;
            ht_box box = ht_chart_stretch_box(chart, index, first * ticks, past * ticks);
            if (box.w >= NARROWEST_LABELLED)
                draw_label(canvas, box, bars->paints[i], ht_paint_styles[bars->paints[i]].label,
                           false);
        }
    }
}

static void draw_marks(ht_canvas *canvas, const ht_chart *chart, uint32_t index) {
    const ht_bars *marks = &chart->timeline->rows[index].marks;
    ht_box plot = chart->rows[index];
    size_t first = ht_bars_find(marks, chart->begin), past = ht_bars_find(marks, chart->end);
    if (past - first > FEW_MARKS &&
        (double)(past - first) * PIXELS_PER_MARK >
            ht_chart_stretch_box(chart, index, (double)marks->items[first].begin,
                                 (double)marks->items[past - 1].begin)
                .w)
        return;
    double height = round(plot.h * 0.3);
    for (const ht_bar *mark = marks->items + first; first < past; first++, mark++) {
        double x = snap(canvas, ht_chart_x(chart, (double)mark->begin));
        ht_draw_fill(canvas, (ht_box){x - 1, plot.y + plot.h - height, 2, height},
                     ht_paint_color(canvas, mark->paint));
    }
}

// A traced kernel is what people come to click on, however short it is beside the program.
static void draw_traced_launches(ht_canvas *canvas, const ht_chart *chart, uint32_t index) {
    const ht_bars *marks = &chart->timeline->rows[index].marks;
    ht_box plot = chart->rows[index];
    double pixel = (chart->end - chart->begin) / plot.w;
    for (size_t i = ht_bars_find(marks, chart->begin); i < marks->count;) {
        double time = (double)marks->items[i].begin, x = ht_chart_x(chart, time);
        if (time > chart->end)
            break;
        ht_xy pointer[] = {{x - 4, plot.y - 2}, {x + 4, plot.y - 2}, {x, plot.y + 5}};
        canvas->ops->polygon(canvas, pointer, HT_COUNT(pointer), ht_ink_color(canvas, HT_INK_TEXT));
        i = HT_MAX(i + 1, ht_bars_find(marks, time + 4 * pixel));
    }
}

static void draw_levels(ht_canvas *canvas, ht_box box, const ht_levels *levels, double begin,
                        double end) {
    static const uint8_t paints[] = {HT_PAINT_LOADING, HT_PAINT_LOADING_BOUND};
    size_t count = make_room_for_shares(canvas, box, HT_COUNT(paints));
    ht_levels_sample(levels, begin, end, count, canvas->shares);
    ht_draw_fill(canvas, box, ht_ink_color(canvas, HT_INK_PANEL));
    if (count)
        canvas->ops->stack(canvas, box,
                           &(ht_columns){count, paints, HT_COUNT(paints), canvas->shares});
}

void ht_chart_draw_row(ht_canvas *canvas, const ht_chart *chart, uint32_t index) {
    const ht_row *row = &chart->timeline->rows[index];
    ht_box box = chart->rows[index];
    if (row->kind == HT_ROW_SM) {
        ht_draw_thin_bars(canvas, box, &row->bars, chart->begin, chart->end);
        return;
    }
    if (row->levels.count)
        draw_levels(canvas, box, &row->levels, chart->begin, chart->end);
    ht_draw_bars(canvas, box, &row->bars, chart->begin, chart->end);
    if (row->bars.bins)
        label_bins(canvas, chart, index);
    else
        draw_wide_bars(canvas, chart, index);
    if (row->kind == HT_ROW_STREAM)
        draw_traced_launches(canvas, chart, index);
    else
        draw_marks(canvas, chart, index);
    if (row->flags & HT_ROW_INFERRED)
        ht_draw_frame(
            canvas,
            ht_box_inset(ht_chart_stretch_box(chart, index, 0, (double)chart->timeline->end), 0,
                         -2),
            (ht_pen){ht_ink_color(canvas, HT_INK_MUTED), 1, true});
}
