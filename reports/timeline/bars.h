// The bars of one row, and their level of detail. Nothing is dropped when zooming out: a pixel gets
// the exact share of its time that each paint takes, at a cost that hardly grows with the count.
#ifndef HT_TIMELINE_BARS_H
#define HT_TIMELINE_BARS_H

#include "base/arena.h"
#include "timeline/palette.h"

#define HT_BAR_NO_SITE UINT16_MAX

enum {
    HT_BAR_BEGIN_INFERRED = 1 << 0, // that edge is drawn dashed
    HT_BAR_END_INFERRED = 1 << 1,
    HT_BAR_UNFINISHED = 1 << 2,
    HT_BAR_BLOCKED = 1 << 3, // a wait that did not pass straight through
    HT_BAR_WORST = 1 << 4,   // the bubble that its cause's finding leads to
    HT_BAR_MERGED = 1 << 7,  // the total time of several short bars of its paint
};

typedef struct ht_bar {
    int64_t begin, end; // in the timeline's ticks
    uint32_t label;     // index into ht_timeline.labels; label 0 is ""
    uint32_t item;      // see ht_row_kind; or HT_NONE
    uint32_t barrier;   // as in ht_event.operand, or HT_NONE
    uint16_t site;      // in the launch's kernel, or HT_BAR_NO_SITE
    uint8_t paint;      // an ht_paint
    uint8_t flags;
} ht_bar;

// Holds either bars or, where only shares of time are known, bins.
typedef struct ht_bars {
    ht_bar *items; // ascending, never overlapping
    size_t count;
    uint8_t paints[HT_PAINT_COUNT]; // those that occur, ascending
    uint32_t paint_count;
    int64_t *totals; // each paint's running time, every few bars
    int64_t *edges;  // the times at which those hold
    uint8_t beat;    // the paint whose return marks one round of a loop
    int64_t round;   // the usual length of one, or 0

    float *bins; // [bin * paint_count + i], equal parts of ticks 0 to bins_end
    uint32_t bin_count;
    int64_t bins_end;
} ht_bars;

// Call once the items are in place.
void ht_bars_index(ht_bars *bars, ht_arena *arena);
// Makes the bins from shares[bin * HT_PAINT_COUNT + paint].
void ht_bars_set_bins(ht_bars *bars, const float *shares, uint32_t bin_count, int64_t end,
                      ht_arena *arena);

// The first bar that ends at or after `time`, or `count`.
size_t ht_bars_find(const ht_bars *bars, double time);

// Cuts [begin, end) into equal columns, and sets shares[column * paint_count + i] to the part of
// the column that paints[i] takes, from 0 to 1.
void ht_bars_sample(const ht_bars *bars, double begin, double end, size_t columns, float *shares);

// The same for drawing. A loop whose rounds are about a pixel long would show as moiré. So if they
// usually take up to `widest_round` columns, each is spread evenly over its own. Each paint keeps
// its total, and a round much longer than usual is left as it is.
void ht_bars_sample_evenly(const ht_bars *bars, double begin, double end, size_t columns,
                           double widest_round, float *shares);

#endif
