// Memory for one unit of work, freed all at once. A zeroed ht_arena is empty and ready.
#ifndef HT_BASE_ARENA_H
#define HT_BASE_ARENA_H

#include <stddef.h>

typedef struct ht_arena {
    struct ht_arena_block *newest;
} ht_arena;

// These return zeroed memory, or NULL when there is none.
void *ht_arena_alloc(ht_arena *arena, size_t count, size_t size);
char *ht_arena_strndup(ht_arena *arena, const char *text, size_t length);
char *ht_arena_strdup(ht_arena *arena, const char *text);
char *ht_arena_printf(ht_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void ht_arena_free(ht_arena *arena);

// Exits with a message on NULL. Never for code that runs inside the user's program.
void *ht_must(void *allocation) __attribute__((returns_nonnull));
#define HT_NEW(arena, type, count) ((type *)ht_must(ht_arena_alloc(arena, count, sizeof(type))))

// Appends a zeroed element to an array that only HT_PUSH has grown, and yields its address.
// Earlier elements may move. Exits like ht_must.
void *ht_arena_grow(ht_arena *arena, void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));
#define HT_PUSH(arena, items, count)                                                               \
    ((items) = ht_arena_grow(arena, items, count, sizeof *(items)), &(items)[(count)++])

#define HT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HT_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
