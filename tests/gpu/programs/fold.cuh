// The kernel of these programs. Its result depends on every launch before it, and on their order.
#pragma once

#include "support/feed.cuh"

#include <cuda.h>

// The harness's driver_function knows only those of CUDA 12.0.
template <class Function>
Function *recent_function(const char *name) {
    void *found = nullptr;
    CHECK(cudaGetDriverEntryPointByVersion(name, &found, 12060, cudaEnableDefault));
    require(found != nullptr, name);
    return reinterpret_cast<Function *>(found);
}

#define DRIVER(function, ...)                                                                      \
    require(!recent_function<decltype(function)>(#function)(__VA_ARGS__), #function)

DEVICE uint32_t fetch_rounds(const Work &work) {
    Feed feed = open_feed<WARPS>(work.lines);
    uint32_t sum = 0;
#pragma unroll 1
    for (int round = 0; round < work.rounds; round++)
        sum += feed.fetch(blockIdx.x + round);
    return sum;
}

__global__ void fold(Work work, uint32_t salt);
// Like fold, but it overlaps its neighbours if launched as a dependent.
__global__ void fold_early(Work work, uint32_t salt);

// Runs `body` once on fresh work, and prints the hash of the result.
inline void run_once(const std::function<void(const Work &)> &body, int copies = 1) {
    const Work work = make_work(copies * CTAS * THREADS);
    run_launches(work.out, 4 * copies * CTAS * THREADS, [&](int) { body(work); });
}

inline cudaStream_t new_stream() {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

inline void launch_with(void (*kernel)(Work, uint32_t), cudaLaunchAttribute attribute,
                        cudaStream_t stream, const Work &work, uint32_t salt) {
    const cudaLaunchConfig_t config = {CTAS, THREADS, 0, stream, &attribute, 1};
    CHECK(cudaLaunchKernelEx(&config, kernel, work, salt));
}

inline cudaLaunchAttribute in_pairs() {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {2, 1, 1};
    return attribute;
}

inline cudaLaunchAttribute as_dependent() {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    return attribute;
}
