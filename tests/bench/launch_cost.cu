// The workload of launch_cost.py. Each kernel spins for the same number of cycles, and adds to that
// one part of what a twin does once a launch.
#include "support/harness.cuh"

namespace {

constexpr int THREADS = 384, SPIN_CYCLES = 30000, ROUNDS = 100, RARELY = 10;
constexpr size_t PIECE_BYTES = 256 << 10, FLUSH_BYTES = 128 << 20;

enum Part {
    READS_PARAMETER = 1 << 0,
    STORES_AT_ENTRY = 1 << 1,
    STORES_AT_EXIT = 1 << 2,
    READS_TIMER = 1 << 3,
    FENCES = 1 << 4, // as the original does, before it starts a pipeline
    STORES = STORES_AT_ENTRY | STORES_AT_EXIT,
};

struct Original {
    int cycles;
    char rest[512];
};

struct Added {
    uint4 *headers;
    uint32_t rest[18];
};

__device__ void store_times(uint4 *to, bool reads_timer) {
    uint64_t clock = clock64(), timer = 0;
    if (reads_timer)
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(timer));
    *to = make_uint4(clock, clock >> 32, timer, timer >> 32);
    reinterpret_cast<volatile char *>(to + 2)[threadIdx.x % 32] = 1;
}

template <int Parts>
__device__ void spin(int cycles, uint4 *headers) {
    uint4 *header = headers + (blockIdx.x * THREADS + threadIdx.x) / 32 * 5;
    if (Parts & READS_PARAMETER && !headers)
        return;
    if (Parts & STORES_AT_ENTRY)
        store_times(header, Parts & READS_TIMER);
    if (Parts & FENCES)
        asm volatile("fence.proxy.async;");
    for (const long start = clock64(); clock64() - start < cycles;) {
    }
    if (Parts & STORES_AT_EXIT)
        store_times(header + 1, Parts & READS_TIMER);
}

} // namespace

#define ORIGINAL(name)                                                                             \
    extern "C" __global__ void name(Original given) {                                              \
        spin<0>(given.cycles, nullptr);                                                            \
    }
#define TWIN(name, parts)                                                                          \
    extern "C" __global__ void name(Original given, Added added) {                                 \
        spin<parts>(given.cycles, added.headers);                                                  \
    }

ORIGINAL(spacer)
ORIGINAL(cost_plain)
ORIGINAL(cost_cold_code)
TWIN(cost_parameter_unread, 0)
TWIN(cost_parameter_read, READS_PARAMETER)
TWIN(cost_warm_stores, STORES)
TWIN(cost_warm_stores_and_timer, STORES | READS_TIMER)
TWIN(cost_cold_entry_stores, STORES_AT_ENTRY)
TWIN(cost_fence, FENCES)
TWIN(cost_cold_entry_stores_and_fence, STORES_AT_ENTRY | FENCES)
TWIN(cost_cold_exit_stores, STORES_AT_EXIT)

static Case parts("parts", [] {
    auto *pool = static_cast<char *>(device_zeros((4 * ROUNDS + 1) * PIECE_BYTES));
    void *flush = device_zeros(FLUSH_BYTES);
    const Added warm = {reinterpret_cast<uint4 *>(pool)};
    const auto cold = [&] { return Added{reinterpret_cast<uint4 *>(pool += PIECE_BYTES)}; };
    const auto launch = [ctas = sm_count()](auto kernel, auto... added) {
        spacer<<<ctas, THREADS>>>({SPIN_CYCLES});
        kernel<<<ctas, THREADS>>>(Original{SPIN_CYCLES}, added...);
    };
    for (int round = 0; round < ROUNDS; round++) {
        launch(cost_plain);
        for (auto kernel : {cost_parameter_unread, cost_parameter_read, cost_warm_stores,
                            cost_warm_stores_and_timer})
            launch(kernel, warm);
        for (auto kernel : {cost_cold_entry_stores, cost_cold_exit_stores, cost_fence,
                            cost_cold_entry_stores_and_fence})
            launch(kernel, cold());
        if (round % RARELY == 0) {
            CHECK(cudaMemsetAsync(flush, 0, FLUSH_BYTES));
            launch(cost_cold_code);
        }
    }
    CHECK(cudaDeviceSynchronize());
});
