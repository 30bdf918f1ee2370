// The container: a file header, checksummed zstd chunks, and an index. See docs/format.md.
#ifndef HT_FORMAT_CHUNK_H
#define HT_FORMAT_CHUNK_H

#include "base/error.h"
#include "base/kept_file.h"
#include "format/schema.h"

#define HT_FILE_MAGIC "\x89HTRACE\n"
#define HT_CHUNK_MAGIC "\xf7HTc"

enum {
    HT_FORMAT_VERSION = 2,
};

// Stored in traces: append, never renumber.
typedef enum ht_chunk_type {
    HT_CHUNK_INDEX = 1,
    HT_CHUNK_FOOTER, // first: the offset of the first index chunk; count: the chunks before that
    HT_CHUNK_PROCESS,
    HT_CHUNK_PART_END, // first: how many chunks of the part came before
    HT_CHUNK_DEVICE,
    HT_CHUNK_KERNEL, // key: its number
    HT_CHUNK_NOTE,
    HT_CHUNK_METRICS,
    HT_CHUNK_ACTIVITIES,
    HT_CHUNK_LAUNCH, // key, here and in the next three: the launch's number in its part
    HT_CHUNK_EVENTS, // first: how many of the launch's events came before
    HT_CHUNK_WARPS,
    HT_CHUNK_LAUNCH_END,
    HT_CHUNK_SHAPES, // `count` records
    HT_CHUNK_PERIODS,
} ht_chunk_type;

// In both headers, `check` is the low half of the hash of the bytes before it.
typedef struct ht_file_header {
    char magic[8];
    uint32_t version;
    uint32_t check;
} ht_file_header;

typedef struct ht_chunk_header {
    char magic[4];
    uint32_t type;
    uint32_t part;
    uint32_t key;
    uint64_t first;
    uint64_t checksum; // of the packed bytes
    uint32_t count;    // of rows or events
    uint32_t packed_size, size;
    uint32_t check;
} ht_chunk_header;

_Static_assert(sizeof(ht_file_header) == 16 && sizeof(ht_chunk_header) == 48, "stored as they are");

typedef struct ht_chunk {
    ht_chunk_header header;
    uint64_t offset; // of the header
} ht_chunk;

// A file being written. After a failure, `cause` holds its errno and nothing more is written.
typedef struct ht_sink {
    ht_kept_file file;
    int cause;
    uint64_t offset;
    ht_buffer chunks; // an ht_chunk for each one written
    ht_buffer packed;
    struct ZSTD_CCtx_s *packer;
} ht_sink;

// Takes over the descriptor.
void ht_sink_open(ht_sink *sink, int fd);
// `header` gives the type, part, key, first and count. `payload` may be NULL.
void ht_sink_chunk(ht_sink *sink, ht_chunk_header header, const ht_buffer *payload);
// Writes a chunk as another file held it.
void ht_sink_copy(ht_sink *sink, ht_chunk_header header, const void *packed);
// Writes the index, closes the file, and returns 0 or an errno.
int ht_sink_close(ht_sink *sink);

// A file being read. Once it is open, reads may run on several threads.
typedef struct ht_source {
    const char *name;
    int fd; // or -1: parked, or in `bytes`
    bool is_parked;
    const uint8_t *bytes;
    uint64_t size;
    ht_buffer piped; // the contents of a file that cannot seek
    uint32_t version;
    ht_buffer list;
    const ht_chunk *chunks; // in file order, without the index
    size_t chunk_count;
    bool cut;         // it does not end with a footer
    uint64_t skipped; // bytes that belong to no chunk
} ht_source;

// Lists the chunks, from the index or else by a scan. Close the source even after a failure.
bool ht_source_open(ht_source *source, const char *path, ht_error *error);
bool ht_source_open_memory(ht_source *source, const void *bytes, size_t size, ht_error *error);
// Gives back the descriptor. Each read then opens the file, and checksums show if it was replaced.
void ht_source_park(ht_source *source);
void ht_source_close(ht_source *source);
// Whether chunks[index] is the first of a part. A part's chunks are contiguous.
bool ht_source_starts_part(const ht_source *source, size_t index);
// These replace the contents of `out`, and fail if the chunk is damaged.
bool ht_source_packed(const ht_source *source, const ht_chunk *chunk, ht_buffer *out);
bool ht_source_payload(const ht_source *source, const ht_chunk *chunk, ht_buffer *out);

#endif
