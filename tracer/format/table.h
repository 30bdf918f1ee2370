// Stores an array of structs by column: each value as its difference from the row before, and each
// string once. As with a record, columns may be added at the end.
#ifndef HT_FORMAT_TABLE_H
#define HT_FORMAT_TABLE_H

#include "format/schema.h"

// One copy of each string. A zeroed pool is empty and ready.
typedef struct ht_string_pool {
    ht_arena arena;
    struct ht_pooled_string *slots;
    size_t count, capacity;
} ht_string_pool;

void ht_string_pool_free(ht_string_pool *pool);

// The schema has no arrays.
void ht_table_encode(const ht_schema *schema, const void *rows, size_t count, ht_buffer *out);
// Equal strings come out as equal pointers, into `pool`.
bool ht_table_decode(const ht_schema *schema, ht_cursor in, ht_string_pool *pool, void *rows,
                     size_t count);

#endif
