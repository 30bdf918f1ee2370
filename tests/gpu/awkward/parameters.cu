// A twin takes one more parameter than its original, wherever the original's end.
#include "support/feed.cuh"

#include <cstddef>

#include <cudaTypedefs.h>

__global__ void packed_parameters(uint8_t first, Work work, uint16_t last) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = first;
    for (int round = 0; round < work.rounds; round++)
        sum = sum * last + feed.fetch(round);
    work.out[thread_in_grid()] = sum;
}

// Passes the parameters as one block, through the driver's `extra`.
static Case packed_parameters_case("packed_parameters", [] {
    struct Block {
        uint8_t first;
        Work work;
        uint16_t last;
    } block{7, make_work(), 12345};
    size_t size = offsetof(Block, last) + sizeof block.last;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &block, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    auto launch = reinterpret_cast<PFN_cuLaunchKernel_v4000>(driver_function("cuLaunchKernel"));
    cudaFunction_t function;
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void *>(packed_parameters)));
    expect_fetches(ALL_WARPS * ROUNDS);
    run_launches(block.work.out, 4 * CTAS * THREADS, [&](int index) {
        block.first = index;
        require(launch(function, CTAS, 1, 1, THREADS, 1, 1, 0, nullptr, nullptr, extra) ==
                    CUDA_SUCCESS,
                "the driver launches");
    });
});

template <int Bytes>
struct Table {
    static constexpr int COUNT = (Bytes - sizeof(Work)) / 4;
    uint32_t salts[COUNT];
};

template <int Bytes>
__global__ void with_table(Work work, const __grid_constant__ Table<Bytes> table) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = table.salts[table.COUNT - 1];
    for (int round = 0; round < work.rounds; round++)
        sum = sum * 31 + table.salts[feed.fetch(round) % table.COUNT];
    work.out[thread_in_grid()] = sum;
}

template <int Bytes>
static void run_with_table() {
    const Work work = make_work();
    expect_fetches(ALL_WARPS * ROUNDS);
    run_launches(work.out, 4 * CTAS * THREADS, [&](int launch) {
        Table<Bytes> table;
        for (int i = 0; i < table.COUNT; i++)
            table.salts[i] = scramble(i + launch);
        with_table<<<CTAS, THREADS>>>(work, table);
    });
}

// The cubin describes parameters in another way past 4 KB, and 32,764 bytes is the most there is.
static Case sizes[] = {
    {"parameters_4k", run_with_table<4096>},
    {"parameters_8k", run_with_table<8192>},
    {"parameters_32k", run_with_table<32764>},
};
