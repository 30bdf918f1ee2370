// Writing a snippet: each operation is appended with the registers that the scheduler must know of.
#ifndef HT_PATCH_EMIT_SNIPPET_BUILDER_H
#define HT_PATCH_EMIT_SNIPPET_BUILDER_H

#include "patch/emit/snippets.h"

enum {
    HT_SCRATCH = 1,
    // Uniform registers, by number.
    HT_CURSOR = 0,
    HT_WRITTEN = 2,
    HT_RING_MASK = 3,
    HT_RECORD_BYTES = 4,
};

typedef struct ht_snippet_builder {
    const ht_resources *with;
    ht_snippet code;
    unsigned waits; // for the next operation
    bool pin;       // the operations that follow
} ht_snippet_builder;

typedef struct ht_sources {
    unsigned a, b, c;
} ht_sources;

#define HT_FROM(...) HT_FROM_THREE(__VA_ARGS__, HT_NO_REGISTER, HT_NO_REGISTER, HT_NO_REGISTER)
#define HT_FROM_THREE(a, b, c, ...) ((ht_sources){a, b, c})

ht_operation *ht_put(ht_snippet_builder *out, ht_sass word, ht_unit unit, unsigned result,
                     ht_sources from);
ht_operation *ht_put_pair(ht_snippet_builder *out, ht_sass word, ht_unit unit, unsigned d,
                          ht_sources from);
void ht_guard(ht_operation *operation, ht_predicate predicate);

// A load's result is there, and a store's registers are free, after ht_await_own.
void ht_put_load(ht_snippet_builder *out, ht_sass word, unsigned index);
ht_operation *ht_put_store(ht_snippet_builder *out, ht_sass word, ht_sources from);
void ht_await_own(ht_snippet_builder *out);

ht_operation *ht_put_add(ht_snippet_builder *out, unsigned d, unsigned a, uint32_t constant);
ht_operation *ht_put_and(ht_snippet_builder *out, unsigned d, unsigned a, uint32_t constant);
ht_operation *ht_put_shift_right(ht_snippet_builder *out, unsigned d, unsigned a, unsigned shift);
ht_operation *ht_put_shift_add(ht_snippet_builder *out, unsigned d, unsigned a, unsigned shift,
                               uint32_t constant);
// Takes registers by id; HT_NO_REGISTER reads as zero.
ht_operation *ht_put_uniform_add(ht_snippet_builder *out, unsigned d, unsigned a,
                                 uint32_t constant);

// ud = (ud & ~umask) | (ub & umask), for uniform registers by number.
void ht_put_merge(ht_snippet_builder *out, unsigned ud, unsigned ub, unsigned umask);

// The sum of an address's registers, without its offset.
void ht_put_sum(ht_snippet_builder *out, unsigned d, const ht_address *address);

// One operation captures what a value is made from. The rest make it of that, untagged.
void ht_put_value_source(ht_snippet_builder *out, const ht_probe *probe, unsigned holder);
void ht_put_value(ht_snippet_builder *out, const ht_probe *probe, unsigned holder);

#endif
