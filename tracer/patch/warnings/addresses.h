// Where in shared memory each instruction goes the first time that it runs: the lowest address that
// any warp's first lane gives it.
//
// Two accesses cannot be shown to overlap in general, but some such lane writes a buffer's first
// byte, and that is where a TMA store or a WGMMA's descriptor points. So the kernel's integer
// arithmetic is run for those lanes, along one path to each instruction, with whatever depends on
// the kernel's parameters or on memory left unknown.
#ifndef HT_PATCH_WARNINGS_ADDRESSES_H
#define HT_PATCH_WARNINGS_ADDRESSES_H

#include "patch/sass/program.h"

#define HT_UNKNOWN_ADDRESS UINT32_MAX

typedef struct ht_first_access {
    uint32_t address, second; // a WGMMA has two operands
    bool is_in_peer;          // the address comes from `mapa`
} ht_first_access;

// One for each instruction.
const ht_first_access *ht_first_accesses(const ht_program *program, ht_arena *arena);

#endif
