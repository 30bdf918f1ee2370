#include "range.h"

#include <math.h>

#define NARROWEST_TICKS 16.0
#define FLIGHT_SECONDS 0.25

static double width_of(ht_interval interval) {
    return interval.end - interval.begin;
}

static double middle_of(ht_interval interval) {
    return (interval.begin + interval.end) / 2;
}

static double allowed_width(const ht_range *range, double width) {
    // Far into a long program, doubles run out of digits before ticks do.
    return fmin(fmax(width, fmax(NARROWEST_TICKS, range->limit * 1e-12)), range->limit);
}

static ht_interval confine(const ht_range *range, double middle, double width) {
    width = allowed_width(range, width);
    double begin = fmax(fmin(middle - width / 2, range->limit - width), 0);
    return (ht_interval){begin, begin + width};
}

void ht_range_reset(ht_range *range, double limit) {
    range->limit = fmax(limit, 1);
    ht_range_jump(range, (ht_interval){0, range->limit});
}

void ht_range_fly(ht_range *range, ht_interval to) {
    range->start = range->shown;
    range->target = confine(range, middle_of(to), width_of(to));
    range->progress = 0;
}

void ht_range_jump(ht_range *range, ht_interval to) {
    ht_range_fly(range, to);
    ht_range_advance(range, FLIGHT_SECONDS);
}

void ht_range_zoom(ht_range *range, double anchor, double factor) {
    double time = range->shown.begin + anchor * width_of(range->shown);
    double width = allowed_width(range, width_of(range->shown) * factor);
    ht_range_jump(range, (ht_interval){time - anchor * width, time + (1 - anchor) * width});
}

void ht_range_pan(ht_range *range, double widths) {
    double shift = widths * width_of(range->shown);
    ht_range_jump(range, (ht_interval){range->shown.begin + shift, range->shown.end + shift});
}

void ht_range_reveal(ht_range *range, ht_interval interval) {
    if (interval.end > range->target.begin && interval.begin < range->target.end)
        return;
    double half = width_of(range->target) / 2;
    double middle = width_of(interval) < half ? middle_of(interval) : interval.begin;
    ht_range_fly(range, (ht_interval){middle - half, middle + half});
}

bool ht_range_advance(ht_range *range, double seconds) {
    if (range->progress >= 1)
        return false;
    range->progress = fmin(range->progress + seconds / FLIGHT_SECONDS, 1);
    if (range->progress >= 1) {
        range->shown = range->target;
        return true;
    }
    // The width changes by equal factors, and the middle moves in step with it, which keeps the
    // destination in view all the way.
    double eased = range->progress * range->progress * (3 - 2 * range->progress);
    double from = width_of(range->start), to = width_of(range->target);
    double width = from * pow(to / from, eased);
    double along = fabs(to - from) > 0.01 * from ? (width - from) / (to - from) : eased;
    double middle =
        middle_of(range->start) + along * (middle_of(range->target) - middle_of(range->start));
    range->shown = confine(range, middle, width);
    return true;
}
