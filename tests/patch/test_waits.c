// The shapes of wait that the bundled cubins lack, as synthetic programs.
#include "format/check.h"
#include "patch/flow/polls.h"
#include "patch/plan/plan.h"
#include "patch/sketch.h"

// The members of each wait, in the order of their sites: "1 2 5 | 7 8".
static void expect_waits(const char *text, const char *expected) {
    ht_arena arena = {0};
    ht_program program;
    assert_true(sketch_program(text, &arena, &program));
    ht_places places = ht_places_find(&program, &(ht_cubin){0}, HT_DETAIL_PIPELINE, &arena);
    const char *found = "";
    for (uint32_t i = 0; i < places.count; i++) {
        const char *separator = *found ? " | " : "";
        for (uint32_t at = 0; places.items[i].wait && at < program.count; at++)
            if (ht_indexes_have(&places.items[i].wait->members, at)) {
                found = ht_arena_printf(&arena, "%s%s%u", found, separator, at);
                separator = " ";
            }
    }
    assert_string_equal(found, expected);
    ht_arena_free(&arena);
}

static void a_peek_far_ahead_is_outside_but_its_branch_is_in(void **state) {
    (void)state;
    expect_waits("SYNCS.PHASECHK.TRANS64.TRYWAIT P2, [UR6], R4\n"
                 "HGMMA.64x8x16.F32 R24, gdesc[UR8], R24, gsb0\n"
                 "BRA !P2, -> 5\n"
                 "BAR.SYNC 0x0\n"
                 "EXIT\n"
                 "SYNCS.PHASECHK.TRANS64.TRYWAIT P2, [UR6], R4\n"
                 "@!P2 NANOSLEEP.SYNCS 0x100\n"
                 "@!P2 SYNCS.PHASECHK.TRANS64 P2, [UR6], R4\n"
                 "@P2 BRA -> 3\n"
                 "BRA -> 5\n",
                 "2 5 6 7 8 9");
}

// The function also returns to line 1, where P2 is something else.
static void a_result_does_not_leak_through_a_shared_function(void **state) {
    (void)state;
    ht_arena arena = {0};
    ht_program program;
    assert_true(sketch_program("CALL.REL -> 9\n"
                               "@P2 BRA -> 4\n"
                               "SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [UR6], R4\n"
                               "@!P1 BRA -> 2\n"
                               "BAR.SYNC 0x0\n"
                               "SYNCS.PHASECHK.TRANS64.TRYWAIT P2, [UR8], R4\n"
                               "@!P2 BRA -> 5\n"
                               "CALL.REL -> 9\n"
                               "EXIT\n"
                               "RET.REL R20 -> 0\n",
                               &arena, &program));
    uint32_t returns[] = {1, 8};
    ht_program_connect(&program, &(ht_indirect_flow){.returns = {returns, 2}}, &arena);
    assert_int_equal(ht_decisions_find(&program, &arena)[1].polls.count, 0);
    ht_arena_free(&arena);
}

static void a_peek_may_pass_through_a_token(void **state) {
    (void)state;
    expect_waits("SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                 "SEL R9, RZ, 0x1, !P0\n"
                 "BAR.SYNC 0x0\n"
                 "ISETP.NE.AND P1, PT, R9, RZ, PT\n"
                 "@P1 BRA -> 7\n"
                 "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                 "@!P0 BRA -> 5\n"
                 "EXIT\n",
                 "4 5 6");
}

static void a_branch_round_a_wait_is_not_part_of_it(void **state) {
    (void)state;
    expect_waits("ISETP.NE.AND P1, PT, R9, RZ, PT\n"
                 "@P1 BRA -> 4\n"
                 "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                 "@!P0 BRA -> 2\n"
                 "EXIT\n",
                 "2 3");
}

