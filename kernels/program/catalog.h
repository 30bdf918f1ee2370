// The kernels that gemm-ladder knows: the rungs, their variants, and cuBLAS to measure them by.
#ifndef HT_KERNELS_CATALOG_H
#define HT_KERNELS_CATALOG_H

#include "gemm.h"

extern const ht_gemm_kernel ht_gemm_cublas, ht_gemm_cublas_fp8, ht_gemm_cublas_fused;

// Ends with NULL.
extern const ht_gemm_kernel *const ht_catalog[];

// The library kernel that kernels of this type are compared with.
const ht_gemm_kernel *ht_catalog_baseline(ht_gemm_type type);

#endif
