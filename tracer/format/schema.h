// Stores a struct as a record: a length, then its fields in the order of a table. A reader skips
// fields that it does not know and takes missing ones as zero, so a table may grow at its end.
#ifndef HT_FORMAT_SCHEMA_H
#define HT_FORMAT_SCHEMA_H

#include "base/bytes.h"

typedef enum ht_field_type {
    HT_FIELD_INTEGER,         // or an enum, or a double's bits
    HT_FIELD_STRING,          // NULL reads back as ""
    HT_FIELD_OPTIONAL_STRING, // NULL reads back as NULL
    HT_FIELD_ARRAY,           // a pointer to records, and a uint32_t count
} ht_field_type;

typedef struct ht_field {
    ht_field_type type;
    uint32_t max_count; // of an array
    size_t offset;
    size_t size; // of an integer
    size_t count_offset;
    const struct ht_schema *element;
} ht_field;

typedef struct ht_schema {
    size_t size;
    const ht_field *fields;
    size_t field_count;
} ht_schema;

#define HT_INTEGER(owner, member)                                                                  \
    {                                                                                              \
        .type = HT_FIELD_INTEGER, .offset = offsetof(owner, member),                               \
        .size = sizeof(((owner *)0)->member)                                                       \
    }
#define HT_STRING(owner, member)                                                                   \
    { .type = HT_FIELD_STRING, .offset = offsetof(owner, member) }
#define HT_OPTIONAL_STRING(owner, member)                                                          \
    { .type = HT_FIELD_OPTIONAL_STRING, .offset = offsetof(owner, member) }
#define HT_ARRAY(owner, member, count, limit, schema)                                              \
    {                                                                                              \
        .type = HT_FIELD_ARRAY, .offset = offsetof(owner, member),                                 \
        .count_offset = offsetof(owner, count), .max_count = (limit), .element = &(schema)         \
    }
#define HT_SCHEMA(owner, fields)                                                                   \
    { sizeof(owner), fields, HT_COUNT(fields) }

void ht_record_encode(const ht_schema *schema, const void *object, ht_buffer *out);
// Strings and arrays go into `arena`. Fails on a value that does not fit its field.
bool ht_record_decode(const ht_schema *schema, ht_cursor *in, ht_arena *arena, void *object);

// For records that are written by hand: begin returns what end needs to put the length in front.
size_t ht_section_begin(ht_buffer *out);
void ht_section_end(ht_buffer *out, size_t start);
// Steps over one and returns a cursor on its contents, failed if `in` is.
ht_cursor ht_section_read(ht_cursor *in);

// Maps small differences of either sign to small numbers, and back.
static inline uint64_t ht_zigzag(uint64_t difference) {
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t ht_unzigzag(uint64_t code) {
    return (code >> 1) ^ (0 - (code & 1));
}

#endif
