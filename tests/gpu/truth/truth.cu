// Kernels whose timing and counts are known beforehand.
#include "support/feed.cuh"

namespace {

uint64_t *device_times(int count) {
    return static_cast<uint64_t *>(device_zeros(8 * count));
}

} // namespace

// Warp 0 has three waits a round. The first lasts `cycles`, since warp 1 arrives that late. The
// other two are over at once, but come after as many cycles of work, and after a chain of slow
// loads: that time lies between events, and must not be taken for waiting.
__global__ void delays(Work work, uint32_t cycles) {
    __shared__ Barrier late;
    uint32_t sum = open_feed<2>(work.lines).fetch(0);
    if (threadIdx.x == 0)
        barrier_init(late, 32);
#pragma unroll 1
    for (int round = 0; round < work.rounds; round++) {
        __syncthreads();
        if (warp_index() == 1) {
            busy_for(cycles);
            barrier_arrive(late);
            continue;
        }
        barrier_wait(late, round % 2);
        busy_for(cycles);
        barrier_wait(late, round % 2);
#pragma unroll
        for (int link = 0; link < 16; link++)
            sum = static_cast<const volatile uint32_t *>(work.lines)[sum % (32 * FEED_LINES)];
        work.out[thread_in_grid()] = sum;
        barrier_wait(late, round % 2);
    }
}

static Case delays_case("delays", [] {
    constexpr uint32_t cycles = 20000;
    const Work work = make_work();
    expect("mbarrier_wait", CTAS * (2 + 3 * ROUNDS));
    expect("barrier_sync", CTAS * 2 * ROUNDS);
    expect("delay_cycles", cycles);
    run_launches(work.out, 4 * CTAS * 64, [&](int) { delays<<<CTAS, 64>>>(work, cycles); });
});

// Stamps hold only the low bits of the clock, and these waits outlast them. They differ in length,
// so that sharing the lost laps out evenly would be wrong.
struct Pauses {
    uint64_t ns[4];
    int count;
};

template <bool Named>
DEVICE void wait_through(Work work, const Pauses &pauses, uint64_t *measured) {
    __shared__ Barrier late;
    Feed feed = open_feed<2>(work.lines);
    if (threadIdx.x == 0)
        barrier_init(late, 32);
    uint32_t sum = 0;
#pragma unroll 1
    for (int round = 0; round < pauses.count; round++) {
        sum = sum * 31 + feed.fetch(round);
        __syncthreads();
        if (warp_index() == 1) {
            busy_for_ns(pauses.ns[round]);
            Named ? named_barrier_arrive(1, 64) : barrier_arrive(late);
        } else {
            const uint64_t start = clock64();
            Named ? named_barrier_sync(1, 64) : barrier_wait(late, round % 2);
            // A warp runs on past a named barrier, clock and all, until it touches memory.
            if (static_cast<volatile uint32_t *>(feed.slot->words)[0] == 0)
                return;
            measured[round] = clock64() - start;
        }
    }
    work.out[threadIdx.x] = sum;
}

__global__ void long_waits(Work work, const __grid_constant__ Pauses pauses, uint64_t *measured) {
    wait_through<false>(work, pauses, measured);
}

__global__ void long_named(Work work, const __grid_constant__ Pauses pauses, uint64_t *measured) {
    wait_through<true>(work, pauses, measured);
}

__global__ void one_second(Work work, const __grid_constant__ Pauses pauses, uint64_t *measured) {
    wait_through<false>(work, pauses, measured);
}

static void run_pauses(void (*kernel)(Work, Pauses, uint64_t *), const Pauses &pauses) {
    const Work work = make_work();
    uint64_t *measured = device_times(pauses.count);
    expect("tma_load", 2 * pauses.count);
    for (int i = 0; i < pauses.count; i++) {
        char name[] = "pause_0";
        name[6] += i;
        expect(name, pauses.ns[i]);
    }
    run_launches(work.out, 4 * 64, [&](int launch) {
        kernel<<<1, 64>>>(work, pauses, measured);
        print_measured(launch, to_host(measured, pauses.count));
    });
}

constexpr uint64_t MS = 1000000;
static Case pause_cases[] = {
    {"long_waits",
     [] {
         run_pauses(long_waits, Pauses{{10 * MS, 10 * MS, 3 * MS, 25 * MS}, 4});
     }},
    {"long_named",
     [] {
         run_pauses(long_named, Pauses{{10 * MS}, 1});
     }},
    {"one_second",
     [] {
         run_pauses(one_second, Pauses{{1000 * MS, MS / 10}, 2});
     }},
};

// Warp w fetches w + 1 times as often as warp 0, from two places in no regular order, so that a
// stretch of its events can lie at only one place in the whole.
__global__ __launch_bounds__(1024) void uneven_warps(Work work) {
    __shared__ Slot slots[32][2];
    const int warp = warp_index();
    Feed first = Feed::open(slots[warp][0], work.lines);
    Feed second = Feed::open(slots[warp][1], work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds * (warp + 1); round++) {
        if (scramble(round + 4096 * warp + 1) % 2)
            sum = sum * 31 + first.fetch(round);
        else
            sum ^= scramble(second.fetch<WaitForm::Try>(round));
    }
    work.out[thread_in_grid()] = sum;
}

static Case uneven_warps_case("uneven_warps", [] {
    expect("fetches_in_warp_0", ROUNDS);
    run_feed(uneven_warps, CTAS * ROUNDS * (32 * 33 / 2), 1024);
});

// Two kernels take turns to raise a counter, so neither can end unless both are running.
template <int Side>
__global__ void rendezvous(Work work, uint32_t *counter, uint32_t *gave_up) {
    constexpr uint64_t PATIENCE_NS = 5000 * MS;
    Feed feed = open_feed<1>(work.lines);
    const uint64_t start = global_timer();
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++) {
        sum = sum * 31 + feed.fetch(round + Side);
        while (load_acquire(counter) != 2 * round + Side) {
            if (global_timer() - start > PATIENCE_NS) {
                *gave_up = 1;
                return;
            }
        }
        __syncwarp();
        if (threadIdx.x == 0)
            store_release(counter, 2 * round + Side + 1);
        __syncwarp();
    }
    work.out[32 * Side + threadIdx.x] = sum;
}

static Case rendezvous_case("rendezvous", [] {
    const Work work = make_work();
    auto *state = static_cast<uint32_t *>(device_zeros(8));
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    // Loading a kernel lazily waits for those that are running, with or without a tracer.
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, rendezvous<0>));
    CHECK(cudaFuncGetAttributes(&attributes, rendezvous<1>));
    expect_fetches(ROUNDS);
    run_launches(work.out, 4 * 64, [&](int) {
        CHECK(cudaMemset(state, 0, 8));
        CHECK(cudaDeviceSynchronize());
        rendezvous<0><<<1, 32, 0, streams[0]>>>(work, state, state + 1);
        rendezvous<1><<<1, 32, 0, streams[1]>>>(work, state, state + 1);
        CHECK(cudaDeviceSynchronize());
        require(to_host(state, 2)[1] == 0, "the two kernels ran side by side");
    });
});

// Gives the tracer nothing to trace.
__global__ void no_pipeline(Work work) {
    work.out[thread_in_grid()] = scramble(work.lines[thread_in_grid()]);
}
FEED_CASE(no_pipeline, 0);
