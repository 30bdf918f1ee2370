// What every kernel of the ladder looks like from the host. All of them compute
// C[m][n] = A[m][k] x B[n][k]^T on row-major matrices, accumulate in fp32 and write bf16.
#ifndef HT_KERNELS_GEMM_H
#define HT_KERNELS_GEMM_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ht_gemm_type {
    HT_GEMM_BF16,
    HT_GEMM_FP8,    // A and B are e4m3, and the product is multiplied by `scale`
    HT_GEMM_SPARSE, // A is 2:4 sparse, in the form that ht_sparse_pack gives
    HT_GEMM_FUSED,  // C = gelu(A x B^T + bias)
    HT_GEMM_TYPE_COUNT,
} ht_gemm_type;

enum {
    HT_GEMM_WORKSPACE_BYTES = 32 << 20
};

typedef struct ht_gemm {
    int m, n, k;
    const void *a, *b;
    void *c;
    const void *bias; // bf16, one for each column
    float scale;
    void *workspace; // zeroed once by the caller; one for each stream that runs stream-K
    int stages;      // 0 for as many as fit
    bool dependent;  // may start while the stream's previous kernel ends, if the kernel can
    cudaStream_t stream;
} ht_gemm;

typedef struct ht_gemm_kernel {
    const char *name;
    const char *summary;
    ht_gemm_type type;
    int min_stages, max_stages; // 0 if the kernel has no ring
    cudaError_t (*launch)(const ht_gemm *gemm);
} ht_gemm_kernel;

extern const ht_gemm_kernel ht_gemm_no_overlap, ht_gemm_ring, ht_gemm_specialized,
    ht_gemm_persistent, ht_gemm_multicast, ht_gemm_async_epilogue, ht_gemm_ping_pong,
    ht_gemm_stream_k, ht_gemm_deferred_store, ht_gemm_fp8, ht_gemm_sparse, ht_gemm_fused;

// Packs a dense bf16 matrix that has at most two non-zeros in every four columns.
size_t ht_sparse_packed_bytes(int m, int k);
cudaError_t ht_sparse_pack(void *packed, const void *dense, int m, int k, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
