// Options: ctas, tiles, steps, bad_cta, bad_launch, bad_step, give_up_ms, step_us; graph=1 replays
// a graph; then=N says what the host does next, while the kernel may be stuck.
#include "faults/plan.cuh"

namespace {

enum Sequel {
    SYNCHRONISE,
    COPY,
    FREE,
    NEW_KERNEL,
    FILL_QUEUE,
};

__global__ void count_launch(int *launches) {
    ++*launches;
}

__global__ void never_run_before() {}

Plan read_plan(Mistake mistake, int ctas, const int *launches) {
    return {mistake,
            int(option("bad_cta", -1)),
            int(option("bad_launch", -1)),
            int(option("bad_step", 4)),
            int(option("tiles", 2)),
            int(option("steps", 7)),
            uint64_t(option("give_up_ms", 2500)) * 1000000,
            uint64_t(option("step_us", 0)) * 1000,
            launches,
            static_cast<uint32_t *>(device_random(INPUT_BYTES, Values::Bf16, 1)),
            static_cast<uint32_t *>(device_zeros(4 * ctas * MOST_THREADS))};
}

cudaGraphExec_t capture(cudaStream_t stream, const std::function<void()> &work) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    return executable;
}

void carry_on(Sequel sequel, void *spare, cudaStream_t stream) {
    if (sequel == COPY)
        to_host(static_cast<int *>(spare), 1);
    if (sequel == FREE)
        CHECK(cudaFree(spare));
    if (sequel == NEW_KERNEL)
        never_run_before<<<1, 1, 0, stream>>>();
    for (int i = 0; sequel == FILL_QUEUE && i < 5000; i++)
        count_launch<<<1, 1, 0, stream>>>(static_cast<int *>(spare));
}

} // namespace

void run_plan(Mistake mistake, const std::function<void(const Plan &, int, cudaStream_t)> &launch) {
    const int ctas = option("ctas", 4);
    int *launches = static_cast<int *>(device_zeros(sizeof(int)));
    void *spare = device_zeros(4 << 20);
    const Plan plan = read_plan(mistake, ctas, launches);
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    count_launch<<<1, 1, 0, stream>>>(static_cast<int *>(spare)); // loads it
    const auto once = [&] {
        launch(plan, ctas, stream);
        count_launch<<<1, 1, 0, stream>>>(launches);
    };
    const cudaGraphExec_t graph = option("graph", 0) ? capture(stream, once) : nullptr;
    run_launches(plan.output, 4 * ctas * MOST_THREADS, [&](int) {
        if (graph)
            CHECK(cudaGraphLaunch(graph, stream));
        else
            once();
        fputs("launched\n", stderr);
        carry_on(Sequel(option("then", SYNCHRONISE)), spare, stream);
    });
}
