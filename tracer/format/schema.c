#include "format/schema.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied by their low bytes");

size_t ht_section_begin(ht_buffer *out) {
    return out->size;
}

void ht_section_end(ht_buffer *out, size_t start) {
    size_t length = out->size - start;
    ht_buffer_varint(out, length);
    if (out->failed)
        return;
    uint8_t prefix[10];
    size_t prefix_size = out->size - start - length;
    memcpy(prefix, out->data + start + length, prefix_size);
    memmove(out->data + start + prefix_size, out->data + start, length);
    memcpy(out->data + start, prefix, prefix_size);
}

ht_cursor ht_section_read(ht_cursor *in) {
    uint64_t length = ht_cursor_varint(in);
    const uint8_t *bytes = ht_cursor_bytes(in, length);
    return in->failed ? (ht_cursor){.failed = true} : ht_cursor_over(bytes, length);
}

static void encode_array(const ht_field *field, const uint8_t *object, ht_buffer *out) {
    const uint8_t *items;
    uint32_t count;
    memcpy(&items, object + field->offset, sizeof items);
    memcpy(&count, object + field->count_offset, sizeof count);
    ht_buffer_varint(out, count);
    for (uint32_t i = 0; i < count; i++)
        ht_record_encode(field->element, items + i * field->element->size, out);
}

void ht_record_encode(const ht_schema *schema, const void *object, ht_buffer *out) {
    size_t start = ht_section_begin(out);
    for (size_t i = 0; i < schema->field_count; i++) {
        const ht_field *field = &schema->fields[i];
        const uint8_t *member = (const uint8_t *)object + field->offset;
        if (field->type == HT_FIELD_INTEGER) {
            uint64_t value = 0;
            memcpy(&value, member, field->size);
            ht_buffer_varint(out, value);
        } else if (field->type == HT_FIELD_ARRAY) {
            encode_array(field, object, out);
        } else {
            const char *text;
            memcpy(&text, member, sizeof text);
            ht_buffer_string(out, text);
        }
    }
    ht_section_end(out, start);
}

static void decode_array(const ht_field *field, ht_cursor *in, ht_arena *arena, uint8_t *object) {
    ht_cursor peek = *in;
    in->failed |= ht_cursor_varint(&peek) > field->max_count;
    uint32_t count;
    uint8_t *items = ht_cursor_array(in, arena, field->element->size, &count);
    for (uint32_t i = 0; i < count && !in->failed; i++)
        ht_record_decode(field->element, in, arena, items + i * field->element->size);
    memcpy(object + field->offset, &items, sizeof items);
    memcpy(object + field->count_offset, &count, sizeof count);
}

static void decode_field(const ht_field *field, ht_cursor *in, ht_arena *arena, uint8_t *object) {
    bool present = in->at != in->end;
    if (field->type == HT_FIELD_INTEGER) {
        uint64_t value = present ? ht_cursor_varint(in) : 0;
        in->failed |= field->size < sizeof value && value >> (8 * field->size);
        memcpy(object + field->offset, &value, field->size);
    } else if (field->type != HT_FIELD_ARRAY) {
        const char *text = present ? ht_cursor_string(in, arena) : NULL;
        if (!text && field->type == HT_FIELD_STRING)
            text = "";
        memcpy(object + field->offset, &text, sizeof text);
    } else if (present) {
        decode_array(field, in, arena, object);
    }
}

bool ht_record_decode(const ht_schema *schema, ht_cursor *in, ht_arena *arena, void *object) {
    memset(object, 0, schema->size);
    ht_cursor record = ht_section_read(in);
    for (size_t i = 0; i < schema->field_count && !record.failed; i++)
        decode_field(&schema->fields[i], &record, arena, object);
    in->failed |= record.failed;
    return !in->failed;
}
