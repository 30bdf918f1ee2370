#include "format/chunk.h"
#include "format/write/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A damaged chunk is left out. Its part then no longer adds up, which is how a reader learns of it.
static void copy_chunks(const ht_source *source, ht_sink *sink, uint32_t *part_count) {
    ht_buffer packed = {0};
    for (size_t i = 0; i < source->chunk_count && !sink->cause; i++) {
        ht_chunk_header header = source->chunks[i].header;
        *part_count += ht_source_starts_part(source, i);
        header.part = *part_count - 1;
        if (ht_source_packed(source, &source->chunks[i], &packed))
            ht_sink_copy(sink, header, packed.data);
    }
    if (packed.failed && !sink->cause)
        sink->cause = ENOMEM;
    ht_buffer_free(&packed);
}

// A process can die between creating its part and writing to it.
static bool is_stillborn(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (size_t)status.st_size < sizeof(ht_file_header);
}

static bool join_into(int fd, const char *const *parts, size_t count, const char *path,
                      ht_error *error) {
    ht_sink sink;
    ht_sink_open(&sink, fd);
    uint32_t part_count = 0;
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++) {
        if (is_stillborn(parts[i]))
            continue;
        ht_source source;
        ok = ht_source_open(&source, parts[i], error);
        if (ok)
            copy_chunks(&source, &sink, &part_count);
        ht_source_close(&source);
    }
    int cause = ht_sink_close(&sink);
    return ok && (!cause || HT_FAIL(error, "cannot write %s: %s", path, strerror(cause)));
}

bool ht_trace_join(const char *const *parts, size_t count, const char *path, ht_error *error) {
    // A device, a pipe or a link to nothing is written in place. A file, at the far end of any
    // links, is replaced only by a whole trace.
    struct stat status;
    char real[PATH_MAX], draft[PATH_MAX];
    const char *file = realpath(path, real) ? real : path;
    bool in_place = lstat(file, &status) == 0 && !S_ISREG(status.st_mode);
    if (snprintf(draft, sizeof draft, "%s.%d.tmp", file, (int)getpid()) >= (int)sizeof draft)
        return HT_FAIL(error, "cannot write %s: the path is too long", path);
    int fd = in_place ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                      : open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return HT_FAIL(error, "cannot write %s: %s", path, strerror(errno));
    bool ok = join_into(fd, parts, count, path, error);
    if (in_place)
        return ok;
    if (ok && rename(draft, file) != 0)
        ok = HT_FAIL(error, "cannot write %s: %s", path, strerror(errno));
    if (!ok)
        unlink(draft);
    return ok;
}
