// cuBLAS in the shape of a rung. It is column-major, so it is asked for C^T = B x A^T.
#include "program/catalog.h"
#include "program/check.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <stdint.h>

#define CUBLAS(call) check_cublas((call), #call)
#define SET(operation, attribute, value)                                                           \
    CUBLAS(cublasLtMatmulDescSetAttribute(operation, attribute, &(value), sizeof(value)))

static const size_t WORKSPACE_BYTES = 32 << 20; // what cuBLAS recommends for Hopper

// Made for the first GEMM that it is given, and kept: the program runs one shape.
typedef struct plan {
    cublasLtHandle_t library;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t a, b, c;
    cublasLtMatmulHeuristicResult_t choice;
    void *workspace;
} plan;

static void check_cublas(cublasStatus_t status, const char *what) {
    if (status != CUBLAS_STATUS_SUCCESS)
        ht_die(HT_EXIT_FAILED, "%s: %s", what, cublasGetStatusString(status));
}

static cudaError_t launch_bf16(const ht_gemm *g) {
    static cublasHandle_t library;
    if (!library) {
        CUBLAS(cublasCreate(&library));
        CUBLAS(cublasSetMathMode(library, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    }
    const float one = 1, zero = 0;
    CUBLAS(cublasSetStream(library, g->stream));
    CUBLAS(cublasGemmEx(library, CUBLAS_OP_T, CUBLAS_OP_N, g->n, g->m, g->k, &one, g->b,
                        CUDA_R_16BF, g->k, g->a, CUDA_R_16BF, g->k, &zero, g->c, CUDA_R_16BF, g->n,
                        CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    return cudaSuccess;
}

static void describe(plan *p, const ht_gemm *g, cudaDataType_t input) {
    const cublasOperation_t transpose = CUBLAS_OP_T;
    CUBLAS(cublasLtCreate(&p->library));
    CUBLAS(cublasLtMatmulDescCreate(&p->operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    SET(p->operation, CUBLASLT_MATMUL_DESC_TRANSA, transpose);
    CUBLAS(cublasLtMatrixLayoutCreate(&p->a, input, g->k, g->m, g->k));
    CUBLAS(cublasLtMatrixLayoutCreate(&p->b, input, g->k, g->n, g->k));
    CUBLAS(cublasLtMatrixLayoutCreate(&p->c, CUDA_R_16BF, g->n, g->m, g->n));
    HT_CUDA(cudaMalloc(&p->workspace, WORKSPACE_BYTES));
}

static void choose(plan *p) {
    const uint32_t fp32_reductions = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    cublasLtMatmulPreference_t preference;
    int found = 0;
    CUBLAS(cublasLtMatmulPreferenceCreate(&preference));
    CUBLAS(cublasLtMatmulPreferenceSetAttribute(preference,
                                                CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                &WORKSPACE_BYTES, sizeof WORKSPACE_BYTES));
    CUBLAS(cublasLtMatmulPreferenceSetAttribute(preference,
                                                CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                                &fp32_reductions, sizeof fp32_reductions));
    cublasLtMatmulAlgoGetHeuristic(p->library, p->operation, p->b, p->a, p->c, p->c, preference, 1,
                                   &p->choice, &found);
    CUBLAS(cublasLtMatmulPreferenceDestroy(preference));
    if (!found)
        ht_die(HT_EXIT_FAILED, "cuBLASLt has no kernel for this shape; leave it out of --kernel");
}

static cudaError_t run(const plan *p, const ht_gemm *g) {
    const float zero = 0;
    CUBLAS(cublasLtMatmul(p->library, p->operation, &g->scale, g->b, p->b, g->a, p->a, &zero, g->c,
                          p->c, g->c, p->c, &p->choice.algo, p->workspace, WORKSPACE_BYTES,
                          g->stream));
    return cudaSuccess;
}

// Fast accumulation is cuBLASLt's quickest mode, and is the arithmetic of the ladder's FP8 kernel.
static cudaError_t launch_fp8(const ht_gemm *g) {
    static plan p;
    if (!p.library) {
        const int8_t fast = 1;
        describe(&p, g, CUDA_R_8F_E4M3);
        SET(p.operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, fast);
        choose(&p);
    }
    return run(&p, g);
}

static cudaError_t launch_fused(const ht_gemm *g) {
    static plan p;
    if (!p.library) {
        const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_GELU_BIAS;
        describe(&p, g, CUDA_R_16BF);
        SET(p.operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
        SET(p.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, g->bias);
        choose(&p);
    }
    return run(&p, g);
}

const ht_gemm_kernel ht_gemm_cublas = {
    .name = "cublas", .summary = "cublasGemmEx", .type = HT_GEMM_BF16, .launch = launch_bf16};
const ht_gemm_kernel ht_gemm_cublas_fp8 = {.name = "cublas-fp8",
                                           .summary = "cublasLtMatmul on e4m3, fast accumulation",
                                           .type = HT_GEMM_FP8,
                                           .launch = launch_fp8};
const ht_gemm_kernel ht_gemm_cublas_fused = {.name = "cublas-fused",
                                             .summary = "cublasLtMatmul with bias and GELU",
                                             .type = HT_GEMM_FUSED,
                                             .launch = launch_fused};
