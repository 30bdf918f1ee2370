#include "histograms.h"

#include <math.h>

#include "widgets.h"

enum {
    COLUMN_WIDTH = 5
};

// Buckets are about equal on a log scale, so the axis is in buckets.
typedef struct scale {
    unsigned first, per_column, columns;
} scale;

static scale scale_for(const ht_histogram *histogram, double width) {
    unsigned first = 0, past = HT_HISTOGRAM_BUCKETS - 1;
    while (first < past && !histogram->counts[first])
        first++;
    while (past > first + 1 && !histogram->counts[past - 1])
        past--;
    unsigned most = (unsigned)fmax(width / COLUMN_WIDTH, 1), least = HT_MIN(most, 16U);
    if (past - first < least) {
        first -= HT_MIN(first, (least - (past - first)) / 2);
        past = first + least;
    }
    unsigned per_column = (past - first + most - 1) / most;
    return (scale){first, per_column, (past - first + per_column - 1) / per_column};
}

static unsigned bucket_at(scale axis, unsigned column) {
    return HT_MIN(axis.first + column * axis.per_column, HT_HISTOGRAM_BUCKETS - 1U);
}

static double count_in(const ht_histogram *histogram, scale axis, unsigned column) {
    double count = 0;
    for (unsigned bucket = bucket_at(axis, column); bucket < bucket_at(axis, column + 1); bucket++)
        count += histogram->counts[bucket];
    return count;
}

// Heights go by the square root of the count, which keeps a rare long wait in sight.
static void draw_columns(ht_canvas *canvas, ht_box box, ht_distribution distribution, scale axis,
                         double marker) {
    const ht_histogram *histogram = distribution.cycles;
    double tallest = 1;
    for (unsigned column = 0; column < axis.columns; column++)
        tallest = fmax(tallest, count_in(histogram, axis, column));
    // The colours of waits are too pale to stand alone.
    ht_color color = ht_color_mix(ht_paint_color(canvas, distribution.paint),
                                  ht_ink_color(canvas, HT_INK_TEXT), 0.22);
    for (unsigned column = 0; column < axis.columns; column++) {
        double left = round(box.x + box.w * column / axis.columns),
               right = round(box.x + box.w * (column + 1) / axis.columns);
        double height = ceil(box.h * sqrt(count_in(histogram, axis, column) / tallest));
        ht_draw_fill(canvas, (ht_box){left, box.y + box.h - height, right - left - 1, height},
                     color);
        if (marker >= (double)ht_histogram_edge(bucket_at(axis, column)) &&
            marker < (double)ht_histogram_edge(bucket_at(axis, column + 1)))
            ht_draw_fill(canvas, (ht_box){round((left + right) / 2 - 1.5), box.y, 2, box.h},
                         ht_ink_color(canvas, HT_INK_TEXT));
    }
    ht_draw_fill(canvas, (ht_box){box.x, box.y + box.h, box.w, 1},
                 ht_ink_color(canvas, HT_INK_RULE));
}

void ht_draw_histogram(ht_viewer *viewer, ht_canvas *canvas, ht_box box,
                       const ht_analysis *analysis, ht_distribution distribution, double marker) {
    const ht_histogram *histogram = distribution.cycles;
    ht_box line = ht_cut_top(&box, 18);
    ht_cut_right(&line, ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_RIGHT),
                                     distribution.median) +
                            6);
    ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT), distribution.title);
    ht_draw_text(canvas, ht_cut_top(&box, 16), ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_LEFT),
                 distribution.spread);
    ht_cut_top(&box, 4);
    ht_box labels = ht_cut_bottom(&box, 18);
    scale axis = scale_for(histogram, box.w);
    draw_columns(canvas, box, distribution, axis, marker);
    for (ht_align align = HT_ALIGN_LEFT; align <= HT_ALIGN_RIGHT; align++) {
        unsigned bucket = HT_MIN(axis.first + axis.columns * axis.per_column * align / 2,
                                 HT_HISTOGRAM_BUCKETS - 1U);
        ht_draw_text(canvas, labels, ht_muted(canvas, HT_FONT_SMALL, align),
                     ht_voice_number(ht_viewer_voice(viewer), (double)ht_histogram_edge(bucket),
                                     analysis->cycles_per_ns));
    }
}

void ht_draw_histograms(ht_viewer *viewer, ht_canvas *canvas, ht_box box,
                        const ht_analysis *analysis) {
    static const ht_paint telling[] = {HT_PAINT_BUSY,    HT_PAINT_FULL_WAIT,
                                       HT_PAINT_LOADING, HT_PAINT_EMPTY_WAIT,
                                       HT_PAINT_IN_USE,  HT_PAINT_LOADING_BOUND};
    ht_statistics all = ht_statistics_of(ht_viewer_voice(viewer), analysis);
    const ht_distribution *shown[HT_COUNT(telling)],
        *past = all.distributions + all.distribution_count;
    size_t count = 0,
           most = (size_t)((box.w + HT_HISTOGRAM_GAP) / (HT_HISTOGRAM_WIDTH + HT_HISTOGRAM_GAP));
    for (size_t i = 0; i < HT_COUNT(telling) && count < most; i++) {
        const ht_distribution *first = all.distributions;
        while (first < past && first->paint != telling[i])
            first++;
        if (first < past)
            shown[count++] = first;
    }
    double width =
        floor(fmin((box.w + HT_HISTOGRAM_GAP) / (double)HT_MAX(count, 1U) - HT_HISTOGRAM_GAP,
                   2 * HT_HISTOGRAM_WIDTH));
    for (size_t i = 0; i < count; i++) {
        ht_draw_histogram(viewer, canvas, ht_cut_left(&box, width), analysis, *shown[i], NAN);
        ht_cut_left(&box, HT_HISTOGRAM_GAP);
    }
}
