// One row of a chart.
#ifndef HT_TIMELINE_DRAW_ROW_H
#define HT_TIMELINE_DRAW_ROW_H

#include "timeline/draw/geometry.h"

// Bars alone, for [begin, end).
void ht_draw_bars(ht_canvas *canvas, ht_box box, const ht_bars *bars, double begin, double end);
void ht_draw_thin_bars(ht_canvas *canvas, ht_box box, const ht_bars *bars, double begin,
                       double end);
// A row's bars with their labels, edges and marks.
void ht_chart_draw_row(ht_canvas *canvas, const ht_chart *chart, uint32_t index);

#endif
