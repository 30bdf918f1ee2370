#include "patch/link/variables.h"

#include <string.h>

#include "patch/link/relocate.h"

enum {
    RELOCATION_64 = 2,
    RELOCATION_GENERIC_64 = 4,
    RELOCATION_LOW_32 = 56,
    RELOCATION_HIGH_32 = 57,
    RELOCATION_OLD_CALL = 58,
    RELOCATION_CALL = 75,
    IMMEDIATE_BYTE = 4, // where in an instruction the 32-bit relocations write
    SYMBOL_TEXTURE = 10,
    SYMBOL_SAMPLER = 12, // a surface is between the two
    ADDRESS_BANK = 4,
};

typedef struct sharer {
    ht_edit *edit;
    const ht_symbol *kernel;
    const ht_program *program;
    const ht_woven *woven;
    ht_twin *twin;
    const ht_section *addresses; // the module's table of them, for all its kernels
    bool uses_library;
} sharer;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool holds_an_address(const ht_cubin *cubin, const ht_symbol *symbol) {
    for (const ht_section *table = cubin->sections; table < cubin->sections + cubin->section_count;
         table++)
        for (size_t i = 0; i < ht_relocation_count(cubin, table, symbol->section); i++)
            if (ht_relocation_at(cubin, table, i).offset - symbol->entry.st_value <
                symbol->entry.st_size)
                return true;
    return false;
}

// A literal is never written, so a private copy is as good.
bool ht_is_shared_variable(const ht_cubin *cubin, const ht_symbol *symbol) {
    if (!symbol->section || !(starts_with(symbol->section->name, ".nv.global") ||
                              strcmp(symbol->section->name, ".nv.constant3") == 0))
        return false;
    bool is_literal = starts_with(symbol->name, "$str") || starts_with(symbol->name, "__unnamed_");
    return !is_literal || holds_an_address(cubin, symbol);
}

ht_refusal ht_variable_check_name(const ht_cubin *cubin, const ht_symbol *variable) {
    size_t count = 0;
    for (size_t i = 0; i < cubin->symbol_count; i++)
        count += strcmp(cubin->symbols[i].name, variable->name) == 0;
    if (count == 1 && ELF64_ST_TYPE(variable->entry.st_info) != STT_SECTION)
        return HT_ACCEPTED;
    return (ht_refusal){HT_REFUSED_VARIABLE_NAME, variable->name};
}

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
    return ht_variable_check_name(share->edit->source, relocation.symbol);
}

static bool may_read_address(const sharer *share, uint64_t offset) {
    for (uint32_t i = 0; i < share->program->count; i++) {
        ht_constant read = share->program->code[i].constant;
        if (read.bank == ADDRESS_BANK &&
            (read.is_indexed || read.offset - offset < sizeof(uint64_t)))
            return true;
    }
    return share->uses_library;
}

// The twin may call and return within its own module. Any other address of code could be stored or
// compared, and would differ from the original's.
static ht_refusal check_unbound(ht_relocation relocation) {
    const ht_symbol *symbol = relocation.symbol;
    unsigned type = ELF64_ST_TYPE(symbol->entry.st_info);
    if (type >= SYMBOL_TEXTURE && type <= SYMBOL_SAMPLER)
        return (ht_refusal){HT_REFUSED_TEXTURE_REFERENCE, symbol->name};
    bool is_call = relocation.type == RELOCATION_CALL || relocation.type == RELOCATION_OLD_CALL;
    bool is_inside = relocation.addend != 0; // a return address, or a case of a jump table
    if (type != STT_FUNC || !symbol->section || is_call || is_inside)
        return HT_ACCEPTED;
    return (ht_refusal){HT_REFUSED_FUNCTION_ADDRESS, symbol->name};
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
            if (!relocation.symbol)
                return HT_REFUSE(HT_REFUSED_RELOCATION);
            bool is_read = target != share->addresses || may_read_address(share, relocation.offset);
            bool binds = is_read && ht_is_shared_variable(cubin, relocation.symbol);
            ht_refusal refusal = binds     ? bind(share, table, target, relocation)
                                 : is_read ? check_unbound(relocation)
                                           : HT_ACCEPTED;
            if (refusal.kind)
                return refusal;
            uint8_t *entries = ht_edit_at(share->edit, table, table->data);
            if (!binds)
                memmove(entries + kept++ * size, entries + i * size, size);
        }
        if (kept < count)
            ht_edit_resize(share->edit, table, kept * size);
    }
    return HT_ACCEPTED;
}

ht_refusal ht_variables_share(ht_edit *edit, const ht_symbol *kernel, const ht_program *program,
                              const ht_woven *woven, ht_twin *twin) {
    const ht_cubin *cubin = edit->source;
    sharer share = {edit,  kernel, program,
                    woven, twin,   .addresses = ht_cubin_section(cubin, ".nv.constant4", "")};
    ht_refusal refusal = HT_ACCEPTED;
    for (size_t i = 0; i < cubin->symbol_count && !refusal.kind && program->calls_out; i++)
        if (ht_symbol_is_library_function(&cubin->symbols[i])) {
            share.uses_library = true;
            refusal = bind_section(&share, cubin->symbols[i].section);
        }
    const ht_section *own[] = {kernel->section, share.addresses,
                               ht_cubin_section(cubin, ".nv.constant0.", kernel->name),
                               ht_cubin_section(cubin, ".nv.constant2.", kernel->name)};
    for (size_t i = 0; i < HT_COUNT(own) && !refusal.kind; i++)
        refusal = bind_section(&share, own[i]);
    return refusal;
}
