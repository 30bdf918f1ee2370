// A program that profiles itself with CUPTI, from the library that HOPPER_TRACE_CUPTI names.
#include "programs/fold.cuh"

#include <cstdlib>
#include <ctime>

#include <cupti.h>
#include <dlfcn.h>

namespace {

void *find(const char *name) {
    static void *library = dlopen(getenv("HOPPER_TRACE_CUPTI"), RTLD_NOW);
    require(library != nullptr, "CUPTI loads");
    return dlsym(library, name);
}

// By name, since the headers may be older than the library.
template <class... Arguments>
CUptiResult try_cupti(const char *name, Arguments... arguments) {
    require(find(name) != nullptr, name);
    return reinterpret_cast<CUptiResult (*)(Arguments...)>(find(name))(arguments...);
}

template <class... Arguments>
void cupti(const char *name, Arguments... arguments) {
    require(try_cupti(name, arguments...) == CUPTI_SUCCESS, name);
}

int kernels_seen;
uint64_t last_end;

void lend(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = static_cast<uint8_t *>(calloc(*size = 1 << 20, 1));
    *most_records = 0;
}

void take_v2(uint8_t *buffer, size_t, size_t used) {
    for (CUpti_Activity *record = nullptr;
         !try_cupti("cuptiActivityGetNextRecord", buffer, used, &record); kernels_seen++)
        last_end = reinterpret_cast<CUpti_ActivityKernel9 *>(record)->end;
    free(buffer);
}

void take(CUcontext, uint32_t, uint8_t *buffer, size_t size, size_t used) {
    take_v2(buffer, size, used);
}

uint64_t time_since_boot() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void launch(const Work &work, int count) {
    for (int i = 0; i < count; i++)
        fold<<<CTAS, THREADS>>>(work, i);
    CHECK(cudaDeviceSynchronize());
}

constexpr auto KERNELS = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;

// Three launches are profiled, with one before and one after.
Case own_clock("own_clock", [] {
    run_once([](const Work &work) {
        launch(work, 1);
        cupti("cuptiActivityRegisterTimestampCallback", time_since_boot);
        cupti("cuptiActivityRegisterCallbacks", lend, take);
        cupti("cuptiActivityEnable", KERNELS);
        launch(work, 3);
        cupti("cuptiActivityDisable", KERNELS);
        cupti("cuptiActivityFlushAll", CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        const bool is_recent = llabs(int64_t(time_since_boot() - last_end)) < 60e9;
        printf("printed own_clock %d %d\n", kernels_seen, is_recent);
        launch(work, 1);
    });
});

// The same with the functions of CUDA 13.2, which take the subscriber.
Case second_versions("second_versions", [] {
    if (!find("cuptiActivityEnable_v2"))
        return;
    run_once([](const Work &work) {
        CUpti_SubscriberHandle subscriber;
        launch(work, 1);
        cupti("cuptiSubscribe_v2", &subscriber, nullptr, nullptr, nullptr);
        cupti("cuptiActivityRegisterCallbacks_v2", subscriber, lend, take_v2);
        cupti("cuptiActivityEnable_v2", subscriber, KERNELS, nullptr);
        launch(work, 3);
        cupti("cuptiActivityDisable_v2", subscriber, KERNELS, nullptr);
        cupti("cuptiActivityFlushAll", CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        cupti("cuptiUnsubscribe", subscriber);
        printf("printed second_versions %d\n", kernels_seen);
        launch(work, 1);
    });
});

} // namespace
