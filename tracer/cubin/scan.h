// A quick look at a cubin's kernels, with no disassembler. Safe inside the user's program.
#ifndef HT_CUBIN_SCAN_H
#define HT_CUBIN_SCAN_H

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

typedef struct ht_scanned_kernel {
    const char *name;  // points into the cubin
    bool has_pipeline; // it, or a function that it may call, uses TMA or the tensor cores
    const uint8_t *code;
    size_t code_size;
} ht_scanned_kernel;

typedef struct ht_scan {
    uint32_t architecture; // 90 for Hopper; has_pipeline is false for any other
    ht_scanned_kernel *kernels;
    size_t kernel_count;
} ht_scan;

bool ht_cubin_scan(const void *cubin, size_t size, ht_arena *arena, ht_scan *survey,
                   ht_error *error);

#endif
