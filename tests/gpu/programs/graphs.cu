// CUDA graphs: captured, built, cloned and updated.
#include "programs/fold.cuh"

#include <unistd.h>

namespace {

// Four kernels: a plain one, one in clusters, and two that overlap.
cudaGraph_t capture(cudaStream_t stream, const Work &work, uint32_t salt) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    fold<<<CTAS, THREADS, 0, stream>>>(work, salt);
    launch_with(fold, in_pairs(), stream, work, salt + 1);
    usleep(30000); // The tracer's thread reads earlier launches meanwhile.
    fold_early<<<CTAS, THREADS, 0, stream>>>(work, salt + 2);
    launch_with(fold_early, as_dependent(), stream, work, salt + 3);
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

void replay(cudaGraphExec_t graph, cudaStream_t stream, int count, useconds_t pause = 0) {
    for (int i = 0; i < count; i++) {
        CHECK(cudaGraphLaunch(graph, stream));
        usleep(i < 3 ? pause : 0);
    }
}

Case captured("captured", [] {
    run_once([](const Work &work) {
        // New shapes' first launches have all of the buffer, until they have run and been read.
        const useconds_t pause = 500000;
        const cudaStream_t stream = new_stream();
        cudaGraphExec_t executable;
        cudaGraph_t graph = capture(stream, work, 10);
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphDestroy(graph));
        replay(executable, stream, 100, pause);

        cudaGraphExecUpdateResultInfo result;
        graph = capture(stream, work, 20);
        CHECK(cudaGraphExecUpdate(executable, graph, &result));
        CHECK(cudaGraphDestroy(graph));
        replay(executable, stream, 100, pause);
        CHECK(cudaGraphExecDestroy(executable));
    });
});

// A graph is replayed for three seconds, and only then does a new shape come.
Case late_shape("late_shape", [] {
    run_once([](Work work) {
        const cudaStream_t stream = new_stream();
        cudaGraphExec_t executable;
        CHECK(cudaGraphInstantiate(&executable, capture(stream, work, 10)));
        for (int step = 0; step < 150; step++) {
            replay(executable, stream, 1);
            CHECK(cudaStreamSynchronize(stream));
            usleep(20000);
        }
        work.rounds++;
        for (int i = 0; i < 4; i++)
            fold<<<CTAS, THREADS, 0, stream>>>(work, 1);
    });
});

Case built("built", [] {
    run_once([](Work work) {
        const cudaStream_t stream = new_stream();
        uint32_t salt = 1;
        void *arguments[] = {&work, &salt};
        cudaKernelNodeParams parameters = {reinterpret_cast<void *>(fold), CTAS, THREADS, 0,
                                           arguments};
        cudaGraph_t graph, clone, parent;
        cudaGraphNode_t removed, first, second, child;
        CHECK(cudaGraphCreate(&graph, 0));
        CHECK(cudaGraphAddEmptyNode(&removed, graph, nullptr, 0));
        CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &parameters));
        CHECK(cudaGraphAddKernelNode(&second, graph, &first, 1, &parameters));
        CHECK(cudaGraphDestroyNode(removed));
        CHECK(cudaGraphClone(&clone, graph));

        cudaGraphExec_t original, cloned, nested;
        CHECK(cudaGraphInstantiate(&original, graph));
        CHECK(cudaGraphInstantiate(&cloned, clone));
        replay(original, stream, 2); // launches 0 to 3
        salt = 2;
        work.rounds = 7;
        CHECK(cudaGraphExecKernelNodeSetParams(original, second, &parameters));
        CHECK(cudaGraphNodeSetEnabled(original, first, false));
        replay(original, stream, 2); // 4 to 7, of which 4 and 6 do not run
        replay(cloned, stream, 1);   // 8 and 9

        parameters.func = reinterpret_cast<void *>(fold_early);
        CHECK(cudaGraphKernelNodeSetParams(second, &parameters));
        CHECK(cudaGraphCreate(&parent, 0));
        CHECK(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, graph));
        CHECK(cudaGraphInstantiate(&nested, parent));
        replay(nested, stream, 1);
    });
});

__global__ void mix(uint32_t *words, uint32_t salt, const volatile uint32_t *answer) {
    cudaGridDependencySynchronize();
    for (int pause = 0; answer && !*answer && pause < 3000; pause++)
        busy_for_ns(1000000);
    words[thread_in_grid()] = scramble(words[thread_in_grid()] + salt + (answer ? *answer : 0));
}

// Plain kernels among all that a graph can be cut between: a memset, a copy, a dependent launch and
// a fork. With answers=1, one waits for the host, which goes on after the launch.
Case plain_nodes("plain_nodes", [] {
    constexpr int MIB_CTAS = (1 << 20) / 4 / THREADS, MIB = 256;
    auto *words = static_cast<uint32_t *>(device_zeros(MIB << 20));
    uint32_t *answer;
    CHECK(cudaMallocHost(&answer, sizeof *answer));
    run_once([&](const Work &work) {
        const cudaStream_t stream = new_stream(), side = new_stream();
        const size_t out_bytes = 4 * CTAS * THREADS;
        cudaEvent_t fork;
        CHECK(cudaEventCreateWithFlags(&fork, cudaEventDisableTiming));
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        CHECK(cudaMemsetAsync(words, 1, 4, stream));
        mix<<<1, THREADS, 0, stream>>>(words, 1, option("answers", 0) ? answer : nullptr);
        fold_early<<<CTAS, THREADS, 0, stream>>>(work, 2);
        cudaLaunchAttribute dependent = as_dependent();
        const cudaLaunchConfig_t config = {MIB * MIB_CTAS, THREADS, 0, stream, &dependent, 1};
        CHECK(cudaLaunchKernelEx(&config, mix, words, 3, nullptr));
        CHECK(cudaEventRecord(fork, stream));
        CHECK(cudaStreamWaitEvent(side, fork));
        mix<<<MIB / 4 * MIB_CTAS, THREADS, 0, side>>>(words, 4, nullptr);
        fold<<<CTAS, THREADS, 0, stream>>>(work, 5);
        CHECK(cudaEventRecord(fork, side));
        CHECK(cudaStreamWaitEvent(stream, fork));
        mix<<<MIB / 2 * MIB_CTAS, THREADS, 0, stream>>>(words, 6, nullptr);
        CHECK(cudaMemcpyAsync(work.out, words, out_bytes / 2, cudaMemcpyDefault, stream));
        mix<<<CTAS, THREADS, 0, stream>>>(work.out, 7, nullptr);
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphDestroy(graph));
        for (int i = 0; i < 12; i++) {
            *answer = 0;
            replay(executable, i % 2 ? stream : side, 1);
            *answer = 1;
            CHECK(cudaDeviceSynchronize());
        }
    });
});

// Whichever size the driver takes after such an update, a traced run must get the same.
Case resized_clusters("resized_clusters", [] {
    run_once([](const Work &work) {
        const cudaStream_t stream = new_stream();
        cudaGraphExec_t executable = nullptr;
        for (const unsigned size : {2, 3, 6, 1}) {
            cudaGraph_t graph;
            cudaGraphExecUpdateResultInfo result;
            cudaLaunchAttribute cluster = in_pairs();
            cluster.val.clusterDim.x = size;
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            launch_with(fold, cluster, stream, work, 1);
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(executable ? cudaGraphExecUpdate(executable, graph, &result)
                             : cudaGraphInstantiate(&executable, graph));
            replay(executable, stream, 4);
        }
    });
});

} // namespace
