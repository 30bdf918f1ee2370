// Spoils a good patch of a real kernel in one way at a time; the hazard check must say so.
#include <string.h>

#include "cubin/opcodes.h"
#include "cubin/scan.h"
#include "patch/sass/disassemble.h"
#include "patch/support.h"

static const ht_patch_options OPTIONS = {HT_NVDISASM, .detail = HT_DETAIL_PIPELINE};

typedef struct patched {
    ht_arena arena;
    ht_patch_job job;
    ht_program listing;
} patched;

static void weave(const char *stem, const char *kernel, patched *patch) {
    *patch = (patched){0};
    ht_cursor cubin = read_cubin(stem, &patch->arena);
    ht_scan scan;
    ht_twin twin;
    assert_true(ht_cubin_scan(cubin.at, size_of(cubin), &patch->arena, &scan, NULL));
    size_t i = 0;
    while (i + 1 < scan.kernel_count && !strstr(scan.kernels[i].name, kernel))
        i++;
    assert_true(ht_patch_weave(cubin.at, size_of(cubin), scan.kernels[i].name, &OPTIONS,
                               &patch->arena, &patch->job, &twin, NULL));
    const ht_woven_code *code = &patch->job.woven.code;
    assert_true(ht_disassemble_words(HT_NVDISASM, code->words, code->count, &patch->arena,
                                     &patch->listing, NULL));
    assert_null(ht_patch_check(&patch->job, &OPTIONS, &patch->arena));
}

// The position of an instruction after the entry probe that starts with `text`.
static uint32_t find(const patched *patch, const char *text, bool inserted, unsigned skip) {
    const ht_woven *woven = &patch->job.woven;
    for (uint32_t i = woven->positions[1]; i < woven->code.count; i++)
        if (strstr(patch->listing.code[i].text, text) &&
            (woven->code.origins[i] == HT_NOWHERE) == inserted && !skip--)
            return i;
    fail_msg("the kernel has no %s", text);
    return 0;
}

static void expect(patched *patch, uint32_t position, ht_sass spoiled, const char *hazard) {
    ht_sass *word = &patch->job.woven.code.words[position], good = *word;
    *word = spoiled;
    const char *found = ht_patch_check(&patch->job, &OPTIONS, &patch->arena);
    if (!found || !strstr(found, hazard))
        fail_msg("expected \"%s\", got \"%s\"", hazard, found ? found : "no hazard");
    *word = good;
}

static ht_sass word_at(const patched *patch, uint32_t position) {
    return patch->job.woven.code.words[position];
}

static ht_sass hurried(ht_sass word) {
    ht_sass_set_stall(&word, 1);
    return word;
}

static ht_sass aimed_further(ht_sass word, int instructions) {
    ht_sass_set_displacement(&word, HT_TARGET_BRANCH,
                             ht_sass_displacement(word, HT_TARGET_BRANCH) +
                                 (int64_t)instructions * HT_INSTRUCTION_BYTES);
    return word;
}

static void hazards_in_a_gemm_are_caught(void **state) {
    (void)state;
    patched patch;
    weave("pair_styles", "4Pair", &patch);
    const ht_sass_field destination = {16, 8};
    uint32_t at = find(&patch, "HGMMA", false, 0);
    expect(&patch, at, ht_sass_with(word_at(&patch, at), destination, 8),
           "an original instruction changed");
    at = find(&patch, "BRA", false, 0);
    expect(&patch, at, hurried(word_at(&patch, at)), "a stall was shortened");
    expect(&patch, at, aimed_further(word_at(&patch, at), 40), "a branch misses its target");
    at = find(&patch, "CS2R.32", true, 0);
    expect(&patch, at, ht_sass_with(word_at(&patch, at), destination, 30),
           "overwrites a register of the kernel's");
    expect(&patch, at, (ht_sass){0, word_at(&patch, at).high}, "nvdisasm");
    at = find(&patch, "STG.E [RZ", true, 0) + 1;
    while (!strstr(patch.listing.code[at].text, "LDC.64 R0")) // an exit probe takes R1 too
        at++;
    expect(&patch, at, ht_sass_with(word_at(&patch, at), HT_WAIT_MASK, 0),
           "before an access to it is over");
    at = find(&patch, "IMAD.WIDE.U32 R0", true, 0) - 1;
    expect(&patch, at, hurried(word_at(&patch, at)), "a result is read too early");
    ht_arena_free(&patch.arena);
}

