// Thinning a timeline bounds its size, and keeps its totals, its long stalls and its focus.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "render/html/thin.h"

enum {
    BARS = 90000,
    MOST = 6000,
    STALL_BAR = 70001,
    STALL_LENGTH = 5000,
    FOCUS_BAR = 20000,
};

typedef struct fixture {
    ht_bar bars[BARS];
    ht_row row;
    ht_timeline timeline;
    int64_t totals[HT_PAINT_COUNT], focus;
} fixture;

static fixture *make_loop(void) {
    static const ht_paint paints[] = {HT_PAINT_WGMMA_ISSUE, HT_PAINT_RUNNING, HT_PAINT_FULL_WAIT};
    static fixture loop;
    int64_t time = 0;
    loop.row = (ht_row){.bars = {.items = loop.bars, .count = BARS, .paint_count = 3}};
    loop.timeline = (ht_timeline){.rows = &loop.row, .row_count = 1};
    for (size_t i = 0; i < HT_COUNT(paints); i++)
        loop.totals[paints[i]] = 0;
    for (uint32_t i = 0; i < BARS; i++) {
        int64_t length = i == STALL_BAR ? STALL_LENGTH : 10 + i * 7 % 90;
        loop.bars[i] =
            (ht_bar){.begin = time, .end = time + length, .item = i, .paint = paints[i % 3]};
        loop.totals[paints[i % 3]] += length;
        time += length + i % 2;
    }
    loop.focus = loop.bars[FOCUS_BAR].begin;
    return &loop;
}

static void small_timeline_is_untouched(void **state) {
    (void)state;
    fixture *loop = make_loop();
    assert_false(ht_thin_timeline(&loop->timeline, BARS, 0));
    assert_int_equal(loop->row.bars.count, BARS);
}

static void size_is_bounded_and_totals_are_kept(void **state) {
    (void)state;
    fixture *loop = make_loop();
    assert_true(ht_thin_timeline(&loop->timeline, MOST, loop->focus));
    assert_in_range(loop->row.bars.count, MOST / 2, MOST * 11 / 10);
    for (size_t i = 0; i < loop->row.bars.count; i++) {
        assert_true(i == 0 || loop->bars[i].begin >= loop->bars[i - 1].end);
        loop->totals[loop->bars[i].paint] -= loop->bars[i].end - loop->bars[i].begin;
    }
    for (size_t paint = 0; paint < HT_PAINT_COUNT; paint++)
        assert_int_equal(loop->totals[paint], 0);
}

static void long_stall_and_focus_stay_exact(void **state) {
    (void)state;
    fixture *loop = make_loop();
    ht_bar stall = loop->bars[STALL_BAR];
    ht_thin_timeline(&loop->timeline, MOST, loop->focus);
    const ht_bar *found = &loop->bars[ht_bars_find(&loop->row.bars, (double)stall.begin + 1)];
    assert_memory_equal(found, &stall, sizeof stall);
    assert_int_equal(found[1].flags, HT_BAR_MERGED);
    found = &loop->bars[ht_bars_find(&loop->row.bars, (double)loop->focus + 1)];
    for (int i = -MOST / 5; i <= MOST / 5; i++)
        assert_int_equal(found[i].item, FOCUS_BAR + i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_timeline_is_untouched),
        cmocka_unit_test(size_is_bounded_and_totals_are_kept),
        cmocka_unit_test(long_stall_and_focus_stay_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
