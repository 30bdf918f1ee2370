// A checked, read-only view of a cubin: its sections, symbols, relocations and attributes.
// Safe inside the user's program.
#ifndef HT_CUBIN_CUBIN_H
#define HT_CUBIN_CUBIN_H

#include <elf.h>

#include "base/bytes.h"
#include "base/error.h"

typedef struct ht_section {
    Elf64_Shdr header;
    const char *name;
    const uint8_t *data; // NULL for a section that takes no room in the file
    size_t size;         // of `data`
} ht_section;

typedef struct ht_symbol {
    Elf64_Sym entry;
    const char *name;
    const ht_section *section; // NULL if undefined
} ht_symbol;

typedef struct ht_cubin {
    const uint8_t *bytes;
    size_t size;
    Elf64_Ehdr header;
    uint32_t architecture;
    ht_section *sections;
    size_t section_count;
    ht_symbol *symbols;
    size_t symbol_count;
    const ht_section *symbol_table;
} ht_cubin;

bool ht_cubin_open(const void *bytes, size_t size, ht_arena *arena, ht_cubin *cubin,
                   ht_error *error);
// The section named `prefix` followed by `suffix`, or NULL.
const ht_section *ht_cubin_section(const ht_cubin *cubin, const char *prefix, const char *suffix);
bool ht_symbol_is_kernel(const ht_symbol *symbol);
// A separately compiled one, which starts a section of its own.
bool ht_symbol_is_library_function(const ht_symbol *symbol);
bool ht_symbol_is_function(const ht_symbol *symbol);

typedef struct ht_relocation {
    uint64_t offset;
    uint32_t type;
    const ht_symbol *symbol; // NULL if the index is out of range
    int64_t addend;          // 0 in a table that keeps addends in place
} ht_relocation;

// 0 unless `table` is a relocation table that applies to `target`.
size_t ht_relocation_count(const ht_cubin *cubin, const ht_section *table,
                           const ht_section *target);
size_t ht_relocation_size(const ht_section *table);
ht_relocation ht_relocation_at(const ht_cubin *cubin, const ht_section *table, size_t index);

// The attributes of .nv.info that the patcher reads or rewrites.
enum {
    HT_INFO_PARAM_BANK = 0x0a,
    HT_INFO_FRAME_SIZE = 0x11,
    HT_INFO_MIN_STACK_SIZE = 0x12,
    HT_INFO_PARAM = 0x17,
    HT_INFO_PARAM_BYTES = 0x19,
    HT_INFO_REGISTER_COUNT = 0x2f,
    HT_INFO_INDIRECT_TARGETS = 0x34,
    HT_INFO_LARGE_PARAM = 0x45,
};

typedef struct ht_attribute {
    uint8_t id;
    const uint8_t *value;
    size_t size;
} ht_attribute;

ht_cursor ht_attributes(const ht_section *info); // `info` may be NULL
bool ht_attribute_next(ht_cursor *cursor, ht_attribute *attribute);
uint32_t ht_attribute_word(const ht_attribute *attribute, size_t index); // 0 past the end
// Finds an attribute of the module's .nv.info whose words are the function and a value.
bool ht_function_attribute(const ht_cubin *cubin, const ht_symbol *function, uint8_t id,
                           ht_attribute *attribute);

#endif
