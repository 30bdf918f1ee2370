// 2:4 sparse A.
//
// A keeps two values of every four, with two bits for the place of each. A sparse WGMMA covers 32
// columns in about the time that a dense one takes for 16. Such a matrix is packed once, ahead of
// time, so it is stored exactly as a stage wants it, and one plain bulk copy loads a step.
#include "9_deferred_store.cuh"

namespace sparse {

// A step of 128 rows of A.
struct alignas(1024) Block {
    // Row r holds the 32 values kept of row r, then those of row r + 64; swizzled as TMA would.
    uint16_t values[WARPGROUP_M][ROW_BYTES / 2];
    // For each consumer thread: lane i describes columns 16(i % 4) and up, of its warp's row i / 4
    // in the low half and of the row eight further down in the high half.
    uint16_t places[MATH_WARPS * 32][2];
};

struct Variant : pipeline::Dense {
    struct Stage {
        Block a;
        uint8_t b[TILE_N][ROW_BYTES];
    };
    static constexpr ht_gemm_type TYPE = HT_GEMM_SPARSE;
    static constexpr int SLAB_BUFFERS = 1; // leaves room for a fifth stage

    static DEVICE void load_a(const Params &p, Stage &stage, int row, int step, Barrier &full) {
        const Block *blocks = reinterpret_cast<const Block *>(p.a_bytes);
        bulk_load(&stage.a, &blocks[size_t(row / TILE_M) * p.steps + step], sizeof(Block), full);
    }

    static DEVICE void multiply(Accumulator &sum, const Stage &stage, int warp, bool add) {
        const uint32_t places = *reinterpret_cast<const uint32_t *>(stage.a.places[threadIdx.x]);
        const uint64_t a = skip_bytes(describe(stage.a.values), warp / 4 * 64);
        const uint64_t b = describe(stage.b);
        wgmma_fence();
        wgmma_sparse_bf16<0>(sum, a, b, places, add);
        wgmma_sparse_bf16<1>(sum, skip_bytes(a, 32), skip_bytes(b, 64), places, true);
        wgmma_commit();
    }
};

__global__ void __launch_bounds__(pipeline::THREADS, 1) gemm(const __grid_constant__ Params p) {
    pipeline::run<Variant>(p);
}

// The places of the two values to keep, ascending, in two bits each. Zeros make up the number.
DEVICE int choose_two(const uint16_t (&four)[4]) {
    int kept = 0;
    for (int i = 0; i < 4; i++)
        kept |= ((four[i] & 0x7fff) != 0) << i;
    while (__popc(kept) < 2)
        kept |= kept + 1;
    return (__ffs(kept) - 1) | (31 - __clz(kept)) << 2;
}

// A CTA packs a block, and a thread 16 columns of a row.
__global__ void pack(Block *blocks, const uint16_t *dense, int m, int k) {
    Block &block = blocks[size_t(blockIdx.y) * gridDim.x + blockIdx.x];
    const int r = threadIdx.y, quarter = threadIdx.x, row = blockIdx.y * TILE_M + r;
    uint16_t *out = &block.values[r % 64][((r / 64 * 4 + quarter) ^ r % 8) * 8];
    int places = 0;
    for (int group = 0; group < 4; group++) {
        const int column = blockIdx.x * STEP_K + quarter * 16 + group * 4;
        uint16_t four[4] = {};
        for (int i = 0; i < 4 && row < m && column < k; i++)
            four[i] = dense[size_t(row) * k + column + i];
        const int two = choose_two(four);
        out[2 * group] = four[two % 4];
        out[2 * group + 1] = four[two / 4];
        places |= two << 4 * group;
    }
    block.places[r / 16 * 32 + r % 8 * 4 + quarter][r / 8 % 2] = places;
}

// Padded to whole clusters, since a bulk copy knows no edges.
dim3 block_grid(int m, int k) {
    return dim3(divide_up(k, STEP_K), divide_up(m, CLUSTER * TILE_M) * CLUSTER);
}

} // namespace sparse

size_t ht_sparse_packed_bytes(int m, int k) {
    const dim3 grid = sparse::block_grid(m, k);
    return sizeof(sparse::Block) * grid.x * grid.y;
}

cudaError_t ht_sparse_pack(void *packed, const void *dense, int m, int k, cudaStream_t stream) {
    sparse::pack<<<sparse::block_grid(m, k), dim3(4, TILE_M), 0, stream>>>(
        static_cast<sparse::Block *>(packed), static_cast<const uint16_t *>(dense), m, k);
    return cudaGetLastError();
}

const ht_gemm_kernel ht_gemm_sparse =
    pipeline::entry<sparse::Variant, sparse::gemm>("sparse", "variant: 2:4 sparse A");
