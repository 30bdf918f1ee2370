// Which predicates the kernel still needs. A probe may take any other.
#ifndef HT_PATCH_FLOW_PREDICATES_H
#define HT_PATCH_FLOW_PREDICATES_H

#include "patch/sass/program.h"

// Before each instruction, a bit for each of P0 to P6, and from bit 8 on UP0 to UP6, that may be
// read before it is next written.
uint16_t *ht_live_predicates(const ht_program *program, ht_arena *arena);

#endif
