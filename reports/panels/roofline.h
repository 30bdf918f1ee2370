// A launch against the card's limits: the time that each needs, and the roofline.
#ifndef HT_PANELS_ROOFLINE_H
#define HT_PANELS_ROOFLINE_H

#include "diagnose/analysis.h"
#include "panels/voice.h"

// Measured is solid; estimated is hollow or dashed; unknown is hatched.
typedef struct ht_plot_key {
    ht_paint paint;
    ht_certainty certainty;
    const char *label, *text;
} ht_plot_key;

// Places are from 0 to 1, rightwards and upwards, and both axes are logarithmic.
typedef struct ht_plot_line {
    ht_plot_key key;
    double from[2], to[2];
} ht_plot_line;

typedef struct ht_plot_point {
    ht_plot_key key;
    double at[2];
    double radius; // in pixels; a later point is smaller, since two can fall together
} ht_plot_point;

typedef struct ht_plot_tick {
    double at;
    const char *label;
} ht_plot_tick;

typedef struct ht_limit_bar {
    ht_plot_key key;
    double part; // of the launch's time
    bool is_floor;
} ht_limit_bar;

// A launch with no verdict has none of these.
typedef struct ht_roofline_plot {
    ht_limit_bar *limits; // the launch itself, and then each limit
    ht_plot_line *lines;
    ht_plot_point *points;
    ht_plot_tick *across, *up; // in FLOP a byte, and in TFLOP/s
    size_t limit_count, line_count, point_count, across_count, up_count;
    const char *note; // on what is not in the plot, or NULL
} ht_roofline_plot;

ht_roofline_plot ht_roofline_of(ht_voice voice, const ht_analysis *analysis);

#endif