static void a_stack_pointer_that_is_not_put_back_is_caught(void **state) {
    (void)state;
    patched patch;
    weave("stack", "spills", &patch);
    uint32_t at = find(&patch, "LDC R1, c[0x0][0x28]", true, 0) + 1;
    const ht_sass_field constant = {32, 32};
    expect(&patch, at, ht_sass_with(word_at(&patch, at), constant, 0x10),
           "the stack pointer is not restored");
    ht_arena_free(&patch.arena);
}

// The hazard check takes the wait to be for that load too, and so passes this. The compiler never
// emits it.
static void a_wait_too_soon_after_a_spill_is_put_off(void **state) {
    (void)state;
    patched patch;
    weave("stack", "spills", &patch);
    const ht_woven *woven = &patch.job.woven;
    size_t found = 0;
    for (uint32_t at = 0; at + 1 < woven->code.count && !found; at++) {
        uint32_t origin = woven->code.origins[at];
        if (origin == HT_NOWHERE || ht_sass_stall(patch.job.program.code[origin].word) > 1 ||
            !(ht_sass_scoreboard_bit(word_at(&patch, at), HT_READ_SCOREBOARD) &
              ht_sass_get(word_at(&patch, at + 1), HT_WAIT_MASK)))
            continue;
        woven->code.words[at] = hurried(word_at(&patch, at));
        assert_null(ht_patch_check(&patch.job, &OPTIONS, &patch.arena));
        assert_int_equal(ht_sass_stall(word_at(&patch, at)), 2);
        found++;
    }
    assert_true(found);
    ht_arena_free(&patch.arena);
}

static void an_exit_probe_that_obeys_one_of_two_conditions_is_caught(void **state) {
    (void)state;
    patched patch;
    weave("divergence", "exit_on_two", &patch);
    uint32_t at = find(&patch, "PLOP3", true, 0);
    unsigned lanes = ht_predicate_bits(ht_operand_predicate(&patch.listing.code[at], 0));
    unsigned guard = ht_predicate_bits(ht_operand_predicate(&patch.listing.code[at], 2));
    ht_sass one_only = ht_sass_both(lanes, guard, HT_TRUE);
    ht_sass_set_stall(&one_only, ht_sass_stall(word_at(&patch, at)));
    expect(&patch, at, one_only, "overwrites a register of the kernel's");
    ht_arena_free(&patch.arena);
}

static void a_wrong_trampoline_is_caught(void **state) {
    (void)state;
    patched patch;
    weave("calls", "jump_table", &patch);
    assert_int_equal(patch.job.woven.trampolines, patch.job.program.count);
    expect(&patch, 5, aimed_further(word_at(&patch, 5), 40), "a trampoline misses its target");
    ht_arena_free(&patch.arena);
}

static void a_cubin_cut_anywhere_is_an_error(void **state) {
    (void)state;
    ht_arena arena = {0};
    ht_cursor cubin = read_cubin("copies", &arena);
    for (size_t size = 0; size < size_of(cubin); size += 97) {
        ht_scan scan;
        ht_error error;
        assert_false(ht_cubin_scan(cubin.at, size, &arena, &scan, &error));
        assert_non_null(strstr(error.message, "cubin"));
    }
    ht_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hazards_in_a_gemm_are_caught),
        cmocka_unit_test(a_stack_pointer_that_is_not_put_back_is_caught),
        cmocka_unit_test(a_wrong_trampoline_is_caught),
        cmocka_unit_test(a_wait_too_soon_after_a_spill_is_put_off),
        cmocka_unit_test(an_exit_probe_that_obeys_one_of_two_conditions_is_caught),
        cmocka_unit_test(a_cubin_cut_anywhere_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
