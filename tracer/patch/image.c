#include "patch/image.h"

#include <string.h>

enum {
    ALIGNMENT = 1024, // moving by a multiple of this keeps every section aligned
};

ht_image ht_image_copy(const ht_cubin *source, ht_arena *arena) {
    ht_image image = {source, arena, HT_NEW(arena, uint8_t, source->size), source->size};
    memcpy(image.bytes, source->bytes, source->size);
    return image;
}

static Elf64_Ehdr file_header(const ht_image *image) {
    Elf64_Ehdr header;
    memcpy(&header, image->bytes, sizeof header);
    return header;
}

static uint8_t *header_bytes(const ht_image *image, const ht_section *section) {
    size_t index = (size_t)(section - image->source->sections);
    return image->bytes + file_header(image).e_shoff + index * sizeof(Elf64_Shdr);
}

Elf64_Shdr ht_image_header(const ht_image *image, const ht_section *section) {
    Elf64_Shdr header;
    memcpy(&header, header_bytes(image, section), sizeof header);
    return header;
}

void ht_image_set_header(ht_image *image, const ht_section *section, Elf64_Shdr header) {
    memcpy(header_bytes(image, section), &header, sizeof header);
}

uint8_t *ht_image_at(const ht_image *image, const ht_section *section, const uint8_t *source_byte) {
    return image->bytes + ht_image_header(image, section).sh_offset + (source_byte - section->data);
}

static void move_segments(ht_image *image, uint64_t end, uint64_t growth, uint64_t gap) {
    Elf64_Ehdr file = file_header(image);
    for (size_t i = 0; i < file.e_phnum; i++) {
        Elf64_Phdr segment;
        uint8_t *bytes = image->bytes + file.e_phoff + i * sizeof segment;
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

static void open_gap(ht_image *image, const ht_section *grown, uint64_t end, uint64_t growth) {
    uint64_t gap = (growth + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    Elf64_Ehdr file = file_header(image);
    file.e_shoff += file.e_shoff >= end ? gap : 0;
    file.e_phoff += file.e_phoff >= end ? gap : 0;
    uint8_t *bytes = HT_NEW(image->arena, uint8_t, image->size + gap);
    memcpy(bytes, image->bytes, end);
    memcpy(bytes + end + gap, image->bytes + end, image->size - end);
    memcpy(bytes, &file, sizeof file);
    image->bytes = bytes;
    image->size += gap;
    for (size_t i = 0; i < image->source->section_count; i++) {
        const ht_section *section = &image->source->sections[i];
        Elf64_Shdr header = ht_image_header(image, section);
        header.sh_offset += header.sh_offset >= end && section != grown ? gap : 0;
        ht_image_set_header(image, section, header);
    }
    move_segments(image, end, growth, gap);
}

uint8_t *ht_image_resize(ht_image *image, const ht_section *section, size_t size) {
    Elf64_Shdr header = ht_image_header(image, section);
    if (size > header.sh_size)
        open_gap(image, section, header.sh_offset + header.sh_size, size - header.sh_size);
    header.sh_size = size;
    ht_image_set_header(image, section, header);
    return image->bytes + header.sh_offset;
}
