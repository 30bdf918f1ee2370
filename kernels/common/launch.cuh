// The host side of a kernel: its tensor maps, its shared memory and its launch.
#pragma once

#include "common/tile.cuh"
#include "gemm.h"

constexpr int SHARED_BYTES_LIMIT = 227 * 1024;

struct Launch {
    void (*kernel)(Params);
    int threads;
    int cluster = 1;
    int tile_n = TILE_N; // each CTA of a cluster loads its share of these rows of B
    int fixed_bytes = 0; // of shared memory, before the stages
    int stage_bytes = 0;
    int max_stages = 0;
    bool waits_for_previous_grid = false; // and so may be launched as a dependent
    int resident = 0;                     // found on first use

    // For a layout that ends in `stages[]`.
    template <class Shared>
    static constexpr int stages_that_fit() {
        return (SHARED_BYTES_LIMIT - sizeof(Shared)) / sizeof(Shared::stages[0]);
    }

    template <class Shared>
    static Launch of(void (*kernel)(Params), int threads, int cluster = 1, int tile_n = TILE_N) {
        return {kernel,
                threads,
                cluster,
                tile_n,
                sizeof(Shared),
                sizeof(Shared::stages[0]),
                stages_that_fit<Shared>()};
    }

    // How many clusters, or CTAs without clusters, the GPU runs at once. At least 1.
    int capacity();
    cudaError_t run(const ht_gemm &gemm, ht_gemm_type type, dim3 grid);
};
