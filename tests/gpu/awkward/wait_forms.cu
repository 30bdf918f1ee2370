// However a wait is written, and however often it polls, it is one event.
#include "support/feed.cuh"

#include <cuda/barrier>

template <WaitForm Form>
__global__ void waits(Work work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++)
        sum = sum * 31 + feed.fetch<Form>(round);
    work.out[thread_in_grid()] = sum;
}

template <WaitForm Form>
static void run_waits() {
    run_feed(waits<Form>, ALL_WARPS * ROUNDS);
}

static Case forms[] = {
    {"wait_assembly", run_waits<WaitForm::Assembly>},
    {"wait_try", run_waits<WaitForm::Try>},
    {"wait_test", run_waits<WaitForm::Test>},
    {"wait_hint", run_waits<WaitForm::Hint>},
    {"wait_cluster", run_waits<WaitForm::Cluster>},
    {"wait_peek", run_waits<WaitForm::Peek>},
    {"wait_backoff", run_waits<WaitForm::Backoff>},
    {"wait_timeout", run_waits<WaitForm::Timeout>},
    {"wait_counted", run_waits<WaitForm::Counted>},
};

// The wait is the last thing that a warp does, so the compiler turns its success into an EXIT.
__global__ void last_wait(Work work) {
    __shared__ Slot slots[WARPS];
    Slot &slot = slots[warp_index()];
    work.out[thread_in_grid()] = thread_in_grid();
    if (lane_index() != 0)
        return;
    barrier_init(slot.full, 1);
    fence_async_proxy();
    barrier_arrive_expect(slot.full, LINE_BYTES);
    bulk_load(slot.words, work.lines, LINE_BYTES, slot.full);
    if (!try_wait(slot.full, 0))
        while (!hinted_wait(slot.full, 0)) {
        }
}
FEED_CASE(last_wait, ALL_WARPS);

// Warp 0 is late in every other round, so that the others reach the wait's sleeping stages.
__global__ void library_barrier(Work work) {
    using CtaBarrier = cuda::barrier<cuda::thread_scope_block>;
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ CtaBarrier barrier;
    __shared__ alignas(16) uint32_t words[THREADS];
    if (threadIdx.x == 0) {
        init(&barrier, THREADS);
        fence_async_proxy();
    }
    __syncthreads();
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        if (threadIdx.x == 0) {
            busy_for(round % 2 * 100000);
            cuda::device::memcpy_async_tx(words, work.lines + round * THREADS,
                                          cuda::aligned_size_t<16>(sizeof words), barrier);
            cuda::device::barrier_expect_tx(barrier, sizeof words);
        }
        __syncwarp();
        barrier.arrive_and_wait();
        sum = sum * 31 + words[threadIdx.x];
        __syncthreads();
    }
    work.out[thread_in_grid()] = sum;
}

static Case library_barrier_case("library_barrier", [] {
    const Work work = make_work();
    expect("tma_load", CTAS * ROUNDS);
    expect("mbarrier_wait", ALL_WARPS * ROUNDS);
    expect("barrier_sync", ALL_WARPS * (ROUNDS + 1));
    run_launches(work.out, 4 * CTAS * THREADS,
                 [&](int) { library_barrier<<<CTAS, THREADS>>>(work); });
});

// Each CTA waits for the one before it, once in each of three ways. A flag is set later in each
// round than in the last, so no wait is over before it starts.
__global__ void spin_loops(Work work, uint32_t *flags, uint32_t epoch) {
    constexpr int DELAY = 50000, MOST_LOOKS = 1 << 21;
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t *mine = flags + 3 * blockIdx.x, *theirs = mine - 3;
    uint32_t sum = 0;
#pragma unroll
    for (int way = 0; way < 3; way++) {
        if (threadIdx.x == 0 && blockIdx.x > 0) {
            if (way == 0)
                while (load_acquire(theirs) != epoch) {
                }
            if (way == 1)
                while (static_cast<volatile uint32_t *>(theirs)[1] != epoch)
                    __nanosleep(100);
            if (way == 2)
                for (int look = 0; look < MOST_LOOKS; look++)
                    if (atomicCAS(theirs + 2, epoch, 0) == epoch)
                        break;
        }
        __syncthreads();
        sum = sum * 31 + feed.fetch(way);
        busy_for((way + 1) * DELAY);
        if (threadIdx.x == 0)
            store_release(mine + way, epoch);
    }
    work.out[thread_in_grid()] = sum;
}

static Case spin_loops_case("spin_loops", [] {
    const Work work = make_work();
    auto *flags = static_cast<uint32_t *>(device_zeros(4 * 3 * CTAS));
    expect_fetches(3 * ALL_WARPS);
    expect("spin_wait", 3 * (CTAS - 1));
    run_launches(work.out, 4 * CTAS * THREADS,
                 [&](int launch) { spin_loops<<<CTAS, THREADS>>>(work, flags, launch + 1); });
});

// The whole warp stays in the loop, and one lane looks for it.
__global__ void warp_spins(Work work, uint32_t *flags, uint32_t epoch) {
    const uint32_t word = open_feed<WARPS>(work.lines).fetch(0);
    uint32_t *mine = flags + thread_in_grid() / 32;
    for (uint32_t seen = 0; blockIdx.x > 0 && seen != epoch;)
        seen = __shfl_sync(~0U, lane_index() == 0 ? load_acquire(mine - WARPS) : 0, 0);
    busy_for(50000);
    if (lane_index() == 0)
        store_release(mine, epoch);
    work.out[thread_in_grid()] = word;
}

static Case warp_spins_case("warp_spins", [] {
    const Work work = make_work();
    auto *flags = static_cast<uint32_t *>(device_zeros(4 * ALL_WARPS));
    expect_fetches(ALL_WARPS);
    expect("spin_wait", ALL_WARPS - WARPS);
    run_launches(work.out, 4 * CTAS * THREADS,
                 [&](int launch) { warp_spins<<<CTAS, THREADS>>>(work, flags, launch + 1); });
});
