// The functions that exit without memory. They are a library of their own, which the injected
// library does not link.
#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8,
};

void *ht_must(void *allocation) {
    if (!allocation) {
        fputs("hopper-trace: out of memory\n", stderr);
        exit(1);
    }
    return allocation;
}

void *ht_arena_grow(ht_arena *arena, void *items, size_t count, size_t size) {
    // The capacity is implied: the count rounded up to a power of two.
    if (items && (count < FIRST_CAPACITY || (count & (count - 1)))) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    void *grown = ht_must(ht_arena_alloc(arena, HT_MAX(count * 2, (size_t)FIRST_CAPACITY), size));
    if (items)
        memcpy(grown, items, count * size);
    return grown;
}

void ht_map_set(ht_map *map, uint64_t key, uint64_t number) {
    ht_must(ht_map_put(map, key, (ht_map_value){.number = number}) ? map : NULL);
}

const char *ht_text_printable(const char *text, ht_arena *arena) {
    ht_buffer escaped = {0};
    ht_text_escape(&escaped, text);
    char *copy = ht_arena_strndup(arena, (const char *)escaped.data, escaped.size);
    ht_buffer_free(&escaped);
    return ht_must(copy);
}
