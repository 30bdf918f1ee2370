// A twin must see, and change, the original's variables.
#include "support/feed.cuh"

__device__ uint32_t launch_tally;
__device__ uint32_t salts[4] = {11, 22, 33, 44};
__device__ uint32_t *favourite_salt = &salts[2];
__managed__ uint32_t managed_salt;
__managed__ uint32_t managed_tally;
__constant__ uint32_t factors[8];
static __constant__ uint32_t offset = 5;

__global__ void variables(Work work) {
    static uint32_t last_sums[CTAS * THREADS];
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = last_sums[thread_in_grid()] + managed_salt + *favourite_salt;
    for (int round = 0; round < work.rounds; round++)
        sum = sum * factors[round % 8] + feed.fetch(round) + salts[round % 4] + offset;
    work.out[thread_in_grid()] = last_sums[thread_in_grid()] = sum;
    atomicAdd(&launch_tally, 1);
    atomicAdd(&managed_tally, 2);
}

static void change_variables(uint32_t launch) {
    const uint32_t values[8] = {3, 5 + 2 * launch, 7, 9, 11, 13, 15, 17 + 4 * launch};
    CHECK(cudaMemcpyToSymbol(salts, values, sizeof salts));
    CHECK(cudaDeviceSynchronize());
    managed_salt = 1000 * launch;
    // Nothing waits for these, so the twin's copies must follow them in stream order.
    CHECK(cudaMemcpyToSymbolAsync(factors, values, sizeof values));
    CHECK(cudaMemcpyToSymbolAsync(offset, &launch, sizeof launch));
}

static void check_tallies(uint32_t launches) {
    uint32_t tally = 0;
    CHECK(cudaMemcpyFromSymbol(&tally, launch_tally, sizeof tally));
    require(tally == launches * CTAS * THREADS, "the __device__ tally counts every launch");
    require(managed_tally == 2 * tally, "the __managed__ tally counts every launch");
}

static Case variables_case("variables", [] {
    const Work work = make_work();
    expect_fetches(ALL_WARPS * ROUNDS);
    run_launches(work.out, 4 * CTAS * THREADS, [&](int launch) {
        change_variables(launch);
        variables<<<CTAS, THREADS>>>(work);
        check_tallies(launch + 1);
    });
});
