// A quick look at a cubin's kernels, with no disassembler. Safe inside the user's program.
#ifndef HT_CUBIN_SCAN_H
#define HT_CUBIN_SCAN_H

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

typedef struct ht_surveyed_kernel {
    const char *name;  // points into the cubin
    bool has_pipeline; // it, or a function that it may call, uses TMA or WGMMA
} ht_surveyed_kernel;

typedef struct ht_survey {
    uint32_t architecture; // 90 for Hopper; has_pipeline is false for any other
    ht_surveyed_kernel *kernels;
    size_t kernel_count;
} ht_survey;

bool ht_survey_cubin(const void *cubin, size_t size, ht_arena *arena, ht_survey *survey,
                     ht_error *error);

#endif
