// Kernels for `inspect` to warn of, and their sound forms. They are compiled and never run. Each
// line that a warning must name ends with the warning's kind.
#include <cooperative_groups.h>

#include "common/wgmma.cuh"

constexpr int GROUP = 128, STEPS = 64;

DEVICE void store_all(const Accumulator &sum, float *out) {
#pragma unroll
    for (int i = 0; i < 128; i++)
        out[i * GROUP + threadIdx.x] = sum[i];
}

// Threads write an operand, as attention does with its probabilities.
template <bool Sound>
__global__ void __launch_bounds__(GROUP) own_operand(const uint4 *in, float *out) {
    extern __shared__ __align__(1024) uint4 tiles[];
    Accumulator sum = {};
#pragma unroll 1
    for (int step = 0; step < STEPS; step++) {
        tiles[threadIdx.x] = in[step * GROUP + threadIdx.x]; // written
        if (Sound)
            fence_async_proxy();
        __syncthreads();
        // The compiler gives a WGMMA the line of the fence before it.
        wgmma_fence(); // missing_fence
        wgmma_bf16(sum, describe(tiles), describe(tiles + 1024), true);
        wgmma_commit();
        wgmma_wait(sum);
        __syncthreads();
    }
    store_all(sum, out);
}

// A warpgroup writes, and a warp of its own stores.
template <bool Sound>
__global__ void store_warp(const __grid_constant__ CUtensorMap map, const uint32_t *in) {
    __shared__ alignas(128) uint32_t box[GROUP];
    if (threadIdx.x < GROUP) {
        box[threadIdx.x] = in[threadIdx.x]; // written
        if (Sound)
            fence_async_proxy();
        named_barrier_arrive(1, GROUP + 32);
        return;
    }
    named_barrier_sync(1, GROUP + 32);
    if (threadIdx.x == GROUP)
        tma_store(map, 0, 0, box); // missing_fence
    tma_store_commit();
    tma_store_wait<0>();
}

template <bool Sound>
__global__ void __cluster_dims__(2) exchange(float *values) {
    __shared__ float own[GROUP];
    const auto cluster = cooperative_groups::this_cluster();
    own[threadIdx.x] = values[threadIdx.x];
    cluster.sync();
    const float *peer = cluster.map_shared_rank(own, cluster.block_rank() ^ 1);
    values[threadIdx.x] = peer[threadIdx.x]; // peer_exit
    if (Sound)
        cluster.sync();
}

template __global__ void own_operand<false>(const uint4 *, float *);
template __global__ void own_operand<true>(const uint4 *, float *);
template __global__ void store_warp<false>(const __grid_constant__ CUtensorMap, const uint32_t *);
template __global__ void store_warp<true>(const __grid_constant__ CUtensorMap, const uint32_t *);
template __global__ void exchange<false>(float *);
template __global__ void exchange<true>(float *);
