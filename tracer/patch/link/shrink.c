#include "patch/link/shrink.h"

#include <string.h>

#include "patch/link/variables.h"

enum {
    KEPT_BYTES = 4096, // what is cut is a multiple of this, so all that follows stays aligned
};

// The end of a variable.
typedef struct cut {
    uint64_t start, size;
} cut;

typedef struct cuts {
    cut *items;
    uint32_t count;
} cuts;

static bool stands_alone(const ht_cubin *cubin, const ht_symbol *variable) {
    const Elf64_Sym *own = &variable->entry;
    for (const ht_symbol *other = cubin->symbols; other < cubin->symbols + cubin->symbol_count;
         other++)
        if (other != variable && other->section == variable->section && other->entry.st_size &&
            other->entry.st_value < own->st_value + own->st_size &&
            own->st_value < other->entry.st_value + other->entry.st_size)
            return false;
    uint64_t room = variable->section->header.sh_size;
    return own->st_size <= room && own->st_value <= room - own->st_size;
}

static cuts find_cuts(const ht_edit *edit, const ht_section *section) {
    const ht_cubin *cubin = edit->source;
    cuts found = {0};
    for (const ht_symbol *symbol = cubin->symbols; symbol < cubin->symbols + cubin->symbol_count;
         symbol++) {
        if (symbol->section != section || symbol->entry.st_size <= KEPT_BYTES ||
            !ht_is_shared_variable(cubin, symbol) || !stands_alone(cubin, symbol))
            continue;
        uint64_t size = (symbol->entry.st_size - 1) / KEPT_BYTES * KEPT_BYTES;
        *HT_PUSH(edit->arena, found.items, found.count) =
            (cut){symbol->entry.st_value + symbol->entry.st_size - size, size};
    }
    return found;
}

// Where an offset goes. One inside a cut goes to its start.
static uint64_t moved(const cuts *all, uint64_t offset) {
    uint64_t gone = 0;
    for (const cut *each = all->items; each < all->items + all->count; each++)
        gone += offset > each->start ? HT_MIN(offset - each->start, each->size) : 0;
    return offset - gone;
}

static void move_symbols(ht_edit *edit, const ht_section *section, const cuts *all) {
    const ht_cubin *cubin = edit->source;
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        if (cubin->symbols[i].section != section)
            continue;
        Elf64_Sym entry = cubin->symbols[i].entry;
        uint64_t end = moved(all, entry.st_value + entry.st_size);
        entry.st_value = moved(all, entry.st_value);
        entry.st_size = end - entry.st_value;
        if (section->data && cubin->symbols[i].entry.st_value <= section->size &&
            entry.st_size <= section->size - cubin->symbols[i].entry.st_value)
            memcpy(ht_edit_at(edit, section, section->data) + entry.st_value,
                   section->data + cubin->symbols[i].entry.st_value, entry.st_size);
        ht_edit_set_symbol(edit, i, entry);
    }
}

static void shrink(ht_edit *edit, const ht_section *section) {
    const ht_cubin *cubin = edit->source;
    cuts all = section ? find_cuts(edit, section) : (cuts){0};
    if (!all.count)
        return;
    move_symbols(edit, section, &all);
    // Only variables that the twin does not use hold addresses.
    for (const ht_section *table = cubin->sections; table < cubin->sections + cubin->section_count;
         table++)
        if (ht_relocation_count(cubin, table, section))
            ht_edit_resize(edit, table, 0);
    ht_edit_trim_data(edit, section, moved(&all, section->header.sh_size));
}

void ht_shrink_variables(ht_edit *edit) {
    shrink(edit, ht_cubin_section(edit->source, ".nv.global", ""));
    shrink(edit, ht_cubin_section(edit->source, ".nv.global.init", ""));
}
