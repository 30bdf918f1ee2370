// The markers that hopper_trace.h leaves: a PMTRIG whose operand holds a hash of the region's name.
#ifndef HT_PATCH_SITES_REGIONS_H
#define HT_PATCH_SITES_REGIONS_H

#include "cubin/cubin.h"

// The name, or NULL if the operand is somebody else's event.
const char *ht_region_name(const ht_cubin *cubin, uint32_t operand, ht_arena *arena);
bool ht_region_ends(uint32_t operand);

#endif
