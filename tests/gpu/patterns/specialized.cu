// A persistent product with a producer, in styles that each depart from a sound one in one way.
#include "patterns/common.cuh"

#include <cassert>

namespace patterns {

struct Sound {
    static constexpr int CONSUMERS = 2, BLOCKS = 1;  // of 64 rows, for each consumer
    static constexpr int COLUMNS = 256, WIDTH = 256; // of the tile, and of one WGMMA
    static constexpr int STAGES = 4, SLICES = 1;     // each slice of a stage has its own barrier
    static constexpr int BOX_ROWS = 256, UNROLL = 1;
    static constexpr int REGISTERS = 232, WEIGHTS = 0; // values that stay live over the main loop
    static constexpr bool ASSERTS = false;
};

// Each stage comes in 48 or 24 boxes, where two would do.
struct Boxes8 : Sound {
    static constexpr int BOX_ROWS = 8;
};
struct Boxes16 : Sound {
    static constexpr int BOX_ROWS = 16;
};

// 192 sums and 16 weights fit in 240 registers, and spill in 216.
struct Roomy : Sound {
    static constexpr int BLOCKS = 2, COLUMNS = 192, WIDTH = 192, STAGES = 3;
    static constexpr int REGISTERS = 240, WEIGHTS = 16;
};
struct Cramped : Roomy {
    static constexpr int REGISTERS = 216;
};

// The call behind an assert makes ptxas wait after every WGMMA, and one consumer cannot hide that.
struct Solo : Sound {
    static constexpr int CONSUMERS = 1, BLOCKS = 2, COLUMNS = 128, WIDTH = 128, STAGES = 6;
};
struct Asserting : Solo {
    static constexpr bool ASSERTS = true;
};

// Narrow WGMMAs read A again for every few columns.
struct Width16 : Sound {
    static constexpr int WIDTH = 16;
};
struct Width32 : Sound {
    static constexpr int WIDTH = 32;
};

// For a few rows against a large matrix. With the operands swapped, the few rows need no padding.
struct Padded : Sound {
    static constexpr int CONSUMERS = 1, COLUMNS = 64, WIDTH = 64, STAGES = 8;
};
struct Swapped : Padded {
    static constexpr int COLUMNS = 16, WIDTH = 16;
};

// Each copy of the loop's body sees only some of the stages.
struct Unrolled : Padded {
    static constexpr int COLUMNS = 128, WIDTH = 128, UNROLL = 4;
};
struct Sliced : Padded {
    static constexpr int STAGES = 3, SLICES = 4;
};

template <class Style>
struct Shared {
    static constexpr int ROWS = Style::CONSUMERS * Style::BLOCKS * WARPGROUP_M;
    struct alignas(1024) Slice {
        uint8_t a[ROWS][ROW_BYTES], b[Style::COLUMNS][ROW_BYTES];
    };

