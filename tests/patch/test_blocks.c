// What the code says of loops, accumulators and bytes, on synthetic programs.
#include "format/check.h"
#include "format/code.h"
#include "patch/plan/plan.h"
#include "patch/sites/blocks.h"
#include "patch/sketch.h"

#define ADD_TO(sum) "HGMMA.64x8x16.F32 " #sum ", gdesc[UR8], " #sum ", gsb0\n"
#define START(sum) "HGMMA.64x8x16.F32 " #sum ", gdesc[UR8], RZ, !UPT, gsb0\n"
#define DRAIN "WARPGROUP.DEPBAR.LE gsb0, 0x0\n"

static ht_arena arena;
static ht_program program;
static ht_places places;

static ht_kernel describe(const char *text) {
    assert_true(sketch_program(text, &arena, &program));
    places = ht_places_find(&program, &(ht_cubin){0}, HT_DETAIL_PIPELINE, &arena);
    ht_kernel kernel = {.sites = HT_NEW(&arena, ht_site, places.count), .site_count = places.count};
    for (uint32_t i = 0; i < places.count; i++)
        kernel.sites[i] = places.items[i].site;
    ht_blocks_describe(&program, &places, &kernel, &arena);
    return kernel;
}

// The first lines of the blocks that read an accumulator out: "4 9".
static const char *read_outs(const ht_kernel *kernel) {
    const char *found = "";
    for (const ht_block *at = kernel->blocks; at < kernel->blocks + kernel->block_count; at++)
        if (at->reads_out)
            found = ht_arena_printf(&arena, "%s%s%u", found, *found ? " " : "", at->offset / 16);
    return found;
}

static void retries_and_turns_over_lanes_are_no_loops(void **state) {
    (void)state;
    ht_kernel kernel = describe("NOP\n"
                                "NOP\n"
                                "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4\n"
                                "@!P0 BRA -> 2\n"
                                "UTMALDG.2D [UR8], [UR4]\n"
                                "@P0 BRA.U.ANY -> 4\n"
                                "@P1 BRA -> 2\n"
                                "@P2 BRA -> 1\n"
                                "EXIT\n");
    assert_int_equal(kernel.loop_count, 2);
    assert_int_equal(kernel.loops[1].parent, 1);
    assert_int_equal(kernel.sites[0].loop, 2);
    assert_int_equal(kernel.sites[1].loop, 2);
}

static void scores_are_no_tile_and_rescaling_is_no_read_out(void **state) {
    (void)state;
    ht_kernel kernel = describe("NOP\n" START(R24) DRAIN "MUFU.EX2 R4, R24\n"
                                                         "FMUL R32, R32, R4\n" ADD_TO(R32) DRAIN
                                "@P0 BRA -> 1\n"
                                "F2FP.BF16.F32.PACK_AB R4, R33, R32\n"
                                "EXIT\n");
    assert_int_equal(kernel.sites[0].accumulators, 0);
    assert_true(kernel.sites[0].flags & HT_SITE_STARTS_SUM);
    assert_int_equal(kernel.sites[2].accumulators, 1);
    assert_false(kernel.sites[2].flags & HT_SITE_STARTS_SUM);
    assert_string_equal(read_outs(&kernel), "8");
}

static void a_sum_is_followed_through_promotion_and_spills(void **state) {
    (void)state;
    ht_kernel kernel = describe("NOP\n" START(R24) DRAIN "LDL.64 R40, [R1+0x10]\n"
                                                         "FFMA R40, R24, R5, R40\n"
                                                         "STL.64 [R1+0x10], R40\n"
                                                         "@P0 BRA -> 1\n"
                                                         "LDL R8, [R1+0x10]\n"
                                                         "STG.E desc[UR4][R2.64], R8\n"
                                                         "EXIT\n");
    assert_int_equal(kernel.sites[0].accumulators, 1);
    assert_string_equal(read_outs(&kernel), "7");
    assert_int_equal(ht_loop_work(&kernel, kernel.sites[0].loop, HT_WORK_SPILL).count, 2);
    assert_int_equal(ht_serializer_of(&kernel, kernel.sites).kind, HT_SERIALIZER_SPILLS);
}

