// 1-D bulk copies in every direction, and barriers in another CTA of the cluster.
#include "support/feed.cuh"

__global__ void bulk_copies(Work work) {
    __shared__ Slot results[WARPS];
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t *result = results[warp_index()].words;
    for (int round = 0; round < work.rounds; round++) {
        result[lane_index()] = scramble(feed.fetch(round + 7 * blockIdx.x));
        fence_async_proxy();
        __syncwarp();
        uint32_t *to = work.out + round * CTAS * THREADS + thread_in_grid();
        if (lane_index() == 0) {
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to),
                         "r"(shared_address(result)), "n"(LINE_BYTES)
                         : "memory");
            tma_store_commit();
            tma_store_wait<0>();
        }
        __syncwarp();
    }
}

static Case bulk_copies_case("bulk_copies", [] {
    const Work work = make_work(ROUNDS * CTAS * THREADS);
    expect_fetches(ALL_WARPS * ROUNDS);
    expect("tma_store", ALL_WARPS * ROUNDS);
    expect("copy_wait", ALL_WARPS * ROUNDS);
    run_launches(work.out, 4 * ROUNDS * CTAS * THREADS,
                 [&](int) { bulk_copies<<<CTAS, THREADS>>>(work); });
});

// Each warp keeps step with its namesake in the cluster's next CTA. The barriers take turns, so
// that a warp which runs a round ahead does not arrive twice in one phase.
__global__ __cluster_dims__(2) void remote_arrivals(Work work) {
    __shared__ Barrier turns[WARPS][2];
    Feed feed = open_feed<WARPS>(work.lines);
    Barrier *turn = turns[warp_index()];
    if (lane_index() < 2)
        barrier_init(turn[lane_index()], 1);
    fence_barrier_init();
    __syncwarp();
    cluster_sync();
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        sum = sum * 31 + feed.fetch(round + blockIdx.x);
        if (lane_index() == 0)
            barrier_arrive_at(turn[round % 2], cluster_rank() ^ 1);
        __syncwarp();
        wait_for<WaitForm::Cluster>(turn[round % 2], round / 2 % 2);
    }
    cluster_sync();
    work.out[thread_in_grid()] = sum;
}

static Case remote_arrivals_case("remote_arrivals", [] {
    const Work work = make_work();
    expect("tma_load", ALL_WARPS * ROUNDS);
    expect("mbarrier_arrive", 2 * ALL_WARPS * ROUNDS);
    expect("mbarrier_wait", 2 * ALL_WARPS * ROUNDS);
    expect("cluster_wait", 2 * ALL_WARPS);
    expect("remote_arrivals", ALL_WARPS * ROUNDS);
    run_launches(work.out, 4 * CTAS * THREADS,
                 [&](int) { remote_arrivals<<<CTAS, THREADS>>>(work); });
});
