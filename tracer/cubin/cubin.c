#include "cubin/cubin.h"

#include <string.h>

enum {
    MACHINE_CUDA = 190,
    FIRST_ABI_WITH_SHIFTED_ARCHITECTURE = 8,
    SYMBOL_IS_ENTRY = 0x10,
    ATTRIBUTE_HAS_LENGTH = 4,
};

static bool inside(const ht_cubin *cubin, uint64_t offset, uint64_t size) {
    return offset <= cubin->size && size <= cubin->size - offset;
}

static const char *string_at(const ht_section *table, size_t offset) {
    bool ends = offset < table->size && memchr(table->data + offset, 0, table->size - offset);
    return ends ? (const char *)table->data + offset : "";
}

static bool takes_room(const Elf64_Shdr *header) {
    enum {
        GLOBAL = SHT_LOPROC + 7,
        LOCAL = SHT_LOPROC + 9,
        SHARED = SHT_LOPROC + 10,
    };
    return header->sh_type != SHT_NOBITS && header->sh_type != GLOBAL && header->sh_type != LOCAL &&
           header->sh_type != SHARED;
}

static bool read_sections(ht_cubin *cubin, ht_arena *arena) {
    const Elf64_Ehdr *header = &cubin->header;
    size_t count = header->e_shnum;
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shstrndx >= count ||
        !inside(cubin, header->e_shoff, count * sizeof(Elf64_Shdr)) ||
        !inside(cubin, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
        return false;
    cubin->sections = ht_arena_alloc(arena, count, sizeof(ht_section));
    if (!cubin->sections)
        return false;
    cubin->section_count = count;
    for (size_t i = 0; i < count; i++) {
        ht_section *section = &cubin->sections[i];
        Elf64_Shdr *own = &section->header;
        memcpy(own, cubin->bytes + header->e_shoff + i * sizeof *own, sizeof *own);
        // Relocatable cubins give their memory-only sections vendor types, and any size.
        if (takes_room(own) && inside(cubin, own->sh_offset, own->sh_size)) {
            section->data = cubin->bytes + own->sh_offset;
            section->size = own->sh_size;
        } else if (own->sh_type != SHT_NOBITS && own->sh_type < SHT_LOPROC) {
            return false;
        }
    }
    for (size_t i = 0; i < count; i++)
        cubin->sections[i].name =
            string_at(&cubin->sections[header->e_shstrndx], cubin->sections[i].header.sh_name);
    return true;
}

static bool read_symbols(ht_cubin *cubin, ht_arena *arena) {
    const ht_section *table = ht_cubin_section(cubin, ".symtab", "");
    if (!table)
        return true;
    size_t count = table->size / sizeof(Elf64_Sym);
    cubin->symbols = ht_arena_alloc(arena, count, sizeof(ht_symbol));
    if (!cubin->symbols || table->header.sh_link >= cubin->section_count)
        return false;
    cubin->symbol_table = table;
    cubin->symbol_count = count;
    for (size_t i = 0; i < count; i++) {
        ht_symbol *symbol = &cubin->symbols[i];
        memcpy(&symbol->entry, table->data + i * sizeof(Elf64_Sym), sizeof(Elf64_Sym));
        symbol->name = string_at(&cubin->sections[table->header.sh_link], symbol->entry.st_name);
        if (symbol->entry.st_shndx != SHN_UNDEF && symbol->entry.st_shndx < cubin->section_count)
            symbol->section = &cubin->sections[symbol->entry.st_shndx];
    }
    return true;
}

bool ht_cubin_open(const void *bytes, size_t size, ht_arena *arena, ht_cubin *cubin,
                   ht_error *error) {
    *cubin = (ht_cubin){.bytes = bytes, .size = size};
    Elf64_Ehdr *header = &cubin->header;
    if (size >= sizeof *header)
        memcpy(header, bytes, sizeof *header);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_machine != MACHINE_CUDA)
        return HT_FAIL(error, "not a cubin; make one with `nvcc -cubin`");
    bool shifted = header->e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_SHIFTED_ARCHITECTURE;
    cubin->architecture = (header->e_flags >> (shifted ? 8 : 0)) & 0xff;
    if (!read_sections(cubin, arena) || !read_symbols(cubin, arena))
        return HT_FAIL(error, "the cubin is damaged or cut short; build or copy it again");
    return true;
}

