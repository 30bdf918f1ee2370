// Describes a kernel for the trace: its resources, its sites, and the source text around them.
#ifndef HT_PATCH_SITES_DESCRIBE_H
#define HT_PATCH_SITES_DESCRIBE_H

#include "patch/sites/sites.h"

ht_kernel ht_describe_kernel(const ht_cubin *cubin, const ht_symbol *symbol,
                             const ht_program *program, ht_places *places, ht_arena *arena);

#endif
