#include "format/chunk.h"

#include "base/file.h"
#include "base/hash.h"
#include "format/limits.h"
#include "format/schemas.h"
#include "format/table.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

// Not mmap: a file that shrinks while it is open would then kill the reader.
static bool read_fully(int fd, uint64_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

static bool read_at(const ht_source *source, uint64_t offset, void *bytes, size_t size) {
    if (offset > source->size || size > source->size - offset)
        return false;
    if (source->fd >= 0)
        return read_fully(source->fd, offset, bytes, size);
    if (!source->is_parked) {
        if (size)
            memcpy(bytes, source->bytes + offset, size);
        return true;
    }
    int fd = open(source->name, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && read_fully(fd, offset, bytes, size);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool is_oversized(const ht_chunk_header *header) {
    return header->size > HT_LIMIT_CHUNK_BYTES || header->count > HT_LIMIT_CHUNK_ITEMS ||
           header->packed_size > ZSTD_COMPRESSBOUND((size_t)HT_LIMIT_CHUNK_BYTES);
}

bool ht_source_packed(const ht_source *source, const ht_chunk *chunk, ht_buffer *out) {
    size_t size = chunk->header.packed_size;
    out->size = 0;
    uint8_t *bytes = is_oversized(&chunk->header) ? NULL : ht_buffer_extend(out, size);
    return bytes && read_at(source, chunk->offset + sizeof chunk->header, bytes, size) &&
           ht_hash(bytes, size) == chunk->header.checksum;
}

bool ht_source_payload(const ht_source *source, const ht_chunk *chunk, ht_buffer *out) {
    ht_buffer packed = {0};
    size_t size = chunk->header.size;
    out->size = 0;
    bool ok = ht_source_packed(source, chunk, &packed) && ht_buffer_extend(out, size) &&
              (!size || ZSTD_decompress(out->data, size, packed.data, packed.size) == size);
    ht_buffer_free(&packed);
    return ok;
}

static bool read_header(const ht_source *source, uint64_t offset, ht_chunk *chunk) {
    ht_chunk_header *header = &chunk->header;
    chunk->offset = offset;
    return read_at(source, offset, header, sizeof *header) &&
           memcmp(header->magic, HT_CHUNK_MAGIC, sizeof header->magic) == 0 &&
           header->check == (uint32_t)ht_hash(header, offsetof(ht_chunk_header, check));
}

static uint64_t end_of(const ht_chunk *chunk) {
    return chunk->offset + sizeof chunk->header + chunk->header.packed_size;
}

static size_t listed(const ht_source *source) {
    return source->list.size / sizeof(ht_chunk);
}

static bool read_index_chunk(ht_source *source, const ht_chunk *index) {
    ht_buffer payload = {0};
    bool ok = index->header.type == HT_CHUNK_INDEX && ht_source_payload(source, index, &payload);
    void *rows =
        ok ? ht_buffer_extend(&source->list, index->header.count * sizeof(ht_chunk)) : NULL;
    ok = rows && ht_table_decode(&ht_chunk_schema, ht_cursor_over(payload.data, payload.size), NULL,
                                 rows, index->header.count);
    ht_buffer_free(&payload);
    return ok;
}

// Succeeds only if the index accounts for every byte of the file.
static bool read_index(ht_source *source) {
    ht_chunk footer, index;
    if (!read_header(source, source->size - sizeof footer.header, &footer) ||
        footer.header.type != HT_CHUNK_FOOTER ||
        footer.header.count > HT_MIN(source->size / sizeof footer.header, HT_LIMIT_CHUNKS))
        return false;
    uint64_t offset = footer.header.first;
    for (; listed(source) < footer.header.count; offset = end_of(&index))
        if (!read_header(source, offset, &index) || !read_index_chunk(source, &index))
            return false;
    const ht_chunk *chunks = (const ht_chunk *)source->list.data;
    uint64_t expected = sizeof(ht_file_header);
    for (size_t i = 0; i < listed(source); expected = end_of(&chunks[i++]))
        if (chunks[i].offset != expected)
            return false;
    return expected == footer.header.first && offset == footer.offset;
}

// The offset of the next chunk magic, or the file's size.
static uint64_t find_magic(const ht_source *source, uint64_t offset) {
    const size_t magic_size = strlen(HT_CHUNK_MAGIC);
    uint8_t window[4096];
    while (offset + magic_size <= source->size) {
        size_t size = HT_MIN(source->size - offset, sizeof window);
        const uint8_t *found = read_at(source, offset, window, size)
                                   ? memmem(window, size, HT_CHUNK_MAGIC, magic_size)
                                   : NULL;
        if (found)
            return offset + (uint64_t)(found - window);
        offset += size - magic_size + 1;
    }
    return source->size;
}

static void scan(ht_source *source) {
    source->list.size = 0;
    source->cut = true;
    uint64_t offset = sizeof(ht_file_header);
    while (offset + sizeof(ht_chunk_header) <= source->size && listed(source) <= HT_LIMIT_CHUNKS) {
        ht_chunk chunk;
        if (!read_header(source, offset, &chunk)) {
            uint64_t next = find_magic(source, offset + 1);
            source->skipped += next - offset;
            offset = next;
            continue;
        }
        offset = end_of(&chunk);
        if (offset > source->size)
            return;
        if (chunk.header.type == HT_CHUNK_FOOTER)
            source->cut = offset != source->size;
        else if (chunk.header.type != HT_CHUNK_INDEX)
            ht_buffer_append(&source->list, &chunk, sizeof chunk);
    }
}

static bool check_file_header(ht_source *source, ht_error *error) {
    ht_file_header header = {0};
    size_t size = HT_MIN(source->size, sizeof header);
    if (!size)
        return HT_FAIL(error, "%s is empty, not a trace; record it again", source->name);
    if (!read_at(source, 0, &header, size))
        return HT_FAIL(error, "cannot read %s: %s", source->name, strerror(errno));
    if (memcmp(header.magic, HT_FILE_MAGIC, HT_MIN(size, sizeof header.magic)) != 0)
        return HT_FAIL(error, "%s is not a trace; give a .htrace file from `hopper-trace record`",
                       source->name);
    if (size < sizeof header)
        return HT_FAIL(error, "%s is cut short before any data; copy it again", source->name);
    if (header.check != (uint32_t)ht_hash(&header, offsetof(ht_file_header, check)))
        return HT_FAIL(error, "%s has a damaged header; copy or record it again", source->name);
    if (header.version > HT_FORMAT_VERSION)
        return HT_FAIL(error,
                       "%s has format version %u, and this hopper-trace reads up to version %d; "
                       "upgrade hopper-trace",
                       source->name, header.version, HT_FORMAT_VERSION);
    source->version = header.version;
    return true;
}

static bool list_chunks(ht_source *source, ht_error *error) {
    if (!check_file_header(source, error))
        return false;
    if (!read_index(source))
        scan(source);
    if (source->list.failed)
        return HT_FAIL(error, "cannot read %s: out of memory", source->name);
    if (listed(source) > HT_LIMIT_CHUNKS)
        return HT_FAIL(error, "%s is past the limit of %d chunks; record fewer launches",
                       source->name, HT_LIMIT_CHUNKS);
    source->chunks = (const ht_chunk *)source->list.data;
    source->chunk_count = listed(source);
    for (size_t i = 0; i < source->chunk_count; i++)
        if (is_oversized(&source->chunks[i].header))
            return HT_FAIL(error,
                           "%s has a chunk past the limit of %d MiB and %d items, so hopper-trace "
                           "did not write it",
                           source->name, HT_LIMIT_CHUNK_BYTES >> 20, HT_LIMIT_CHUNK_ITEMS);
    return true;
}

bool ht_source_open(ht_source *source, const char *path, ht_error *error) {
    *source = (ht_source){.name = path, .fd = open(path, O_RDONLY | O_CLOEXEC)};
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return HT_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    if (S_ISCHR(status.st_mode))
        return HT_FAIL(error, "%s is a device, not a trace", path);
    source->size = (uint64_t)status.st_size;
    if (!S_ISREG(status.st_mode)) {
        // A stream that is no trace may have no end.
        ht_buffer *piped = &source->piped;
        const size_t magic_size = strlen(HT_FILE_MAGIC);
        if (!ht_file_read_past(source->fd, magic_size, piped) ||
            (piped->size > magic_size && memcmp(piped->data, HT_FILE_MAGIC, magic_size) == 0 &&
             !ht_file_read_fd(source->fd, piped)))
            return HT_FAIL(error, "cannot read %s: %s", path, strerror(errno));
        close(source->fd);
        source->fd = -1;
        source->bytes = source->piped.data;
        source->size = source->piped.size;
    }
    return list_chunks(source, error);
}

bool ht_source_open_memory(ht_source *source, const void *bytes, size_t size, ht_error *error) {
    *source = (ht_source){.name = "the input", .fd = -1, .bytes = bytes, .size = size};
    return list_chunks(source, error);
}

void ht_source_park(ht_source *source) {
    if (source->fd < 0)
        return;
    close(source->fd);
    source->fd = -1;
    source->is_parked = true;
}

bool ht_source_starts_part(const ht_source *source, size_t index) {
    const ht_chunk *chunk = &source->chunks[index];
    return !index || chunk->header.type == HT_CHUNK_PROCESS ||
           chunk->header.part != chunk[-1].header.part;
}

void ht_source_close(ht_source *source) {
    if (source->fd >= 0)
        close(source->fd);
    ht_buffer_free(&source->piped);
    ht_buffer_free(&source->list);
}
