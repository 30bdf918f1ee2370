// Two ways for a warp to write its 16 rows of a tile to C.
#pragma once

#include "common/tile.cuh"

// Straight from registers, four bytes a lane. Each store scatters over eight rows.
DEVICE void store_direct(const Params &p, const Accumulator &sum, int top, int left) {
    const int row = top + lane_index() / 4, column = left + lane_index() % 4 * 2;
    uint32_t *upper = reinterpret_cast<uint32_t *>(p.c_values + size_t(row) * p.n + column);
    uint32_t *lower = upper + 8 * (p.n / 2);
#pragma unroll
    for (int j = 0; j < TILE_N / 8; j++) {
        const bool inside = left + 8 * j < p.n;
        if (inside && row < p.m)
            upper[4 * j] = pack_bf16(sum[4 * j], sum[4 * j + 1]);
        if (inside && row + 8 < p.m)
            lower[4 * j] = pack_bf16(sum[4 * j + 2], sum[4 * j + 3]);
    }
}

// Through shared memory, in slabs of 64 columns that TMA writes out while the warp moves on. Each
// warp has its own slabs, so the warps never wait for each other.
constexpr int SLAB_N = 64, SLAB_PAIRS = 16; // of bf16 values, in each lane

struct alignas(1024) Slab {
    uint4 chunks[WARP_M][8];
};

// The warp's slabs are used in turn, and `slab` is the one whose store is the oldest.
template <int Buffers>
DEVICE void store_slab(const Params &p, Slab &slab, const uint32_t *pairs, int top, int left) {
    tma_store_wait<Buffers - 1>();
    __syncwarp();
    const int row = lane_index() % 16, half = lane_index() / 16;
#pragma unroll
    for (int i = 0; i < 4; i++) // The XOR is TMA's swizzle, and avoids bank conflicts.
        store_matrices(&slab.chunks[row][(2 * i + half) ^ row % 8], &pairs[4 * i]);
    fence_async_proxy();
    __syncwarp();
    if (elect_one())
        tma_store(p.c, top, left, &slab);
    tma_store_commit();
}

template <int Buffers, int Values>
DEVICE void store_async(const Params &p, Slab (&slabs)[Buffers], const float (&sum)[Values],
                        int top, int left) {
    constexpr int COUNT = Values / 2 / SLAB_PAIRS;
    static_assert(COUNT % Buffers == 0, "every call must start on the first slab");
#pragma unroll
    for (int index = 0; index < COUNT; index++) {
        const float *values = &sum[2 * SLAB_PAIRS * index];
        uint32_t pairs[SLAB_PAIRS];
#pragma unroll
        for (int i = 0; i < SLAB_PAIRS; i++)
            pairs[i] = pack_bf16(values[2 * i], values[2 * i + 1]);
        store_slab<Buffers>(p, slabs[index % Buffers], pairs, top, left + index * SLAB_N);
    }
}
