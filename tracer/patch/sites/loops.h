// The hot loops of a kernel's pipeline. A loop may have several ways in, and a long detour, such as
// an epilogue, counts as leaving it.
#ifndef HT_PATCH_SITES_LOOPS_H
#define HT_PATCH_SITES_LOOPS_H

#include "patch/sites/sites.h"

typedef struct ht_loops {
    uint32_t count;
    uint32_t *of; // for each instruction, the number of its loop, or HT_NOWHERE
} ht_loops;

// No loop has a call, an exit, an indirect jump or a change of the register count.
ht_loops ht_loops_find(const ht_program *program, const ht_places *places, ht_arena *arena);

#endif
