// Kernels on mma.sync and cp.async, in which every warp loads and multiplies: a GEMM, attention in
// the manner of FlashAttention-2, and the same with one warp to a CTA, as in decoding.
#include "common/ptx.cuh"
#include "support/harness.cuh"

namespace {

constexpr int CHUNK =
    16; // bytes that a thread copies at once; a row has one more, against conflicts
constexpr int MMA_CYCLES = 6, TENSOR_CORES = 4;

// Rows of `Bytes`, from a matrix whose rows are `pitch` apart.
template <int Rows, int Bytes, int Threads>
DEVICE void copy_rows(uint8_t *to, const uint8_t *from, size_t pitch) {
    constexpr int CHUNKS = Bytes / CHUNK;
#pragma unroll
    for (int first = 0; first < Rows * CHUNKS; first += Threads) {
        const int row = (first + threadIdx.x) / CHUNKS, at = threadIdx.x % CHUNKS * CHUNK;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :
                     : "r"(shared_address(to + row * (Bytes + CHUNK) + at)),
                       "l"(from + row * pitch + at)
                     : "memory");
    }
}

DEVICE void commit_copies() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int InFlight>
DEVICE void await_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(InFlight) : "memory");
    __syncthreads();
}

// Sixteen rows of 32 bytes, as four 8x8 matrices: the upper and lower left, then the right.
template <int Bytes, bool Transposed = false>
DEVICE void load_square(uint32_t (&square)[4], const uint8_t *rows, int row, int column) {
    const uint32_t address = shared_address(rows + (row + lane_index() % 16) * (Bytes + CHUNK) +
                                            column + lane_index() / 16 * CHUNK);
#define LDMATRIX(form)                                                                             \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];"        \
                 : "=r"(square[0]), "=r"(square[1]), "=r"(square[2]), "=r"(square[3])              \
                 : "r"(address))
    if (Transposed)
        LDMATRIX(".trans");
    else
        LDMATRIX("");
}

#define MMA(form, type)                                                                            \
    asm("mma.sync.aligned." form                                                                   \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                         \
        : type(sum[0]), type(sum[1]), type(sum[2]), type(sum[3])                                   \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))

DEVICE void mma(float (&sum)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
    MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
}

DEVICE void mma(int (&sum)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
    MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
}

// Adds A times the transpose of a square to two neighbouring sums.
template <class Sum>
DEVICE void mma_pair(Sum (*sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[4]) {
    mma(sums[0], a, b[0], b[2]);
    mma(sums[1], a, b[1], b[3]);
}

constexpr int TILE = 128, STEP_BYTES = 64, GEMM_WARPS = 4;
constexpr int OPERAND_BYTES = TILE * (STEP_BYTES + CHUNK);

// C = A times the transpose of B, for square matrices.
template <class Sum, int Stages>
__global__ void __launch_bounds__(32 * GEMM_WARPS)
    mma_gemm(const uint8_t *a, const uint8_t *b, Sum *c, int steps) {
    extern __shared__ __align__(128) uint8_t ring[];
    const size_t pitch = size_t(steps) * STEP_BYTES;
    const int top = warp_index() / 2 * 64, left = warp_index() % 2 * 64;
    const auto fill = [&](int step) {
        uint8_t *stage = ring + step % Stages * 2 * OPERAND_BYTES;
        if (step < steps) {
            copy_rows<TILE, STEP_BYTES, 32 * GEMM_WARPS>(
                stage, a + blockIdx.y * TILE * pitch + step * STEP_BYTES, pitch);
            copy_rows<TILE, STEP_BYTES, 32 * GEMM_WARPS>(
                stage + OPERAND_BYTES, b + blockIdx.x * TILE * pitch + step * STEP_BYTES, pitch);
        }
        commit_copies();
    };
    Sum sums[4][8][4] = {};
    for (int step = 0; step < Stages - 1; step++)
        fill(step);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        await_copies<Stages - 2>();
        fill(step + Stages - 1);
        const uint8_t *stage = ring + step % Stages * 2 * OPERAND_BYTES;
#pragma unroll
        for (int column = 0; column < STEP_BYTES; column += 32) {
            uint32_t rows[4][4], columns[4][4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                load_square<STEP_BYTES>(rows[i], stage, top + 16 * i, column);
                load_square<STEP_BYTES>(columns[i], stage + OPERAND_BYTES, left + 16 * i, column);
            }
#pragma unroll
            for (int i = 0; i < 16; i++)
                mma_pair(&sums[i / 4][i % 4 * 2], rows[i / 4], columns[i % 4]);
        }
    }
    const size_t width = gridDim.x * TILE;
    c += (blockIdx.y * TILE + top + lane_index() / 4) * width + blockIdx.x * TILE + left +
         lane_index() % 4 * 2;
#pragma unroll
    for (int i = 0; i < 128; i++)
        c[(i / 32 * 16 + i % 4 / 2 * 8) * width + i / 4 % 8 * 8 + i % 2] =
            sums[i / 32][i / 4 % 8][i % 4];
}

constexpr int KEYS = 32, HEAD_BYTES = 128, KEYS_BYTES = KEYS * (HEAD_BYTES + CHUNK);

// A thread has parts of two rows, and shares each with three other lanes.
struct Softmax {
    float most[2] = {-INFINITY, -INFINITY}, total[2] = {};

