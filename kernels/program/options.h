// gemm-ladder's command line.
#ifndef HT_KERNELS_OPTIONS_H
#define HT_KERNELS_OPTIONS_H

#include "gemm.h"
#include "program/timing.h"

enum {
    HT_OPTIONS_MAX_KERNELS = 32
};

typedef struct ht_options {
    const ht_gemm_kernel *kernels[HT_OPTIONS_MAX_KERNELS];
    int kernel_count;
    int m, n, k, stages, seed;
    bool check, hash, dependent;
    ht_timing timing;
} ht_options;

// Needs no GPU. Exits after --help or --list, and on anything that the kernels cannot run.
ht_options ht_options_parse(int argc, char **argv);

#endif
