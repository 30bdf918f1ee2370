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
constexpr int SLAB_N = 64, SLABS = TILE_N / SLAB_N;

struct alignas(1024) Slab {
    uint4 chunks[WARP_M][8];
};

using Rounded = uint32_t[64]; // an accumulator as pairs of bf16

DEVICE void round_to_bf16(Rounded &pairs, const Accumulator &sum) {
#pragma unroll
    for (int i = 0; i < 64; i++)
        pairs[i] = pack_bf16(sum[2 * i], sum[2 * i + 1]);
}

template <int Buffers>
DEVICE void store_slab(const Params &p, Slab (&buffers)[Buffers], const Rounded &pairs, int index,
                       int top, int left) {
    static_assert(SLABS % Buffers == 0, "every tile must start on the first buffer");
    Slab &slab = buffers[index % Buffers];
    tma_store_wait<Buffers - 1>();
    __syncwarp();
    const int row = lane_index() % 16, half = lane_index() / 16;
#pragma unroll
    for (int i = 0; i < 4; i++) // The XOR is TMA's swizzle, and avoids bank conflicts.
        store_matrices(&slab.chunks[row][(2 * i + half) ^ row % 8], &pairs[16 * index + 4 * i]);
    fence_async_proxy();
    __syncwarp();
    if (elect_one())
        tma_store(p.c, top, left + index * SLAB_N, &slab);
    tma_store_commit();
}

template <int Buffers>
DEVICE void store_slabs(const Params &p, Slab (&buffers)[Buffers], const Rounded &pairs, int top,
                        int left) {
#pragma unroll
    for (int index = 0; index < SLABS; index++)
        store_slab(p, buffers, pairs, index, top, left);
}
