// Products with no producer: the consumers load ahead for themselves, into a 128x256 tile's stages.
#include "patterns/common.cuh"

namespace patterns {

constexpr int THREADS = 32 * MATH_WARPS;

struct Buffers {
    Barrier full[MAX_STAGES];
    Stage stages[];
};

// With OneBarrier, two buffers complete on the same barrier. A load still overlaps the math on the
// other buffer, but only one can be in flight.
template <bool OneBarrier>
__global__ void __launch_bounds__(THREADS, 1) tma_gemm(const __grid_constant__ Product p) {
    Buffers &shared = shared_memory<Buffers>();
    const int warp = warp_index();
    if (threadIdx.x == 0) {
        for (Barrier &full : shared.full)
            barrier_init(full, 1);
        fence_barrier_init();
    }
    __syncthreads();

    Slot loading, reading;
    for_each_tile(p, [&](Work tile) {
        const auto load = [&](int step) {
            if (step >= tile.steps)
                return;
            Stage &stage = shared.stages[loading.stage];
            Barrier &full = shared.full[OneBarrier ? 0 : loading.stage];
            if (warp == 0 && elect_one()) {
                barrier_arrive_expect(full, sizeof stage);
                tma_load(stage.a, p.a, tile.row * TILE_M, step * STEP_K, full);
                tma_load(stage.b, p.b, tile.column * TILE_N, step * STEP_K, full);
            }
            loading.advance(p.stages);
        };
#pragma unroll 1
        for (int step = 0; step < p.stages - 1; step++)
            load(step);

        Accumulator sum;
#pragma unroll 1
        for (int step = 0; step < tile.steps; step++, reading.advance(p.stages)) {
            const Stage &stage = shared.stages[reading.stage];
            if (OneBarrier)
                barrier_wait(shared.full[0], reading.stage);
            else
                barrier_wait(shared.full[reading.stage], reading.parity);
            multiply(sum, stage.a[warp / 4 * WARPGROUP_M], stage.b, step > 0);
            wgmma_wait_all_but_newest();
            __syncthreads();
            load(step + p.stages - 1);
        }
        wgmma_wait(sum);
        store_sum(p, tile, total(sum));
    });
}

// Copies a step of `Rows` rows, 16 bytes a thread, swizzled as TMA would leave them.
template <int Rows>
DEVICE void copy_rows(uint8_t (&to)[Rows][ROW_BYTES], const uint8_t *from, size_t pitch) {
    const int chunk = threadIdx.x % 8, first = threadIdx.x / 8;
#pragma unroll
    for (int below = 0; below < Rows; below += THREADS / 8)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :
                     : "r"(shared_address(&to[first + below][(chunk ^ first % 8) * 16])),
                       "l"(from + (first + below) * pitch + chunk * 16)
                     : "memory");
}

// A ring of cp.async groups, with no mbarrier. The tiles must divide the matrices.
template <int Stages>
__global__ void __launch_bounds__(THREADS, 1) copy_gemm(const __grid_constant__ Product p) {
    Buffers &shared = shared_memory<Buffers>();
    const int group = warp_index() / 4;
    const size_t pitch = size_t(p.steps) * ROW_BYTES;
    for_each_tile(p, [&](Work tile) {
        const auto load = [&](int step) {
            Stage &stage = shared.stages[step % Stages];
            if (step < tile.steps) {
                copy_rows(stage.a, p.a_bytes + tile.row * TILE_M * pitch + step * ROW_BYTES, pitch);
                copy_rows(stage.b, p.b_bytes + tile.column * TILE_N * pitch + step * ROW_BYTES,
                          pitch);
            }
            asm volatile("cp.async.commit_group;" ::: "memory");
        };
#pragma unroll
        for (int step = 0; step < Stages - 1; step++)
            load(step);

        Accumulator sum;
#pragma unroll 1
        for (int step = 0; step < tile.steps; step++) {
            const Stage &stage = shared.stages[step % Stages];
            asm volatile("cp.async.wait_group %0;" ::"n"(Stages - 2) : "memory");
            fence_async_proxy();
            __syncthreads();
            multiply(sum, stage.a[group * WARPGROUP_M], stage.b, step > 0);
            wgmma_wait_all_but_newest();
            __syncthreads();
            load(step + Stages - 1);
        }
        wgmma_wait(sum);
        store_sum(p, tile, total(sum));
        __syncthreads();
    });
}

static void run(void (*kernel)(Product), int stages, bool fixed_stages) {
    require(!fixed_stages || option("stages", stages) == stages, "the case's depth is its own");
    run_pattern<Buffers>(kernel, {TILE_M, TILE_N, STEP_K, TILE_N, THREADS, stages});
}

static Case cases[] = {{"one_barrier", [] { run(tma_gemm<true>, 2, true); }},
                       {"own_barriers", [] { run(tma_gemm<false>, 4, false); }},
                       {"copies_2", [] { run(copy_gemm<2>, 2, true); }},
                       {"copies_4", [] { run(copy_gemm<4>, 4, true); }}};

} // namespace patterns
