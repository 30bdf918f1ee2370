// The parts of a picture around its charts. Those given a `room` take theirs off its top.
#ifndef HT_TIMELINE_DRAW_SUMMARY_H
#define HT_TIMELINE_DRAW_SUMMARY_H

#include "panels/launch.h"
#include "timeline/draw/chart.h"

// The kernel's name and shape, its duration and the verdict.
void ht_draw_verdict(ht_canvas *canvas, ht_box *room, const ht_analysis *analysis);

double ht_shares_total(ht_shares shares);
// As one bar across `box`. If `segments` is given, it receives a box for each share.
void ht_draw_share_bar(ht_canvas *canvas, ht_box box, ht_shares shares, ht_box *segments);

void ht_draw_chart_title(ht_canvas *canvas, ht_box *room, const char *title, const char *caption);

// A zeroed ht_legend is empty.
typedef struct ht_legend {
    bool paints[HT_PAINT_COUNT];
    bool inferred;
} ht_legend;

void ht_legend_add(ht_legend *legend, const ht_timeline *timeline);
double ht_legend_height(ht_canvas *canvas, double width, const ht_legend *legend);
void ht_draw_legend(ht_canvas *canvas, ht_box box, const ht_legend *legend);

#endif
