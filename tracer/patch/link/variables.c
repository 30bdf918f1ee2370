#include "patch/link/variables.h"

#include <string.h>

#include "cubin/opcodes.h"
#include "patch/link/relocate.h"

enum {
    INFO_EXTERNS = 0x0f,
    RELOCATION_64 = 2,
    RELOCATION_GENERIC_64 = 4,
    RELOCATION_LOW_32 = 56,
    RELOCATION_HIGH_32 = 57,
    IMMEDIATE_BYTE = 4, // where in an instruction the 32-bit relocations write
};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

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

static bool mentions(const ht_program *program, const char *text) {
    for (uint32_t i = 0; i < program->count; i++)
        if (strstr(program->code[i].text, text))
            return true;
    return false;
}

// String literals are never written, so a private copy is as good.
static bool is_variable(const ht_symbol *symbol) {
    return symbol && symbol->section && !starts_with(symbol->name, "$str") &&
           !starts_with(symbol->name, "__unnamed_") &&
           (starts_with(symbol->section->name, ".nv.global") ||
            strcmp(symbol->section->name, ".nv.constant3") == 0);
}

// The driver finds a variable by its name.
static ht_refusal check_name(const ht_cubin *cubin, const ht_symbol *variable) {
    size_t count = 0;
    for (size_t i = 0; i < cubin->symbol_count; i++)
        count += strcmp(cubin->symbols[i].name, variable->name) == 0;
    if (count == 1 && ELF64_ST_TYPE(variable->entry.st_info) != STT_SECTION)
        return HT_ACCEPTED;
    return (ht_refusal){HT_REFUSED_VARIABLE_NAME, variable->name};
}

typedef struct sharer {
    ht_edit *edit;
    const ht_symbol *kernel;
    const ht_woven *woven;
    ht_twin *twin;
} sharer;

static ht_refusal bind(sharer *share, const ht_section *table, const ht_section *target,
                       ht_relocation relocation) {
    bool is_whole = relocation.type == RELOCATION_64 || relocation.type == RELOCATION_GENERIC_64;
    bool is_half = relocation.type == RELOCATION_LOW_32 || relocation.type == RELOCATION_HIGH_32;
    if ((!is_whole && !is_half) || target->size < sizeof(uint64_t) ||
        relocation.offset > target->size - sizeof(uint64_t))
        return HT_REFUSE(HT_REFUSED_RELOCATION);
    uint64_t offset = relocation.offset + (is_half ? IMMEDIATE_BYTE : 0);
    ht_binding binding = {
        .symbol = relocation.symbol->name,
        .addend = (uint64_t)relocation.addend,
        .kind = is_whole                               ? HT_BIND_64
                : relocation.type == RELOCATION_LOW_32 ? HT_BIND_LOW_32
                                                       : HT_BIND_HIGH_32,
    };
    if (table->header.sh_type == SHT_REL)
        memcpy(&binding.addend, target->data + offset,
               is_whole ? sizeof(uint64_t) : sizeof(uint32_t));
    if (target == share->kernel->section)
        offset = ht_moved_offset(share->kernel, share->woven, offset);
    binding.cubin_offset = ht_edit_header(share->edit, target).sh_offset + offset;
    *HT_PUSH(share->edit->arena, share->twin->bindings, share->twin->binding_count) = binding;
    return check_name(share->edit->source, relocation.symbol);
}

// The driver would overwrite a bound address, so the relocation goes.
static ht_refusal bind_section(sharer *share, const ht_section *target) {
    const ht_cubin *cubin = share->edit->source;
    for (const ht_section *table = cubin->sections; table < cubin->sections + cubin->section_count;
         table++) {
        size_t count = ht_relocation_count(cubin, table, target), kept = 0;
        size_t size = ht_relocation_size(table);
        for (size_t i = 0; i < count; i++) {
            ht_relocation relocation = ht_relocation_at(cubin, table, i);
            uint8_t *entries = ht_edit_at(share->edit, table, table->data);
            ht_refusal refusal = HT_ACCEPTED;
            if (is_variable(relocation.symbol))
                refusal = bind(share, table, target, relocation);
            else
                memmove(entries + kept++ * size, entries + i * size, size);
            if (refusal.kind)
                return refusal;
        }
        if (kept < count)
            ht_edit_resize(share->edit, table, kept * size);
    }
    return HT_ACCEPTED;
}

static ht_refusal list_constants(const ht_cubin *cubin, ht_arena *arena, ht_twin *twin) {
    const ht_section *bank = ht_cubin_section(cubin, ".nv.constant3", "");
    for (size_t i = 0; i < cubin->symbol_count && bank; i++) {
        const ht_symbol *symbol = &cubin->symbols[i];
        if (symbol->section != bank || !symbol->entry.st_size || !is_variable(symbol))
            continue;
        ht_refusal refusal = check_name(cubin, symbol);
        if (refusal.kind)
            return refusal;
        *HT_PUSH(arena, twin->constants, twin->constant_count) = symbol->name;
    }
    return HT_ACCEPTED;
}

ht_refusal ht_variables_share(ht_edit *edit, const ht_symbol *kernel, const ht_program *program,
                              const ht_woven *woven, ht_twin *twin) {
    const ht_cubin *cubin = edit->source;
    sharer share = {edit, kernel, woven, twin};
    bool uses_library = false;
    ht_refusal refusal = bind_section(&share, kernel->section);
    for (size_t i = 0; i < cubin->symbol_count && !refusal.kind && program->calls_out; i++)
        if (ht_symbol_is_library_function(&cubin->symbols[i])) {
            uses_library = true;
            refusal = bind_section(&share, cubin->symbols[i].section);
        }
    if (!refusal.kind && (uses_library || mentions(program, "c[0x4]")))
        refusal = bind_section(&share, ht_cubin_section(cubin, ".nv.constant4", ""));
    // nvdisasm prints a relocated constant by its name: c[`(name)].
    if (!refusal.kind && (uses_library || mentions(program, "c[0x3]") || mentions(program, "c[`")))
        refusal = list_constants(cubin, edit->arena, twin);
    return refusal;
}
