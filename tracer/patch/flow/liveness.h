// Which of a thread's general registers the kernel has no use for, and where. Every doubt counts as
// a use.
#ifndef HT_PATCH_FLOW_LIVENESS_H
#define HT_PATCH_FLOW_LIVENESS_H

#include "patch/sass/program.h"

// Each array has an entry for the moment before each instruction.
typedef struct ht_register_use {
    ht_registers *touched; // by the instruction itself, at the operands' full width
    ht_registers *live;    // may be read before it is written
    ht_registers *barred;  // not the thread's, or with an access that no scoreboard reports
    ht_registers *idle;    // neither barred nor touched on any path through here
} ht_register_use;

// `allocated` is how many registers a thread starts with.
ht_register_use ht_register_use_find(const ht_program *program, uint32_t allocated,
                                     ht_arena *arena);

// The general registers in neither set, other than R0 and the stack pointer.
ht_registers ht_registers_outside(const ht_registers *a, const ht_registers *b);

#endif
