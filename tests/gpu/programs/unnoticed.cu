// What a program could notice of the tracer, other than its memory.
#include "programs/fold.cuh"

#include <csignal>
#include <cstdlib>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

void launch_fold(const Work &work) {
    fold<<<CTAS, THREADS>>>(work, 1);
}

// Gives up after half a second.
__global__ void await_host(Work work, volatile int *answered) {
    const uint32_t sum = fetch_rounds(work);
    for (int tries = 0; !*answered && tries < 5000; tries++)
        busy_for_ns(100000);
    work.out[thread_in_grid()] = *answered ? sum : 0;
}

// With behind=1, the host answers only after a second launch.
Case host_answers("host_answers", [] {
    const Work work = make_work(), other = make_work();
    volatile int *answered;
    CHECK(cudaMallocHost((void **)&answered, sizeof *answered));
    launch_fold(other);
    run_launches(work.out, 4 * CTAS * THREADS, [&](int index) {
        *answered = 0;
        await_host<<<CTAS, THREADS>>>(work, answered);
        if (index >= 2 && option("behind", 0))
            launch_fold(other);
        *answered = 1;
    });
});

volatile sig_atomic_t caught;

Case own_handler("own_handler", [] {
    run_once(launch_fold);
    struct sigaction old;
    sigaction(SIGTERM, nullptr, &old);
    if (old.sa_handler == SIG_DFL)
        signal(SIGTERM, [](int number) { caught = number; });
    raise(SIGTERM);
    printf("printed own_handler %d\n", int(caught));
});

Case small_stack("small_stack", [] {
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, option("stack_kib", 64) << 10);
    const auto body = [](void *) -> void * {
        run_once(launch_fold);
        return nullptr;
    };
    require(!pthread_create(&thread, &small, body, nullptr), "a thread starts");
    pthread_join(thread, nullptr);
});

// The files outlive the exit handlers, in which the tracer writes last, so a child checks them.
Case closed_descriptors("closed_descriptors", [] {
    run_once(launch_fold);
    CHECK(cudaDeviceReset());
    closefrom(3);
    int files[64], alive[2];
    for (int &file : files)
        file = memfd_create("results", 0);
    require(!pipe(alive), "a pipe opens");
    if (fork())
        return;
    close(alive[1]);
    long bytes = read(alive[0], files, 1);
    for (const int file : files)
        bytes += lseek(file, 0, SEEK_END);
    printf("printed closed_descriptors %ld\n", bytes);
    _exit(0);
});

constexpr int MOST_SMS = 256;

// `counts` holds how many CTAs each SM has now, and then the most that any has had.
__global__ void crowd(Work work, int *counts) {
    extern __shared__ uint32_t room[];
    uint32_t sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    if (threadIdx.x == 0)
        atomicMax(&counts[MOST_SMS], atomicAdd(&counts[sm], 1) + 1);
    room[threadIdx.x] = fetch_rounds(work);
    busy_for_ns(300000);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicSub(&counts[sm], 1);
}

// A preference for L1 leaves shared memory for fewer CTAs.
Case cache_preference("cache_preference", [] {
    const Work work = make_work();
    for (const auto cache :
         {cudaFuncCachePreferL1, cudaFuncCachePreferShared, cudaFuncCachePreferL1}) {
        int *counts = static_cast<int *>(device_zeros(4 * (MOST_SMS + 1)));
        CHECK(cudaFuncSetCacheConfig(crowd, cache));
        crowd<<<6 * sm_count(), THREADS, 40 << 10>>>(work, counts);
        printf("printed cache_preference %d %d\n", cache, to_host(counts + MOST_SMS, 1)[0]);
    }
});

} // namespace
