#include "patch/link/edit.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 1024, // moving by a multiple of this keeps every section aligned
};

typedef struct extent {
    uint64_t start, size;
} extent;

static int by_start(const void *a, const void *b) {
    const extent *left = a, *right = b;
    return left->start < right->start ? -1 : left->start > right->start;
}

bool ht_edit_is_safe(const ht_cubin *source) {
    const Elf64_Ehdr *file = &source->header;
    extent *extents = ht_must(calloc(source->section_count + 3, sizeof *extents));
    size_t count = 0;
    extents[count++] = (extent){0, sizeof *file};
    extents[count++] = (extent){file->e_shoff, file->e_shnum * sizeof(Elf64_Shdr)};
    extents[count++] = (extent){file->e_phoff, file->e_phnum * sizeof(Elf64_Phdr)};
    for (const ht_section *section = source->sections;
         section < source->sections + source->section_count; section++)
        extents[count++] = (extent){section->header.sh_offset, section->size};
    qsort(extents, count, sizeof *extents, by_start);
    uint64_t end = 0;
    bool apart = true;
    for (size_t i = 0; i < count && apart; i++) {
        apart = !extents[i].size || extents[i].start >= end;
        end = extents[i].size ? extents[i].start + extents[i].size : end;
    }
    free(extents);
    return apart;
}

ht_edit ht_edit_copy(const ht_cubin *source, ht_arena *arena) {
    ht_edit edit = {source, arena, HT_NEW(arena, uint8_t, source->size), source->size};
    memcpy(edit.bytes, source->bytes, source->size);
    return edit;
}

static Elf64_Ehdr file_header(const ht_edit *edit) {
    Elf64_Ehdr header;
    memcpy(&header, edit->bytes, sizeof header);
    return header;
}

static uint8_t *header_bytes(const ht_edit *edit, const ht_section *section) {
    size_t index = (size_t)(section - edit->source->sections);
    return edit->bytes + file_header(edit).e_shoff + index * sizeof(Elf64_Shdr);
}

Elf64_Shdr ht_edit_header(const ht_edit *edit, const ht_section *section) {
    Elf64_Shdr header;
    memcpy(&header, header_bytes(edit, section), sizeof header);
    return header;
}

void ht_edit_set_header(ht_edit *edit, const ht_section *section, Elf64_Shdr header) {
    memcpy(header_bytes(edit, section), &header, sizeof header);
}

uint8_t *ht_edit_at(const ht_edit *edit, const ht_section *section, const uint8_t *source_byte) {
    return edit->bytes + ht_edit_header(edit, section).sh_offset + (source_byte - section->data);
}

static void move_segments(ht_edit *edit, uint64_t end, uint64_t growth, uint64_t gap) {
    Elf64_Ehdr file = file_header(edit);
    for (size_t i = 0; i < file.e_phnum; i++) {
        Elf64_Phdr segment;
        uint8_t *bytes = edit->bytes + file.e_phoff + i * sizeof segment;
        memcpy(&segment, bytes, sizeof segment);
        if (segment.p_offset >= end) {
            segment.p_offset += gap;
        } else if (segment.p_offset + segment.p_filesz >= end) {
            uint64_t added = segment.p_offset + segment.p_filesz == end ? growth : gap;
            segment.p_filesz += added;
            segment.p_memsz += added;
        }
        memcpy(bytes, &segment, sizeof segment);
    }
}

static void open_gap(ht_edit *edit, const ht_section *grown, uint64_t end, uint64_t growth) {
    uint64_t gap = (growth + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    Elf64_Ehdr file = file_header(edit);
    file.e_shoff += file.e_shoff >= end ? gap : 0;
    file.e_phoff += file.e_phoff >= end ? gap : 0;
    uint8_t *bytes = HT_NEW(edit->arena, uint8_t, edit->size + gap);
    memcpy(bytes, edit->bytes, end);
    memcpy(bytes + end + gap, edit->bytes + end, edit->size - end);
    memcpy(bytes, &file, sizeof file);
    edit->bytes = bytes;
    edit->size += gap;
    for (size_t i = 0; i < edit->source->section_count; i++) {
        const ht_section *section = &edit->source->sections[i];
        Elf64_Shdr header = ht_edit_header(edit, section);
        header.sh_offset += header.sh_offset >= end && section != grown ? gap : 0;
        ht_edit_set_header(edit, section, header);
    }
    move_segments(edit, end, growth, gap);
}

uint8_t *ht_edit_resize(ht_edit *edit, const ht_section *section, size_t size) {
    Elf64_Shdr header = ht_edit_header(edit, section);
    if (size > header.sh_size)
        open_gap(edit, section, header.sh_offset + header.sh_size, size - header.sh_size);
    header.sh_size = size;
    ht_edit_set_header(edit, section, header);
    return edit->bytes + header.sh_offset;
}

void ht_edit_trim_data(ht_edit *edit, const ht_section *section, uint64_t size) {
    Elf64_Shdr header = ht_edit_header(edit, section);
    Elf64_Ehdr file = file_header(edit);
    uint64_t gone = header.sh_size - size;
    for (size_t i = 0; i < file.e_phnum; i++) {
        Elf64_Phdr segment;
        uint8_t *bytes = edit->bytes + file.e_phoff + i * sizeof segment;
        memcpy(&segment, bytes, sizeof segment);
        if (!(segment.p_flags & PF_W) || segment.p_memsz < header.sh_size ||
            header.sh_offset - segment.p_offset > segment.p_filesz)
            continue;
        segment.p_memsz -= gone;
        segment.p_filesz -= section->data ? gone : 0;
        memcpy(bytes, &segment, sizeof segment);
    }
    header.sh_size = size;
    ht_edit_set_header(edit, section, header);
}

void ht_edit_set_symbol(ht_edit *edit, size_t index, Elf64_Sym entry) {
    const ht_section *table = edit->source->symbol_table;
    memcpy(ht_edit_at(edit, table, table->data + index * sizeof entry), &entry, sizeof entry);
}
