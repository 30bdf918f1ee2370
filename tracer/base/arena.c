#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 64 * 1024,
};

struct ht_arena_block {
    struct ht_arena_block *older;
    size_t used, capacity;
    alignas(max_align_t) unsigned char bytes[];
};

void *ht_arena_alloc(ht_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct ht_arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < bytes) {
        size_t capacity = HT_MAX(bytes, (size_t)BLOCK_BYTES);
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            return NULL;
        block->capacity = capacity;
        // A block that this request fills goes second, so the newest keeps its free room.
        struct ht_arena_block **link =
            arena->newest && capacity == bytes ? &arena->newest->older : &arena->newest;
        block->older = *link;
        *link = block;
    }
    void *memory = block->bytes + block->used;
    block->used += bytes;
    return memory;
}

char *ht_arena_strndup(ht_arena *arena, const char *text, size_t length) {
    char *copy = ht_arena_alloc(arena, length + 1, 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

char *ht_arena_strdup(ht_arena *arena, const char *text) {
    return ht_arena_strndup(arena, text, strlen(text));
}

char *ht_arena_printf(ht_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length < 0 ? NULL : ht_arena_alloc(arena, (size_t)length + 1, 1);
    if (!text)
        return NULL;
    va_start(args, format);
    vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    return text;
}

void ht_arena_free(ht_arena *arena) {
    while (arena->newest) {
        struct ht_arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
