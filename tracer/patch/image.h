// A copy of a cubin whose sections can change size.
#ifndef HT_PATCH_IMAGE_H
#define HT_PATCH_IMAGE_H

#include "patch/cubin.h"

typedef struct ht_image {
    const ht_cubin *source; // sections are named by their originals
    ht_arena *arena;
    uint8_t *bytes;
    size_t size;
} ht_image;

ht_image ht_image_copy(const ht_cubin *source, ht_arena *arena);
Elf64_Shdr ht_image_header(const ht_image *image, const ht_section *section);
void ht_image_set_header(ht_image *image, const ht_section *section, Elf64_Shdr header);
// The copy of a byte inside the source's section. Good until the next resize.
uint8_t *ht_image_at(const ht_image *image, const ht_section *section, const uint8_t *source_byte);
// Keeps the contents, adds zeros, and moves what follows. Returns the section's first byte.
uint8_t *ht_image_resize(ht_image *image, const ht_section *section, size_t size);

#endif
