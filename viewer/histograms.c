#include "histograms.h"

#include <math.h>

#include "widgets.h"

enum {
    NARROWEST = 210,
    GAP = 28,
    COLUMN_WIDTH = 5
};

ht_figure ht_format_cycles(const ht_viewer *viewer, const ht_analysis *analysis, double cycles) {
    ht_timeline axis = {.ticks_are_cycles = true, .ns_per_tick = 1 / analysis->cycles_per_ns};
    return ht_format_ticks(&axis, cycles, viewer->in_ns);
}

static ht_figure brief(const ht_viewer *viewer, const ht_analysis *analysis, double cycles) {
    return viewer->in_ns ? ht_format_ns(cycles / analysis->cycles_per_ns) : ht_figure_count(cycles);
}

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
    const ht_histogram *histogram = distribution.histogram;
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

void ht_draw_histogram(const ht_viewer *viewer, ht_canvas *canvas, ht_box box,
                       const ht_analysis *analysis, ht_distribution distribution, double marker) {
    const ht_histogram *histogram = distribution.histogram;
    ht_box line = ht_cut_top(&box, 18);
    ht_cut_right(&line, ht_draw_textf(canvas, line, ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_RIGHT),
                                      "n = %s", ht_figure_count((double)histogram->count).text) +
                            6);
    ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT), distribution.title);
    ht_draw_textf(canvas, ht_cut_top(&box, 16), ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_LEFT),
                  "p50 %s, p99 %s",
                  brief(viewer, analysis, ht_histogram_quantile(histogram, 0.5)).text,
                  brief(viewer, analysis, ht_histogram_quantile(histogram, 0.99)).text);
    ht_cut_top(&box, 4);
    ht_box labels = ht_cut_bottom(&box, 18);
    scale axis = scale_for(histogram, box.w);
    draw_columns(canvas, box, distribution, axis, marker);
    for (ht_align align = HT_ALIGN_LEFT; align <= HT_ALIGN_RIGHT; align++) {
        unsigned bucket = HT_MIN(axis.first + axis.columns * axis.per_column * align / 2,
                                 HT_HISTOGRAM_BUCKETS - 1U);
        ht_draw_text(canvas, labels, ht_muted(canvas, HT_FONT_SMALL, align),
                     brief(viewer, analysis, (double)ht_histogram_edge(bucket)).text);
    }
}

void ht_draw_histograms(const ht_viewer *viewer, ht_canvas *canvas, ht_box box,
                        const ht_analysis *analysis) {
    const ht_ring *ring = analysis->ring_count ? analysis->rings : NULL;
    const ht_distribution all[] = {
        {"Step", &analysis->step_cycles, HT_PAINT_BUSY},
        {"Wait for data", &analysis->state_cycles[HT_STATE_FULL_WAIT], HT_PAINT_FULL_WAIT},
        {"Load latency", ring ? &ring->latency : NULL, HT_PAINT_LOADING},
        {"Wait for a free stage", &analysis->state_cycles[HT_STATE_EMPTY_WAIT],
         HT_PAINT_EMPTY_WAIT},
        {"Stage held", ring ? &ring->hold : NULL, HT_PAINT_IN_USE},
        {"Bubble", analysis->verdict ? &analysis->bubble_cycles : NULL,
         HT_PAINT_FIRST_CAUSE + HT_CAUSE_SHALLOW_RING},
        {"Latency, upper bound", ring ? &ring->latency_bound : NULL, HT_PAINT_LOADING_BOUND},
    };
    ht_distribution shown[HT_COUNT(all)];
    size_t count = 0;
    for (size_t i = 0; i < HT_COUNT(all) && (double)(count + 1) * (NARROWEST + GAP) <= box.w + GAP;
         i++)
        if (all[i].histogram && all[i].histogram->count)
            shown[count++] = all[i];
    double width = floor(fmin((box.w + GAP) / (double)HT_MAX(count, 1U) - GAP, 2 * NARROWEST));
    for (size_t i = 0; i < count; i++) {
        ht_draw_histogram(viewer, canvas, ht_cut_left(&box, width), analysis, shown[i], NAN);
        ht_cut_left(&box, GAP);
    }
}
