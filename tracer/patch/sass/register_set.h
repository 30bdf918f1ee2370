// Registers by number, and sets of them.
#ifndef HT_PATCH_SASS_REGISTER_SET_H
#define HT_PATCH_SASS_REGISTER_SET_H

#include <stdbool.h>
#include <stdint.h>

// All four register files in one numbering.
enum {
    HT_R = 0,
    HT_UR = 256,
    HT_P = 320,
    HT_UP = 328,
    HT_REGISTER_COUNT = 336,
    HT_NO_REGISTER = 0xffff,
};

typedef struct ht_registers {
    uint64_t bits[(HT_REGISTER_COUNT + 63) / 64];
} ht_registers;

bool ht_registers_have(const ht_registers *set, unsigned id);
bool ht_registers_have_any(const ht_registers *set, unsigned first, unsigned count);
bool ht_registers_overlap(const ht_registers *a, const ht_registers *b);
void ht_registers_add(ht_registers *set, unsigned id); // ignores HT_NO_REGISTER
void ht_registers_merge(ht_registers *set, const ht_registers *more);
void ht_registers_remove(ht_registers *set, const ht_registers *gone);
// The first member at or after `id`, or HT_REGISTER_COUNT.
unsigned ht_registers_next(const ht_registers *set, unsigned id);
// NOLINTBEGIN(bugprone-macro-parentheses): `id` is declared here
#define HT_EACH_REGISTER(id, set)                                                                  \
    for (unsigned id = ht_registers_next(set, 0); (id) < HT_REGISTER_COUNT;                        \
         (id) = ht_registers_next(set, (id) + 1))
// NOLINTEND(bugprone-macro-parentheses)

#endif
