#include "cubin/scan.h"

#include <string.h>

#include "cubin/cubin.h"
#include "cubin/opcodes.h"

static bool is_code(const ht_section *section) {
    return section->header.sh_flags & SHF_EXECINSTR;
}

static bool calls_other_sections(const ht_section *code) {
    return ht_code_has(code->data, code->size, ht_opcode_is_absolute_call);
}

// Whether a separately compiled function uses TMA or the tensor cores.
static bool library_has_pipeline(const ht_cubin *cubin) {
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        const ht_symbol *symbol = &cubin->symbols[i];
        if (ht_symbol_is_library_function(symbol) && is_code(symbol->section) &&
            ht_code_has(symbol->section->data, symbol->section->size, ht_opcode_is_pipeline))
            return true;
    }
    return false;
}

bool ht_cubin_scan(const void *bytes, size_t size, ht_arena *arena, ht_scan *scan,
                   ht_error *error) {
    ht_arena scratch = {0};
    ht_cubin cubin;
    bool ok = ht_cubin_open(bytes, size, &scratch, &cubin, error);
    size_t count = 0;
    for (size_t i = 0; ok && i < cubin.symbol_count; i++)
        count += ht_symbol_is_kernel(&cubin.symbols[i]);
    *scan = (ht_scan){.architecture = cubin.architecture,
                      .kernels = ht_arena_alloc(arena, count, sizeof(ht_scanned_kernel))};
    ok = ok && (scan->kernels || HT_FAIL(error, "out of memory"));
    bool is_hopper = ok && cubin.architecture == HT_HOPPER;
    bool in_library = is_hopper && library_has_pipeline(&cubin);
    for (size_t i = 0; ok && i < cubin.symbol_count; i++) {
        if (!ht_symbol_is_kernel(&cubin.symbols[i]))
            continue;
        const ht_section *code = cubin.symbols[i].section;
        scan->kernels[scan->kernel_count++] = (ht_scanned_kernel){
            .name = cubin.symbols[i].name,
            .code = code->data,
            .code_size = code->size,
            .has_pipeline =
                is_hopper && (ht_code_has(code->data, code->size, ht_opcode_is_pipeline) ||
                              (in_library && calls_other_sections(code))),
        };
    }
    ht_arena_free(&scratch);
    return ok;
}
