// What is said of two launches side by side.
#ifndef HT_PANELS_CHANGES_H
#define HT_PANELS_CHANGES_H

#include "panels/voice.h"
#include "summary/comparison.h"

typedef struct ht_cause_change {
    ht_paint paint;
    const char *before, *after, *change;
} ht_cause_change;

typedef struct ht_changes {
    const char *headline;  // "1.45× faster: 300.1 µs → 207.0 µs (−31.0%)", or "After hung"
    const char *brief;     // "−31.0%", or "After hung"
    const char *basis;     // "medians of 9 untraced launches", or ""
    ht_shares bars[2];     // before and after; an amount is a part of the longer one
    ht_cause_change *rows; // of an SM's time, the largest change first
    size_t row_count;
    const char *note; // why there are no rows, or NULL
} ht_changes;

ht_changes ht_changes_of(ht_voice voice, const ht_compared_kernel *pair);

#endif
