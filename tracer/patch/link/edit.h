// A copy of a cubin whose sections can change size.
#ifndef HT_PATCH_LINK_EDIT_H
#define HT_PATCH_LINK_EDIT_H

#include "cubin/cubin.h"

typedef struct ht_edit {
    const ht_cubin *source; // sections are named by their originals
    ht_arena *arena;
    uint8_t *bytes;
    size_t size;
} ht_edit;

// False if its tables and sections overlap, so that an edit to one would damage another.
bool ht_edit_is_safe(const ht_cubin *source);
ht_edit ht_edit_copy(const ht_cubin *source, ht_arena *arena);
Elf64_Shdr ht_edit_header(const ht_edit *edit, const ht_section *section);
void ht_edit_set_header(ht_edit *edit, const ht_section *section, Elf64_Shdr header);
// The copy of a byte inside the source's section. Good until the next resize.
uint8_t *ht_edit_at(const ht_edit *edit, const ht_section *section, const uint8_t *source_byte);
// Keeps the contents, adds zeros, and moves what follows. Returns the section's first byte.
uint8_t *ht_edit_resize(ht_edit *edit, const ht_section *section, size_t size);
// Makes a section of variables shorter, in memory too. Nothing moves.
void ht_edit_trim_data(ht_edit *edit, const ht_section *section, uint64_t size);
void ht_edit_set_symbol(ht_edit *edit, size_t index, Elf64_Sym entry);

#endif
