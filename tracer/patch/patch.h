// Patches probes into one kernel of a cubin. Runs nvdisasm; needs no GPU.
#ifndef HT_PATCH_PATCH_H
#define HT_PATCH_PATCH_H

#include "twin/marks.h"
#include "twin/twin.h"

typedef struct ht_patch_options {
    const char *nvdisasm; // its path
    ht_detail detail;
    bool jitters; // only at full detail
    ht_marks marks;
} ht_patch_options;

// A detail's name, or "jitter" for full detail with delays.
bool ht_patch_detail_parse(const char *name, ht_patch_options *options);

// Fails only if the cubin cannot be read or disassembled. A kernel that cannot be patched safely
// is a success with twin->refusal set. The twin's cubin may be patched again, for another kernel.
bool ht_patch_kernel(const void *cubin, size_t size, const char *name,
                     const ht_patch_options *options, ht_arena *arena, ht_twin *twin,
                     ht_error *error);

#endif
