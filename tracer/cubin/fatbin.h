// Finds the GPU code inside any file: an executable, a library, an object, an archive or a fatbin.
#ifndef HT_CUBIN_FATBIN_H
#define HT_CUBIN_FATBIN_H

#include "base/bytes.h"
#include "base/error.h"

typedef enum ht_fatbin_packing {
    HT_IMAGE_PLAIN,
    HT_IMAGE_LZ4,
    HT_IMAGE_ZSTD,
} ht_fatbin_packing;

typedef struct ht_fatbin_image {
    bool is_cubin;         // or else PTX or another intermediate form
    uint32_t architecture; // 90 for Hopper; 0 for a cubin that is in no fatbin
    ht_fatbin_packing packing;
    const uint8_t *bytes; // into the file
    size_t size;
    uint64_t unpacked_size;
} ht_fatbin_image;

// Lists the images in file order. A cubin is its own only image. Exits like ht_must.
ht_fatbin_image *ht_fatbin_images(const void *file, size_t size, ht_arena *arena, size_t *count);

// Replaces the contents of `out`.
bool ht_fatbin_unpack(const ht_fatbin_image *image, ht_buffer *out, ht_error *error);
// Whether a file that begins so is a fatbin, an ELF file or an archive.
bool ht_fatbin_is_container(const void *head, size_t size);

#endif
