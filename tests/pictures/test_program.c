// Where the program's view opens, and how long names are shortened. The programs are synthetic.
#include <math.h>

#include "format/check.h"
#include "summary/titles.h"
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

// Each case is a name, its title or NULL for the name itself, and its brief.
static void assert_named(const char *const cases[][3], size_t count) {
    ht_arena arena = {0};
    const char **names = HT_NEW(&arena, const char *, count);
    const char **titles = HT_NEW(&arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = cases[i][0];
    ht_titles_of(names, count, &arena, titles);
    const char **briefs = ht_briefs_of(titles, count, HT_BRIEF_WIDTH, &arena);
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(titles[i], cases[i][1] ? cases[i][1] : names[i]);
        assert_string_equal(briefs[i], cases[i][2]);
    }
    ht_arena_free(&arena);
}

static void a_brief_keeps_every_word_at_which_names_part(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"nvjet_sm90_tst_128x256_64x4_2x1_v_bz_TNT", NULL, "nvjet…128x256…TNT"},
        {"nvjet_sm90_tst_128x256_64x4_2x1_v_bz_NNT", NULL, "nvjet…128x256…NNT"},
        {"nvjet_sm90_tst_384x8_64x4_2x1_v_bz_TNT", NULL, "nvjet…384x8…"},
        {"lib_generated_by_a_tool_for_the_card_attention_forward_f16_64x64x128_1x4x1_v0", NULL,
         "lib…attention_forward…"},
        {"lib_generated_by_a_tool_for_the_card_attention_backward_f16_64x64x128_1x4x1_v0", NULL,
         "lib…attention_backward…"},
        {"first::normalize_every_row<128>", NULL, "first::normalize…"},
        {"other::normalize_every_row<128>", NULL, "other::normalize…"},
        {"device_kernel<enable_sm90<AttentionForward<...>>>", NULL, "sm90<AttentionForward"},
        {"ring::gemm<128, 256>", NULL, "ring::gemm<128, 256>"},
        {"ring::gemm<128, 256>", NULL, "ring::gemm<128, 256>"},
    };
    assert_named(cases, HT_COUNT(cases));
}

static void a_brief_with_too_many_such_words_drops_whole_ones(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"fused_sum_transposed_embedding_normalized_11", NULL, "fused_sum…normalized_11"},
        {"fused_sum_transposed_embedding_normalized_12", NULL, "fused_sum…normalized_12"},
        {"fused_sum_transposed_embedding_scaled_by_rows", NULL, "fused_sum…scaled…"},
        {"fused_sum_transposed_lookup", NULL, "fused_sum…lookup"},
        {"fused_sum_of_all_the_columns_twice", NULL, "fused_sum_of…"},
        {"fused_max_of_all_the_columns_twice", NULL, "fused_max…"},
    };
    assert_named(cases, HT_COUNT(cases));
}

static void a_template_is_named_for_the_work_that_it_is_given(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"void lib::each<8, lib::PairFunctor<lib::half, lib::ScaleFunctor<float> >, "
         "std::array<char*, 3ul> >(int)",
         "ScaleFunctor in each [half]", "ScaleFunctor…half"},
        {"void lib::each<4, lib::PairFunctor<float, lib::ScaleFunctor<float> >, std::array<char*, "
         "3ul> >(int)",
         "ScaleFunctor in each [float]", "ScaleFunctor…float"},
        {"void lib::each<4, lib::(anonymous "
         "namespace)::swish_kernel_cuda(lib::Iterator&)::{lambda()#1}::operator()() "
         "const::{lambda(float)#1}, lib::Offsets<1> >(int)",
         "swish_kernel_cuda in each", "swish_kernel_cuda in each"},
        {"void lib::fold_columns_kernel<lib::Metadata<4>, "
         "lib::FoldOp<lib::wrap<lib::total<float>::operator()(lib::Iterator&)::{lambda(float, "
         "float)#1}> > >(int)",
         "total in fold_columns_kernel", "total"},
        {"void lib::ConcatenateInBatches<unsigned int, float, double, unsigned long, 128, 1, 16, "
         "8, true, false>(char*)",
         "ConcatenateInBatches<...>", "ConcatenateInBatches<...>"},
    };
    assert_named(cases, HT_COUNT(cases));
}

static void a_name_that_is_cut_off_anywhere_still_has_a_brief(void **state) {
    (void)state;
    const char whole[] = "void a::(anonymous namespace)::k<(b)1, c::operator<(d&)::{lambda(é)#1}, "
                         "EFunctor<<, in >>, {f>)(int, long, long, long)";
    ht_arena arena = {0};
    for (int length = 1; length < (int)sizeof whole; length++) {
        const char *names[] = {ht_arena_printf(&arena, "%.*s", length, whole), whole + length - 1},
                   *titles[2];
        ht_titles_of(names, 2, &arena, titles);
        const char **briefs = ht_briefs_of(titles, 2, 1, &arena);
        assert_true(*briefs[0] && *briefs[1]);
    }
    ht_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_with_no_step_opens_on_its_longest_burst),
        cmocka_unit_test(a_brief_keeps_every_word_at_which_names_part),
        cmocka_unit_test(a_brief_with_too_many_such_words_drops_whole_ones),
        cmocka_unit_test(a_template_is_named_for_the_work_that_it_is_given),
        cmocka_unit_test(a_name_that_is_cut_off_anywhere_still_has_a_brief),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
