// Where outlines, runs of loads, runs of mma.sync and delays put their probes, on synthetic
// programs.
#include "format/check.h"
#include "patch/plan/outline.h"
#include "patch/plan/plan.h"
#include "patch/sites/blocks.h"
#include "patch/sketch.h"

#define ENTRY "LDC R1, c[0x0][0x28]\n"
#define ADD_TO(sum) "HGMMA.64x16x16.F32 " #sum ", gdesc[UR8], " #sum ", gsb0\n"
#define START(sum) "HGMMA.64x16x16.F32 " #sum ", gdesc[UR8], RZ, !UPT, gsb0\n"
#define MMA(sum) "HMMA.16816.F32.BF16 " #sum ", R4, R8, " #sum "\n"
#define DRAIN "WARPGROUP.DEPBAR.LE gsb0, 0x0\n"
#define READ_OUT "STG.E [R2], R24\n"
#define LOAD "UTMALDG.2D [UR8], [UR4]\n"
#define TEN(line) line line line line line line line line line line

static ht_arena arena;
static ht_program program;
static ht_places places;
static ht_kernel kernel;

static void describe(const char *text, ht_detail detail) {
    assert_true(sketch_program(text, &arena, &program));
    places = ht_places_find(&program, &(ht_cubin){0}, detail, &arena);
    kernel =
        (ht_kernel){.sites = HT_NEW(&arena, ht_site, places.count), .site_count = places.count};
    for (uint32_t i = 0; i < places.count; i++)
        kernel.sites[i] = places.items[i].site;
    ht_blocks_describe(&program, &places, &kernel, &arena);
}

static const char *word_for(const ht_probe *probe) {
    const ht_record_type *type = &probe->type;
    if (probe->duty == HT_COUNTS)
        return ht_arena_printf(&arena, "+%u", probe->amount);
    if (probe->duty == HT_DELAYS)
        return "delay";
    if (type->role == HT_RECORD_MATH_END)
        return ht_arena_printf(&arena, "end/%u", type->turn_cycles);
    if (type->role == HT_RECORD_MARK)
        return "mark";
    if (type->role != HT_RECORD_INSTANT)
        return NULL;
    const char *load = type->form == HT_FORM_IMPLIED
                           ? ht_arena_printf(&arena, "implied+%u", type->difference)
                           : "record";
    return ht_arena_printf(&arena, "%s%s", load, type->is_spread ? "~" : "");
}

// "LINE:WORD", by line.
static void expect_probes(ht_probes probes, const char *expected) {
    const char *found = "", *word;
    for (uint32_t at = 0; at < program.count; at++)
        for (const ht_probe *probe = probes.items; probe < probes.items + probes.count; probe++)
            if (probe->point.at == at && (word = word_for(probe)))
                found = ht_arena_printf(&arena, "%s%s%u:%s", found, *found ? " " : "", at, word);
    assert_string_equal(found, expected);
}

static void expect_outline(const char *text, uint16_t counter, const char *expected) {
    describe(text, HT_DETAIL_OUTLINE);
    expect_probes(ht_plan_outline(&program, &places, counter, &kernel, &arena), expected);
}

static void expect_plan(const char *text, ht_detail detail, bool jitters, const char *expected) {
    describe(text, detail);
    expect_probes(ht_plan_probes(&program, &places, detail, jitters, HT_UR + 62, &arena), expected);
}

static void a_span_takes_in_peeled_batches_and_the_last_wait(void **state) {
    (void)state;
    const char *text = ENTRY "NOP\n" START(R24) "@P0 BRA -> 7\n" ADD_TO(R24) ADD_TO(R24) //
        "@P1 BRA -> 4\n" DRAIN READ_OUT "@P2 BRA -> 1\nEXIT\n";
    expect_outline(text, HT_UR + 9, "2:mark 2:+8 5:+16 8:end/16");
    for (uint32_t i = 0; i < kernel.site_count; i++)
        assert_int_equal(kernel.sites[i].flags & HT_SITE_PROBED, i == 1);
    expect_outline(text, HT_NO_REGISTER, "2:mark 8:end/16");
}

static void an_epilogue_that_may_skip_its_read_out_is_outside(void **state) {
    (void)state;
    expect_outline(ENTRY "CS2R R24, SRZ\n" ADD_TO(R24) DRAIN "@P0 BRA -> 2\n"
                                                             "@P1 BRA -> 7\n" READ_OUT
                                                             "@P2 BRA -> 1\nEXIT\n",
                   HT_UR + 9, "2:mark 2:+8 5:end/8");
}

static void attention_is_one_span_with_its_softmax(void **state) {
    (void)state;
    expect_outline(ENTRY START(R32) DRAIN "MUFU.EX2 R4, R32\n@UP0 " ADD_TO(R24) DRAIN
                   "@P0 BRA -> 1\n" READ_OUT "EXIT\n",
                   HT_UR + 9, "1:mark 1:+8 4:+8 7:end/16");
}

