// What the checks for races share.
#ifndef HT_PATCH_WARNINGS_CHECKS_H
#define HT_PATCH_WARNINGS_CHECKS_H

#include "format/warnings.h"
#include "patch/warnings/addresses.h"

typedef struct ht_checked_code {
    const ht_program *program;
    const ht_first_access *accesses;
    ht_kernel *kernel; // gains the warnings
    ht_arena *arena;
} ht_checked_code;

// Nonzero for the instructions that can follow `start`, or that can come before it; and for itself.
const uint32_t *ht_all_after(const ht_program *program, uint32_t start, ht_arena *arena);
const uint32_t *ht_all_before(const ht_program *program, uint32_t start, ht_arena *arena);

// Adds it, unless its kind has been given at the same line.
void ht_warn(ht_kernel *kernel, ht_warning warning, ht_arena *arena);
ht_code_place ht_place_of(const ht_program *program, uint32_t index);

void ht_check_fences(const ht_checked_code *code);
void ht_check_peer_exits(const ht_checked_code *code);
// These need only the kernel's description.
void ht_check_main_loops(ht_kernel *kernel, ht_arena *arena);

#endif
