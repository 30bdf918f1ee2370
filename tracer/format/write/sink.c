#include "format/chunk.h"

#include "base/hash.h"
#include "format/limits.h"
#include "format/schemas.h"
#include "format/table.h"

#include <errno.h>
#include <string.h>
#include <zstd.h>

static void fail(ht_sink *sink, int cause) {
    if (!sink->cause)
        sink->cause = cause;
}

static void put(ht_sink *sink, const void *bytes, size_t size) {
    if (!sink->cause && !ht_kept_file_write(&sink->file, sink->offset, bytes, size))
        fail(sink, errno);
    sink->offset += size;
}

void ht_sink_open(ht_sink *sink, int fd) {
    *sink = (ht_sink){.file.fd = fd, .packer = ZSTD_createCCtx()};
    if (sink->packer) {
        ZSTD_CCtx_setParameter(sink->packer, ZSTD_c_compressionLevel, 1);
        // Short matches among noisy time differences cost more than the literals they replace.
        ZSTD_CCtx_setParameter(sink->packer, ZSTD_c_minMatch, 7);
    } else {
        fail(sink, ENOMEM);
    }
    ht_file_header header = {.version = HT_FORMAT_VERSION};
    memcpy(header.magic, HT_FILE_MAGIC, sizeof header.magic);
    header.check = (uint32_t)ht_hash(&header, offsetof(ht_file_header, check));
    put(sink, &header, sizeof header);
}

void ht_sink_copy(ht_sink *sink, ht_chunk_header header, const void *packed) {
    memcpy(header.magic, HT_CHUNK_MAGIC, sizeof header.magic);
    header.check = (uint32_t)ht_hash(&header, offsetof(ht_chunk_header, check));
    if (header.type != HT_CHUNK_INDEX && header.type != HT_CHUNK_FOOTER) {
        ht_buffer_append(&sink->chunks, &(ht_chunk){header, sink->offset}, sizeof(ht_chunk));
        if (sink->chunks.failed)
            fail(sink, ENOMEM);
        if (sink->chunks.size / sizeof(ht_chunk) > HT_LIMIT_CHUNKS)
            fail(sink, EFBIG);
    }
    put(sink, &header, sizeof header);
    put(sink, packed, header.packed_size);
}

void ht_sink_chunk(ht_sink *sink, ht_chunk_header header, const ht_buffer *payload) {
    size_t size = payload ? payload->size : 0;
    if (size > HT_LIMIT_CHUNK_BYTES)
        fail(sink, EFBIG);
    if (sink->cause)
        return;
    sink->packed.size = 0;
    size_t room = ZSTD_compressBound(size);
    uint8_t *packed = ht_buffer_extend(&sink->packed, room);
    size_t packed_size =
        packed && size ? ZSTD_compress2(sink->packer, packed, room, payload->data, size) : 0;
    if (!packed || (payload && payload->failed) || ZSTD_isError(packed_size)) {
        fail(sink, ENOMEM);
        return;
    }
    header.size = (uint32_t)size;
    header.packed_size = (uint32_t)packed_size;
    header.checksum = ht_hash(packed, packed_size);
    ht_sink_copy(sink, header, packed);
}

static void write_index(ht_sink *sink) {
    const ht_chunk *chunks = (const ht_chunk *)sink->chunks.data;
    size_t count = sink->chunks.size / sizeof *chunks;
    ht_chunk_header footer = {
        .type = HT_CHUNK_FOOTER, .first = sink->offset, .count = (uint32_t)count};
    ht_buffer payload = {0};
    for (size_t first = 0; first < count; first += HT_LIMIT_CHUNK_ITEMS) {
        uint32_t rows = (uint32_t)HT_MIN(count - first, HT_LIMIT_CHUNK_ITEMS);
        payload.size = 0;
        ht_table_encode(&ht_chunk_schema, chunks + first, rows, &payload);
        ht_sink_chunk(sink, (ht_chunk_header){.type = HT_CHUNK_INDEX, .count = rows}, &payload);
    }
    ht_buffer_free(&payload);
    ht_sink_chunk(sink, footer, NULL);
}

int ht_sink_close(ht_sink *sink) {
    write_index(sink);
    if (!ht_kept_file_close(&sink->file))
        fail(sink, errno);
    ZSTD_freeCCtx(sink->packer);
    ht_buffer_free(&sink->chunks);
    ht_buffer_free(&sink->packed);
    return sink->cause;
}
