// Kernel names, source lines, JSON and terminal output.
#include "check.h"

#include "base/json.h"
#include "base/text.h"
#include "format/kernel.h"
#include "format/names.h"
#include "format/site_sass.h"

#include <math.h>
#include <stdlib.h>

static ht_arena arena;

static void short_names_keep_what_fits(void **state) {
    (void)state;
    assert_string_equal(ht_name_short("matmul_kernel", &arena), "matmul_kernel");
    assert_string_equal(ht_name_short("_Zbroken", &arena), "_Zbroken");
    const char *symbol = "_ZN12_GLOBAL__N_14gemmILi128ELi256EEEvPf";
    assert_string_equal(ht_name_short(symbol, &arena), "gemm<128, 256>");
    assert_string_equal(ht_name_demangle(symbol, &arena),
                        "void (anonymous namespace)::gemm<128, 256>(float*)");
    const char *brief = ht_name_short(ht_arena_printf(&arena, "%0200d", 1), &arena);
    assert_int_equal(strlen(brief), HT_SHORT_NAME_BYTES);
    assert_contains(brief, "0...");
}

// lib::launch<lib::Gemm<Argument, Argument, ..., SCHEDULE>>(), in four kilobytes.
static const char *long_symbol(const char *schedule) {
    const char *arguments = "";
    for (int i = 0; i < 450; i++)
        arguments = ht_arena_printf(&arena, "%s8Argument", arguments);
    return ht_arena_printf(&arena, "_ZN3lib6launchINS_4GemmIJ%s%zu%sEEEEEvv", arguments,
                           strlen(schedule), schedule);
}

static void long_names_are_folded_and_told_apart(void **state) {
    (void)state;
    const char *symbols[] = {long_symbol("Pingpong"), "plain",  long_symbol("Cooperative"),
                             long_symbol("Pingpong"), "_Z1fPf", "_Z1fPd"};
    assert_contains(ht_name_demangle(symbols[0], &arena), "Argument, Pingpong> >()");
    assert_string_equal(ht_name_short(symbols[0], &arena), "launch<Gemm<...>>");
    const char *names[HT_COUNT(symbols)];
    ht_names_short(symbols, HT_COUNT(symbols), &arena, names);
    assert_string_equal(names[0], "launch<Gemm<...>> [Pingpong]");
    assert_string_equal(names[1], "plain");
    assert_string_equal(names[2], "launch<Gemm<...>> [Cooperative]");
    assert_string_equal(names[3], names[0]);
    assert_string_equal(names[4], "f [float]");
    assert_string_equal(names[5], "f [double]");

    symbols[0] = ht_arena_printf(&arena, "k%080d_stage4_tn", 0);
    symbols[1] = ht_arena_printf(&arena, "k%080d_stage5_tn", 0);
    ht_names_short(symbols, 2, &arena, names);
    assert_contains(names[0], "... [stage4]");
    assert_contains(names[1], "... [stage5]");
}

static void a_name_that_doubles_at_each_level_stays_mangled(void **state) {
    (void)state;
    const char *symbol = "_Z1f1PIiiE";
    for (const char *level = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *level; level++)
        symbol = ht_arena_printf(&arena, "%sS_IS%c_S%c_E", symbol, *level, *level);
    assert_string_equal(ht_name_demangle(symbol, &arena), symbol);
}

static void the_source_line_is_in_the_pipeline_not_in_a_wrapper(void **state) {
    (void)state;
    // The kernel calls produce() at line 90 and finish() at line 95. File 1 holds wrappers.
    ht_source_file files[] = {{.path = "/src/gemm.cu"}, {.path = "/src/ptx.cuh"}};
    ht_site sites[] = {
        {.kind = HT_SITE_MBARRIER_WAIT,
         .frames = (ht_frame[]){{1, 5}, {1, 30}, {0, 61}, {0, 90}},
         .frame_count = 4},
        {.kind = HT_SITE_MBARRIER_ARRIVE,
         .frames = (ht_frame[]){{1, 9}, {1, 31}, {0, 61}, {0, 90}},
         .frame_count = 4},
        {.kind = HT_SITE_TMA_LOAD,
         .frames = (ht_frame[]){{1, 14}, {0, 62}, {0, 90}},
         .frame_count = 3},
        {.kind = HT_SITE_CLUSTER_WAIT, .frames = (ht_frame[]){{1, 40}, {0, 95}}, .frame_count = 2},
        {.kind = HT_SITE_EXIT},
    };
    ht_kernel kernel = {.sites = sites, .site_count = 5, .files = files, .file_count = 2};
    assert_string_equal(ht_site_source(&kernel, &sites[0], &arena), "gemm.cu:61");
    assert_string_equal(ht_site_source(&kernel, &sites[1], &arena), "gemm.cu:61");
    assert_string_equal(ht_site_source(&kernel, &sites[2], &arena), "gemm.cu:62");
    assert_string_equal(ht_site_source(&kernel, &sites[3], &arena), "gemm.cu:95");
    assert_null(ht_site_source(&kernel, &sites[4], &arena));
}

