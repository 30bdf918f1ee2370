#include "patch/link/calls.h"

#include <string.h>

#include "cubin/opcodes.h"

enum {
    INFO_EXTERNS = 0x0f,
};

static bool is_unprobed_site(unsigned opcode) {
    return ht_opcode_is_pipeline(opcode) || opcode == HT_OP_EXIT || opcode == HT_OP_MBARRIER;
}

ht_refusal ht_calls_check(const ht_cubin *cubin, const ht_symbol *kernel,
                          const ht_program *program) {
    if (cubin->header.e_type != ET_EXEC)
        return HT_REFUSE(HT_REFUSED_UNLINKED);
    ht_cursor cursor = ht_attributes(ht_cubin_section(cubin, ".nv.info.", kernel->name));
    for (ht_attribute attribute; ht_attribute_next(&cursor, &attribute);)
        for (size_t i = 0; attribute.id == INFO_EXTERNS && i < attribute.size / 4; i++) {
            uint32_t index = ht_attribute_word(&attribute, i);
            if (index >= cubin->symbol_count)
                continue;
            const ht_symbol *callee = &cubin->symbols[index];
            // The driver's printf leaves the probes' registers alone, and assert never returns.
            if (!callee->section && strcmp(callee->name, "vprintf") != 0 &&
                strcmp(callee->name, "__assertfail") != 0)
                return (ht_refusal){HT_REFUSED_DRIVER_CALL, callee->name};
        }
    for (size_t i = 0; i < cubin->symbol_count && program->calls_out; i++) {
        const ht_symbol *symbol = &cubin->symbols[i];
        if (ht_symbol_is_library_function(symbol) &&
            ht_code_has(symbol->section->data, symbol->section->size, is_unprobed_site))
            return HT_REFUSE(HT_REFUSED_SEPARATE_PIPELINE);
    }
    return HT_ACCEPTED;
}
