// The rules for warnings, on synthetic programs: above all, where each must keep silent.
#include "format/check.h"
#include "patch/sketch.h"

#include "format/warnings.h"
#include "patch/sites/blocks.h"
#include "patch/warnings/warnings.h"

static ht_kernel describe(const char *text, ht_arena *arena) {
    ht_program program;
    assert_true(sketch_program(text, arena, &program));
    ht_places places = ht_places_find(&program, &(ht_cubin){0}, HT_DETAIL_PIPELINE, arena);
    ht_kernel kernel = {.sites = HT_NEW(arena, ht_site, places.count), .site_count = places.count};
    for (uint32_t i = 0; i < places.count; i++)
        kernel.sites[i] = places.items[i].site;
    ht_blocks_describe(&program, &places, &kernel, arena);
    ht_warnings_find(&program, &kernel, arena);
    return kernel;
}

// The kinds, each followed by a space.
static void expect(const char *kinds, const char *text) {
    ht_arena arena = {0};
    ht_kernel kernel = describe(text, &arena);
    const char *found = "";
    for (uint32_t i = 0; i < kernel.warning_count; i++)
        found =
            ht_arena_printf(&arena, "%s%s ", found, ht_warning_kind_name(kernel.warnings[i].kind));
    if (strcmp(found, kinds) != 0)
        fail_msg("\"%s\", not \"%s\", for:\n%s", found, kinds, text);
    ht_arena_free(&arena);
}

// Four lines: each thread's word of a buffer at 0x400 in R2, and the buffer in UR8.
#define START "S2R R0, SR_TID.X\nUMOV UR8, 0x400\nLEA R2, R0, UR8, 0x2\nUMOV UR4, 0x40\n"
#define WRITE "STS [R2], R5\n"
#define FENCE "FENCE.VIEW.ASYNC.S\n"
#define SYNC "BAR.SYNC 0x0\n"
#define STORE "UTMASTG.2D [UR8], [UR12]\n"
#define POLL "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR20], R9\n"
#define MMA(n) "HGMMA.64x" #n "x16.F32 R24, gdesc[UR4], R24"
#define DRAIN ", gsb0\nWARPGROUP.DEPBAR.LE gsb0, 0x0\n"

static void a_missing_fence_needs_one_address_and_no_fence_between(void **state) {
    (void)state;
    expect("missing_fence ", START WRITE SYNC STORE "EXIT");
    expect("missing_fence ", START FENCE WRITE SYNC MMA(64) DRAIN "EXIT");
    expect("", START WRITE FENCE SYNC STORE "EXIT");
    expect("", START WRITE SYNC "@P3 " FENCE STORE "EXIT");
    expect("", START WRITE "@P3 BRA -> 7\n" FENCE "@P3 EXIT\n" STORE "EXIT");
    // Another buffer; one that a parameter places; a write that comes after the read.
    expect("", START "STS [R2+0x200], R5\n" SYNC STORE "EXIT");
    expect("", START "LDC R2, c[0x0][0x210]\n" WRITE SYNC STORE "EXIT");
    expect("", START MMA(64) DRAIN WRITE SYNC "EXIT");
    // The second warpgroup's word would be the next buffer's first, but there may be none.
    expect("", START "UMOV UR8, 0x600\n" WRITE SYNC STORE "EXIT");
    // A fence that comes only with the next turn is too late.
    expect("missing_fence ", START FENCE WRITE SYNC STORE "@P3 BRA -> 4\nEXIT");
}

static void memory_that_serves_two_purposes_is_no_race(void **state) {
    (void)state;
    // An epilogue stages its tile where the next tile's operands will be loaded.
    expect("", START POLL "@!P0 BRA -> 4\n" MMA(64) DRAIN WRITE SYNC
           "LDS R6, [R2]\n@P3 BRA -> 4\nEXIT");
    // Zeros, which a load then replaces.
    expect("", START WRITE SYNC "UTMALDG.2D [UR8], [UR12]\n" POLL "@!P0 BRA -> 7\n" MMA(64) DRAIN
           "EXIT");
    // But a wait for the other operand changes nothing.
    expect("missing_fence ", START WRITE SYNC POLL "@!P0 BRA -> 6\n" MMA(64) DRAIN "EXIT");
}

