// Which records a loop holds, and where it stores them, on synthetic programs.
#include "format/check.h"
#include "patch/emit/held_records.h"
#include "patch/emit/scheduler.h"
#include "patch/plan/plan.h"
#include "patch/plan/sequence.h"
#include "patch/sketch.h"

// For each probe that stores held records: "AT:RUN RUN". A run is its length, and "?" if doubtful.
static void expect_stores(const char *text, uint32_t registers, const char *expected) {
    ht_arena arena = {0};
    ht_program program;
    ht_probe_table table;
    assert_true(sketch_program(text, &arena, &program));
    ht_places places = ht_places_find(&program, &(ht_cubin){0}, HT_DETAIL_PIPELINE, &arena);
    ht_probes probes =
        ht_plan_probes(&program, &places, HT_DETAIL_PIPELINE, false, HT_NO_REGISTER, &arena);
    ht_loops loops = ht_loops_find(&program, &places, &arena);
    ht_loop_order_mark(&program, &places, &loops, &probes, &arena);
    assert_int_equal(
        ht_sequence_probes(&program, &places, HT_DETAIL_PIPELINE, &probes, &table, &arena).kind,
        HT_NOT_REFUSED);
    ht_loans loans = {.resources.registers = registers};
    assert_int_equal(ht_borrow(&program, &probes, &arena, &loans).kind, HT_NOT_REFUSED);
    const ht_holding *holdings = ht_held_records_plan(&program, &loops, &probes, &loans, &arena);
    const char *found = "";
    for (uint32_t i = 0; i < probes.count; i++) {
        if (holdings[i].run_count)
            found = ht_arena_printf(&arena, "%s%s%u:", found, *found ? " " : "",
                                    probes.items[i].point.at);
        for (const ht_run *run = holdings[i].runs; run < holdings[i].runs + holdings[i].run_count;
             run++)
            found = ht_arena_printf(&arena, "%s%s%u%s", found, run == holdings[i].runs ? "" : ",",
                                    run->probes.count, run->is_doubtful ? "?" : "");
    }
    assert_string_equal(found, expected);
    ht_arena_free(&arena);
}

#define CONSUMER(between, in_flight)                                                               \
    "LDC R1, c[0x0][0x28]\n"                                                                       \
    "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R2\n"                                               \
    "@!P0 BRA -> 9\n" between "\n"                                                                 \
    "HGMMA.64x8x16.F32 R24, gdesc[UR8], R24, gsb0\n"                                               \
    "WARPGROUP.DEPBAR.LE gsb0, " in_flight "\n"                                                    \
    "@P1 SYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR7], RZ\n"                                                \
    "@P2 BRA -> 1\n"                                                                               \
    "EXIT\n"                                                                                       \
    "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R2\n"                                               \
    "@!P0 BRA -> 9\n"                                                                              \
    "BRA -> 3\n"

// The first round has no round before it, and only some lanes release.
static void the_store_point_the_way_out_and_the_retry_store_what_may_be_held(void **state) {
    (void)state;
    expect_stores(CONSUMER("NOP", "0x0"), 64, "4:1?,1?,3 8:1,1? 9:1?,1?");
}

static void with_no_free_register_only_the_commit_is_held(void **state) {
    (void)state;
    expect_stores(CONSUMER("NOP", "0x0"), 4, "4:1");
}

static void a_loop_that_keeps_a_batch_in_flight_holds_nothing(void **state) {
    (void)state;
    expect_stores(CONSUMER("NOP", "0x1"), 64, "");
}

static void a_warp_at_a_barrier_does_not_seem_to_be_in_the_wait_before_it(void **state) {
    (void)state;
    expect_stores(CONSUMER("BAR.SYNC 0x1", "0x0"), 64, "4:2");
}

// The branch's target may store it at once.
static void a_clock_read_has_landed_by_the_end_of_the_branch_after_it(void **state) {
    (void)state;
    enum {
        HOLDER = 15,
    };
    ht_arena arena = {0};
    ht_program program;
    assert_true(sketch_program("@P0 BRA -> 0\nEXIT\n", &arena, &program));
    ht_scheduler scheduler = {.arena = &arena, .next_free = HT_MAX_LATENCY};
    ht_snippet capture =
        ht_snippet_capture(&(ht_resources){0}, &(ht_probe){.type.form = HT_FORM_STAMP},
                           (ht_held){.holder = HOLDER}, HT_NO_REGISTER, 0);
    ht_scheduler_hurry(&scheduler, &capture, true);
    ht_scheduler_original(&scheduler, &program.code[0], 0);
    const ht_sass *branch = &scheduler.code.words[scheduler.code.count - 1];
    assert_true(ht_sass_stall(branch[-1]) + ht_sass_stall(*branch) >=
                ht_latency(HT_UNIT_COUNTER, HOLDER, HT_READ_BY_VECTOR));
    ht_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_store_point_the_way_out_and_the_retry_store_what_may_be_held),
        cmocka_unit_test(with_no_free_register_only_the_commit_is_held),
        cmocka_unit_test(a_loop_that_keeps_a_batch_in_flight_holds_nothing),
        cmocka_unit_test(a_warp_at_a_barrier_does_not_seem_to_be_in_the_wait_before_it),
        cmocka_unit_test(a_clock_read_has_landed_by_the_end_of_the_branch_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
