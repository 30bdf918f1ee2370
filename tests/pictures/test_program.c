// Where the program's view opens, and how long names are shortened. The programs are synthetic.
#include <math.h>

#include "format/check.h"
#include "timeline/briefs.h"
#include "timeline/program_opening.h"

enum {
    KERNEL_NS = 20000,
    GAP_NS = 2000,
};

typedef struct program {
    ht_builder builder;
    int64_t now;
} program;

static program new_program(void) {
    program made = {ht_builder_start(1, NAN), 0};
    ht_builder_row(&made.builder, HT_ROW_STREAM, HT_NONE, "", "");
    return made;
}

static void launch(program *run, const char *name, int number, int64_t pause) {
    ht_bar bar = ht_bar_plain(run->now + pause, run->now + pause + KERNEL_NS, HT_PAINT_KERNEL);
    bar.label = ht_builder_label(&run->builder, "%s %d", name, number);
    ht_builder_bar(&run->builder, 0, bar);
    run->builder.timeline->end = run->now = bar.end;
}

// Frees the program.
static void assert_opens_on(program *run, size_t count, const char *first_label) {
    ht_open_program(&run->builder, 0, 0, NULL);
    ht_timeline *timeline = ht_builder_finish(&run->builder);
    const ht_bars *bars = &timeline->rows[0].bars;
    int64_t length = (int64_t)count * (KERNEL_NS + GAP_NS);
    assert_in_range(timeline->opening_end - timeline->opening_begin, length, length * 11 / 10);
    const ht_bar *first = &bars->items[ht_bars_find(bars, (double)timeline->opening_begin)];
    assert_string_equal(timeline->labels[first->label], first_label);
    ht_timeline_free(timeline);
}

static void a_program_with_no_step_opens_on_its_longest_burst(void **state) {
    (void)state;
    program run = new_program();
    for (int i = 0; i < 100; i++)
        launch(&run, "kernel", i, i < 30 || i == 80 ? 100000000 : GAP_NS);
    assert_opens_on(&run, 51, "kernel 29");
}

static void a_brief_keeps_every_word_at_which_names_part(void **state) {
    (void)state;
    const char *names[] = {"nvjet_sm90_tst_128x256_64x4_2x1_v_bz_TNT",
                           "nvjet_sm90_tst_128x256_64x4_2x1_v_bz_NNT",
                           "nvjet_sm90_tst_384x8_64x4_2x1_v_bz_TNT",
                           "vectorized_elementwise_kernel", "vectorized_elementwise_kernel"};
    const char *wanted[] = {"nvjet…128x256…TNT", "nvjet…128x256…NNT", "nvjet…384x8…", names[3],
                            names[3]};
    ht_arena arena = {0};
    const char **briefs = ht_briefs_of(names, HT_COUNT(names), &arena);
    for (size_t i = 0; i < HT_COUNT(names); i++)
        assert_string_equal(briefs[i], wanted[i]);
    ht_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_with_no_step_opens_on_its_longest_burst),
        cmocka_unit_test(a_brief_keeps_every_word_at_which_names_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
