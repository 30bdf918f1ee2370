// A row that is a quantity over time, and not a sequence of states: the bytes in flight.
#ifndef HT_TIMELINE_LEVELS_H
#define HT_TIMELINE_LEVELS_H

#include <stddef.h>
#include <stdint.h>

// It holds until the next one's time. The last is zero.
typedef struct ht_row_level {
    int64_t time;
    uint32_t measured; // bytes of loads that a blocked wait saw arrive
    uint32_t bounded;  // bytes of the others, which may have arrived already
} ht_row_level;

typedef struct ht_levels {
    ht_row_level *items;
    size_t count;
    uint32_t peak; // the bytes that fill the row's height
} ht_levels;

// Cuts [begin, end) into equal columns, and sets shares[2 * column] and the one after it to the
// column's mean of each kind, as parts of the peak.
void ht_levels_sample(const ht_levels *levels, double begin, double end, size_t columns,
                      float *shares);

#endif
