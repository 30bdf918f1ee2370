// The ways in which a program ends, each right after its first launch.
#include "programs/fold.cuh"

#include <csignal>
#include <cstdlib>
#include <thread>

#include <unistd.h>

namespace {

void launch_and_wait() {
    fold<<<CTAS, THREADS>>>(make_work(), 1);
    CHECK(cudaDeviceSynchronize());
}

__global__ void linger(Work work) {
    work.out[thread_in_grid()] = fetch_rounds(work);
    if (blockIdx.x == 0)
        busy_for_ns(1500000000);
}

__global__ void fail() {
    __trap();
}

Case no_wait("no_wait", [] { fold<<<CTAS, THREADS>>>(make_work(), 1); });

Case quick_end("quick_end", [] {
    launch_and_wait();
    _exit(3);
});

Case signalled("signalled", [] {
    launch_and_wait();
    usleep(1000 * option("pause_ms", 0));
    raise(option("signal", SIGTERM));
});

// Ctrl-C while a kernel seems stuck, and the program waits for it or for a copy behind it.
Case interrupted("interrupted", [] {
    const Work work = make_work();
    void *pinned;
    CHECK(cudaMallocHost(&pinned, 1 << 20));
    linger<<<CTAS, THREADS>>>(work);
    if (option("queued_copy", 0))
        CHECK(cudaMemcpyAsync(pinned, work.lines, FEED_LINES * LINE_BYTES, cudaMemcpyDefault));
    std::thread([] {
        usleep(500000);
        kill(getpid(), SIGINT);
    }).detach();
    if (option("copy", 0))
        to_host(work.out, 1);
    CHECK(cudaDeviceSynchronize());
});

Case faulted("faulted", [] {
    launch_and_wait();
    usleep(500000);
    fail<<<1, 1>>>();
    fold<<<CTAS, THREADS>>>(Work{}, 1);
    exit(cudaDeviceSynchronize() == cudaSuccess ? 0 : 4);
});

} // namespace
