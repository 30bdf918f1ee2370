// Images are found by their magic numbers and checked by their structure, not looked up by section:
// libraries keep them in .nv_fatbin, __nv_relfatbin, .rodata and .ldata, and archives in members.
#include "cubin/fatbin.h"

#include <ar.h>
#include <elf.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

// The magic number, and version 1.
#define FATBIN_MAGIC "\x50\xed\x55\xba\x01\x00"

enum {
    ENTRY_CUBIN = 2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    MAX_IMAGE_BYTES = 1 << 30,
    MAX_LZ4_RATIO = 255,
};

typedef struct fatbin_header {
    char magic[6];
    uint16_t header_size;
    uint64_t entries_size;
} fatbin_header;

typedef struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t packed_size;
    uint32_t unused1[2];
    uint32_t architecture;
    uint64_t unused2;
    uint64_t flags;
    uint64_t unused3;
    uint64_t unpacked_size;
} entry_header;

typedef struct image_list {
    ht_arena *arena;
    ht_fatbin_image *images;
    size_t count;
} image_list;

static bool peek(ht_cursor in, void *out, size_t size) {
    const uint8_t *bytes = ht_cursor_bytes(&in, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes != NULL;
}

static bool read_entry(ht_cursor *entries, ht_fatbin_image *image) {
    entry_header header;
    if (!peek(*entries, &header, sizeof header) || header.header_size < sizeof header)
        return false;
    ht_cursor_bytes(entries, header.header_size);
    *image = (ht_fatbin_image){.is_cubin = header.kind == ENTRY_CUBIN,
                               .architecture = header.architecture,
                               .bytes = ht_cursor_bytes(entries, header.padded_size),
                               .size = header.padded_size,
                               .unpacked_size = header.padded_size};
    if (header.flags & (FLAG_LZ4 | FLAG_ZSTD)) {
        image->packing = header.flags & FLAG_ZSTD ? HT_IMAGE_ZSTD : HT_IMAGE_LZ4;
        image->size = header.packed_size;
        image->unpacked_size = header.unpacked_size;
    }
    return !entries->failed && image->size <= header.padded_size;
}

// Returns the bytes that belong to the fatbin, or 0 if this is none.
static size_t read_fatbin(ht_cursor in, image_list *list) {
    const uint8_t *start = in.at, *end = start;
    fatbin_header header;
    if (!peek(in, &header, sizeof header) || header.header_size < sizeof header ||
        !ht_cursor_bytes(&in, header.header_size))
        return 0;
    ht_cursor entries =
        ht_cursor_over(in.at, HT_MIN(header.entries_size, (size_t)(in.end - in.at)));
    for (ht_fatbin_image image; read_entry(&entries, &image); end = entries.at)
        *HT_PUSH(list->arena, list->images, list->count) = image;
    return (size_t)(end - start);
}

static bool is_cubin(ht_cursor in, Elf64_Ehdr *header) {
    return peek(in, header, sizeof *header) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_CUDA;
}

static void add_cubin(image_list *list, const uint8_t *bytes, size_t size) {
    *HT_PUSH(list->arena, list->images, list->count) =
        (ht_fatbin_image){.is_cubin = true, .bytes = bytes, .size = size, .unpacked_size = size};
}

// A cubin that was embedded as an array. Its header tables come last.
static size_t read_bare_cubin(ht_cursor in, image_list *list) {
    Elf64_Ehdr header;
    size_t left = (size_t)(in.end - in.at);
    if (!is_cubin(in, &header) || header.e_shoff > left || header.e_phoff > left)
        return 0;
    size_t size = HT_MAX(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                         header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    if (size > left || size < sizeof header)
        return 0;
    add_cubin(list, in.at, size);
    return size;
}

static const uint8_t *find(const uint8_t *at, const uint8_t *end, const char *magic, size_t size) {
    const uint8_t *found = memmem(at, (size_t)(end - at), magic, size);
    return found ? found : end;
}

ht_fatbin_image *ht_fatbin_images(const void *file, size_t size, ht_arena *arena, size_t *count) {
    image_list list = {.arena = arena};
    ht_cursor in = ht_cursor_over(file, size);
    Elf64_Ehdr header;
    if (is_cubin(in, &header)) {
        add_cubin(&list, file, size);
        in.at = in.end;
    }
    const uint8_t *fatbin = NULL, *elf = NULL;
    while (in.at != in.end) {
        if (!fatbin || fatbin < in.at)
            fatbin = find(in.at, in.end, FATBIN_MAGIC, sizeof FATBIN_MAGIC - 1);
        if (!elf || elf < in.at)
            elf = find(in.at, in.end, ELFMAG, SELFMAG);
        in.at = HT_MIN(fatbin, elf);
        if (in.at == in.end)
            break;
        size_t taken = in.at == fatbin ? read_fatbin(in, &list) : read_bare_cubin(in, &list);
        in.at += HT_MAX(taken, 1);
    }
    *count = list.count;
    return list.images;
}

bool ht_fatbin_is_container(const void *head, size_t size) {
    return size >= SARMAG &&
           (memcmp(head, FATBIN_MAGIC, sizeof FATBIN_MAGIC - 1) == 0 ||
            memcmp(head, ELFMAG, SELFMAG) == 0 || memcmp(head, ARMAG, SARMAG) == 0);
}

static bool unpack(const ht_fatbin_image *image, uint8_t *out) {
    size_t size = image->unpacked_size;
    switch (image->packing) {
    case HT_IMAGE_LZ4:
        return LZ4_decompress_safe((const char *)image->bytes, (char *)out, (int)image->size,
                                   (int)size) == (int)size;
    case HT_IMAGE_ZSTD: return ZSTD_decompress(out, size, image->bytes, image->size) == size;
    default: memcpy(out, image->bytes, size); return true;
    }
}

bool ht_fatbin_unpack(const ht_fatbin_image *image, ht_buffer *out, ht_error *error) {
    if (image->unpacked_size > MAX_IMAGE_BYTES || image->size > MAX_IMAGE_BYTES)
        return HT_FAIL(error, "a cubin is past the limit of %d MiB", MAX_IMAGE_BYTES >> 20);
    out->size = 0;
    bool plausible =
        image->packing != HT_IMAGE_LZ4 || image->unpacked_size / MAX_LZ4_RATIO <= image->size;
    uint8_t *room = plausible ? ht_buffer_extend(out, image->unpacked_size) : NULL;
    if (plausible && !room)
        return HT_FAIL(error, "out of memory");
    return (room && unpack(image, room)) || HT_FAIL(error, "a compressed cubin is damaged");
}