// Five lines.
#define PEER START "PRMT R4, R7, 0x654, R2\n"
#define READ "LD.E R6, desc[UR6][R4.64]\n"
#define MEET "UCGABAR_ARV\nUCGABAR_WAIT\n"

static void a_peer_must_be_told_that_it_may_exit(void **state) {
    (void)state;
    expect("peer_exit ", PEER MEET READ "EXIT");
    expect("peer_exit ", PEER MEET "ST.E desc[UR6][R4.64], R6\n" SYNC "EXIT");
    expect("peer_exit ", PEER MEET READ "@P3 BRA -> 5\nEXIT");
    expect("", PEER MEET READ "@P3 EXIT\n" MEET "EXIT");
    expect("", PEER MEET "@P3 EXIT\n" READ "BRA -> 5");
    expect("", PEER READ "SYNCS.ARRIVE.TRANS64.RED.A1T0 RZ, [R4+URZ], RZ\nEXIT");
    expect("", PEER "ST.E.STRONG.GPU desc[UR6][R4.64], R6\nEXIT");
    expect("", START "LD.E R6, desc[UR6][R2.64]\nEXIT");
    // Another role gives the signal.
    expect("", PEER "@P3 BRA -> 9\n" READ SYNC "EXIT\n" SYNC MEET "EXIT");
}

static void slow_main_loops_are_named(void **state) {
    (void)state;
    expect("", MMA(64) "\n" MMA(64) DRAIN "@P3 BRA -> 0\nEXIT");
    expect("spills_in_loop ", "LDL R4, [R1]\n" MMA(64) DRAIN "@P3 BRA -> 0\nEXIT");
    expect("", "STL [R1], R4\n" MMA(64) DRAIN "@P3 BRA -> 1\nLDL R4, [R1]\nEXIT");
    // A spill once a tile, beside a peeled step.
    expect("",
           "LDL R4, [R1]\n" MMA(64) ", gsb0\n" MMA(64) ", gsb0\n@P3 BRA -> 2\n@P4 BRA -> 0\nEXIT");
    expect("serialized_wgmma ", MMA(64) DRAIN MMA(64) DRAIN "@P3 BRA -> 0\nEXIT");
    expect("narrow_wgmma ", MMA(32) "\n" MMA(32) DRAIN "@P3 BRA -> 0\nEXIT");
    expect("", "HGMMA.64x32x16.F32 R24, R8, gdesc[UR4], R24" DRAIN "@P3 BRA -> 0\nEXIT");
    expect("", MMA(256) "\n" MMA(8) DRAIN "@P3 BRA -> 0\nEXIT");
}

// As the compiler writes it with and without optimization.
static void an_empty_commit_is_no_work(void **state) {
    (void)state;
    ht_arena arena = {0};
    ht_kernel kernel = describe("HGMMA.64x8x16.F16 RZ, gdesc[URZ], RZ, !UPT" DRAIN
                                "HGMMA.64x8x16.F16 R24, gdesc[UR4], R24, !UPT" DRAIN
                                "HGMMA.64x8x16.F16 R24, gdesc[UR4], R24, !UP0" DRAIN "EXIT",
                                &arena);
    assert_int_equal(kernel.sites[0].mma_count + kernel.sites[2].mma_count, 0);
    assert_int_equal(kernel.sites[4].mma_count, 1);
    ht_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_fence_needs_one_address_and_no_fence_between),
        cmocka_unit_test(memory_that_serves_two_purposes_is_no_race),
        cmocka_unit_test(a_peer_must_be_told_that_it_may_exit),
        cmocka_unit_test(slow_main_loops_are_named),
        cmocka_unit_test(an_empty_commit_is_no_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
