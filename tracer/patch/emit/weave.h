// Weaves probes into a kernel's code.
//
// The instructions move, but addresses of code may hide anywhere: in jump tables, in function
// pointers, in the immediates that hold return addresses. So a kernel with any indirect jump keeps
// its old addresses as trampolines, each a branch to where its instruction went:
//
//     [ a trampoline for each old address ] [ the entry probe ] [ the code, with probes inline ]
#ifndef HT_PATCH_EMIT_WEAVE_H
#define HT_PATCH_EMIT_WEAVE_H

#include "patch/emit/scheduler.h"
#include "patch/sites/loops.h"

typedef struct ht_woven {
    ht_woven_code code;
    uint32_t trampolines;
    uint32_t *positions; // of each original instruction
    uint32_t *landings;  // where a call or an indirect jump to each must go
    unsigned spare_predicate;
    unsigned registers; // that a thread starts with
} ht_woven;

// Gives some of the program's instructions a scoreboard. `known` has the detail, id_bits,
// arguments and registers.
ht_refusal ht_weave(ht_program *program, const ht_loops *loops, const ht_probes *probes,
                    ht_resources known, ht_arena *arena, ht_woven *woven);

#endif
