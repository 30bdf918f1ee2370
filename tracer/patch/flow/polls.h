// Which branches depend on the result of a poll: an mbarrier test, a request for registers, or a
// coherent read of global memory.
#ifndef HT_PATCH_FLOW_POLLS_H
#define HT_PATCH_FLOW_POLLS_H

#include "patch/sass/program.h"

typedef struct ht_decision {
    ht_indexes polls; // empty for an instruction that is no such branch
    uint32_t failure; // where it goes when the poll fails, or HT_NOWHERE if that is not known
} ht_decision;

bool ht_polls_memory(const ht_instruction *instruction);
bool ht_is_poll(const ht_instruction *instruction);
// One for each instruction.
ht_decision *ht_decisions_find(const ht_program *program, ht_arena *arena);

#endif
