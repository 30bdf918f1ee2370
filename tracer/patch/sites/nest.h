// The kernel's flow as its source has it, and the loops in it.
#ifndef HT_PATCH_SITES_NEST_H
#define HT_PATCH_SITES_NEST_H

#include "patch/sites/sites.h"

typedef struct ht_nest {
    // The program, but a call to a function with no site leads on to the next instruction. Returns
    // would otherwise tie together all the places that call it.
    ht_program flow;
    // By instruction. A wait's retries and a copy's turns over the lanes are no loops.
    uint32_t *loop;
    bool *is_head; // a way into its loop
    ht_loop *loops;
    uint32_t loop_count;
} ht_nest;

ht_nest ht_nest_find(const ht_program *program, const ht_places *places, ht_arena *arena);

#endif
