// What a kernel's code alone shows to be wrong. A check that is in doubt says nothing.
#ifndef HT_PATCH_WARNINGS_WARNINGS_H
#define HT_PATCH_WARNINGS_WARNINGS_H

#include "patch/sass/program.h"

// `kernel` describes the program, and gains the warnings.
void ht_warnings_find(const ht_program *program, ht_kernel *kernel, ht_arena *arena);

#endif
