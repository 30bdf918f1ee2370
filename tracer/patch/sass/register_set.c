#include "patch/sass/register_set.h"

#include "base/arena.h"

bool ht_registers_have(const ht_registers *set, unsigned id) {
    return id < HT_REGISTER_COUNT && (set->bits[id / 64] >> (id % 64) & 1);
}

bool ht_registers_have_any(const ht_registers *set, unsigned first, unsigned count) {
    return ht_registers_next(set, first) < first + count;
}

bool ht_registers_overlap(const ht_registers *a, const ht_registers *b) {
    for (size_t i = 0; i < HT_COUNT(a->bits); i++)
        if (a->bits[i] & b->bits[i])
            return true;
    return false;
}

void ht_registers_add(ht_registers *set, unsigned id) {
    if (id < HT_REGISTER_COUNT)
        set->bits[id / 64] |= UINT64_C(1) << (id % 64);
}

void ht_registers_merge(ht_registers *set, const ht_registers *more) {
    for (size_t i = 0; i < HT_COUNT(set->bits); i++)
        set->bits[i] |= more->bits[i];
}

void ht_registers_remove(ht_registers *set, const ht_registers *gone) {
    for (size_t i = 0; i < HT_COUNT(set->bits); i++)
        set->bits[i] &= ~gone->bits[i];
}

unsigned ht_registers_next(const ht_registers *set, unsigned id) {
    for (; id < HT_REGISTER_COUNT; id = (id / 64 + 1) * 64)
        if (set->bits[id / 64] >> (id % 64))
            return id + (unsigned)__builtin_ctzll(set->bits[id / 64] >> (id % 64));
    return HT_REGISTER_COUNT;
}
