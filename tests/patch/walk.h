// Runs a patch's plan with no GPU: a warp takes a random path through the kernel and writes the
// records that the probes would. What the decoder makes of them must be what the warp did.
#ifndef HT_TESTS_PATCH_WALK_H
#define HT_TESTS_PATCH_WALK_H

#include "patch/job.h"

// For an outline or the pipeline detail. Returns what differs, or NULL.
const char *walk_and_decode(const ht_patch_job *job, const ht_twin *twin, uint64_t seed,
                            ht_arena *arena);

#endif
