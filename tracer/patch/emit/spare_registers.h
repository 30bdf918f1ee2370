// The registers that a loop lends to its probes.
#ifndef HT_PATCH_EMIT_SPARE_REGISTERS_H
#define HT_PATCH_EMIT_SPARE_REGISTERS_H

#include "patch/emit/borrow.h"
#include "patch/sites/loops.h"

typedef struct ht_spare_registers {
    ht_registers general;
    bool is_idle;               // the kernel uses none of them before or after the loop either
    uint16_t uniform_predicate; // or HT_NO_REGISTER
    const uint32_t *busy;       // by instruction: the scoreboards of the kernel's accesses to them
} ht_spare_registers;

ht_spare_registers ht_spare_registers_of(const ht_program *program, const ht_loops *loops,
                                         uint32_t loop, const ht_loans *loans, uint32_t wanted,
                                         ht_arena *arena);

#endif
