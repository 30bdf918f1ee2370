// One wrapper for each PTX instruction that the ladder uses. WGMMA itself is in wgmma.cuh.
#pragma once

#include <cstdint>
#include <cuda.h>

#define DEVICE __device__ __forceinline__

DEVICE uint32_t shared_address(const void *pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Threads and warps

DEVICE int lane_index() {
    return threadIdx.x % 32;
}

// The shuffle tells the compiler that the lanes agree, so what follows can use uniform registers.
DEVICE int warp_index() {
    return __shfl_sync(~0u, threadIdx.x / 32, 0);
}

// True in one lane of the warp, always the same one.
DEVICE bool elect_one() {
    uint32_t elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
                 : "=r"(elected));
    return elected;
}

template <int Count>
DEVICE void shrink_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
DEVICE void grow_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

DEVICE void named_barrier_sync(int id, int threads) {
    asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

DEVICE void named_barrier_arrive(int id, int threads) {
    asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

// Clusters and grids

DEVICE int cluster_rank() {
    int rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

// Orders no memory by itself: pair it with a fence.
DEVICE void cluster_sync() {
    asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::
                     : "memory");
}

// Returns once the stream's previous kernel has ended; at once unless the launch is dependent.
DEVICE void wait_for_previous_grid() {
    asm volatile("griddepcontrol.wait;" ::: "memory");
}

DEVICE void allow_next_grid() {
    asm volatile("griddepcontrol.launch_dependents;");
}

DEVICE uint32_t load_acquire(const uint32_t *flag) {
    uint32_t value;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
    return value;
}

DEVICE void store_release(uint32_t *flag, uint32_t value) {
    asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

// mbarriers. A phase ends when all its arrivals and all its expected bytes have come.

struct Barrier {
    uint64_t state;
};

DEVICE void barrier_init(Barrier &barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&barrier)),
                 "r"(arrivals)
                 : "memory");
}

DEVICE void fence_barrier_init() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

DEVICE void barrier_arrive(Barrier &barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(&barrier))
                 : "memory");
}

// Arrives at the barrier that lies at the same place in CTA `rank` of the cluster.
DEVICE void barrier_arrive_at(Barrier &barrier, int rank) {
    asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
                 "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
                 :
                 : "r"(shared_address(&barrier)), "r"(rank)
                 : "memory");
}

DEVICE void barrier_arrive_expect(Barrier &barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(&barrier)), "r"(bytes)
                 : "memory");
}

// Waits for the end of the phase with this parity. On a new barrier, parity 1 returns at once.
DEVICE void barrier_wait(Barrier &barrier, uint32_t parity) {
    asm volatile("{ .reg .pred done; retry:"
                 "  mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                 "  @!done bra retry; }"
                 :
                 : "r"(shared_address(&barrier)), "r"(parity)
                 : "memory");
}

// TMA. A tensor map names a matrix and the size of a box; a copy names the box's corner. Loads
// fill whatever lies outside the matrix with zeros, and stores leave it out.

DEVICE void tma_prefetch_map(const CUtensorMap &map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

DEVICE void tma_load(void *box, const CUtensorMap &map, int row, int column, Barrier &full) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];"
                 :
                 : "r"(shared_address(box)), "l"(&map), "r"(column), "r"(row),
                   "r"(shared_address(&full))
                 : "memory");
}

// The box lands at the same place in both CTAs of a cluster, and counts on both their barriers.
DEVICE void tma_multicast(void *box, const CUtensorMap &map, int row, int column, Barrier &full) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
                 :
                 : "r"(shared_address(box)), "l"(&map), "r"(column), "r"(row),
                   "r"(shared_address(&full)), "h"(uint16_t{0b11})
                 : "memory");
}

DEVICE void bulk_load(void *to, const void *from, int bytes, Barrier &full) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], %2, [%3];"
                 :
                 : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(&full))
                 : "memory");
}

DEVICE void tma_store(const CUtensorMap &map, int row, int column, const void *box) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 :
                 : "l"(&map), "r"(column), "r"(row), "r"(shared_address(box))
                 : "memory");
}

DEVICE void tma_store_commit() {
    asm volatile("cp.async.bulk.commit_group;");
}

// Waits until all but this thread's newest `Pending` groups of stores have read their boxes.
template <int Pending>
DEVICE void tma_store_wait() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

// Lets TMA see what this thread wrote to shared memory.
DEVICE void fence_async_proxy() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Writes four 8x8 matrices of 16-bit values. Lane i gives the address of row i % 8 of matrix i / 8.
DEVICE void store_matrices(void *row, const uint32_t *pairs) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"(shared_address(row)), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]),
                   "r"(pairs[3])
                 : "memory");
}

// Arithmetic

DEVICE uint32_t pack_bf16(float low, float high) {
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

DEVICE float fast_tanh(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE float2 unpack_bf16(uint32_t pair) {
    return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000)};
}