static void a_call_in_the_loop_is_what_serializes(void **state) {
    (void)state;
    ht_kernel kernel = describe("STL [R1], R9\n"
                                "@P1 CALL.ABS.NOINC R2\n" ADD_TO(R24) DRAIN "@P0 BRA -> 1\n"
                                                                            "EXIT\n");
    assert_int_equal(ht_serializer_of(&kernel, kernel.sites).kind, HT_SERIALIZER_CALL);
}

// The sums go into a total that outlives the tile, which is no promotion.
static void only_an_epilogue_with_no_site_gets_a_record(void **state) {
    (void)state;
    for (int has_site = 0; has_site < 2; has_site++) {
        ht_kernel kernel = describe(ht_arena_printf(&arena,
                                                    "NOP\nCS2R R24, SRZ\n" ADD_TO(R24) DRAIN
                                                    "@P0 BRA -> 2\n"
                                                    "FADD R8, R24, R27\n"
                                                    "FADD R9, R9, R8\n"
                                                    "%s\n@P1 BRA -> 1\nEXIT\n",
                                                    has_site ? "BAR.SYNC 0x0" : "NOP"));
        assert_string_equal(read_outs(&kernel), "5");
        assert_int_equal(kernel.blocks[1].renews, 1);
        ht_probes probes =
            ht_plan_probes(&program, &places, HT_DETAIL_PIPELINE, false, HT_NO_REGISTER, &arena);
        int records = 0;
        for (uint32_t i = 0; i < probes.count; i++)
            records += probes.items[i].type.role == HT_RECORD_READ_OUT;
        assert_int_equal(records, !has_site);
        assert_int_equal(kernel.recorded_read_outs, !has_site);
    }
}

static void copies_name_their_parameters_and_sizes(void **state) {
    (void)state;
    ht_kernel kernel = describe("S2UR UR7, SR_CTAID.X\n"
                                "S2R R9, SR_TID.X\n"
                                "ULDC.64 UR20, c[0x0][0x198]\n"
                                "UIADD3 UR22, UP0, UR20, 0x70, URZ\n"
                                "UTMALDG.2D [UR8], [UR22]\n"
                                "ULDC.64 UR14, c[0x0][0x218]\n"
                                "UIMAD.WIDE.U32 UR14, UR7, 0x4, UR14\n"
                                "UMOV UR10, 0x8\n"
                                "UBLKCP.S.G [UR6], [UR14], UR10\n"
                                "IMAD.MOV.U32 R2, RZ, RZ, 0x8000\n"
                                "SYNCS.ARRIVE.TRANS64 RZ, [UR17], R2\n"
                                "LDC R2, c[0x0][0x224]\n"
                                "SYNCS.ARRIVE.TRANS64 RZ, [UR17], R2\n"
                                "LDC.64 R4, c[0x0][0x228]\n"
                                "IADD3 R4, P0, R4, R9, RZ\n"
                                "LDGSTS.E.BYPASS.128 [R3], desc[UR4][R4.64]\n"
                                "EXIT\n");
    assert_true(kernel.sites[0].flags & HT_SITE_MAP_IN_PARAMETER);
    assert_int_equal(kernel.sites[0].parameter, 0x70 + 1);
    assert_int_equal(kernel.sites[1].parameter, 0x8 + 1);
    assert_int_equal(kernel.sites[1].bytes, 128);
    assert_int_equal(kernel.sites[2].bytes, 0x8000);
    assert_int_equal(kernel.sites[3].size_parameter, 0x14 + 1);
    const ht_work *copy = ht_loop_work(&kernel, 0, HT_WORK_ASYNC_COPY).heaviest;
    assert_int_equal(copy->parameter, 0x18 + 1);
    assert_int_equal(copy->bytes, 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(retries_and_turns_over_lanes_are_no_loops),
        cmocka_unit_test(scores_are_no_tile_and_rescaling_is_no_read_out),
        cmocka_unit_test(a_sum_is_followed_through_promotion_and_spills),
        cmocka_unit_test(a_call_in_the_loop_is_what_serializes),
        cmocka_unit_test(only_an_epilogue_with_no_site_gets_a_record),
        cmocka_unit_test(copies_name_their_parameters_and_sizes),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ht_arena_free(&arena);
    return failed;
}
