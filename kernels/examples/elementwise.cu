#include "examples/elementwise.h"

#include "common/gelu.cuh"

namespace elementwise {

constexpr int THREADS = 256;

// A thread's share: eight bf16 values, moved in one access.
struct alignas(16) Eight {
    uint32_t pairs[4];
};

__global__ void add_bias(Eight *values, size_t count, const Eight *biases, int per_row) {
    const size_t i = size_t(blockIdx.x) * THREADS + threadIdx.x;
    if (i >= count)
        return;
    Eight own = values[i];
    const Eight bias = biases[i % per_row];
    for (int j = 0; j < 4; j++) {
        const float2 x = unpack_bf16(own.pairs[j]), b = unpack_bf16(bias.pairs[j]);
        own.pairs[j] = pack_bf16(x.x + b.x, x.y + b.y);
    }
    values[i] = own;
}

__global__ void activate(Eight *values, size_t count) {
    const size_t i = size_t(blockIdx.x) * THREADS + threadIdx.x;
    if (i >= count)
        return;
    Eight own = values[i];
    for (uint32_t &pair : own.pairs)
        pair = pack_bf16(gelu(unpack_bf16(pair).x), gelu(unpack_bf16(pair).y));
    values[i] = own;
}

template <class Kernel, class... Arguments>
cudaError_t over_output(Kernel kernel, const ht_gemm *g, Arguments... arguments) {
    const size_t count = size_t(g->m) * g->n / 8;
    kernel<<<(count + THREADS - 1) / THREADS, THREADS, 0, g->stream>>>(static_cast<Eight *>(g->c),
                                                                       count, arguments...);
    return cudaGetLastError();
}

} // namespace elementwise

cudaError_t ht_elementwise_add_bias(const ht_gemm *gemm) {
    using namespace elementwise;
    return over_output(add_bias, gemm, static_cast<const Eight *>(gemm->bias), gemm->n / 8);
}

cudaError_t ht_elementwise_gelu(const ht_gemm *gemm) {
    return elementwise::over_output(elementwise::activate, gemm);
}