    DEVICE void fold(float (&scores)[KEYS / 8][4], float (&sums)[8][4]) {
#pragma unroll
        for (int row = 0; row < 2; row++) {
            float next = most[row];
#pragma unroll
            for (auto &score : scores)
                next = fmaxf(next, fmaxf(score[2 * row], score[2 * row + 1]));
            next = fmaxf(next, __shfl_xor_sync(~0U, next, 1));
            next = fmaxf(next, __shfl_xor_sync(~0U, next, 2));
            const float scale = __expf(most[row] - next);
            most[row] = next;
            total[row] *= scale;
#pragma unroll
            for (int i = 2 * row; i < 2 * row + 2; i++) {
#pragma unroll
                for (auto &score : scores)
                    total[row] += score[i] = __expf(score[i] - next);
#pragma unroll
                for (auto &sum : sums)
                    sum[i] *= scale;
            }
        }
    }
};

// Each warp has 16 queries. `keys` holds KEYS keys and then their values, for each head and step.
template <int Warps>
__global__ void __launch_bounds__(32 * Warps)
    mma_attention(const uint4 *queries, const uint8_t *keys, float *out, int steps) {
    __shared__ alignas(128) uint8_t ring[2][2 * KEYS_BYTES];
    const int thread = (blockIdx.y * gridDim.x + blockIdx.x) * 32 * Warps + threadIdx.x;
    const auto fill = [&](int step) {
        if (step < steps)
            copy_rows<2 * KEYS, HEAD_BYTES, 32 * Warps>(
                ring[step % 2], keys + size_t(blockIdx.y * steps + step) * 2 * KEYS * HEAD_BYTES,
                HEAD_BYTES);
        commit_copies();
    };
    fill(0);
    uint32_t query[4][4], square[4];
    for (int i = 0; i < 4; i++)
        *reinterpret_cast<uint4 *>(query[i]) = queries[4 * thread + i];
    float sums[8][4] = {};
    Softmax softmax;
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        await_copies<0>();
        fill(step + 1);
        float scores[KEYS / 8][4] = {};
#pragma unroll
        for (int i = 0; i < KEYS / 4; i++) {
            load_square<HEAD_BYTES>(square, ring[step % 2], i / 4 * 16, i % 4 * 32);
            mma_pair(&scores[i / 4 * 2], query[i % 4], square);
        }
        softmax.fold(scores, sums);
#pragma unroll
        for (int i = 0; i < KEYS / 4; i++) {
            const float *low = scores[i / 4 * 2], *high = scores[i / 4 * 2 + 1];
            const uint32_t weights[4] = {pack_bf16(low[0], low[1]), pack_bf16(low[2], low[3]),
                                         pack_bf16(high[0], high[1]), pack_bf16(high[2], high[3])};
            load_square<HEAD_BYTES, true>(square, ring[step % 2], KEYS + i / 4 * 16, i % 4 * 32);
            mma(sums[i % 4 * 2], weights, square[0], square[1]);
            mma(sums[i % 4 * 2 + 1], weights, square[2], square[3]);
        }
    }
    for (float &total : softmax.total) {
        total += __shfl_xor_sync(~0U, total, 1);
        total += __shfl_xor_sync(~0U, total, 2);
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        out[i * gridDim.x * gridDim.y * 32 * Warps + thread] =
            __fdividef(sums[i / 4][i % 4], softmax.total[i % 4 / 2]);
}

void expect_steps(uint64_t warps, int steps, int mmas) {
    expect("barrier_sync", warps * steps);
    expect("copy_wait", warps * steps);
    expect("tensor_cycles", warps * steps * mmas * MMA_CYCLES / TENSOR_CORES);
}

template <class Sum, int Stages>
void run_gemm() {
    constexpr int RING_BYTES = Stages * 2 * OPERAND_BYTES;
    const size_t size = option("size", 2048), steps = option("steps", 64);
    const auto operand = [&](uint32_t seed) {
        return static_cast<uint8_t *>(device_random(size * steps * STEP_BYTES, Values::Bf16, seed));
    };
    const uint8_t *a = operand(1), *b = operand(2);
    auto *c = static_cast<Sum *>(device_zeros(size * size * sizeof(Sum)));
    const dim3 grid(size / TILE, size / TILE);
    CHECK(cudaFuncSetAttribute(mma_gemm<Sum, Stages>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               RING_BYTES));
    expect_steps(grid.x * grid.y * GEMM_WARPS, steps, 64);
    run_launches(c, size * size * sizeof(Sum), [&](int) {
        mma_gemm<Sum, Stages><<<grid, 32 * GEMM_WARPS, RING_BYTES>>>(a, b, c, steps);
    });
}

template <int Warps>
void run_attention(dim3 grid) {
    const size_t threads = grid.x * grid.y * 32 * Warps, steps = option("steps", 32);
    auto *queries = static_cast<uint4 *>(device_random(threads * 64, Values::Bf16, 1));
    auto *keys = static_cast<uint8_t *>(
        device_random(grid.y * steps * 2 * KEYS * HEAD_BYTES, Values::Bf16, 2));
    auto *out = static_cast<float *>(device_zeros(threads * 128));
    expect_steps(threads / 32, steps, KEYS);
    run_launches(out, threads * 128, [&](int) {
        mma_attention<Warps><<<grid, 32 * Warps>>>(queries, keys, out, steps);
    });
}

Case cases[] = {
    {"gemm", run_gemm<float, 4>},
    {"gemm_int8", run_gemm<int, 2>},
    {"attention", [] { run_attention<4>(dim3(16, 32)); }},
    {"decode", [] { run_attention<1>(dim3(1, 512)); }},
};

} // namespace
