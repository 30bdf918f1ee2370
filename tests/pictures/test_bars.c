// The level of detail, against plain sums, and the way figures are written.
#include <math.h>

#include "format/check.h"
#include "timeline/builder.h"
#include "timeline/units.h"

enum {
    COLUMNS = 200
};

#define STALL ((ht_paint)(HT_PAINT_FIRST_CAUSE + HT_CAUSE_MEMORY_BOUND))

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

// Three paints and some gaps, with lengths over four orders of magnitude.
static ht_timeline *random_row(size_t count) {
    static const ht_paint paints[] = {HT_PAINT_BUSY, HT_PAINT_RUNNING, STALL};
    ht_builder builder = ht_builder_start(1, 1);
    ht_builder_row(&builder, HT_ROW_TENSOR, HT_NONE, "", "");
    uint32_t seed = 7;
    int64_t time = 0;
    for (size_t i = 0; i < count; i++) {
        time += next_random(&seed) % 5 == 0 ? next_random(&seed) % 40 : 0;
        int64_t length = 1 + next_random(&seed) % (next_random(&seed) % 200 == 0 ? 20000 : 30);
        ht_builder_bar(&builder, 0,
                       ht_bar_plain(time, time + length, paints[next_random(&seed) % 3]));
        time += length;
    }
    builder.timeline->end = time;
    return ht_builder_finish(&builder);
}

// Rounds of `busy` and `stall` ticks; the middle one stalls for `long_stall`.
static ht_timeline *loop_row(int rounds, int64_t busy, int64_t stall, int64_t long_stall) {
    ht_builder builder = ht_builder_start(1, 1);
    ht_builder_row(&builder, HT_ROW_TENSOR, HT_NONE, "", "");
    int64_t time = 0;
    for (int i = 0; i < rounds; i++) {
        int64_t end = time + busy + (i == rounds / 2 ? long_stall : stall);
        ht_builder_bar(&builder, 0, ht_bar_plain(time, time + busy, HT_PAINT_BUSY));
        ht_builder_bar(&builder, 0, ht_bar_plain(time + busy, end, STALL));
        time = end;
    }
    builder.timeline->end = time;
    return ht_builder_finish(&builder);
}

static double plain_share(const ht_bars *bars, ht_paint paint, double begin, double end) {
    double total = 0;
    for (const ht_bar *bar = bars->items; bar < bars->items + bars->count; bar++)
        if (bar->paint == paint)
            total += fmax(fmin((double)bar->end, end) - fmax((double)bar->begin, begin), 0);
    return total / (end - begin);
}

static void every_zoom_gives_exact_shares(void **state) {
    (void)state;
    ht_timeline *timeline = random_row(20000);
    const ht_bars *bars = &timeline->rows[0].bars;
    float shares[COLUMNS * 3];
    for (int zoom = 0; zoom < 9; zoom++) {
        double width = 1.2 * (double)timeline->end / pow(4, zoom);
        double begin = (double)timeline->end * 0.47 - width / 2, step = width / COLUMNS;
        ht_bars_sample(bars, begin, begin + width, COLUMNS, shares);
        for (size_t i = 0; i < HT_COUNT(shares); i++) {
            size_t column = i / 3;
            double from = begin + (double)column * step;
            assert_float_equal(shares[i], plain_share(bars, bars->paints[i % 3], from, from + step),
                               1e-4);
        }
    }
    ht_timeline_free(timeline);
}

static void evening_out_keeps_every_paints_total(void **state) {
    (void)state;
    for (size_t count = 10; count <= 100000; count *= 10) {
        ht_timeline *timeline = random_row(count);
        const ht_bars *bars = &timeline->rows[0].bars;
        float shares[COLUMNS * 3];
        ht_bars_sample_evenly(bars, 0, (double)timeline->end, COLUMNS, 9, shares);
        for (size_t paint = 0; paint < bars->paint_count; paint++) {
            double sum = 0;
            for (size_t column = 0; column < COLUMNS; column++)
                sum += shares[column * bars->paint_count + paint];
            assert_float_equal(sum / COLUMNS,
                               plain_share(bars, bars->paints[paint], 0, (double)timeline->end),
                               1e-4);
        }
        ht_timeline_free(timeline);
    }
}

static void a_loop_near_a_pixel_long_has_no_moire(void **state) {
    (void)state;
    for (int rounds = 30; rounds < 2000; rounds = rounds * 3 / 2) {
        ht_timeline *timeline = loop_row(rounds, 700, 300, 300);
        float shares[COLUMNS * 2];
        ht_bars_sample_evenly(&timeline->rows[0].bars, 0, (double)timeline->end, COLUMNS, 9,
                              shares);
        for (size_t column = 0; column < COLUMNS - 9; column++) // the last round has no next one
            assert_float_equal(shares[column * 2 + 1], 0.3, 1e-3);
        ht_timeline_free(timeline);
    }
}

static void one_long_stall_and_many_short_ones_both_show(void **state) {
    (void)state;
    ht_timeline *timeline = loop_row(500000, 980, 20, 8000000);
    float shares[COLUMNS * 2];
    ht_bars_sample_evenly(&timeline->rows[0].bars, 0, (double)timeline->end, COLUMNS, 9, shares);
    assert_float_equal(shares[10 * 2 + 1], 0.02, 1e-4);
    assert_true(shares[COLUMNS / 2 * 2 + 1] > 0.75); // it is three columns long
    ht_timeline_free(timeline);
}

static void bins_are_resampled_by_overlap(void **state) {
    (void)state;
    float bins[2 * HT_PAINT_COUNT] = {[HT_PAINT_BUSY] = 1, [HT_PAINT_COUNT + STALL] = 1},
                   shares[4 * 2];
    ht_arena arena = {0};
    ht_bars bars = {0};
    ht_bars_set_bins(&bars, bins, 2, 300, &arena);
    ht_bars_sample(&bars, 0, 400, 4, shares);
    const float expected[] = {1, 0, 0.5F, 0.5F, 0, 1, 0, 0};
    for (size_t i = 0; i < HT_COUNT(expected); i++)
        assert_float_equal(shares[i], expected[i], 1e-6);
    ht_arena_free(&arena);
}

static void figures_read_well(void **state) {
    (void)state;
    assert_string_equal(ht_format_count(-1234567).text, "-1,234,567");
    assert_string_equal(ht_format_count(NAN).text, "–");
    assert_string_equal(ht_format_brief(999999).text, "1.00M");
    assert_string_equal(ht_format_bytes(1536).text, "1.50 KiB");
    assert_string_equal(ht_format_ns(12345).text, "12.3 µs");
    assert_string_equal(ht_format_percent(0.01).text, "<0.1%");
    assert_string_equal(ht_format_axis_ns(12.0000005e9, 500, 13e9).text, "12.0000005 s");
    assert_float_equal(ht_round_step(2100), 5000, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_zoom_gives_exact_shares),
        cmocka_unit_test(evening_out_keeps_every_paints_total),
        cmocka_unit_test(a_loop_near_a_pixel_long_has_no_moire),
        cmocka_unit_test(one_long_stall_and_many_short_ones_both_show),
        cmocka_unit_test(bins_are_resampled_by_overlap),
        cmocka_unit_test(figures_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
