#include "timeline/bars.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = 16,         // bars between two sets of running totals
    LONGEST_ROUND = 32, // in bars
};

static void list_paints(ht_bars *bars, const bool *present) {
    bars->paint_count = 0;
    for (unsigned paint = 0; paint < HT_PAINT_COUNT; paint++)
        if (present[paint])
            bars->paints[bars->paint_count++] = (uint8_t)paint;
}

static void number_paints(const ht_bars *bars, uint8_t slots[HT_PAINT_COUNT]) {
    memset(slots, 0, HT_PAINT_COUNT);
    for (uint32_t i = 0; i < bars->paint_count; i++)
        slots[bars->paints[i]] = (uint8_t)i;
}

void ht_bars_index(ht_bars *bars, ht_arena *arena) {
    if (bars->bins)
        return;
    bool present[HT_PAINT_COUNT] = {0};
    for (size_t i = 0; i < bars->count; i++)
        present[bars->items[i].paint] = true;
    list_paints(bars, present);

    uint8_t slots[HT_PAINT_COUNT];
    number_paints(bars, slots);
    size_t width = bars->paint_count;
    bars->totals = HT_NEW(arena, int64_t, (bars->count / BLOCK + 1) * width + 1);
    int64_t running[HT_PAINT_COUNT] = {0};
    size_t counts[HT_PAINT_COUNT] = {0};
    for (size_t i = 0; i < bars->count; i++) {
        const ht_bar *bar = &bars->items[i];
        running[slots[bar->paint]] += bar->end - bar->begin;
        counts[slots[bar->paint]]++;
        if ((i + 1) % BLOCK == 0)
            memcpy(&bars->totals[(i + 1) / BLOCK * width], running, width * sizeof *running);
    }
    // The beat is the longest of the paints that come up in every round.
    int64_t longest = 0;
    for (size_t i = 0; i < width; i++) {
        if (counts[i] * LONGEST_ROUND >= bars->count && running[i] > longest) {
            longest = running[i];
            bars->beat = bars->paints[i];
        }
    }
}

void ht_bars_set_bins(ht_bars *bars, const float *shares, uint32_t bin_count, int64_t end,
                      ht_arena *arena) {
    bool present[HT_PAINT_COUNT] = {0};
    for (size_t bin = 0; bin < bin_count; bin++)
        for (unsigned paint = 0; paint < HT_PAINT_COUNT; paint++)
            present[paint] |= shares[bin * HT_PAINT_COUNT + paint] > 0;
    list_paints(bars, present);

    bars->bins = HT_NEW(arena, float, (size_t)bin_count * bars->paint_count + 1);
    bars->bin_count = bin_count;
    bars->bins_end = HT_MAX(end, 1);
    for (size_t bin = 0; bin < bin_count; bin++)
        for (size_t i = 0; i < bars->paint_count; i++)
            bars->bins[bin * bars->paint_count + i] =
                shares[bin * HT_PAINT_COUNT + bars->paints[i]];
}

