// A timeline drawn on a canvas: labels on the left, bars on the right.
#ifndef HT_TIMELINE_DRAW_CHART_H
#define HT_TIMELINE_DRAW_CHART_H

#include "timeline/draw/row.h"

// The axis goes in a strip as wide as the chart.
void ht_chart_draw_axis(ht_canvas *canvas, const ht_chart *chart, ht_box strip);
void ht_chart_draw(ht_canvas *canvas, const ht_chart *chart);
void ht_chart_draw_chain(ht_canvas *canvas, const ht_chart *chart, uint32_t chain);

#endif
