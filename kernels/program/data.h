// Makes inputs and judges outputs, on the GPU. Everything runs in the default stream.
#ifndef HT_KERNELS_DATA_H
#define HT_KERNELS_DATA_H

#include "gemm.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ht_values {
    HT_VALUES_BF16,
    HT_VALUES_BF16_2_OF_4, // two of every four, chosen at random, are zero
    HT_VALUES_E4M3,
} ht_values;

typedef struct ht_difference {
    unsigned long long wrong; // values out of tolerance, or never written
    unsigned long long first_wrong;
    double squared_error, squared_reference;
} ht_difference;

// Normally distributed values that depend only on the seed and their place.
cudaError_t ht_data_fill(void *values, size_t count, ht_values type, float deviation,
                         uint64_t seed);
// The product in fp64, rounded to fp32 at the end. A sparse A is passed in its dense form.
cudaError_t ht_data_reference(float *reference, const ht_gemm *gemm, ht_gemm_type type);
// A value is right if it is within `tolerance` of the reference, beyond its rounding to bf16.
cudaError_t ht_data_compare(ht_difference *result, const void *bf16_values, const float *reference,
                            size_t count, float tolerance);
// Changes with any bit of any value, and with its place.
cudaError_t ht_data_hash(uint64_t *hash, const void *bf16_values, size_t count);

#ifdef __cplusplus
}
#endif

#endif