size_t ht_bars_find(const ht_bars *bars, double time) {
    size_t low = 0, high = bars->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((double)bars->items[middle].end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void sample_bins(const ht_bars *bars, double begin, double end, size_t columns,
                        float *shares) {
    size_t width = bars->paint_count;
    double bins_per_tick = (double)bars->bin_count / (double)bars->bins_end;
    double step = (end - begin) * bins_per_tick / (double)columns;
    for (size_t column = 0; column < columns; column++, shares += width) {
        double from = begin * bins_per_tick + (double)column * step;
        double to = HT_MIN(from + step, (double)bars->bin_count);
        for (from = HT_MAX(from, 0); from < to;) {
            size_t bin = (size_t)from;
            double stop = HT_MIN((double)(bin + 1), to);
            float weight = (float)((stop - from) / step);
            for (size_t i = 0; i < width; i++)
                shares[i] += weight * bars->bins[bin * width + i];
            from = stop;
        }
    }
}

// The last block boundary at or after bar `at` that has only bars ending by `time` before it.
static size_t skip_blocks(const ht_bars *bars, size_t at, double time) {
    size_t stride = BLOCK;
    for (bool growing = true; stride >= BLOCK; stride = growing ? stride * 2 : stride / 2) {
        if (at + stride <= bars->count && (double)bars->items[at + stride - 1].end <= time)
            at += stride;
        else
            growing = false;
    }
    return at;
}

// Adds the time that bars from `at` on spend in [from, to). Returns the first that outlasts it.
static size_t sample_column(const ht_bars *bars, const uint8_t *slots, size_t at, double from,
                            double to, float *shares) {
    double scale = 1 / (to - from);
    while (at < bars->count) {
        const ht_bar *bar = &bars->items[at];
        double begin = (double)bar->begin, end = (double)bar->end;
        if (begin >= to)
            break;
        size_t past = at % BLOCK == 0 && begin >= from ? skip_blocks(bars, at, to) : at;
        if (past > at) {
            const int64_t *before = &bars->totals[at / BLOCK * bars->paint_count];
            const int64_t *after = &bars->totals[past / BLOCK * bars->paint_count];
            for (uint32_t i = 0; i < bars->paint_count; i++)
                shares[i] += (float)((double)(after[i] - before[i]) * scale);
            at = past;
            continue;
        }
        shares[slots[bar->paint]] += (float)((HT_MIN(end, to) - HT_MAX(begin, from)) * scale);
        if (end > to)
            break;
        at++;
    }
    return at;
}

void ht_bars_sample(const ht_bars *bars, double begin, double end, size_t columns, float *shares) {
    memset(shares, 0, columns * bars->paint_count * sizeof *shares);
    if (!(end > begin) || columns == 0)
        return;
    if (bars->bins) {
        sample_bins(bars, begin, end, columns, shares);
        return;
    }
    uint8_t slots[HT_PAINT_COUNT];
    number_paints(bars, slots);
    double step = (end - begin) / (double)columns, from = begin;
    size_t at = ht_bars_find(bars, begin);
    for (size_t column = 0; column < columns && at < bars->count; column++) {
        double to = begin + (double)(column + 1) * step;
        if (to > from)
            at = sample_column(bars, slots, at, from, to, &shares[column * bars->paint_count]);
        from = to;
    }
}

static bool starts_round(const ht_bars *bars, size_t at) {
    const ht_bar *bar = &bars->items[at];
    return bar->paint == bars->beat &&
           (at == 0 || bar[-1].paint != bar->paint || bar[-1].end < bar->begin);
}

// The first bar from `at` on that starts a round in [from, to], or `count`.
static size_t next_round(const ht_bars *bars, size_t at, double from, double to) {
    size_t near = at + BLOCK - at % BLOCK;
    if (near <= bars->count && (double)bars->items[near - 1].end <= from)
        at = skip_blocks(bars, near, from);
    while (at < bars->count && (double)bars->items[at].begin < from)
        at++;
    for (size_t past = HT_MIN(at + LONGEST_ROUND, bars->count);
         at < past && (double)bars->items[at].begin <= to; at++)
        if (starts_round(bars, at))
            return at;
    return bars->count;
}

// Adds shares that hold from column `from` to column `to`, which need not be whole.
static void spread(const float *cell, size_t width, double from, double to, size_t columns,
                   float *shares) {
    to = HT_MIN(to, (double)columns);
    for (from = HT_MAX(from, 0); from < to;) {
        size_t column = (size_t)from;
        double stop = HT_MIN((double)(column + 1), to);
        float weight = (float)(stop - from);
        for (size_t i = 0; i < width; i++)
            shares[column * width + i] += weight * cell[i];
        from = stop;
    }
}

// Where the stretch of even shares that starts at `from` ends: after whole rounds if one starts
// there, and else with the bar, or the column, or at the next round.
static double end_of_cell(const ht_bars *bars, size_t at, double from, double column_end,
                          double step, double widest) {
    const ht_bar *bar = &bars->items[at];
    if ((double)bar->begin == from && starts_round(bars, at)) {
        size_t next = next_round(bars, at + 1, from + step, from + widest);
        if (next < bars->count)
            return (double)bars->items[next].begin;
    }
    double edge = (double)((double)bar->begin > from ? bar->begin : bar->end);
    if (edge >= column_end)
        return edge;
    size_t next = next_round(bars, (double)bar->begin > from ? at : at + 1, from, column_end);
    return next < bars->count ? (double)bars->items[next].begin : column_end;
}

void ht_bars_sample_evenly(const ht_bars *bars, double begin, double end, size_t columns,
                           double widest_round, float *shares) {
    if (bars->bins || !(end > begin) || columns == 0) {
        ht_bars_sample(bars, begin, end, columns, shares);
        return;
    }
    size_t width = bars->paint_count;
    memset(shares, 0, columns * width * sizeof *shares);
    uint8_t slots[HT_PAINT_COUNT];
    number_paints(bars, slots);
    double step = (end - begin) / (double)columns, per_tick = 1 / step;
    double from = begin - widest_round * step; // so that the first round in view is whole
    size_t at = ht_bars_find(bars, from);
    at += at < bars->count && (double)bars->items[at].end <= from;
    while (from < end && at < bars->count) {
        double column = (from - begin) * per_tick;
        double column_end = begin + floor(column + 1.001) * step;
        double to = end_of_cell(bars, at, from, column_end, step, widest_round * step);
        if (!(to > from))
            return; // columns finer than a double can tell apart
        float cell[HT_PAINT_COUNT];
        memset(cell, 0, width * sizeof *cell);
        at = sample_column(bars, slots, at, from, to, cell);
        spread(cell, width, column, (to - begin) * per_tick, columns, shares);
        from = to;
    }
}
