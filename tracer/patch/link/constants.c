#include "patch/link/constants.h"

#include <stddef.h>
#include <string.h>

#include "cubin/opcodes.h"
#include "patch/link/variables.h"
#include "twin/device_buffer.h"

enum {
    DRIVER_BANK = 0,
    USER_BANK = 3,
    // Addresses that the driver puts in its bank. On an H100, nothing else there differs between
    // two modules, other than what differs between any two launches.
    USER_BANK_ADDRESS = 0xd0,
    ADDRESS_BANK_ADDRESS = 0xd8,
    CODE_ADDRESS = 0x118,
};

static bool is_part_of(uint32_t offset, uint32_t address) {
    return offset - address < sizeof(uint64_t);
}

// Such a function is not disassembled, so this goes by its bits, and may see too much.
static bool takes_bank_address(const ht_section *code) {
    for (size_t at = 0; at + HT_INSTRUCTION_BYTES <= code->size; at += HT_INSTRUCTION_BYTES) {
        ht_sass word;
        memcpy(&word, code->data + at, sizeof word);
        if (ht_sass_may_read_constant(word) && ht_sass_get(word, HT_CONSTANT_BANK) == DRIVER_BANK &&
            is_part_of((uint32_t)ht_sass_get(word, HT_CONSTANT_OFFSET), USER_BANK_ADDRESS))
            return true;
    }
    return false;
}

static ht_refusal redirect(uint8_t *bytes, ht_constant read, unsigned arguments) {
    ht_sass word;
    memcpy(&word, bytes, sizeof word);
    if (read.is_indexed || ht_sass_get(word, HT_CONSTANT_OFFSET) != read.offset)
        return HT_REFUSE(HT_REFUSED_CONSTANT_ADDRESS);
    ht_sass_set(&word, HT_CONSTANT_OFFSET,
                arguments + offsetof(ht_probe_args, constants) + read.offset - USER_BANK_ADDRESS);
    memcpy(bytes, &word, sizeof word);
    return HT_ACCEPTED;
}

static ht_refusal list_variables(const ht_cubin *cubin, const ht_section *bank, ht_arena *arena,
                                 ht_twin *twin) {
    for (size_t i = 0; i < cubin->symbol_count && bank; i++) {
        const ht_symbol *symbol = &cubin->symbols[i];
        if (symbol->section != bank || !symbol->entry.st_size ||
            !ht_is_shared_variable(cubin, symbol))
            continue;
        ht_refusal refusal = ht_variable_check_name(cubin, symbol);
        if (refusal.kind)
            return refusal;
        *HT_PUSH(arena, twin->constants, twin->constant_count) =
            (ht_constant_variable){symbol->name, (uint32_t)symbol->entry.st_value};
    }
    return HT_ACCEPTED;
}

ht_refusal ht_constants_share(ht_edit *edit, const ht_symbol *kernel, const ht_program *program,
                              const ht_woven *woven, unsigned arguments, ht_twin *twin) {
    const ht_cubin *cubin = edit->source;
    const ht_section *bank = ht_cubin_section(cubin, ".nv.constant3", "");
    for (size_t i = 0; i < cubin->symbol_count && program->calls_out; i++) {
        if (!ht_symbol_is_library_function(&cubin->symbols[i]))
            continue;
        if (bank && takes_bank_address(cubin->symbols[i].section))
            return HT_REFUSE(HT_REFUSED_CONSTANT_ADDRESS);
        twin->copies_constants = true;
    }
    ht_indexes by_address = {0};
    for (uint32_t i = 0; i < program->count; i++) {
        ht_constant read = program->code[i].constant;
        twin->copies_constants |= read.bank == USER_BANK || read.bank == HT_NAMED_BANK;
        if (read.bank != DRIVER_BANK)
            continue;
        if (is_part_of(read.offset, ADDRESS_BANK_ADDRESS) || is_part_of(read.offset, CODE_ADDRESS))
            return HT_REFUSE(HT_REFUSED_MODULE_ADDRESS);
        if (is_part_of(read.offset, USER_BANK_ADDRESS))
            ht_indexes_add(&by_address, edit->arena, i);
    }
    if (!twin->copies_constants && !by_address.count)
        return HT_ACCEPTED;
    ht_refusal refusal = list_variables(cubin, bank, edit->arena, twin);
    uint8_t *code = ht_edit_at(edit, kernel->section, kernel->section->data);
    twin->copies_constants &= twin->constant_count > 0;
    HT_EACH (i, by_address)
        if (!refusal.kind && twin->constant_count)
            refusal = redirect(code + (size_t)woven->positions[i] * HT_INSTRUCTION_BYTES,
                               program->code[i].constant, arguments);
    return refusal;
}
