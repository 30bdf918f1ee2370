// The stages of patching one kernel, for patch.c and for the tests.
#ifndef HT_PATCH_JOB_H
#define HT_PATCH_JOB_H

#include "patch/emit/weave.h"
#include "patch/patch.h"
#include "patch/sites/sites.h"

typedef struct ht_patch_job {
    ht_cubin cubin;
    const ht_symbol *kernel;
    ht_program program;
    ht_indirect_flow indirect;
    ht_places places;
    ht_probes probes;
    unsigned arguments; // where the ht_probe_args are in the constant bank
    ht_woven woven;
} ht_patch_job;

// Everything up to the woven code, unchecked. As ht_patch_kernel, a refusal is a success.
bool ht_patch_weave(const void *cubin, size_t size, const char *name,
                    const ht_patch_options *options, ht_arena *arena, ht_patch_job *job,
                    ht_twin *twin, ht_error *error);
// The first hazard in the woven code. If there is none, NULL, and its stalls are then lengthened
// where the compiler would leave more time.
const char *ht_patch_check(ht_patch_job *job, const ht_patch_options *options, ht_arena *arena);

#endif
