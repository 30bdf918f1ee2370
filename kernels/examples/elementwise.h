// The passes over C that the fused kernel makes unnecessary. Both work in place.
#ifndef HT_KERNELS_ELEMENTWISE_H
#define HT_KERNELS_ELEMENTWISE_H

#include "gemm.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t ht_elementwise_add_bias(const ht_gemm *gemm);
cudaError_t ht_elementwise_gelu(const ht_gemm *gemm);

#ifdef __cplusplus
}
#endif

#endif