const ht_section *ht_cubin_section(const ht_cubin *cubin, const char *prefix, const char *suffix) {
    size_t length = strlen(prefix);
    for (size_t i = 0; i < cubin->section_count; i++) {
        const char *name = cubin->sections[i].name;
        if (strncmp(name, prefix, length) == 0 && strcmp(name + length, suffix) == 0)
            return &cubin->sections[i];
    }
    return NULL;
}

bool ht_symbol_is_function(const ht_symbol *symbol) {
    return ELF64_ST_TYPE(symbol->entry.st_info) == STT_FUNC;
}

bool ht_symbol_is_kernel(const ht_symbol *symbol) {
    return ht_symbol_is_function(symbol) && (symbol->entry.st_other & SYMBOL_IS_ENTRY) &&
           symbol->section && symbol->section->size;
}

bool ht_symbol_is_library_function(const ht_symbol *symbol) {
    return ht_symbol_is_function(symbol) && !ht_symbol_is_kernel(symbol) && symbol->section &&
           !symbol->entry.st_value;
}

size_t ht_relocation_size(const ht_section *table) {
    return table->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
}

size_t ht_relocation_count(const ht_cubin *cubin, const ht_section *table,
                           const ht_section *target) {
    bool is_table = table->header.sh_type == SHT_RELA || table->header.sh_type == SHT_REL;
    if (!is_table || !target || table->header.sh_info != (size_t)(target - cubin->sections))
        return 0;
    return table->size / ht_relocation_size(table);
}

ht_relocation ht_relocation_at(const ht_cubin *cubin, const ht_section *table, size_t index) {
    Elf64_Rela entry = {0};
    memcpy(&entry, table->data + index * ht_relocation_size(table), ht_relocation_size(table));
    size_t symbol = ELF64_R_SYM(entry.r_info);
    return (ht_relocation){
        .offset = entry.r_offset,
        .type = ELF64_R_TYPE(entry.r_info),
        .symbol = symbol < cubin->symbol_count ? &cubin->symbols[symbol] : NULL,
        .addend = entry.r_addend,
    };
}

ht_cursor ht_attributes(const ht_section *info) {
    return info ? ht_cursor_over(info->data, info->size) : (ht_cursor){0};
}

bool ht_attribute_next(ht_cursor *cursor, ht_attribute *attribute) {
    const uint8_t *head = ht_cursor_bytes(cursor, 4);
    if (!head)
        return false;
    *attribute = (ht_attribute){.id = head[1], .value = head + 2, .size = 2};
    if (head[0] == ATTRIBUTE_HAS_LENGTH) {
        attribute->size = head[2] | (size_t)head[3] << 8;
        attribute->value = ht_cursor_bytes(cursor, attribute->size);
    }
    return !cursor->failed;
}

uint32_t ht_attribute_word(const ht_attribute *attribute, size_t index) {
    uint32_t word = 0;
    if (index < attribute->size / sizeof word)
        memcpy(&word, attribute->value + index * sizeof word, sizeof word);
    return word;
}

bool ht_function_attribute(const ht_cubin *cubin, const ht_symbol *function, uint8_t id,
                           ht_attribute *attribute) {
    ht_cursor cursor = ht_attributes(ht_cubin_section(cubin, ".nv.info", ""));
    while (ht_attribute_next(&cursor, attribute))
        if (attribute->id == id && attribute->size == 2 * sizeof(uint32_t) &&
            ht_attribute_word(attribute, 0) == (size_t)(function - cubin->symbols))
            return true;
    return false;
}
