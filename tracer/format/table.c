#include "format/table.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

typedef struct ht_pooled_string {
    const char *text; // NULL in a free slot
    uint64_t hash;
    size_t length;
    size_t number; // from 1, in order of arrival
} pooled_string;

void ht_string_pool_free(ht_string_pool *pool) {
    ht_arena_free(&pool->arena);
    free(pool->slots);
    *pool = (ht_string_pool){0};
}

static pooled_string *find_slot(const ht_string_pool *pool, const pooled_string *wanted) {
    for (size_t i = wanted->hash;; i++) {
        pooled_string *slot = &pool->slots[i & (pool->capacity - 1)];
        if (!slot->text || (slot->hash == wanted->hash && slot->length == wanted->length &&
                            memcmp(slot->text, wanted->text, wanted->length) == 0))
            return slot;
    }
}

static bool grow(ht_string_pool *pool) {
    ht_string_pool grown = *pool;
    grown.capacity = HT_MAX(pool->capacity * 2, 64);
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < pool->capacity; i++)
        if (pool->slots[i].text)
            *find_slot(&grown, &pool->slots[i]) = pool->slots[i];
    free(pool->slots);
    pool->slots = grown.slots;
    pool->capacity = grown.capacity;
    return true;
}

// NULL without memory.
static const pooled_string *intern(ht_string_pool *pool, const char *text, size_t length) {
    if (pool->count >= pool->capacity / 2 && !grow(pool))
        return NULL;
    pooled_string wanted = {.text = text, .hash = ht_hash(text, length), .length = length};
    pooled_string *slot = find_slot(pool, &wanted);
    if (slot->text)
        return slot;
    wanted.text = ht_arena_strndup(&pool->arena, text, length);
    if (!wanted.text)
        return NULL;
    wanted.number = ++pool->count;
    *slot = wanted;
    return slot;
}

// A string is 0 for NULL, or its number; the first use of a number is followed by the text.
static void encode_strings(const uint8_t *member, size_t stride, size_t count, ht_buffer *out) {
    ht_string_pool pool = {0};
    for (size_t i = 0; i < count; i++, member += stride) {
        const char *text;
        memcpy(&text, member, sizeof text);
        size_t known = pool.count;
        const pooled_string *string = text ? intern(&pool, text, strlen(text)) : NULL;
        out->failed |= text && !string;
        ht_buffer_varint(out, string ? string->number : 0);
        if (string && pool.count > known) {
            ht_buffer_varint(out, string->length);
            ht_buffer_append(out, text, string->length);
        }
    }
    ht_string_pool_free(&pool);
}

static void encode_integers(const uint8_t *member, size_t size, size_t stride, size_t count,
                            ht_buffer *out) {
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++, member += stride) {
        uint64_t value = 0;
        memcpy(&value, member, size);
        ht_buffer_varint(out, ht_zigzag(value - previous));
        previous = value;
    }
}

void ht_table_encode(const ht_schema *schema, const void *rows, size_t count, ht_buffer *out) {
    for (size_t i = 0; i < schema->field_count; i++) {
        const ht_field *field = &schema->fields[i];
        const uint8_t *member = (const uint8_t *)rows + field->offset;
        size_t start = ht_section_begin(out);
        if (field->type == HT_FIELD_INTEGER)
            encode_integers(member, field->size, schema->size, count, out);
        else
            encode_strings(member, schema->size, count, out);
        ht_section_end(out, start);
    }
}

static const char *decode_text(ht_cursor *in, ht_string_pool *pool) {
    uint64_t length = ht_cursor_varint(in);
    const uint8_t *bytes = ht_cursor_bytes(in, length);
    const pooled_string *string = in->failed ? NULL : intern(pool, (const char *)bytes, length);
    in->failed |= !string;
    return string ? string->text : NULL;
}

// Most of a column's values take one byte, and a long timeline has hundreds of millions.
static inline uint64_t next_varint(ht_cursor *in) {
    return in->at < in->end && *in->at < 0x80 ? *in->at++ : ht_cursor_varint(in);
}

static bool decode_strings(const ht_field *field, ht_cursor in, ht_string_pool *pool,
                           uint8_t *member, size_t stride, size_t count) {
    const char **known = malloc((count + 1) * sizeof *known);
    if (!known)
        return false;
    known[0] = field->type == HT_FIELD_STRING ? "" : NULL;
    size_t known_count = 1;
    bool present = in.at != in.end;
    for (size_t i = 0; i < count && !in.failed; i++, member += stride) {
        uint64_t number = present ? next_varint(&in) : 0;
        if (number == known_count)
            known[known_count++] = decode_text(&in, pool);
        if (number < known_count)
            memcpy(member, &known[number], sizeof *known);
        else
            in.failed = true;
    }
    free(known);
    return !in.failed;
}

static bool decode_integers(size_t size, ht_cursor in, uint8_t *member, size_t stride,
                            size_t count) {
    bool present = in.at != in.end;
    uint64_t value = 0, all = 0;
    for (size_t i = 0; i < count; i++, member += stride) {
        value += present ? ht_unzigzag(next_varint(&in)) : 0;
        all |= value;
        if (size == sizeof(uint64_t))
            memcpy(member, &value, sizeof(uint64_t));
        else if (size == sizeof(uint32_t))
            memcpy(member, &value, sizeof(uint32_t));
        else
            memcpy(member, &value, size);
    }
    return !in.failed && (size == sizeof all || !(all >> (8 * size)));
}

bool ht_table_decode(const ht_schema *schema, ht_cursor in, ht_string_pool *pool, void *rows,
                     size_t count) {
    bool ok = true;
    for (size_t i = 0; i < schema->field_count && ok; i++) {
        const ht_field *field = &schema->fields[i];
        uint8_t *member = (uint8_t *)rows + field->offset;
        ht_cursor column = in.at != in.end ? ht_section_read(&in) : in;
        ok = field->type == HT_FIELD_INTEGER
                 ? decode_integers(field->size, column, member, schema->size, count)
                 : decode_strings(field, column, pool, member, schema->size, count);
    }
    return ok;
}
