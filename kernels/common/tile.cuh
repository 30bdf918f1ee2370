// What the rungs share: the tile, a stage of it in shared memory, and the kernels' parameters.
#pragma once

#include "common/wgmma.cuh"

// A CTA computes a 128x256 tile of C, 64 rows to a warpgroup, in steps of 64 along k. A step
// loads 48 KB and keeps the tensor cores busy for 1024 cycles.
constexpr int TILE_M = 128, TILE_N = 256, STEP_K = 64;
constexpr int WARPGROUP_M = 64, WARP_M = 16, MATH_WARPS = 8;
constexpr int ROW_BYTES = 128; // a step of one row, and the width of the swizzle
constexpr int CLUSTER = 2;     // CTAs, in the kernels that have clusters

template <int Columns>
struct alignas(1024) StageOf {
    uint8_t a[TILE_M][ROW_BYTES];
    uint8_t b[Columns][ROW_BYTES];
};
using Stage = StageOf<TILE_N>;

struct Tile {
    int row, column; // of its corner in C
};

struct Params {
    CUtensorMap a, b, c;
    int m, n;
    int steps; // along k
    int stages;
    const uint8_t *a_bytes;
    uint16_t *c_values;
    const uint32_t *bias_pairs;
    float scale;
    void *workspace;
};

__host__ __device__ constexpr int divide_up(int count, int size) {
    return (count + size - 1) / size;
}

template <class Layout>
DEVICE Layout &shared_memory() {
    extern __shared__ __align__(1024) uint8_t bytes[];
    return *reinterpret_cast<Layout *>(bytes);
}

// Starts one step of a warpgroup's product. The accumulator is in use until wgmma_wait.
template <int Values>
DEVICE void multiply(float (&sum)[Values], const void *a_rows, const void *b_rows, bool add) {
    const uint64_t a = describe(a_rows), b = describe(b_rows);
    wgmma_fence();
#pragma unroll
    for (int byte = 0; byte < ROW_BYTES; byte += 32)
        wgmma_bf16(sum, skip_bytes(a, byte), skip_bytes(b, byte), add || byte > 0);
    wgmma_commit();
}
