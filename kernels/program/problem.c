#include "program/problem.h"

#include "program/check.h"
#include "program/data.h"

#include <math.h>
#include <stdio.h>

// A kernel that ignores the edge of C writes into this many values after it.
enum {
    MARGIN = 1 << 16
};

static void *allocate(size_t bytes) {
    void *memory = NULL;
    cudaError_t status = cudaMalloc(&memory, bytes);
    if (status != cudaSuccess)
        ht_die(HT_EXIT_FAILED, "cannot allocate %zu MB on the GPU (%s); try a smaller shape",
               bytes >> 20, cudaGetErrorString(status));
    return memory;
}

static void *random_values(size_t count, ht_values type, float deviation, uint64_t seed) {
    const size_t value_bytes = type == HT_VALUES_E4M3 ? 1 : 2;
    void *values = allocate(count * value_bytes);
    HT_CUDA(ht_data_fill(values, count, type, deviation, seed));
    return values;
}

static size_t output_count(const ht_problem *problem) {
    return (size_t)problem->gemm.m * problem->gemm.n;
}

static void require_multiple(const char *side, int value, int multiple, const char *values) {
    if (value % multiple)
        ht_die(
            HT_EXIT_USAGE,
            "%s = %d is not supported in %s: TMA needs rows of a multiple of 16 bytes, so %s must "
            "be a multiple of %d; try %d",
            side, value, values, side, multiple, value - value % multiple + multiple);
}

void ht_problem_require_shape(ht_gemm_type type, int n, int k) {
    require_multiple("n", n, 8, "bf16");
    if (type == HT_GEMM_FP8)
        require_multiple("k", k, 16, "FP8");
    else
        require_multiple("k", k, 8, "bf16");
}

static float tolerance_for(ht_gemm_type type, int k) {
    // The tensor cores keep about 14 bits of a sum of FP8 products, and cut it once for every 32.
    if (type == HT_GEMM_FP8)
        return 4e-3f + (float)k / 32 / 2048;
    // An fp32 sum is cut the same way, at 24 bits; GELU's tanh is good to about 11.
    return (type == HT_GEMM_FUSED ? 3e-3f : 2e-4f) + (float)k / 16 / (1 << 21);
}

ht_problem ht_problem_create(ht_gemm_type type, int m, int n, int k, uint64_t seed) {
    const bool fp8 = type == HT_GEMM_FP8, sparse = type == HT_GEMM_SPARSE;
    const ht_values values = fp8 ? HT_VALUES_E4M3 : HT_VALUES_BF16;
    const float shrink = 1 / sqrtf((float)k);
    ht_problem problem = {.type = type, .tolerance = tolerance_for(type, k)};
    problem.dense_a =
        random_values((size_t)m * k, sparse ? HT_VALUES_BF16_2_OF_4 : values, 1, 3 * seed);
    problem.gemm = (ht_gemm){
        .m = m,
        .n = n,
        .k = k,
        .a = problem.dense_a,
        .b = random_values((size_t)n * k, values, fp8 ? 1 : shrink, 3 * seed + 1),
        .c = allocate(((size_t)m * n + MARGIN) * 2),
        .bias = random_values(n, HT_VALUES_BF16, 1, 3 * seed + 2),
        .scale = fp8 ? shrink : 1,
        .workspace = allocate(HT_GEMM_WORKSPACE_BYTES),
    };
    HT_CUDA(cudaMemset(problem.gemm.workspace, 0, HT_GEMM_WORKSPACE_BYTES));
    if (sparse) {
        void *packed = allocate(ht_sparse_packed_bytes(m, k));
        HT_CUDA(ht_sparse_pack(packed, problem.dense_a, m, k, NULL));
        problem.gemm.a = packed;
    }
    return problem;
}

void ht_problem_destroy(ht_problem *problem) {
    const ht_gemm *gemm = &problem->gemm;
    const void *buffers[] = {problem->type == HT_GEMM_SPARSE ? gemm->a : NULL,
                             problem->dense_a,
                             problem->reference,
                             gemm->b,
                             gemm->c,
                             gemm->bias,
                             gemm->workspace};
    for (size_t i = 0; i < sizeof buffers / sizeof buffers[0]; i++)
        HT_CUDA(cudaFree((void *)buffers[i]));
    *problem = (ht_problem){0};
}

void ht_problem_poison(const ht_problem *problem) {
    HT_CUDA(cudaMemset(problem->gemm.c, 0xff, (output_count(problem) + MARGIN) * 2));
}

static bool margin_intact(const ht_problem *problem) {
    static uint16_t margin[MARGIN];
    const uint16_t *after_output = (const uint16_t *)problem->gemm.c + output_count(problem);
    HT_CUDA(cudaMemcpy(margin, after_output, sizeof margin, cudaMemcpyDeviceToHost));
    for (int i = 0; i < MARGIN; i++)
        if (margin[i] != 0xffff)
            return false;
    return true;
}

ht_check_result ht_problem_check(ht_problem *problem) {
    const size_t count = output_count(problem);
    if (!problem->reference) {
        ht_gemm dense = problem->gemm;
        dense.a = problem->dense_a;
        problem->reference = allocate(count * sizeof(float));
        HT_CUDA(ht_data_reference(problem->reference, &dense, problem->type));
    }
    ht_difference found;
    HT_CUDA(
        ht_data_compare(&found, problem->gemm.c, problem->reference, count, problem->tolerance));
    ht_check_result verdict = {.error = sqrt(found.squared_error / found.squared_reference)};
    if (found.wrong)
        snprintf(verdict.reason, sizeof verdict.reason,
                 "%llu of %zu values are wrong, the first at row %llu, column %llu", found.wrong,
                 count, found.first_wrong / problem->gemm.n, found.first_wrong % problem->gemm.n);
    else if (!margin_intact(problem))
        snprintf(verdict.reason, sizeof verdict.reason, "it wrote past the end of C");
    else
        verdict.right = true;
    return verdict;
}

uint64_t ht_problem_hash(const ht_problem *problem) {
    uint64_t hash;
    HT_CUDA(ht_data_hash(&hash, problem->gemm.c, output_count(problem)));
    return hash;
}
