// What the patterns share: a product's shape, its tiles, and the launch.
// None of them writes C. Each thread stores the sum of its share, which keeps the math alive and
// the epilogue out of the way.
#pragma once

#include "patterns/widths.cuh" // before multiply(), which must see them

#include "common/ring.cuh"
#include "support/harness.cuh"

#include <algorithm>

#include <cudaTypedefs.h>

struct Work {
    int row, column, steps;
};

struct Product {
    CUtensorMap a, b;
    const uint8_t *a_bytes, *b_bytes;
    float *sums;
    int down, across; // tiles
    int steps, stages;
    bool triangular; // a tile's steps grow with its row, as under a causal mask
    bool balanced;   // every other round of tiles is dealt backwards

    // This CTA's tile in a round, or -1.
    DEVICE int index(int round) const {
        const int place = balanced && round % 2 ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
        const int dealt = round * gridDim.x + place;
        return dealt < down * across ? dealt : -1;
    }

    DEVICE Work operator[](int index) const {
        const int row = index / across;
        return {row, index % across, triangular ? divide_up(steps * (row + 1), down) : steps};
    }
};

// Calls `each` for this CTA's tiles.
template <class Each>
DEVICE void for_each_tile(const Product &p, Each each) {
    for (int round = 0, index; (index = p.index(round)) >= 0; round++)
        each(p[index]);
}

// Keeps the uses of these values on their side of a wait.
template <int Values>
DEVICE void pin(float (&values)[Values]) {
#pragma unroll
    for (float &value : values)
        asm volatile("" : "+f"(value) : : "memory");
}

DEVICE void wgmma_wait_all() {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

template <int Values>
DEVICE float total(float (&values)[Values]) {
    pin(values);
    float parts[4] = {};
#pragma unroll
    for (int i = 0; i < Values; i++)
        parts[i % 4] += values[i];
    return parts[0] + parts[1] + parts[2] + parts[3];
}

constexpr int SUMS_PER_TILE = 256;

DEVICE void store_sum(const Product &p, Work tile, float sum) {
    p.sums[(tile.row * p.across + tile.column) * SUMS_PER_TILE + threadIdx.x] = sum;
}

inline CUtensorMap map_of(const void *data, int rows, int columns, int box_rows) {
    const auto encode = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(
        driver_function("cuTensorMapEncodeTiled"));
    const cuuint64_t size[] = {cuuint64_t(columns), cuuint64_t(rows)}, pitch[] = {2 * size[0]};
    const cuuint32_t box[] = {STEP_K, cuuint32_t(box_rows)}, ones[] = {1, 1};
    CUtensorMap map;
    require(encode(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, const_cast<void *>(data), size, pitch,
                   box, ones, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                   CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS,
            "the tensor map is valid");
    return map;
}

struct Geometry {
    int rows, columns, step_k; // of a tile
    int box_rows, threads, stages;
};

// Takes m, n, k, stages, ctas, triangular and balanced from the command line.
template <class Shared>
void run_pattern(void (*kernel)(Product), Geometry geometry) {
    const int m = option("m", 1536), n = option("n", 2816), k = option("k", 4096);
    Product p{};
    p.a_bytes = static_cast<uint8_t *>(device_random(size_t(2) * m * k, Values::Bf16, 1));
    p.b_bytes = static_cast<uint8_t *>(device_random(size_t(2) * n * k, Values::Bf16, 2));
    p.a = map_of(p.a_bytes, m, k, std::min(geometry.rows, geometry.box_rows));
    p.b = map_of(p.b_bytes, n, k, std::min(geometry.columns, geometry.box_rows));
    p.down = divide_up(m, geometry.rows);
    p.across = divide_up(n, geometry.columns);
    p.steps = k / geometry.step_k;
    p.stages = option("stages", geometry.stages);
    p.triangular = option("triangular", 0);
    p.balanced = option("balanced", 0);
    require(p.stages >= 2 && p.stages <= MAX_STAGES, "the ring has 2 to 8 stages");

    const int tiles = p.down * p.across, ctas = std::min<int>(tiles, option("ctas", sm_count()));
    const size_t sum_bytes = sizeof(float) * tiles * SUMS_PER_TILE;
    const int shared_bytes = sizeof(Shared) + p.stages * sizeof(Shared::stages[0]);
    p.sums = static_cast<float *>(device_zeros(sum_bytes));
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    expect("stages", p.stages);
    expect("tiles", tiles);
    if (!p.triangular)
        expect("steps", p.steps);
    run_launches(p.sums, sum_bytes,
                 [&](int) { kernel<<<ctas, geometry.threads, shared_bytes>>>(p); });
}
