#include "patch/emit/snippet_builder.h"

ht_operation *ht_put(ht_snippet_builder *out, ht_sass word, ht_unit unit, unsigned result,
                     ht_sources from) {
    ht_operation *operation = &out->code.items[out->code.count++];
    *operation =
        (ht_operation){ht_sass_with(word, HT_WAIT_MASK, out->waits), unit, .is_pinned = out->pin};
    out->waits = 0;
    ht_registers_add(&operation->writes, result);
    const unsigned read[] = {from.a, from.b, from.c};
    for (size_t i = 0; i < HT_COUNT(read); i++)
        ht_registers_add(&operation->reads, read[i] == HT_RZ ? HT_NO_REGISTER : read[i]);
    return operation;
}

ht_operation *ht_put_pair(ht_snippet_builder *out, ht_sass word, ht_unit unit, unsigned d,
                          ht_sources from) {
    ht_operation *operation = ht_put(out, word, unit, d, from);
    ht_registers_add(&operation->writes, d + 1);
    return operation;
}

void ht_guard(ht_operation *operation, ht_predicate predicate) {
    ht_sass_set(&operation->word, HT_GUARD, ht_predicate_bits(predicate));
    ht_registers_add(&operation->reads, predicate.id);
}

void ht_await_own(ht_snippet_builder *out) {
    out->waits |= 1U << out->with->scoreboard;
}

void ht_put_load(ht_snippet_builder *out, ht_sass word, unsigned index) {
    ht_put(out, ht_sass_with(word, HT_WRITE_SCOREBOARD, out->with->scoreboard), HT_UNIT_OTHER,
           HT_NO_REGISTER, HT_FROM(index));
}

ht_operation *ht_put_store(ht_snippet_builder *out, ht_sass word, ht_sources from) {
    return ht_put(out, ht_sass_with(word, HT_READ_SCOREBOARD, out->with->scoreboard), HT_UNIT_OTHER,
                  HT_NO_REGISTER, from);
}

ht_operation *ht_put_add(ht_snippet_builder *out, unsigned d, unsigned a, uint32_t constant) {
    return ht_put(out, ht_sass_add(d, a, constant), HT_UNIT_INTEGER, d, HT_FROM(a));
}

ht_operation *ht_put_and(ht_snippet_builder *out, unsigned d, unsigned a, uint32_t constant) {
    return ht_put(out, ht_sass_and(d, a, constant), HT_UNIT_INTEGER, d, HT_FROM(a));
}

ht_operation *ht_put_shift_right(ht_snippet_builder *out, unsigned d, unsigned a, unsigned shift) {
    return ht_put(out, ht_sass_shift_right(d, a, shift), HT_UNIT_INTEGER, d, HT_FROM(a));
}

ht_operation *ht_put_shift_add(ht_snippet_builder *out, unsigned d, unsigned a, unsigned shift,
                               uint32_t constant) {
    return ht_put(out, ht_sass_shift_add(d, a, shift, constant), HT_UNIT_INTEGER, d, HT_FROM(a));
}

ht_operation *ht_put_uniform_add(ht_snippet_builder *out, unsigned d, unsigned a,
                                 uint32_t constant) {
    ht_sass word =
        ht_sass_uniform_add(d - HT_UR, a == HT_NO_REGISTER ? HT_URZ : a - HT_UR, constant);
    return ht_put(out, word, HT_UNIT_UNIFORM, d, HT_FROM(a));
}

void ht_put_merge(ht_snippet_builder *out, unsigned ud, unsigned ub, unsigned umask) {
    ht_put(out, ht_sass_uniform_merge(ud, ub, umask), HT_UNIT_UNIFORM, HT_UR + ud,
           HT_FROM(HT_UR + ud, ub == HT_URZ ? HT_NO_REGISTER : HT_UR + ub, HT_UR + umask));
}

void ht_put_sum(ht_snippet_builder *out, unsigned d, const ht_address *address) {
    unsigned base = address->base == HT_NO_REGISTER ? HT_RZ : address->base;
    if (address->uniform == HT_NO_REGISTER)
        ht_put_add(out, d, base, 0);
    else
        ht_put(out, ht_sass_add_uniform(d, base, address->uniform - HT_UR), HT_UNIT_INTEGER, d,
               HT_FROM(base, address->uniform));
}
