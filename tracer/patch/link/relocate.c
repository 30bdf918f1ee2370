#include "patch/link/relocate.h"

#include <string.h>

#include "cubin/opcodes.h"

// The attributes that list instructions: each entry has `stride` words, with the offset at `first`.
static const struct offset_list {
    uint8_t id, first, stride;
} OFFSET_LISTS[] = {
    {0x1c, 0, 1}, // exits
    {0x1d, 0, 1}, // reads of the CTA's id
    {0x25, 0, 1}, // loads with a cache modifier
    {0x27, 0, 1}, // system-wide atomics
    {0x28, 0, 1}, // cooperative-group operations
    {0x2d, 0, 1}, // emulated half-precision atomics
    {0x31, 0, 1}, // warp-wide operations
    {0x39, 0, 4}, // mbarrier operations
    {0x44, 0, 2}, // loads with unused bytes
    {0x46, 0, 1}, // system calls
    {0x47, 0, 1}, // system-wide fences
    {0x55, 1, 2}, // annotations, such as spills
};

enum {
    OLD_REGISTER_COUNT_SHIFT = 24, // in the code section's sh_info, before ABI version 8
};

uint64_t ht_moved_offset(const ht_symbol *kernel, const ht_woven *woven, uint64_t offset) {
    uint64_t index = offset / HT_INSTRUCTION_BYTES;
    if (index >= kernel->section->size / HT_INSTRUCTION_BYTES)
        return offset;
    return (uint64_t)woven->positions[index] * HT_INSTRUCTION_BYTES + offset % HT_INSTRUCTION_BYTES;
}

static void set_word(ht_edit *edit, const ht_section *info, const ht_attribute *attribute,
                     size_t index, uint32_t word) {
    memcpy(ht_edit_at(edit, info, attribute->value + index * sizeof word), &word, sizeof word);
}

static void move_attributes(ht_edit *edit, const ht_symbol *kernel, const ht_woven *woven) {
    const ht_section *info = ht_cubin_section(edit->source, ".nv.info.", kernel->name);
    ht_cursor cursor = ht_attributes(info);
    for (ht_attribute attribute; ht_attribute_next(&cursor, &attribute);) {
        const struct offset_list *list = NULL;
        for (size_t i = 0; i < HT_COUNT(OFFSET_LISTS); i++)
            list = OFFSET_LISTS[i].id == attribute.id ? &OFFSET_LISTS[i] : list;
        if (!list && attribute.id != HT_INFO_INDIRECT_TARGETS)
            continue;
        // A jump table's targets stay: they are trampolines now.
        for (size_t at = list ? list->first : 0; at < attribute.size / sizeof(uint32_t);
             at += list ? list->stride : 3 + (size_t)ht_attribute_word(&attribute, at + 2))
            set_word(edit, info, &attribute, at,
                     (uint32_t)ht_moved_offset(kernel, woven, ht_attribute_word(&attribute, at)));
    }
}

static void move_symbols(ht_edit *edit, const ht_symbol *kernel, const ht_woven *woven) {
    const ht_cubin *cubin = edit->source;
    uint64_t count = kernel->section->size / HT_INSTRUCTION_BYTES;
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        Elf64_Sym entry = cubin->symbols[i].entry;
        uint64_t first = entry.st_value / HT_INSTRUCTION_BYTES;
        uint64_t end = first + entry.st_size / HT_INSTRUCTION_BYTES;
        if (cubin->symbols[i].section != kernel->section || !entry.st_size || first >= count)
            continue;
        first = first ? woven->landings[first] : 0;
        end = end < count ? woven->landings[end] : woven->code.count;
        entry.st_value = first * HT_INSTRUCTION_BYTES;
        entry.st_size = (end - first) * HT_INSTRUCTION_BYTES;
        ht_edit_set_symbol(edit, i, entry);
    }
}

// Their addends stay: an old address of code is a trampoline now.
static void move_relocations(ht_edit *edit, const ht_symbol *kernel, const ht_woven *woven) {
    const ht_cubin *cubin = edit->source;
    for (size_t s = 0; s < cubin->section_count; s++) {
        const ht_section *table = &cubin->sections[s];
        for (size_t i = 0; i < ht_relocation_count(cubin, table, kernel->section); i++) {
            uint64_t offset =
                ht_moved_offset(kernel, woven, ht_relocation_at(cubin, table, i).offset);
            memcpy(ht_edit_at(edit, table, table->data + i * ht_relocation_size(table)), &offset,
                   sizeof offset);
        }
    }
}

// Up to 32 registers, a kernel's occupancy does not depend on them.
static void reserve_registers(ht_edit *edit, const ht_symbol *kernel) {
    ht_attribute count;
    if (ht_function_attribute(edit->source, kernel, HT_INFO_REGISTER_COUNT, &count) &&
        ht_attribute_word(&count, 1) < HT_MIN_REGISTERS)
        set_word(edit, ht_cubin_section(edit->source, ".nv.info", ""), &count, 1, HT_MIN_REGISTERS);
    Elf64_Shdr header = ht_edit_header(edit, kernel->section);
    uint32_t old_count = header.sh_info >> OLD_REGISTER_COUNT_SHIFT;
    if (old_count && old_count < HT_MIN_REGISTERS)
        header.sh_info += (HT_MIN_REGISTERS - old_count) << OLD_REGISTER_COUNT_SHIFT;
    ht_edit_set_header(edit, kernel->section, header);
}

void ht_relocate(ht_edit *edit, const ht_symbol *kernel, const ht_woven *woven) {
    size_t size = (size_t)woven->code.count * HT_INSTRUCTION_BYTES;
    memcpy(ht_edit_resize(edit, kernel->section, size), woven->code.words, size);
    move_attributes(edit, kernel, woven);
    move_symbols(edit, kernel, woven);
    move_relocations(edit, kernel, woven);
    reserve_registers(edit, kernel);
}
