#include "timeline/bars.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK = 16,         // bars between two sets of running totals
    LONGEST_ROUND = 64, // in bars
    FEWEST_ROUNDS = 4,
    ROUNDS_MEASURED = 128,
    CROWDED_ROUNDS = 3, // to a column
    ROUNDS_PER_CELL = 6,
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

// Of the paints that come up in every round, a wait for data starts one; or else take the longest.
// Kernels and ranges have no beat: people point at single ones, so they stay where they are.
static void choose_beat(ht_bars *bars, const int64_t *times, const size_t *counts) {
    int64_t longest = 0;
    bars->beat = HT_PAINT_COUNT;
    for (size_t i = 0; i < bars->paint_count; i++) {
        ht_paint paint = bars->paints[i];
        int64_t time = paint == HT_PAINT_FULL_WAIT ? INT64_MAX : times[i];
        if (!ht_paint_is_named(paint) && counts[i] * LONGEST_ROUND >= bars->count &&
            time > longest) {
            longest = time;
            bars->beat = (uint8_t)paint;
        }
    }
}

static bool starts_round(const ht_bars *bars, size_t at) {
    const ht_bar *bar = &bars->items[at];
    return bar->paint == bars->beat &&
           (at == 0 || bar[-1].paint != bar->paint || bar[-1].end < bar->begin);
}

static int compare_lengths(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

// The upper quartile of some rounds in the middle of the row.
static void measure_round(ht_bars *bars) {
    int64_t lengths[ROUNDS_MEASURED], previous = -1;
    size_t count = 0;
    for (size_t at = bars->count / 4; at < bars->count && count < ROUNDS_MEASURED; at++) {
        if (!starts_round(bars, at))
            continue;
        if (previous >= 0)
            lengths[count++] = bars->items[at].begin - previous;
        previous = bars->items[at].begin;
    }
    qsort(lengths, count, sizeof *lengths, compare_lengths);
    bars->round = count >= FEWEST_ROUNDS ? lengths[count * 3 / 4] : 0;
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
    bars->edges = HT_NEW(arena, int64_t, bars->count / BLOCK + 1);
    bars->edges[0] = bars->count ? bars->items[0].begin : 0;
    int64_t running[HT_PAINT_COUNT] = {0};
    size_t counts[HT_PAINT_COUNT] = {0};
    for (size_t i = 0; i < bars->count; i++) {
        const ht_bar *bar = &bars->items[i];
        running[slots[bar->paint]] += bar->end - bar->begin;
        counts[slots[bar->paint]]++;
        if ((i + 1) % BLOCK == 0) {
            memcpy(&bars->totals[(i + 1) / BLOCK * width], running, width * sizeof *running);
            bars->edges[(i + 1) / BLOCK] = bar->end;
        }
    }
    choose_beat(bars, running, counts);
    measure_round(bars);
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

// The end of the bar before `at`, a multiple of BLOCK.
static double edge_before(const ht_bars *bars, size_t at) {
    int64_t edge = bars->edges[at / BLOCK];
    return (double)edge;
}

// The last block boundary at or after bar `at` that has only bars ending by `time` before it.
static size_t skip_blocks(const ht_bars *bars, size_t at, double time) {
    size_t stride = BLOCK;
    for (bool growing = true; stride >= BLOCK; stride = growing ? stride * 2 : stride / 2) {
        if (at + stride <= bars->count && edge_before(bars, at + stride) <= time)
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

// The first bar from `at` on that starts a round in [from, to], or `count`.
static size_t next_round(const ht_bars *bars, size_t at, double from, double to) {
    size_t near = at + BLOCK - at % BLOCK;
    if (near <= bars->count && edge_before(bars, near) <= from)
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
    if (edge >= column_end || widest == 0)
        return fmax(edge, column_end);
    size_t next = next_round(bars, (double)bar->begin > from ? at : at + 1, from, column_end);
    return next < bars->count ? (double)bars->items[next].begin : column_end;
}

// For a row with several rounds to a column, which it would take too long to read bar by bar. A
// cell is a run of blocks; only a block that holds a long bar is opened.
static void sample_by_blocks(const ht_bars *bars, const uint8_t *slots, double begin, double step,
                             size_t columns, float *shares) {
    size_t width = bars->paint_count, blocks = bars->count / BLOCK;
    double shortest = HT_MAX(step, (double)bars->round * ROUNDS_PER_CELL),
           longest = shortest + step;
    double per_tick = 1 / step, end = begin + step * (double)columns;
    const int64_t *edges = bars->edges;
    for (size_t first = ht_bars_find(bars, begin) / BLOCK, past;
         first <= blocks && (double)edges[first] < end; first = past) {
        for (past = first; past < blocks && (double)(edges[past] - edges[first]) < shortest &&
                           (double)(edges[past + 1] - edges[past]) <= longest;)
            past++;
        if (past == first) {
            past++;
            for (size_t i = first * BLOCK; i < HT_MIN(past * BLOCK, bars->count); i++) {
                const ht_bar *bar = &bars->items[i];
                float cell[HT_PAINT_COUNT] = {0};
                cell[slots[bar->paint]] = 1;
                spread(cell, width, ((double)bar->begin - begin) * per_tick,
                       ((double)bar->end - begin) * per_tick, columns, shares);
            }
            continue;
        }
        float cell[HT_PAINT_COUNT], scale = 1 / (float)(edges[past] - edges[first]);
        for (size_t i = 0; i < width; i++)
            cell[i] =
                (float)(bars->totals[past * width + i] - bars->totals[first * width + i]) * scale;
        spread(cell, width, ((double)edges[first] - begin) * per_tick,
               ((double)edges[past] - begin) * per_tick, columns, shares);
    }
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
    double round = (double)bars->round;
    if (round > 0 && round * CROWDED_ROUNDS <= step) {
        sample_by_blocks(bars, slots, begin, step, columns, shares);
        return;
    }
    double widest = round <= widest_round * step ? 2 * (round + step) : 0;
    double from = begin - widest; // so that the first round in view is whole
    size_t at = ht_bars_find(bars, from);
    at += at < bars->count && (double)bars->items[at].end <= from;
    while (from < end && at < bars->count) {
        double column = (from - begin) * per_tick;
        double column_end = begin + floor(column + 1.001) * step;
        double to = end_of_cell(bars, at, from, column_end, step, widest);
        if (!(to > from))
            return; // columns finer than a double can tell apart
        float cell[HT_PAINT_COUNT];
        memset(cell, 0, width * sizeof *cell);
        at = sample_column(bars, slots, at, from, to, cell);
        spread(cell, width, column, (to - begin) * per_tick, columns, shares);
        from = to;
    }
}
