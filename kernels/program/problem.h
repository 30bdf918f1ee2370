// A GEMM's random inputs, its output, and the means to judge that output.
#ifndef HT_KERNELS_PROBLEM_H
#define HT_KERNELS_PROBLEM_H

#include "gemm.h"

#include <stdint.h>

enum {
    HT_PROBLEM_MAX_SIDE = 1 << 20
};

typedef struct ht_problem {
    ht_gemm_type type;
    ht_gemm gemm;
    void *dense_a;    // differs from gemm.a when A is sparse
    float *reference; // computed by the first check
    float tolerance;
} ht_problem;

typedef struct ht_check_result {
    bool right;
    double error; // |C - reference| / |reference|
    char reason[120];
} ht_check_result;

// Exits with a usage error unless the kernels of this type can run the shape. Any m will do.
void ht_problem_require_shape(ht_gemm_type type, int n, int k);
// Inputs are scaled so that the product's values have a deviation near 1.
ht_problem ht_problem_create(ht_gemm_type type, int m, int n, int k, uint64_t seed);
void ht_problem_destroy(ht_problem *problem);
// Fills C, and a margin after it, with NaN.
void ht_problem_poison(const ht_problem *problem);
ht_check_result ht_problem_check(ht_problem *problem);
uint64_t ht_problem_hash(const ht_problem *problem);

#endif
