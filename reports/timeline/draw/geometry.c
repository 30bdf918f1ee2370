#include "timeline/draw/geometry.h"

#include <math.h>

enum {
    OVERHANG = 4
};

bool ht_row_can_fold(const ht_timeline *timeline, uint32_t row) {
    return row + 1 < timeline->row_count && timeline->rows[row + 1].parent == row;
}

bool ht_chart_is_folded(const ht_chart *chart, uint32_t row) {
    return chart->folded ? chart->folded[row] : chart->timeline->rows[row].flags & HT_ROW_FOLDED;
}

bool ht_row_has_whiskers(const ht_timeline *timeline, uint32_t row) {
    return timeline->whisker_count && timeline->rows[row].kind == HT_ROW_WARPGROUP;
}

static double space_above(const ht_row *row, double height) {
    if (row->kind == HT_ROW_SM)
        return row->flags & HT_ROW_STARTS_GROUP ? 4
                                                : row->flags & HT_ROW_STARTS_PAIR && height >= 5;
    if (row->flags & HT_ROW_STARTS_GROUP)
        return 10;
    return row->kind == HT_ROW_WARPGROUP || row->kind == HT_ROW_TENSOR ||
                   row->kind == HT_ROW_BYTES || row->kind == HT_ROW_HEADING
               ? 5
               : 2;
}

ht_box ht_chart_plot(const ht_chart *chart) {
    ht_box plot = chart->box;
    ht_cut_left(&plot, HT_CHART_GUTTER);
    plot.w = fmax(plot.w, 1);
    return plot;
}

static void place_rows(ht_chart *chart) {
    ht_box plot = ht_chart_plot(chart);
    double y = 0;
    for (uint32_t i = 0; i < chart->timeline->row_count; i++) {
        const ht_row *row = &chart->timeline->rows[i];
        double height = 0;
        if (row->parent == HT_NONE ||
            (chart->rows[row->parent].h > 0 && !ht_chart_is_folded(chart, row->parent))) {
            bool fixed = row->kind == HT_ROW_HEADING || row->kind == HT_ROW_CTAS ||
                         (row->kind == HT_ROW_BYTES && !row->levels.count);
            height = fmax(floor(row->height * (fixed ? 1 : chart->stretch) + 1e-6), 1);
            y += i ? space_above(row, height) : 3;
        }
        chart->rows[i] = (ht_box){plot.x, plot.y + y - round(chart->scroll), plot.w, height};
        y += height +
             (ht_row_has_whiskers(chart->timeline, i) ? HT_WHISKER_LANES * HT_WHISKER_LANE + 2 : 0);
    }
    chart->content_height = y + 3;
}

void ht_chart_place(ht_chart *chart, ht_arena *arena) {
    chart->rows = HT_NEW(arena, ht_box, chart->timeline->row_count + 1);
    place_rows(chart);
}

void ht_chart_fit(ht_chart *chart, double least_stretch, double most_stretch, ht_arena *arena) {
    chart->stretch = most_stretch;
    ht_chart_place(chart, arena);
    while (chart->content_height > chart->box.h && chart->stretch > least_stretch) {
        chart->stretch = fmax(chart->stretch - 1.0 / 12, least_stretch);
        place_rows(chart);
    }
    chart->scroll = fmax(fmin(chart->scroll, chart->content_height - chart->box.h), 0);
    place_rows(chart);
}

double ht_chart_x(const ht_chart *chart, double time) {
    ht_box plot = ht_chart_plot(chart);
    return plot.x + (time - chart->begin) / (chart->end - chart->begin) * plot.w;
}

double ht_chart_time(const ht_chart *chart, double x) {
    ht_box plot = ht_chart_plot(chart);
    return chart->begin + (x - plot.x) / plot.w * (chart->end - chart->begin);
}

uint32_t ht_chart_row_at(const ht_chart *chart, double y) {
    for (uint32_t i = 0; i < chart->timeline->row_count; i++)
        if (chart->rows[i].h > 0 && y >= chart->rows[i].y - 1 &&
            y < chart->rows[i].y + chart->rows[i].h)
            return i;
    return HT_NONE;
}

ht_box ht_chart_stretch_box(const ht_chart *chart, uint32_t row, double begin, double end) {
    ht_box box = chart->rows[row];
    double least = box.x - OVERHANG, most = box.x + box.w + OVERHANG;
    double left = fmin(fmax(ht_chart_x(chart, begin), least), most);
    double right = fmin(fmax(ht_chart_x(chart, end), least), most);
    return (ht_box){left, box.y, fmax(right - left, 1), box.h};
}
