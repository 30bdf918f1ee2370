#include "patch/link/parameters.h"

#include <string.h>

#include "twin/device_buffer.h"

enum {
    FIRST_PARAMETER = 0x210, // in the bank of a kernel that has none yet
    BANK_LIMIT = 0x7fff,
    CACHE_LINE = 64,
    MAX_PARAMETERS = 1 << 14,
    WORD_LIST = 4,
    HALF_WORD = 3,
    SMALL_SIZE_SHIFT = 18,
    IN_CONSTANT_BANK = 0x1f000,
};

typedef struct layout {
    const ht_section *info, *bank;
    uint32_t base;
    ht_attribute extent, size; // `value` is NULL if the kernel lacks the attribute
    bool has_large;
} layout;

static layout read_layout(const ht_cubin *cubin, const ht_symbol *kernel) {
    layout found = {ht_cubin_section(cubin, ".nv.info.", kernel->name),
                    ht_cubin_section(cubin, ".nv.constant0.", kernel->name),
                    .base = FIRST_PARAMETER};
    ht_cursor cursor = ht_attributes(found.info);
    for (ht_attribute attribute; ht_attribute_next(&cursor, &attribute);) {
        if (attribute.id == HT_INFO_PARAM_BANK && attribute.size == 2 * sizeof(uint32_t)) {
            found.extent = attribute;
            found.base = ht_attribute_word(&attribute, 1) & UINT16_MAX;
        }
        if (attribute.id == HT_INFO_PARAM_BYTES && attribute.size == sizeof(uint16_t))
            found.size = attribute;
        found.has_large |= attribute.id == HT_INFO_LARGE_PARAM;
    }
    return found;
}

static uint32_t bank_symbol(const ht_cubin *cubin, const ht_section *bank) {
    for (uint32_t i = 0; i < cubin->symbol_count; i++)
        if (cubin->symbols[i].section == bank &&
            ELF64_ST_TYPE(cubin->symbols[i].entry.st_info) == STT_SECTION)
            return i;
    return 0;
}

ht_refusal ht_parameters_plan(const ht_cubin *cubin, const ht_symbol *kernel, ht_arena *arena,
                              ht_twin *twin, unsigned *arguments) {
    layout found = read_layout(cubin, kernel);
    if (!found.info || !found.info->size || !found.bank || found.bank->size < found.base ||
        !(found.extent.value || bank_symbol(cubin, found.bank)))
        return HT_REFUSE(HT_REFUSED_UNKNOWN_PARAMETERS);
    ht_cursor cursor = ht_attributes(found.info);
    for (ht_attribute attribute; ht_attribute_next(&cursor, &attribute);) {
        if (attribute.id != HT_INFO_PARAM && attribute.id != HT_INFO_LARGE_PARAM)
            continue;
        uint32_t place = ht_attribute_word(&attribute, 1), size = ht_attribute_word(&attribute, 2);
        uint32_t ordinal = place & (MAX_PARAMETERS - 1);
        while (twin->parameter_count <= ordinal)
            (void)HT_PUSH(arena, twin->parameters, twin->parameter_count);
        twin->parameters[ordinal] =
            (ht_parameter){place >> 16, attribute.id == HT_INFO_PARAM ? size >> SMALL_SIZE_SHIFT
                                                                      : size & UINT16_MAX};
    }
    size_t start = (found.bank->size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    if (start + sizeof(ht_probe_args) > BANK_LIMIT)
        return HT_REFUSE(HT_REFUSED_FULL_PARAMETERS);
    *arguments = (unsigned)start;
    *HT_PUSH(arena, twin->parameters, twin->parameter_count) =
        (ht_parameter){*arguments - found.base, sizeof(ht_probe_args)};
    return HT_ACCEPTED;
}

static uint32_t attribute_head(uint32_t format, uint32_t id, uint32_t value) {
    return format | id << 8 | value << 16;
}

void ht_parameters_extend(ht_edit *edit, const ht_symbol *kernel, const ht_twin *twin) {
    layout found = read_layout(edit->source, kernel);
    ht_parameter added = twin->parameters[twin->parameter_count - 1];
    uint32_t total = added.offset + added.size, extent = found.base | total << 16;
    // The compiler lists parameters from the last to the first, so the new one goes in front.
    uint32_t words[8] = {
        attribute_head(WORD_LIST, found.has_large ? HT_INFO_LARGE_PARAM : HT_INFO_PARAM, 12),
        0,
        (twin->parameter_count - 1) | added.offset << 16,
        found.has_large ? added.size : added.size << SMALL_SIZE_SHIFT | IN_CONSTANT_BANK,
    };
    size_t count = 4;
    if (found.size.value)
        memcpy(ht_edit_at(edit, found.info, found.size.value), &total, sizeof(uint16_t));
    else
        words[count++] = attribute_head(HALF_WORD, HT_INFO_PARAM_BYTES, total);
    if (found.extent.value) {
        memcpy(ht_edit_at(edit, found.info, found.extent.value + 4), &extent, sizeof extent);
    } else {
        words[count++] = attribute_head(WORD_LIST, HT_INFO_PARAM_BANK, 8);
        words[count++] = bank_symbol(edit->source, found.bank);
        words[count++] = extent;
    }
    size_t split = found.info->size, bytes = count * sizeof *words;
    ht_cursor cursor = ht_attributes(found.info);
    for (ht_attribute attribute; ht_attribute_next(&cursor, &attribute);)
        if (attribute.id == HT_INFO_PARAM || attribute.id == HT_INFO_LARGE_PARAM)
            split = HT_MIN(split, (size_t)(attribute.value - found.info->data) - 4);
    uint8_t *info = ht_edit_resize(edit, found.info, found.info->size + bytes);
    memmove(info + split + bytes, info + split, found.info->size - split);
    memcpy(info + split, words, bytes);
    ht_edit_resize(edit, found.bank, found.base + total);
}
