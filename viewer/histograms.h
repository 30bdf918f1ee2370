// Distributions of waits and latencies, over every SM of the launch.
#ifndef HT_VIEWER_HISTOGRAMS_H
#define HT_VIEWER_HISTOGRAMS_H

#include "panels/statistics.h"
#include "viewer.h"

enum {
    HT_HISTOGRAM_HEIGHT = 112,
    HT_HISTOGRAM_WIDTH = 256, // at least
    HT_HISTOGRAM_GAP = 28
};

// `marker` is a length in cycles to point at, or NAN.
void ht_draw_histogram(ht_viewer *viewer, ht_canvas *canvas, ht_box box,
                       const ht_analysis *analysis, ht_distribution distribution, double marker);
// As many of the launch's as fit side by side, the most telling first.
void ht_draw_histograms(ht_viewer *viewer, ht_canvas *canvas, ht_box box,
                        const ht_analysis *analysis);

#endif
