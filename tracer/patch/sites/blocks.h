// Describes the code between a kernel's sites: its blocks, its loops, and what each does.
#ifndef HT_PATCH_SITES_BLOCKS_H
#define HT_PATCH_SITES_BLOCKS_H

#include "patch/sites/sites.h"

// `kernel` has a site for each place, and gains what the code around it says.
void ht_blocks_describe(const ht_program *program, ht_places *places, ht_kernel *kernel,
                        ht_arena *arena);

#endif
