// The encoder against nvdisasm, and the reading of what nvdisasm prints.
#include <string.h>

#include "patch/sass/disassemble.h"
#include "patch/support.h"

static void every_instruction_disassembles_as_meant(void **state) {
    (void)state;
    const struct {
        ht_sass word;
        const char *text;
    } cases[] = {
        {ht_sass_branch(), "BRA 0x10"},
        {ht_sass_branch_if_any(2 + HT_NEGATED), "@!P2 BRA.U.ANY 0x20"},
        {ht_sass_nop(), "NOP"},
        {ht_sass_read_special(4, HT_SR_SM), "S2R R4, SR_VIRTUALSMID"},
        {ht_sass_read_special(4, HT_SR_CTA_X + 2), "S2R R4, SR_CTAID.Z"},
        {ht_sass_read_special(4, HT_SR_THREAD_X + 1), "S2R R4, SR_TID.Y"},
        {ht_sass_read_special(4, HT_SR_LANE), "S2R R4, SR_LANEID"},
        {ht_sass_read_counter_32(1, HT_SR_CLOCK), "CS2R.32 R1, SR_CLOCKLO"},
        {ht_sass_read_counter_64(6, HT_SR_TIMER), "CS2R R6, SR_GLOBALTIMERLO"},
        {ht_sass_load_constant(2, HT_ACCESS_64, HT_RZ, 0x7fc0), "LDC.64 R2, c[0x0][0x7fc0]"},
        {ht_sass_load_constant(2, HT_ACCESS_32, 8, 0x240), "LDC R2, c[0x0][R8+0x240]"},
        {ht_sass_store(HT_ACCESS_128, 2, 0x10, 4), "STG.E.128 [R2+0x10], R4"},
        {ht_sass_store(HT_ACCESS_8, 2, 0, HT_RZ), "STG.E.U8 [R2], RZ"},
        {ht_sass_store_uniform_address(0, 4, 1), "STG.E [RZ.U32+UR0+0x4], R1"},
        {ht_sass_load_uniform_address(1, HT_ACCESS_16, 6, 8), "LDG.E.U16 R1, [RZ.U32+UR6+0x8]"},
        {ht_sass_empty_access(), "@!PT LDS RZ, [RZ]"},
        {ht_sass_add(1, 7, (uint32_t)-4), "IADD3 R1, R7, -0x4, RZ"},
        {ht_sass_add_uniform(1, 7, 62), "IADD3 R1, R7, UR62, RZ"},
        {ht_sass_and(1, 7, 0xff), "LOP3.LUT R1, R7, 0xff, RZ, 0xc0, !PT"},
        {ht_sass_shift_add(1, 1, 10, 0x21), "LEA R1, R1, 0x21, 0xa"},
        {ht_sass_shift_right(3, 2, 5), "SHF.R.U32.HI R3, RZ, 0x5, R2"},
        {ht_sass_shift_right_by(3, 2, 9), "SHF.R.W.U32.HI R3, RZ, R9, R2"},
        {ht_sass_bit(1, 2), "BMSK R1, R2, 0x1"},
        {ht_sass_multiply_add(2, 3, 4, 5), "IMAD R2, R3, R4, R5"},
        {ht_sass_multiply_add_wide(2, 5, 4, 6), "IMAD.WIDE.U32 R2, R5, R4, R6"},
        {ht_sass_scale_add_wide(2, 5, 80, 6), "IMAD.WIDE.U32 R2, R5, 0x50, R6"},
        {ht_sass_below_and(3, 1, 2, 4), "ISETP.LT.U32.AND P3, PT, R1, R2, P4"},
        {ht_sass_nonzero_and(6, 3, 1 + HT_NEGATED), "ISETP.NE.U32.AND P6, PT, RZ, UR3, !P1"},
        {ht_sass_differs(5, 170, UINT32_MAX), "ISETP.NE.U32.AND P5, PT, R170, -0x1, PT"},
        {ht_sass_from_uniform_predicate(4, 2 + HT_NEGATED),
         "PLOP3.LUT P4, PT, PT, PT, !UP2, 0x80, 0x0"},
        {ht_sass_both(4, 1 + HT_NEGATED, 2), "PLOP3.LUT P4, PT, !P1, P2, PT, 0x80, 0x0"},
        {ht_sass_select(9, 8, UINT32_MAX, 5), "SEL R9, R8, 0xffffffff, P5"},
        {ht_sass_to_uniform(3, 20), "R2UR UR3, R20"},
        {ht_sass_sum_lanes(60, 1), "REDUX.SUM UR60, R1"},
        {ht_sass_vote_any(6, 1 + HT_NEGATED), "VOTEU.ANY UP6, !P1"},
        {ht_sass_uniform_add(2, 2, 4), "UIADD3 UR2, UR2, 0x4, URZ"},
        {ht_sass_uniform_add_register(0, 1, 3, true), "UIADD3 UR0, UR1, -UR3, URZ"},
        {ht_sass_uniform_and(2, 3, 6), "ULOP3.LUT UR2, UR3, 0x6, URZ, 0xc0, !UPT"},
        {ht_sass_uniform_test_bits(5, 2, 1), "ULOP3.LUT UP5, URZ, UR2, 0x1, URZ, 0xc0, !UPT"},
        {ht_sass_uniform_merge(0, 2, 3), "ULOP3.LUT UR0, UR0, UR2, UR3, 0xd8, !UPT"},
    };
    ht_sass words[HT_COUNT(cases)];
    for (size_t i = 0; i < HT_COUNT(cases); i++) {
        words[i] = cases[i].word;
        ht_sass_set_stall(&words[i], 1 + i % HT_MAX_STALL);
    }
    ht_arena arena = {0};
    ht_program program;
    ht_error error;
    if (!ht_disassemble_words(HT_NVDISASM, words, HT_COUNT(words), &arena, &program, &error))
        fail_msg("%s", error.message);
    for (size_t i = 0; i < HT_COUNT(cases); i++)
        assert_string_equal(program.code[i].text, cases[i].text);
    ht_arena_free(&arena);
}

