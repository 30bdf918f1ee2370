// Distributions of waits and latencies, over every SM of the launch.
#ifndef HT_VIEWER_HISTOGRAMS_H
#define HT_VIEWER_HISTOGRAMS_H

#include "timeline/units.h"
#include "viewer.h"

enum {
    HT_HISTOGRAM_HEIGHT = 112
};

typedef struct ht_distribution {
    const char *title;
    const ht_histogram *histogram;
    ht_paint paint;
} ht_distribution;

// "1,024 cycles" or "602 ns", as the viewer is set.
ht_figure ht_format_cycles(const ht_viewer *viewer, const ht_analysis *analysis, double cycles);

// `marker` is a length in cycles to point at, or NAN.
void ht_draw_histogram(const ht_viewer *viewer, ht_canvas *canvas, ht_box box,
                       const ht_analysis *analysis, ht_distribution distribution, double marker);
// As many of the launch's as fit side by side, the most telling first.
void ht_draw_histograms(const ht_viewer *viewer, ht_canvas *canvas, ht_box box,
                        const ht_analysis *analysis);

#endif
