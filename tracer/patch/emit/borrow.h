// What probes borrow from a kernel, and when the kernel is still using it.
#ifndef HT_PATCH_EMIT_BORROW_H
#define HT_PATCH_EMIT_BORROW_H

#include "patch/emit/snippets.h"
#include "patch/flow/liveness.h"

typedef struct ht_loans {
    ht_resources resources;
    // Before each instruction: the scoreboards to wait for before overwriting R1, and before
    // overwriting the exit probe's registers. The first instruction's load of R1 is left out: most
    // kernels never wait for it, so it is awaited at once.
    const uint32_t *scratch_busy, *exit_busy;
    uint16_t *taken_predicates; // before each instruction, a bit for each
    ht_register_use registers;
    const ht_stack_value *stack;
    bool *restores_stack;  // R1 must be computed again before the instruction
    bool restores_at_once; // instead, after each record: an outline leaves the main loop alone
} ht_loans;

// Fills in all but the resources' detail, id_bits, arguments and registers. Gives a scoreboard to
// the instructions that use those registers late and have none.
ht_refusal ht_borrow(ht_program *program, const ht_probes *probes, ht_arena *arena,
                     ht_loans *loans);

// The counter that ht_borrow gives probes that count: a uniform register that the kernel never
// names, or HT_NO_REGISTER.
uint16_t ht_counter_register(const ht_program *program);

// The same as the tables, just after the instruction.
unsigned ht_scratch_busy_after(const ht_loans *loans, const ht_program *program, uint32_t index);

// A predicate that the probe may overwrite, other than the steady store guard; or HT_NO_REGISTER.
uint16_t ht_free_predicate(const ht_loans *loans, const ht_program *program, const ht_probe *probe);

#endif
