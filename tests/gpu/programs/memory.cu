// Every way to take device memory, each when the GPU has only just enough.
#include "programs/fold.cuh"

namespace {

constexpr size_t MEBIBYTE = 1 << 20, LAST_BYTES = 1024 * MEBIBYTE;
constexpr size_t SPARE_BYTES = 200 * MEBIBYTE; // less than the trace buffer takes

#define TRY(call)                                                                                  \
    if (const cudaError_t status = (call))                                                         \
    return status

cudaError_t take_in_a_stream() {
    void *memory;
    const cudaStream_t stream = new_stream();
    TRY(cudaMallocAsync(&memory, LAST_BYTES, stream));
    TRY(cudaFreeAsync(memory, stream));
    TRY(cudaStreamSynchronize(stream));
    cudaMemPool_t pool;
    TRY(cudaDeviceGetDefaultMemPool(&pool, 0));
    TRY(cudaMemPoolTrimTo(pool, 0));
    return cudaSuccess;
}

cudaError_t take_rows() {
    void *memory;
    size_t pitch;
    TRY(cudaMallocPitch(&memory, &pitch, MEBIBYTE, LAST_BYTES / MEBIBYTE));
    return cudaSuccess;
}

cudaError_t take_an_array() {
    cudaArray_t array;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    TRY(cudaMallocArray(&array, &format, 16384, LAST_BYTES / 16384 / sizeof(float)));
    return cudaSuccess;
}

cudaError_t take_for_stacks() {
    const size_t threads = 2048 * size_t(sm_count());
    TRY(cudaDeviceSetLimit(cudaLimitStackSize, LAST_BYTES / threads / 16 * 16));
    return cudaSuccess;
}

cudaError_t take_in_a_graph() {
    void *memory;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    const cudaStream_t stream = new_stream();
    TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    TRY(cudaMallocAsync(&memory, LAST_BYTES, stream));
    TRY(cudaMemsetAsync(memory, 0, LAST_BYTES, stream));
    TRY(cudaFreeAsync(memory, stream));
    TRY(cudaStreamEndCapture(stream, &graph));
    TRY(cudaGraphInstantiate(&executable, graph));
    TRY(cudaGraphLaunch(executable, stream));
    TRY(cudaStreamSynchronize(stream));
    TRY(cudaGraphExecDestroy(executable));
    TRY(cudaGraphDestroy(graph));
    TRY(cudaDeviceGraphMemTrim(0));
    return cudaSuccess;
}

// As PyTorch's allocator does.
cudaError_t take_during_a_capture() {
    void *memory;
    cudaGraph_t graph;
    const cudaStream_t stream = new_stream();
    TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    TRY(cudaMalloc(&memory, LAST_BYTES));
    TRY(cudaMemsetAsync(memory, 0, LAST_BYTES, stream));
    TRY(cudaStreamEndCapture(stream, &graph));
    return cudaSuccess;
}

// With free_mib=N, it counts on as much memory as an untraced run found free.
Case fill_memory("fill_memory", [] {
    size_t free_bytes, total_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    const size_t mebibytes = option("free_mib", free_bytes / MEBIBYTE);
    expect("free_mib", mebibytes);
    for (const auto take : {take_rows, take_an_array, take_for_stacks, take_during_a_capture,
                            take_in_a_stream, take_in_a_graph}) {
        void *ballast;
        const Work work = make_work();
        CHECK(cudaMalloc(&ballast, mebibytes * MEBIBYTE - LAST_BYTES - SPARE_BYTES));
        fold<<<CTAS, THREADS>>>(work, 1);
        printf("printed fill_memory %s\n", cudaGetErrorName(take()));
        fold<<<CTAS, THREADS>>>(work, 2);
        uint32_t word = 0;
        cudaMemcpy(&word, work.out, sizeof word, cudaMemcpyDefault);
        printf("hash fill_memory %u\n", word);
        CHECK(cudaDeviceReset());
    }
});

} // namespace
