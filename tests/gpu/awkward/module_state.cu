// Every way to reach __constant__ data, and every way to change it just before a launch.
#include "support/feed.cuh"

constexpr int STREAMS = 4;

__constant__ uint32_t weights[32];
__constant__ uint32_t stream_salts[STREAMS];

DEVICE uint32_t weigh(Work work, const uint32_t *table) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
    for (int round = 0; round < work.rounds; round++)
        sum = sum * 31 + feed.fetch(round) * table[round % 32];
    return sum;
}

// Launch 1 changes them too, so a twin that kept launch 0's would show it.
static void change_weights(int launch) {
    uint32_t values[32];
    for (uint32_t i = 0; i < 32; i++)
        values[i] = scramble(32 * launch + i);
    CHECK(cudaMemcpyToSymbol(weights, values, sizeof values));
}

template <class T>
static T *address_of(const T &symbol) {
    void *address;
    CHECK(cudaGetSymbolAddress(&address, symbol));
    return static_cast<T *>(address);
}

static void run_weighed(void (*kernel)(Work, const uint32_t *), const uint32_t *table) {
    const Work work = make_work();
    expect_fetches(ALL_WARPS * ROUNDS);
    run_launches(work.out, 4 * CTAS * THREADS, [&](int launch) {
        change_weights(launch);
        kernel<<<CTAS, THREADS>>>(work, table);
    });
}

__global__ void constant_pointer(Work work, const uint32_t *other) {
    work.out[thread_in_grid()] = weigh(work, other ? other : weights);
}
static Case pointer_case("constant_pointer", [] { run_weighed(constant_pointer, nullptr); });

__device__ __noinline__ uint32_t pick(const uint32_t (&table)[32], uint32_t index) {
    return table[index % 32];
}

__global__ void constant_reference(Work work, const uint32_t *) {
    const uint32_t sum = weigh(work, work.lines);
    work.out[thread_in_grid()] =
        pick(weights, sum) + pick(*reinterpret_cast<const uint32_t(*)[32]>(work.lines), sum);
}
static Case reference_case("constant_reference", [] { run_weighed(constant_reference, nullptr); });

// The host's pointer to the data must be the kernel's too, and must turn back into an offset.
__global__ void constant_identity(Work work, const uint32_t *from_host) {
    uint32_t word;
    asm volatile("{ .reg .u64 a; cvta.to.const.u64 a, %1; ld.const.u32 %0, [a]; }"
                 : "=r"(word)
                 : "l"(from_host + lane_index()));
    work.out[thread_in_grid()] = weigh(work, work.lines) + word + (from_host - weights);
}
static Case identity_case("constant_identity",
                          [] { run_weighed(constant_identity, *address_of(weights)); });

__global__ void salted(Work work, int which) {
    work.out[which * CTAS * THREADS + thread_in_grid()] =
        weigh(work, work.lines) + stream_salts[which];
}

__global__ void bump(uint32_t *word) {
    ++*word;
}

// Each stream changes its own word, while the others' kernels run.
static Case streams_case("constant_streams", [] {
    const Work work = make_work(STREAMS * CTAS * THREADS);
    uint32_t *salts = *address_of(stream_salts);
    cudaStream_t streams[STREAMS];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    run_launches(work.out, 4 * STREAMS * CTAS * THREADS, [&](int launch) {
        for (int i = 0; i < STREAMS; i++) {
            CHECK(cudaMemsetAsync(salts + i, launch * STREAMS + i, 4, streams[i]));
            salted<<<CTAS, THREADS, 0, streams[i]>>>(work, i);
        }
    });
});

// The first kernel of the graph can be traced. What it writes must reach the later ones.
static Case graph_case("constant_graph", [] {
    const Work work = make_work(STREAMS * CTAS * THREADS);
    uint32_t *salts = *address_of(stream_salts);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    salted<<<CTAS, THREADS, 0, stream>>>(work, 0);
    bump<<<1, 1, 0, stream>>>(salts + 1);
    salted<<<CTAS, THREADS, 0, stream>>>(work, 1);
    CHECK(cudaMemsetAsync(salts + 2, 7, 4, stream));
    salted<<<CTAS, THREADS, 0, stream>>>(work, 2);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    run_launches(work.out, 4 * STREAMS * CTAS * THREADS, [&](int launch) {
        CHECK(cudaMemsetAsync(salts, launch, sizeof stream_salts, stream));
        CHECK(cudaGraphLaunch(executable, stream));
    });
});
