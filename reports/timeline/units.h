// Figures as the pictures write them. NAN comes out as a dash.
#ifndef HT_TIMELINE_UNITS_H
#define HT_TIMELINE_UNITS_H

#include "base/numbers.h"
#include "timeline/timeline.h"

#define HT_LEAST_SHOWN_PCT 0.05 // any less would read 0.0%

ht_figure ht_format_count(double count); // "12,345"
ht_figure ht_format_brief(double count); // "12.3k"
ht_figure ht_format_bytes(double bytes); // "1.50 MiB"
ht_figure ht_format_ns(double ns);       // "12.3 µs"
ht_figure ht_format_percent(double percent);
// "12,345 cycles", or a time if the ticks are no cycles or `in_ns` is set.
ht_figure ht_format_ticks(const ht_timeline *timeline, double ticks, bool in_ns);
// A time on an axis that is labelled every `step` ns and goes up to `largest`.
ht_figure ht_format_axis_ns(double ns, double step, double largest);

// The smallest of 1, 2, 5, 10, 20, ... that is at least `least`.
double ht_round_step(double least);

#endif
