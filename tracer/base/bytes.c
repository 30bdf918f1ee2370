#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

uint8_t *ht_buffer_extend(ht_buffer *buffer, size_t size) {
    if (size > SIZE_MAX / 4 - buffer->size)
        buffer->failed = true;
    if (buffer->failed)
        return NULL;
    if (!buffer->data || buffer->capacity - buffer->size < size) {
        size_t capacity = HT_MAX(buffer->size + size, buffer->capacity * 2 + 256);
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

void ht_buffer_append(ht_buffer *buffer, const void *bytes, size_t size) {
    uint8_t *room = ht_buffer_extend(buffer, size);
    if (room && size)
        memcpy(room, bytes, size);
}

void ht_buffer_varint(ht_buffer *buffer, uint64_t value) {
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    ht_buffer_append(buffer, bytes, size);
}

void ht_buffer_string(ht_buffer *buffer, const char *text) {
    size_t length = text ? strlen(text) : 0;
    ht_buffer_varint(buffer, text ? length + 1 : 0);
    ht_buffer_append(buffer, text, length);
}

void ht_buffer_free(ht_buffer *buffer) {
    free(buffer->data);
    *buffer = (ht_buffer){0};
}

ht_cursor ht_cursor_over(const void *bytes, size_t size) {
    const uint8_t *start = bytes;
    return (ht_cursor){.at = start, .end = size ? start + size : start};
}

const uint8_t *ht_cursor_bytes(ht_cursor *cursor, size_t size) {
    if (size > (size_t)(cursor->end - cursor->at))
        cursor->failed = true;
    if (cursor->failed)
        return NULL;
    const uint8_t *bytes = cursor->at;
    if (size)
        cursor->at += size;
    return bytes;
}

uint64_t ht_cursor_varint(ht_cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !cursor->failed && cursor->at < cursor->end;
         shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

const char *ht_cursor_string(ht_cursor *cursor, ht_arena *arena) {
    uint64_t size = ht_cursor_varint(cursor);
    const uint8_t *bytes = size ? ht_cursor_bytes(cursor, size - 1) : NULL;
    if (!bytes)
        return NULL;
    const char *text = ht_arena_strndup(arena, (const char *)bytes, size - 1);
    cursor->failed |= !text;
    return text;
}

void *ht_cursor_array(ht_cursor *cursor, ht_arena *arena, size_t element_size, uint32_t *count) {
    uint64_t wanted = ht_cursor_varint(cursor);
    bool fits =
        !cursor->failed && wanted <= UINT32_MAX && wanted <= (uint64_t)(cursor->end - cursor->at);
    void *items = fits ? ht_arena_alloc(arena, wanted, element_size) : NULL;
    cursor->failed |= !items;
    *count = items ? (uint32_t)wanted : 0;
    return items;
}
