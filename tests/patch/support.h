// What the patcher's tests share.
#ifndef HT_TESTS_PATCH_SUPPORT_H
#define HT_TESTS_PATCH_SUPPORT_H

#include "base/file.h"
#include "format/check.h"
#include "patch/job.h"

// A cubin that the build has made, by the stem of its source. It lives in the arena.
static inline ht_cursor read_cubin(const char *stem, ht_arena *arena) {
    ht_buffer file = {0};
    ht_error error;
    if (!ht_file_read(ht_arena_printf(arena, HT_BINARY_DIR "/cubins/%s.cubin", stem), &file,
                      &error))
        fail_msg("%s", error.message);
    ht_cursor bytes =
        ht_cursor_over(ht_arena_strndup(arena, (char *)file.data, file.size), file.size);
    ht_buffer_free(&file);
    return bytes;
}

static inline size_t size_of(ht_cursor bytes) {
    return (size_t)(bytes.end - bytes.at);
}

#endif
