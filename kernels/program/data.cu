#include "program/data.h"

#include <cuda_bf16.h>
#include <cuda_fp8.h>

namespace data {

constexpr int BLOCKS = 1024, THREADS = 256, SIDE = 32;

#define FOR_EACH_INDEX(i, count)                                                                   \
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < (count); i += BLOCKS * THREADS)

__device__ uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

__device__ float normal(uint64_t bits) {
    const float radius = sqrtf(-2 * __logf(((bits >> 40) + 0.5f) / (1 << 24)) + 1e-6f);
    return radius * cospif((bits & 0xffffff) * (2.0f / (1 << 24)));
}

__device__ bool kept_of_four(uint64_t bits, int place) {
    const int first = bits % 4, second = (first + 1 + (bits >> 8) % 3) % 4;
    return place == first || place == second;
}

__global__ void fill(void *values, size_t count, ht_values type, float deviation, uint64_t seed) {
    const uint64_t key = scramble(seed + 1);
    FOR_EACH_INDEX(i, count) {
        float value = deviation * normal(scramble(key + i));
        if (type == HT_VALUES_BF16_2_OF_4 && !kept_of_four(scramble(~key + i / 4), i % 4))
            value = 0;
        if (type == HT_VALUES_E4M3)
            static_cast<__nv_fp8_e4m3 *>(values)[i] = __nv_fp8_e4m3(value);
        else
            static_cast<__nv_bfloat16 *>(values)[i] = value;
    }
}

__device__ double value_at(const void *matrix, int rows, int columns, int row, int column,
                           ht_gemm_type type) {
    if (row >= rows || column >= columns)
        return 0;
    const size_t i = size_t(row) * columns + column;
    return type == HT_GEMM_FP8 ? float(static_cast<const __nv_fp8_e4m3 *>(matrix)[i])
                               : float(static_cast<const __nv_bfloat16 *>(matrix)[i]);
}

__global__ void reference(float *out, ht_gemm g, ht_gemm_type type) {
    __shared__ double a[SIDE][SIDE + 1], b[SIDE][SIDE + 1];
    const int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    double sum = 0;
    for (int k = 0; k < g.k; k += SIDE) {
        a[y][x] = value_at(g.a, g.m, g.k, top + y, k + x, type);
        b[y][x] = value_at(g.b, g.n, g.k, left + y, k + x, type);
        __syncthreads();
        for (int i = 0; i < SIDE; i++)
            sum += a[y][i] * b[x][i];
        __syncthreads();
    }
    if (top + y >= g.m || left + x >= g.n)
        return;
    if (type == HT_GEMM_FP8)
        sum *= g.scale;
    if (type == HT_GEMM_FUSED) {
        sum += value_at(g.bias, 1, g.n, 0, left + x, type);
        sum *= 0.5 * (1 + tanh(sqrt(2 / M_PI) * (sum + 0.044715 * sum * sum * sum)));
    }
    out[size_t(top + y) * g.n + left + x] = sum;
}

__global__ void compare(ht_difference *result, const __nv_bfloat16 *values, const float *expected,
                        size_t count, float tolerance) {
    ht_difference own{0, ~0ull};
    FOR_EACH_INDEX(i, count) {
        const float error = fabsf(float(values[i]) - expected[i]);
        if (!(error <= tolerance + fabsf(expected[i]) / 256) && own.wrong++ == 0)
            own.first_wrong = i;
        own.squared_error += error * error;
        own.squared_reference += expected[i] * expected[i];
    }
    atomicAdd(&result->wrong, own.wrong);
    atomicMin(&result->first_wrong, own.first_wrong);
    atomicAdd(&result->squared_error, own.squared_error);
    atomicAdd(&result->squared_reference, own.squared_reference);
}

__global__ void hash(uint64_t *result, const uint16_t *values, size_t count) {
    unsigned long long sum = 0;
    FOR_EACH_INDEX(i, count) {
        sum += scramble((i + 1) << 16 | values[i]);
    }
    atomicAdd(reinterpret_cast<unsigned long long *>(result), sum);
}

// Runs a kernel whose first argument is a copy of `result` on the GPU, and fetches it back.
template <class Result, class... Arguments>
cudaError_t reduce(void (*kernel)(Result *, Arguments...), Result *result, Arguments... arguments) {
    Result *copy = nullptr;
    cudaError_t status = cudaMalloc(&copy, sizeof *copy);
    if (status != cudaSuccess)
        return status;
    cudaMemcpy(copy, result, sizeof *copy, cudaMemcpyHostToDevice);
    kernel<<<BLOCKS, THREADS>>>(copy, arguments...);
    cudaMemcpy(result, copy, sizeof *copy, cudaMemcpyDeviceToHost);
    cudaFree(copy);
    return cudaGetLastError();
}

} // namespace data

cudaError_t ht_data_fill(void *values, size_t count, ht_values type, float deviation,
                         uint64_t seed) {
    data::fill<<<data::BLOCKS, data::THREADS>>>(values, count, type, deviation, seed);
    return cudaGetLastError();
}

cudaError_t ht_data_reference(float *reference, const ht_gemm *gemm, ht_gemm_type type) {
    using data::SIDE;
    const dim3 grid((gemm->n + SIDE - 1) / SIDE, (gemm->m + SIDE - 1) / SIDE);
    data::reference<<<grid, dim3(SIDE, SIDE)>>>(reference, *gemm, type);
    return cudaGetLastError();
}

cudaError_t ht_data_compare(ht_difference *result, const void *bf16_values, const float *reference,
                            size_t count, float tolerance) {
    *result = {0, ~0ull};
    return data::reduce(data::compare, result, static_cast<const __nv_bfloat16 *>(bf16_values),
                        reference, count, tolerance);
}

cudaError_t ht_data_hash(uint64_t *hash, const void *bf16_values, size_t count) {
    *hash = 0;
    return data::reduce(data::hash, hash, static_cast<const uint16_t *>(bf16_values), count);
}
