// Runs one instruction of integer arithmetic on registers that may not be known.
#ifndef HT_PATCH_WARNINGS_ARITHMETIC_H
#define HT_PATCH_WARNINGS_ARITHMETIC_H

#include "patch/sass/instruction.h"

typedef struct ht_value {
    uint32_t bits;
    bool is_known;
    bool is_of_thread; // it depends on the thread's index
    bool is_in_peer;   // it depends on the result of a `mapa`
} ht_value;

// The first lane of a warp, in the first CTA of a cluster.
typedef struct ht_thread_state {
    uint32_t thread;
    ht_value registers[HT_REGISTER_COUNT];
} ht_thread_state;

// With a guard that is not known, it executes.
void ht_thread_run(ht_thread_state *state, const ht_instruction *instruction);
// 1 if the instruction executes.
ht_value ht_thread_guard(const ht_thread_state *state, const ht_instruction *instruction);
ht_value ht_thread_address(const ht_thread_state *state, ht_address address);

#endif
