// The registers that probes may borrow: on real cubins against nvdisasm's own life ranges, and on
// synthetic programs for what those do not show.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cubin/opcodes.h"
#include "patch/flow/liveness.h"
#include "patch/sketch.h"
#include "patch/support.h"

// A row of the listing ends with "// | COUNT MARKS | ...", with a mark for each register.
typedef struct listing {
    size_t first_mark; // from the row's "// |"
    ht_patch_job job;
    ht_register_use use;
    size_t marks_checked;
} listing;

static void check_row(listing *self, const char *line, const char *row) {
    uint32_t at = (uint32_t)strtoul(strstr(line, "/*") + 2, NULL, 16) / HT_INSTRUCTION_BYTES;
    if (!self->job.program.nodes[at].reachable)
        return;
    const char *marks = row + self->first_mark;
    for (unsigned id = 2; marks[id] && marks[id] != '|'; id++) {
        bool is_live = strchr("vx:", marks[id]), is_touched = strchr("vx^", marks[id]);
        if ((is_live && !ht_registers_have(&self->use.live[at], id)) ||
            (is_touched && !ht_registers_have(&self->use.touched[at], id)) ||
            (marks[id] != ' ' && ht_registers_have(&self->use.idle[at], id)))
            fail_msg("R%u is '%c' at %s", id, marks[id], self->job.program.code[at].text);
        self->marks_checked += marks[id] != ' ';
    }
}

static void open_kernel(listing *self, ht_cursor cubin, const char *name, ht_arena *arena) {
    ht_twin twin;
    assert_true(ht_patch_weave(cubin.at, size_of(cubin), name,
                               &(ht_patch_options){HT_NVDISASM, .detail = HT_DETAIL_PIPELINE},
                               arena, &self->job, &twin, NULL));
    self->use = ht_register_use_find(&self->job.program, twin.kernel.registers, arena);
}

static void check_cubin(const char *stem) {
    static const char LABEL[] = ".text.";
    ht_arena arena = {0};
    ht_cursor cubin = read_cubin(stem, &arena);
    // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): the build's own paths
    FILE *output = popen(ht_arena_printf(&arena,
                                         "'" HT_NVDISASM "' -c -plr -lrm narrow '" HT_BINARY_DIR
                                         "/cubins/%s.cubin'",
                                         stem),
                         "r");
    assert_non_null(output);
    listing self = {0};
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, output) > 0;) {
        const char *row = strstr(line, "// |");
        if (row && strchr(row, '#'))
            self.first_mark = (size_t)(strchr(row, '#') - row) + 2;
        else if (strncmp(line, LABEL, strlen(LABEL)) == 0)
            open_kernel(&self, cubin, strtok(line + strlen(LABEL), ":"), &arena);
        else if (row && strstr(line, "/*") && self.use.live)
            check_row(&self, line, row);
    }
    free(line);
    assert_int_equal(pclose(output), 0);
    assert_true(self.marks_checked > 1000);
    ht_arena_free(&arena);
}

static void nothing_that_nvdisasm_sees_in_use_is_free(void **state) {
    (void)state;
    const char *const stems[] = {"pair_styles", "copies", "divergence", "truth", "wait_forms"};
    for (size_t i = 0; i < HT_COUNT(stems); i++)
        check_cubin(stems[i]);
}

// The idle registers before an instruction, as "R2-R5 R9".
static void expect_idle(const char *text, uint32_t allocated, uint32_t at, const char *expected) {
    ht_arena arena = {0};
    ht_program program;
    assert_true(sketch_program(text, &arena, &program));
    const ht_registers *idle = &ht_register_use_find(&program, allocated, &arena).idle[at];
    const char *found = "";
    HT_EACH_REGISTER (id, idle) {
        if (!ht_registers_have(idle, id - 1))
            found = ht_arena_printf(&arena, "%s%sR%u", found, *found ? " " : "", id);
        else if (!ht_registers_have(idle, id + 1))
            found = ht_arena_printf(&arena, "%s-R%u", found, id);
    }
    assert_string_equal(found, expected);
    ht_arena_free(&arena);
}

static void the_last_two_of_an_allocation_are_never_lent(void **state) {
    (void)state;
    expect_idle("NOP\nMOV R4, R6\nSTG.E.128 [R8], R12\nEXIT\n", 24, 1, "R2-R3 R5 R7 R16-R21");
}

static void setmaxnreg_moves_the_limit_once_it_has_succeeded(void **state) {
    (void)state;
    const char *text = "NOP\n"
                       "USETMAXREG.TRY_ALLOC.CTAPOOL UP0, 0x100\n"
                       "BRA.U UP0, -> 5\n"
                       "NOP\n"
                       "BRA -> 1\n"
                       "NOP\n"
                       "EXIT\n";
    expect_idle(text, 168, 3, "R2-R21");
    expect_idle(text, 168, 5, "R2-R252");
    expect_idle("NOP\nNOP\nNOP\nUSETMAXREG.DEALLOC.CTAPOOL 0x28\nNOP\nEXIT\n", 168, 1, "R2-R37");
}

static void a_call_to_unknown_code_takes_everything(void **state) {
    (void)state;
    expect_idle("NOP\nNOP\nCALL.ABS.NOINC R2\nEXIT\n", 64, 1, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_that_nvdisasm_sees_in_use_is_free),
        cmocka_unit_test(the_last_two_of_an_allocation_are_never_lent),
        cmocka_unit_test(setmaxnreg_moves_the_limit_once_it_has_succeeded),
        cmocka_unit_test(a_call_to_unknown_code_takes_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
