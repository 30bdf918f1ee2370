// The stretch of time in view. It stays inside its timeline, and can glide to a new place.
#ifndef HT_VIEWER_RANGE_H
#define HT_VIEWER_RANGE_H

#include <stdbool.h>

typedef struct ht_interval {
    double begin, end;
} ht_interval;

typedef struct ht_range {
    double limit;       // the timeline's end
    ht_interval shown;  // in this frame
    ht_interval target; // where it will come to rest
    ht_interval start;
    double progress; // from `start` to `target`, 0 to 1
} ht_range;

void ht_range_reset(ht_range *range, double limit);
void ht_range_jump(ht_range *range, ht_interval to);
void ht_range_fly(ht_range *range, ht_interval to);
// Keeps the time that lies `anchor` of the way across where it is. A factor below 1 zooms in.
void ht_range_zoom(ht_range *range, double anchor, double factor);
void ht_range_pan(ht_range *range, double widths);
// Flies, at the same zoom, only if none of the interval is in view.
void ht_range_reveal(ht_range *range, ht_interval interval);
// False once it is at rest.
bool ht_range_advance(ht_range *range, double seconds);

#endif
