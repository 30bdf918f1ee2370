// Writing and reading byte strings. Failure is sticky, so a caller checks once, at the end.
#ifndef HT_BASE_BYTES_H
#define HT_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

// A zeroed ht_buffer is empty and ready.
typedef struct ht_buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed; // ran out of memory
} ht_buffer;

// Appends `size` uninitialised bytes and returns them, or NULL.
uint8_t *ht_buffer_extend(ht_buffer *buffer, size_t size);
void ht_buffer_append(ht_buffer *buffer, const void *bytes, size_t size);
void ht_buffer_varint(ht_buffer *buffer, uint64_t value);
void ht_buffer_string(ht_buffer *buffer, const char *text); // NULL survives the round trip
void ht_buffer_free(ht_buffer *buffer);

typedef struct ht_cursor {
    const uint8_t *at, *end;
    bool failed; // read past the end; later reads give zero or NULL
} ht_cursor;

ht_cursor ht_cursor_over(const void *bytes, size_t size);
const uint8_t *ht_cursor_bytes(ht_cursor *cursor, size_t size);
uint64_t ht_cursor_varint(ht_cursor *cursor);
const char *ht_cursor_string(ht_cursor *cursor, ht_arena *arena);
// Reads a count and allocates that many elements. Each must take at least a byte of what is left,
// so a damaged count cannot cause a large allocation. On failure the count is zero.
void *ht_cursor_array(ht_cursor *cursor, ht_arena *arena, size_t element_size, uint32_t *count);

#endif
