// Where a chart's rows and times fall on a canvas.
#ifndef HT_TIMELINE_DRAW_GEOMETRY_H
#define HT_TIMELINE_DRAW_GEOMETRY_H

#include "timeline/draw/canvas.h"
#include "timeline/timeline.h"

enum {
    HT_CHART_GUTTER = 176,
    HT_CHART_AXIS_HEIGHT = 22,
    HT_WHISKER_LANES = 3,
    HT_WHISKER_LANE = 5 // its height
};

typedef struct ht_chart {
    const ht_timeline *timeline;
    ht_box box;        // of the labels and the bars
    double begin, end; // the ticks in view
    bool in_ns;
    const bool *folded; // by row, in an interactive chart; NULL folds them as they start
    double stretch;     // of the rows' heights
    double scroll;
    ht_box *rows; // from ht_chart_place: each row's bars, with no height if it is folded away
    double content_height;
} ht_chart;

// Fills in `rows` and `content_height`.
void ht_chart_place(ht_chart *chart, ht_arena *arena);
// Stretches the rows to fill the box's height, within limits, and places them.
void ht_chart_fit(ht_chart *chart, double least_stretch, double most_stretch, ht_arena *arena);

ht_box ht_chart_plot(const ht_chart *chart); // the box without the labels
double ht_chart_x(const ht_chart *chart, double time);
double ht_chart_time(const ht_chart *chart, double x);
uint32_t ht_chart_row_at(const ht_chart *chart, double y); // or HT_NONE
// At least a pixel wide, and cut to a little more than the plot.
ht_box ht_chart_stretch_box(const ht_chart *chart, uint32_t row, double begin, double end);
bool ht_row_can_fold(const ht_timeline *timeline, uint32_t row);
bool ht_chart_is_folded(const ht_chart *chart, uint32_t row);
bool ht_row_has_whiskers(const ht_timeline *timeline, uint32_t row);

#endif
