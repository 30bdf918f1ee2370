#include "program/catalog.h"

const ht_gemm_kernel *const ht_catalog[] = {
    &ht_gemm_no_overlap,     &ht_gemm_ring,
    &ht_gemm_specialized,    &ht_gemm_persistent,
    &ht_gemm_multicast,      &ht_gemm_async_epilogue,
    &ht_gemm_ping_pong,      &ht_gemm_stream_k,
    &ht_gemm_deferred_store, &ht_gemm_fp8,
    &ht_gemm_sparse,         &ht_gemm_fused,
    &ht_gemm_cublas,         &ht_gemm_cublas_fp8,
    &ht_gemm_cublas_fused,   NULL,
};

const ht_gemm_kernel *ht_catalog_baseline(ht_gemm_type type) {
    switch (type) {
    case HT_GEMM_FP8: return &ht_gemm_cublas_fp8;
    case HT_GEMM_FUSED: return &ht_gemm_cublas_fused;
    default: return &ht_gemm_cublas;
    }
}
