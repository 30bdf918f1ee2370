// libFuzzer: everything that reads or rewrites a cubin's ELF, with no disassembler.
#include "cubin/opcodes.h"
#include "cubin/scan.h"
#include "patch/link/calls.h"
#include "patch/link/constants.h"
#include "patch/link/parameters.h"
#include "patch/link/relocate.h"
#include "patch/link/shrink.h"
#include "patch/link/variables.h"
#include "patch/sites/describe.h"
#include "patch/sites/regions.h"
#include "patch/sketch.h"

// Code in which every instruction has moved down by a line, and which uses every kind of state.
static void rewrite(const ht_cubin *cubin, const ht_symbol *kernel, ht_arena *arena) {
    ht_program program;
    ht_twin twin = {0};
    unsigned arguments;
    sketch_program("LDC R2, c[0x3][RZ]\nCALL.ABS R4\nEXIT\n", arena, &program);
    ht_indirect_flow_read(cubin, kernel, &program, arena);
    ht_describe_kernel(cubin, kernel, &program, &(ht_places){0}, arena);
    ht_calls_check(cubin, kernel, &program);
    if (ht_parameters_plan(cubin, kernel, arena, &twin, &arguments).kind || !ht_edit_is_safe(cubin))
        return;
    uint32_t count = (uint32_t)(kernel->section->size / HT_INSTRUCTION_BYTES);
    ht_woven woven = {.code = {HT_NEW(arena, ht_sass, count + 8), NULL, count + 8},
                      .positions = HT_NEW(arena, uint32_t, count)};
    woven.landings = woven.positions;
    for (uint32_t i = 0; i < count; i++)
        woven.positions[i] = i + 8;
    ht_edit edit = ht_edit_copy(cubin, arena);
    ht_relocate(&edit, kernel, &woven);
    ht_parameters_extend(&edit, kernel, &twin);
    ht_variables_share(&edit, kernel, &program, &woven, &twin);
    ht_constants_share(&edit, kernel, &program, &woven, arguments, &twin);
    ht_shrink_variables(&edit);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    ht_arena arena = {0};
    ht_cubin cubin;
    ht_scan scan;
    if (ht_cubin_scan(bytes, size, &arena, &scan, NULL) &&
        ht_cubin_open(bytes, size, &arena, &cubin, NULL)) {
        ht_region_name(&cubin, 0x8123, &arena);
        for (size_t i = 0; i < cubin.symbol_count; i++)
            if (ht_symbol_is_kernel(&cubin.symbols[i]))
                rewrite(&cubin, &cubin.symbols[i], &arena);
    }
    ht_arena_free(&arena);
    return 0;
}