static void a_loop_among_the_wrappers_is_shown_where_the_kernel_calls_it(void **state) {
    (void)state;
    // The loop at lines 80 and 81 is in file 1. The PTX is there too, or in file 2.
    ht_source_file files[] = {{.path = "gemm.cu"}, {.path = "loop.cuh"}, {.path = "ptx.cuh"}};
    for (uint32_t ptx = 1; ptx <= 2; ptx++) {
        ht_site sites[] = {
            {.kind = HT_SITE_MBARRIER_WAIT,
             .frames = (ht_frame[]){{ptx, 5}, {1, 80}, {0, 23}},
             .frame_count = 3},
            {.kind = HT_SITE_WGMMA_COMMIT,
             .frames = (ht_frame[]){{ptx, 9}, {1, 81}, {0, 23}},
             .frame_count = 3},
        };
        ht_kernel kernel = {.sites = sites, .site_count = 2, .files = files, .file_count = 3};
        assert_string_equal(ht_site_source(&kernel, sites, &arena),
                            ptx == 1 ? "gemm.cu:23" : "loop.cuh:80");
    }
}

static void every_site_kind_has_a_name(void **state) {
    (void)state;
    for (ht_site_kind kind = 0; kind < HT_SITE_KIND_COUNT; kind++)
        assert_string_not_equal(ht_site_kind_name(kind), "unknown");
    assert_string_equal(ht_site_kind_name(HT_SITE_KIND_COUNT), "unknown");
}

static void an_mma_is_named_as_ptx_has_it(void **state) {
    (void)state;
    static const char *const SHAPES[][2] = {
        {"HMMA.16816.F32.BF16", "m16n8k16 bf16"},
        {"HMMA.1688.F16", "m16n8k8 f16"},
        {"HMMA.1684.F32.TF32", "m16n8k4 tf32"},
        {"IMMA.SP.16864.S8.S8", "m16n8k64 s8 sparse"},
        {"BMMA.88128.AND.POPC", "m8n8k128 b1"},
        {"DMMA.16x8x16", "m16n8k16 f64"},
        {"HMMA.168", "HMMA.168"},
        {"HMMA", "HMMA"},
    };
    for (size_t i = 0; i < HT_COUNT(SHAPES); i++) {
        ht_site site = {.kind = HT_SITE_MMA_RUN, .label = SHAPES[i][0]};
        ht_site_read_sass(&site);
        assert_string_equal(site.shape, SHAPES[i][1]);
    }
}

// As sm__pipe_tensor_cycles_active counts them on an H100.
static void an_mma_sync_holds_its_core_for_longer_than_the_peak_needs(void **state) {
    (void)state;
    static const struct {
        const char *mnemonic;
        uint32_t peak, held;
    } COUNTED[] = {
        {"HMMA.16816.F32.BF16", 4, 6}, {"HMMA.1688.F32.BF16", 2, 4},
        {"HMMA.1688.F32.TF32", 4, 6},  {"HMMA.SP.16832.F32.BF16", 4, 8},
        {"IMMA.16832.S8.S8", 4, 6},    {"IMMA.8816.S8.S8", 1, 4},
    };
    for (size_t i = 0; i < HT_COUNT(COUNTED); i++) {
        ht_mma_shape shape;
        assert_true(ht_mma_shape_read(COUNTED[i].mnemonic, &shape));
        assert_int_equal(ht_mma_peak_cycles(&shape), COUNTED[i].peak);
        assert_int_equal(ht_mma_cycles(&shape), COUNTED[i].held);
    }
}

static void json_is_valid_whatever_the_text(void **state) {
    (void)state;
    char *text;
    size_t size;
    ht_json json = {.out = open_memstream(&text, &size), .line_depth = 1, .in_html = true};
    ht_json_object(&json, NULL);
    ht_json_string(&json, "a\"", "\\\n</script>\xc3\xa9\xed\xa0\x80\xc3");
    ht_json_array(&json, "b");
    ht_json_number(&json, NULL, NAN);
    ht_json_number(&json, NULL, 0.1);
    ht_json_rounded(&json, NULL, 1.5004, 3);
    ht_json_rounded(&json, NULL, -0.0001, 2);
    ht_json_uint(&json, NULL, UINT64_MAX);
    ht_json_object(&json, NULL);
    ht_json_end(&json);
    ht_json_end(&json);
    ht_json_end(&json);
    fclose(json.out);
    assert_string_equal(text, "{\n"
                              "  \"a\\\"\": \"\\\\\\u000a\\u003c/script\\u003e\xc3\xa9"
                              "\\ufffd\\ufffd\\ufffd\\ufffd\",\n"
                              "  \"b\": [null, 0.1, 1.5, 0.0, 18446744073709551615, {}]\n"
                              "}\n");
    free(text);
}

static void text_cannot_drive_a_terminal(void **state) {
    (void)state;
    assert_string_equal(
        ht_text_printable("a\x1b[2J\tb\r\n\xc2\x9b\xe2\x80\xa8\xff\xc3\xa9", &arena),
        "a\\x1b[2J b\\x0d\\x0a\\u009b\\u2028\\xff\xc3\xa9");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_names_keep_what_fits),
        cmocka_unit_test(long_names_are_folded_and_told_apart),
        cmocka_unit_test(a_name_that_doubles_at_each_level_stays_mangled),
        cmocka_unit_test(the_source_line_is_in_the_pipeline_not_in_a_wrapper),
        cmocka_unit_test(a_loop_among_the_wrappers_is_shown_where_the_kernel_calls_it),
        cmocka_unit_test(every_site_kind_has_a_name),
        cmocka_unit_test(an_mma_is_named_as_ptx_has_it),
        cmocka_unit_test(an_mma_sync_holds_its_core_for_longer_than_the_peak_needs),
        cmocka_unit_test(json_is_valid_whatever_the_text),
        cmocka_unit_test(text_cannot_drive_a_terminal),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ht_arena_free(&arena);
    return failures;
}