    Barrier full[MAX_STAGES][Style::SLICES], empty[MAX_STAGES];
    Slice stages[][Style::SLICES];
};

template <class Style>
DEVICE void produce(const Product &p, Shared<Style> &shared) {
    constexpr int ROWS = Shared<Style>::ROWS;
    Slot slot;
    for_each_tile(p, [&](Work tile) {
#pragma unroll Style::UNROLL
        for (int step = 0; step < tile.steps; step++, slot.advance(p.stages)) {
            barrier_wait(shared.empty[slot.stage], slot.parity ^ 1);
#pragma unroll
            for (int index = 0; index < Style::SLICES; index++) {
                auto &slice = shared.stages[slot.stage][index];
                Barrier &full = shared.full[slot.stage][index];
                const int k = (step * Style::SLICES + index) * STEP_K;
                barrier_arrive_expect(full, sizeof slice);
#pragma unroll 1
                for (int row = 0; row < ROWS; row += Style::BOX_ROWS)
                    tma_load(slice.a[row], p.a, tile.row * ROWS + row, k, full);
#pragma unroll 1
                for (int row = 0; row < Style::COLUMNS; row += Style::BOX_ROWS)
                    tma_load(slice.b[row], p.b, tile.column * Style::COLUMNS + row, k, full);
            }
        }
    });
}

template <class Style, class Slice, int Pieces, int Values>
DEVICE void multiply_slice(float (&sums)[Pieces][Values], const Slice &slice, int group, bool add) {
    constexpr int ACROSS = Style::COLUMNS / Style::WIDTH;
    const uint64_t a = describe(slice.a[group * Style::BLOCKS * WARPGROUP_M]);
    const uint64_t b = describe(slice.b);
    wgmma_fence();
#pragma unroll
    for (int byte = 0; byte < ROW_BYTES; byte += 32) {
#pragma unroll
        for (int piece = 0; piece < Pieces; piece++)
            wgmma_bf16(sums[piece], skip_bytes(a, piece / ACROSS * WARPGROUP_M * ROW_BYTES + byte),
                       skip_bytes(b, piece % ACROSS * Style::WIDTH * ROW_BYTES + byte),
                       add || byte > 0);
    }
    wgmma_commit();
}

template <class Style>
DEVICE void consume(const Product &p, Shared<Style> &shared, int group) {
    Slot slot;
    for_each_tile(p, [&](Work tile) {
        float sums[Style::BLOCKS * Style::COLUMNS / Style::WIDTH][Style::WIDTH / 2];
        float weights[Style::WEIGHTS + 1] = {};
#pragma unroll
        for (int i = 0; i < Style::WEIGHTS; i++)
            weights[i] = reinterpret_cast<const volatile float *>(p.a_bytes)[i * 32 + lane_index()];

        int previous = 0;
#pragma unroll Style::UNROLL
        for (int step = 0; step < tile.steps; step++, slot.advance(p.stages)) {
#pragma unroll
            for (int index = 0; index < Style::SLICES; index++) {
                barrier_wait(shared.full[slot.stage][index], slot.parity);
                if (Style::ASSERTS)
                    assert(slot.stage < MAX_STAGES);
                multiply_slice<Style>(sums, shared.stages[slot.stage][index], group,
                                      step > 0 || index > 0);
            }
            wgmma_wait_all_but_newest();
            if (step > 0 && lane_index() == 0)
                barrier_arrive(shared.empty[previous]);
            previous = slot.stage;
        }
        wgmma_wait_all();
        if (lane_index() == 0)
            barrier_arrive(shared.empty[previous]);

        float sum = 0;
#pragma unroll
        for (auto &piece : sums)
            sum += total(piece);
#pragma unroll
        for (int i = 0; i < Style::WEIGHTS; i++)
            sum += weights[i] * sums[0][i];
        store_sum(p, tile, sum);
    });
}

template <class Style>
constexpr int THREADS = 128 * (Style::CONSUMERS + 1);

template <class Style>
__global__ void __launch_bounds__(THREADS<Style>, 1) gemm(const __grid_constant__ Product p) {
    Shared<Style> &shared = shared_memory<Shared<Style>>();
    const int warp = warp_index();

    if (threadIdx.x == 0) {
#pragma unroll 1
        for (int stage = 0; stage < p.stages; stage++) {
            for (Barrier &full : shared.full[stage])
                barrier_init(full, 1);
            barrier_init(shared.empty[stage], 4 * Style::CONSUMERS);
        }
        fence_barrier_init();
    }
    __syncthreads();

    if (warp >= 4 * Style::CONSUMERS) {
        if constexpr (Style::CONSUMERS > 1)
            shrink_registers<(Style::REGISTERS > 232 ? 24 : 40)>();
        if (warp == 4 * Style::CONSUMERS && elect_one())
            produce(p, shared);
    } else {
        if constexpr (Style::CONSUMERS > 1)
            grow_registers<Style::REGISTERS>();
        consume(p, shared, warp / 4);
    }
}

template <class Style>
void run() {
    run_pattern<Shared<Style>>(gemm<Style>,
                               {Shared<Style>::ROWS, Style::COLUMNS, Style::SLICES * STEP_K,
                                Style::BOX_ROWS, THREADS<Style>, Style::STAGES});
}

static Case cases[] = {
    {"sound", run<Sound>},         {"boxes_8", run<Boxes8>},   {"boxes_16", run<Boxes16>},
    {"roomy", run<Roomy>},         {"cramped", run<Cramped>},  {"solo", run<Solo>},
    {"asserting", run<Asserting>}, {"width_16", run<Width16>}, {"width_32", run<Width32>},
    {"padded", run<Padded>},       {"swapped", run<Swapped>},  {"unrolled", run<Unrolled>},
    {"sliced", run<Sliced>}};

} // namespace patterns