static void displacements_survive_a_round_trip(void **state) {
    (void)state;
    const int64_t distances[] = {0, 16, -16, 1008, 1024, -1024, -1040, 1 << 24, -(1 << 24)};
    for (ht_target_form form = HT_TARGET_BRANCH; form <= HT_TARGET_LOAD_ADDRESS; form++)
        for (size_t i = 0; i < HT_COUNT(distances); i++) {
            ht_sass word = ht_sass_branch_if_any(1);
            ht_sass_set_displacement(&word, form, distances[i]);
            assert_int_equal(ht_sass_displacement(word, form), distances[i]);
            assert_int_equal(ht_sass_get(word, HT_GUARD), 1);
        }
}

static const char *names_of(const ht_registers *set, ht_arena *arena) {
    const char *names = "";
    HT_EACH_REGISTER (id, set) {
        unsigned first = id >= HT_UP ? HT_UP : id >= HT_P ? HT_P : id >= HT_UR ? HT_UR : HT_R;
        names = ht_arena_printf(arena, "%s%s%s%s%u", names, *names ? " " : "",
                                first == HT_UP || first == HT_UR ? "U" : "", id >= HT_P ? "P" : "R",
                                id - first);
    }
    return names;
}

static void operands_are_told_apart(void **state) {
    (void)state;
    const char *cases[][3] = {
        {"@!P0 IADD3 R3, P1, -R4, R6.reuse, RZ", "R3 P1", "R4 R6 P0"},
        {"ISETP.GE.AND.EX P0, PT, R6, RZ, PT, P2", "P0", "R6 P2"},
        {"PLOP3.LUT P0, PT, P1, PT, UP1, 0x80, 0x0", "P0", "P1 UP1"},
        {"LOP3.LUT P5, R21, R2, 0x7f, RZ, 0xc0, !PT", "R21 P5", "R2"},
        {"VOTEU.ANY UP3, !P5", "UP3", "P5"},
        {"IMAD.WIDE R2, R0, 0x4, R8", "R2 R3", "R0 R8"},
        {"SHF.R.U64 R0, R0, 0x2, R3", "R0", "R0 R3"},
        {"LDS.128 R0, [R7+UR4+0x10]", "R0 R1 R2 R3", "R7 UR4"},
        {"STG.E desc[UR36][R2.64], R17", "", "R2 R17 UR36"},
        {"S2R R2, SR_TID.X", "R2", ""},
        {"HGMMA.64x8x16.F32 R24, gdesc[UR20], RZ, !UP1, gsb0", "R24 R25 R26 R27", "UR20 UP1"},
        {"BRA.U !UP2, `(.L_x_7)", "", "UP2"},
        {"CALL.REL.NOINC `($_Z2R1P0$R2)", "", ""},
        {"P2R R4, PR, RZ, 0x3", "R4", "P0 P1 P2 P3 P4 P5 P6"},
    };
    ht_arena arena = {0};
    for (size_t i = 0; i < HT_COUNT(cases); i++) {
        ht_instruction instruction = {0};
        ht_instruction_parse(cases[i][0], &arena, &instruction);
        assert_string_equal(names_of(&instruction.writes, &arena), cases[i][1]);
        assert_string_equal(names_of(&instruction.reads, &arena), cases[i][2]);
    }
    ht_instruction arrive = {0};
    ht_instruction_parse("SYNCS.ARRIVE.TRANS64.A1T0 RZ, [R7+UR14+-0x18], RZ", &arena, &arrive);
    assert_int_equal(arrive.address.base, HT_R + 7);
    assert_int_equal(arrive.address.uniform, HT_UR + 14);
    assert_int_equal(arrive.address.offset, -0x18);
    ht_arena_free(&arena);
}

static void a_missing_disassembler_is_named(void **state) {
    (void)state;
    ht_arena arena = {0};
    ht_program program;
    ht_error error;
    ht_sass word = ht_sass_nop();
    assert_false(ht_disassemble_words("/no/such/nvdisasm", &word, 1, &arena, &program, &error));
    assert_non_null(strstr(error.message, "cannot run /no/such/nvdisasm"));
    ht_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_disassembles_as_meant),
        cmocka_unit_test(displacements_survive_a_round_trip),
        cmocka_unit_test(operands_are_told_apart),
        cmocka_unit_test(a_missing_disassembler_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