static void waits_in_a_row_stay_apart_from_each_other_and_from_their_loop(void **state) {
    (void)state;
    expect_waits("NOP\n"
                 "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                 "@!P0 BRA -> 1\n"
                 "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR7], R4\n"
                 "@!P0 BRA -> 3\n"
                 "ISETP.NE.AND P1, PT, R9, RZ, PT\n"
                 "@P1 BRA -> 1\n"
                 "EXIT\n",
                 "1 2 | 3 4");
}

static void a_wait_may_end_the_warp_or_give_up_by_leaving(void **state) {
    (void)state;
    expect_waits("NOP\n"
                 "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                 "@P0 EXIT\n"
                 "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                 "@P0 EXIT\n"
                 "BRA -> 3\n",
                 "1 2 3 4 5");
    expect_waits("NOP\n"
                 "ISETP.GT.AND P1, PT, R9, R8, PT\n"
                 "@P1 EXIT\n"
                 "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                 "@!P0 BRA -> 1\n"
                 "EXIT\n",
                 "1 2 3 4");
}

static void a_test_that_does_not_block_is_no_wait(void **state) {
    (void)state;
    expect_waits("NOP\n"
                 "SYNCS.PHASECHK.TRANS64 P0, [UR6], R4\n"
                 "@P0 BRA -> 5\n"
                 "UTMALDG.2D [UR8], [UR4]\n"
                 "BRA -> 1\n"
                 "EXIT\n",
                 "");
}

static void a_spin_may_recompute_its_address_but_not_advance_it(void **state) {
    (void)state;
    const char *loop = "NOP\n%s\nLDG.E.STRONG.GPU R10, desc[UR4][R2.64]\n"
                       "ISETP.NE.AND P0, PT, R10, RZ, PT\n@!P0 BRA -> 1\nEXIT\n";
    ht_arena arena = {0};
    expect_waits(ht_arena_printf(&arena, loop, "IMAD.WIDE R2, R5, 0x4, R8"), "1 2 3 4");
    expect_waits(ht_arena_printf(&arena, loop, "IADD3 R2, R2, 0x4, RZ"), "");
    ht_arena_free(&arena);
}

// A ring that filled with polls would lose the history that explains a hang.
static void a_loop_that_recomputes_its_barrier_takes_no_more_room_as_it_spins(void **state) {
    (void)state;
    ht_arena arena = {0};
    ht_program program;
    assert_true(sketch_program("NOP\n"
                               "ULEA UR6, UR7, UR8, 0x3\n"
                               "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                               "@!P0 BRA -> 1\n"
                               "EXIT\n",
                               &arena, &program));
    for (ht_detail detail = HT_DETAIL_PIPELINE; detail <= HT_DETAIL_FULL; detail++) {
        ht_places places = ht_places_find(&program, &(ht_cubin){0}, detail, &arena);
        ht_probes probes = ht_plan_probes(&program, &places, detail, false, HT_NO_REGISTER, &arena);
        unsigned written = 0, rewound = 0;
        for (uint32_t i = 0; i < probes.count; i++) {
            written += probes.items[i].point.side == HT_AFTER;
            rewound += probes.items[i].rewinds;
        }
        assert_int_equal(written, detail == HT_DETAIL_FULL ? 2 : 1);
        assert_int_equal(rewound, written);
    }
    ht_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_peek_far_ahead_is_outside_but_its_branch_is_in),
        cmocka_unit_test(a_result_does_not_leak_through_a_shared_function),
        cmocka_unit_test(a_peek_may_pass_through_a_token),
        cmocka_unit_test(a_branch_round_a_wait_is_not_part_of_it),
        cmocka_unit_test(waits_in_a_row_stay_apart_from_each_other_and_from_their_loop),
        cmocka_unit_test(a_wait_may_end_the_warp_or_give_up_by_leaving),
        cmocka_unit_test(a_loop_that_recomputes_its_barrier_takes_no_more_room_as_it_spins),
        cmocka_unit_test(a_test_that_does_not_block_is_no_wait),
        cmocka_unit_test(a_spin_may_recompute_its_address_but_not_advance_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