static void a_run_of_mma_is_one_site_and_one_accumulator(void **state) {
    (void)state;
    describe(ENTRY MMA(R24) "LDSM.16.M88.4 R4, [R2]\n" MMA(
                 R28) "LDGDEPBAR\n"
                      "IMMA.16832.S8.S8 R32, R4.ROW, R8.COL, R32\n" TEN("NOP\nNOP\n")
                          MMA(R36) "@P0 BRA -> 1\n" READ_OUT "EXIT\n",
             HT_DETAIL_PIPELINE);
    const uint32_t counts[] = {2, 0, 1, 1, 0};
    assert_int_equal(kernel.site_count, HT_COUNT(counts));
    for (uint32_t i = 0; i < kernel.site_count; i++) {
        assert_int_equal(kernel.sites[i].kind == HT_SITE_MMA_RUN, counts[i] > 0);
        assert_int_equal(kernel.sites[i].mma_count, counts[i]);
        assert_int_equal(kernel.sites[i].tensor_cycles, 6 * counts[i]);
        assert_int_equal(kernel.sites[i].accumulators, counts[i] > 0);
    }
    assert_int_equal(kernel.sites[0].flops, 2 * 2 * 16 * 8 * 16);
    assert_int_equal(kernel.sites[2].flops, 2 * 16 * 8 * 32);
    assert_int_equal(kernel.blocks[kernel.block_count - 1].reads_out, 1);
}

static void a_long_run_of_loads_has_one_record_and_a_last_stamp(void **state) {
    (void)state;
    const char *text = ENTRY LOAD TEN("NOP\nNOP\n") "UIADD3 UR9, UR9, 0x8, URZ\n" LOAD //
        TEN("NOP\nNOP\n") LOAD "EXIT\n";
    expect_plan(text, HT_DETAIL_PIPELINE, false, "1:record 23:implied+8~ 44:implied+0~ 44:mark");
    expect_plan(text, HT_DETAIL_FULL, false, "1:record 23:record 44:mark 44:record");
}

#define BY_LANES(line, turn) turn "\n" LOAD "@P0 BRA.U.ANY -> " #line "\n"
#define ELECT "@P0 ELECT P1, URZ, PT"

static void loads_share_a_record_only_if_they_run_equally_often(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {BY_LANES(1, ELECT) BY_LANES(4, ELECT), "2:record 5:implied+0"},
        {BY_LANES(1, ELECT) LOAD, "2:record 4:record"},
        {BY_LANES(1, "NOP") BY_LANES(4, "NOP"), "2:record 5:record"},
        {"@UP0 " LOAD "@UP0 " LOAD, "1:record 2:implied+0"},
        {"@UP0 " LOAD "UISETP.NE.AND UP0, UPT, UR5, URZ, UPT\n@UP0 " LOAD, "1:record 3:record"},
        {LOAD "@P0 BRA -> 4\n" LOAD, "1:record 3:record"},
        {LOAD "ULEA UR9, UR5, UR6, 0x3\n" LOAD, "1:record 3:record"},
    };
    for (size_t i = 0; i < HT_COUNT(CASES); i++)
        expect_plan(ht_arena_printf(&arena, ENTRY "%sEXIT\n", CASES[i][0]), HT_DETAIL_PIPELINE,
                    false, CASES[i][1]);
}

static void a_loop_of_loads_is_stamped_only_as_it_ends(void **state) {
    (void)state;
    expect_plan(ENTRY LOAD "@P0 BRA -> 1\nEXIT\n", HT_DETAIL_PIPELINE, false,
                "1:+1 3:record~ 3:mark");
    expect_plan(ENTRY LOAD "UIADD3 UR9, UR9, 0x8, URZ\n@P0 BRA -> 1\nEXIT\n", HT_DETAIL_PIPELINE,
                false, "1:record~ 4:mark");
    expect_plan(ENTRY LOAD "NANOSLEEP 0x10\n@P0 BRA -> 1\nEXIT\n", HT_DETAIL_PIPELINE, false,
                "1:mark 1:record");
}

// A time that was derived across a delay would be far too early.
static void delays_lie_round_signals_and_never_inside_a_wait(void **state) {
    (void)state;
    expect_plan(ENTRY "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n@!P0 BRA -> 1\nNOP\n"
                      "LDS R4, [R2]\nLDS R5, [R2]\nSYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR7], RZ\nEXIT\n",
                HT_DETAIL_FULL, true, "3:delay 4:delay 6:delay 6:mark 6:record 7:delay");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_span_takes_in_peeled_batches_and_the_last_wait),
        cmocka_unit_test(an_epilogue_that_may_skip_its_read_out_is_outside),
        cmocka_unit_test(attention_is_one_span_with_its_softmax),
        cmocka_unit_test(a_run_of_mma_is_one_site_and_one_accumulator),
        cmocka_unit_test(a_long_run_of_loads_has_one_record_and_a_last_stamp),
        cmocka_unit_test(loads_share_a_record_only_if_they_run_equally_often),
        cmocka_unit_test(a_loop_of_loads_is_stamped_only_as_it_ends),
        cmocka_unit_test(delays_lie_round_signals_and_never_inside_a_wait),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ht_arena_free(&arena);
    return failures;
}
