// R1 is the stack pointer, and probes use it as scratch. They need not save it: wherever its value
// follows from the code alone, it can be computed again before the kernel next uses it.
#ifndef HT_PATCH_FLOW_STACK_H
#define HT_PATCH_FLOW_STACK_H

#include "patch/sass/program.h"

enum {
    HT_STACK_POINTER = HT_R + 1,
    HT_STACK_TOP_CONSTANT = 0x28,
};

typedef enum ht_stack_state {
    HT_STACK_UNREACHED,
    HT_STACK_KNOWN,
    HT_STACK_UNKNOWN, // after alloca, or in a function that is called at several depths
} ht_stack_state;

// R1 = ((the top of the stack + before) & mask) + after
typedef struct ht_stack_value {
    ht_stack_state state;
    uint32_t before, mask, after;
} ht_stack_value;

// The value before each instruction.
const ht_stack_value *ht_stack_values(const ht_program *program, ht_arena *arena);
bool ht_stack_values_equal(const ht_stack_value *a, const ht_stack_value *b);
// A call or a return uses it without naming it.
bool ht_uses_stack_pointer(const ht_instruction *instruction);

#endif
