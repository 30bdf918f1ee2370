// Every way to launch a kernel.
#include "programs/fold.cuh"

#include <string>
#include <thread>

#include <cooperative_groups.h>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

__global__ void fold(Work work, uint32_t salt) {
    const uint32_t cluster_size = cooperative_groups::this_cluster().num_blocks();
    uint32_t &out = work.out[thread_in_grid()];
    out = scramble(out + fetch_rounds(work) + salt) + cluster_size;
}

__global__ void fold_early(Work work, uint32_t salt) {
    cudaTriggerProgrammaticLaunchCompletion();
    const uint32_t sum = fetch_rounds(work);
    cudaGridDependencySynchronize();
    busy_for_ns(200000);
    uint32_t &out = work.out[thread_in_grid()];
    out = scramble(out + sum + salt);
}

namespace {

__constant__ uint32_t bias;

__global__ void fold_together(Work work) {
    const uint32_t sum = fetch_rounds(work);
    cooperative_groups::this_grid().sync();
    work.out[thread_in_grid()] += sum + bias;
}

Case forms("forms", [] {
    run_once([](Work work) {
        uint32_t salt = 5;
        void *arguments[] = {&work, &salt};
        fold<<<CTAS, THREADS>>>(work, 1);
        launch_with(fold, in_pairs(), nullptr, work, 2);
        CHECK(cudaMemcpyToSymbol(bias, &salt, sizeof salt));
        CHECK(cudaLaunchCooperativeKernel(fold_together, CTAS, THREADS, arguments));

        // The driver's per-thread call, with a CUkernel and packed arguments.
        void *per_thread = nullptr;
        cudaKernel_t kernel;
        CHECK(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &per_thread, 12000,
                                               cudaEnablePerThreadDefaultStream));
        CHECK(cudaGetKernel(&kernel, fold));
        struct {
            Work work;
            uint32_t salt;
        } packed = {work, 3};
        size_t size = sizeof(Work) + sizeof(uint32_t);
        void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                         &size, CU_LAUNCH_PARAM_END};
        require(!reinterpret_cast<decltype(&cuLaunchKernel)>(per_thread)(
                    CUfunction(kernel), CTAS, 1, 1, THREADS, 1, 1, 0, nullptr, nullptr, extra),
                "the per-thread launch works");

        // A launch that fails must fail in the same way when traced.
        fold<<<CTAS, THREADS, 1 << 20>>>(work, 4);
        printf("printed forms %s\n", cudaGetErrorName(cudaGetLastError()));
    });
});

// Adds `amount` to the first word, and copies a line with TMA.
std::string adder(int amount) {
    return R"(.version 8.0
.target sm_90a
.address_size 64
.visible .entry add(.param .u64 out, .param .u64 spare) {
    .shared .align 16 .b8 line[128];
    .reg .b64 %to, %aside;
    .reg .b32 %value;
    ld.param.u64 %to, [out];
    ld.param.u64 %aside, [spare];
    cp.async.bulk.global.shared::cta.bulk_group [%aside], [line], 128;
    cp.async.bulk.commit_group;
    cp.async.bulk.wait_group 0;
    ld.global.u32 %value, [%to];
    mad.lo.u32 %value, %value, 31, )" +
           std::to_string(amount) + "; st.global.u32 [%to], %value; ret; }";
}

// An autotuner's habit: modules come and go, and all call their kernel by one name.
Case one_name("one_name", [] {
    run_once([](Work work) {
        void *spare = device_zeros(128), *arguments[] = {&work.out, &spare};
        for (int round = 0; round < 2; round++) {
            CUmodule modules[2];
            CUlibrary libraries[2];
            CUfunction functions[4];
            for (int i = 0; i < 2; i++) {
                DRIVER(cuModuleLoadData, &modules[i], adder(10 * round + i + 1).c_str());
                DRIVER(cuLibraryLoadData, &libraries[i], adder(10 * round + i + 5).c_str(), nullptr,
                       nullptr, 0, nullptr, nullptr, 0);
            }
            for (int i = 0; i < 2; i++) {
                DRIVER(cuModuleGetFunction, &functions[i], modules[i], "add");
                DRIVER(cuLibraryGetKernel, reinterpret_cast<CUkernel *>(&functions[2 + i]),
                       libraries[i], "add");
            }
            for (CUfunction function : functions)
                DRIVER(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
            CHECK(cudaDeviceSynchronize());
            for (int i = 0; i < 2; i++) {
                DRIVER(cuModuleUnload, modules[i]);
                DRIVER(cuLibraryUnload, libraries[i]);
            }
        }
    });
});

Case reset("reset", [] {
    for (int round = 0; round < 2; round++) {
        fold<<<CTAS, THREADS>>>(make_work(), 1);
        CHECK(cudaDeviceReset());
    }
    run_once([](const Work &work) { fold<<<CTAS, THREADS>>>(work, 2); });
});

Case threads("threads", [] {
    constexpr int COUNT = 4;
    run_once(
        [](const Work &all) {
            std::vector<std::thread> workers;
            fold<<<CTAS, THREADS>>>(all, 0);
            CHECK(cudaDeviceSynchronize());
            for (int i = 0; i < COUNT; i++)
                workers.emplace_back([work = Work{all.lines, all.out + i * CTAS * THREADS, 9}] {
                    const cudaStream_t stream = new_stream();
                    for (int salt = 0; salt < 100; salt++)
                        fold<<<CTAS, THREADS, 0, stream>>>(work, salt);
                    CHECK(cudaStreamSynchronize(stream));
                });
            for (std::thread &worker : workers)
                worker.join();
        },
        COUNT);
});

Case dependent("dependent", [] {
    run_once([](const Work &work) {
        const cudaStream_t stream = new_stream();
        for (int i = 0; i < 6; i++)
            launch_with(fold_early, as_dependent(), stream, work, 1);
    });
});

Case green("green", [] {
    run_once([](const Work &work) {
        CUdevResource all, part;
        CUdevResourceDesc description;
        CUgreenCtx context;
        CUcontext primary, converted;
        CUstream stream;
        unsigned groups = 1;
        DRIVER(cuCtxGetCurrent, &primary);
        DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
        DRIVER(cuDevSmResourceSplitByCount, &part, &groups, &all, nullptr, 0, 16);
        DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
        DRIVER(cuGreenCtxCreate, &context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
        DRIVER(cuGreenCtxStreamCreate, &stream, context, CU_STREAM_NON_BLOCKING, 0);
        DRIVER(cuCtxFromGreenCtx, &converted, context);
        expect("sms", part.sm.smCount);
        fold<<<CTAS, THREADS, 0, stream>>>(work, 1);
        CHECK(cudaStreamSynchronize(stream));
        DRIVER(cuCtxSetCurrent, converted);
        fold<<<CTAS, THREADS>>>(work, 2);
        CHECK(cudaStreamSynchronize(nullptr));
        DRIVER(cuCtxSetCurrent, primary);
        DRIVER(cuStreamDestroy, stream);
        DRIVER(cuGreenCtxDestroy, context);
        fold<<<CTAS, THREADS>>>(work, 3);
    });
});

// Launches 10 to 12 are in the range "chosen", and 20 to 22 between profiler start and stop.
Case marked("marked", [] {
    run_once([](const Work &work) {
        const nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
        nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
        event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
        event.message.registered = nvtxDomainRegisterStringA(domain, "launch");
        nvtxRangePushA("all");
        for (int i = 0; i < 30; i++) {
            if (i == 10 || i == 13)
                i == 10 ? nvtxRangePushA("chosen") : nvtxRangePop();
            if (option("profiler", 0) && (i == 20 || i == 23))
                CHECK(i == 20 ? cudaProfilerStart() : cudaProfilerStop());
            nvtxDomainRangePushEx(domain, &event);
            fold<<<CTAS, THREADS>>>(work, 1);
            nvtxDomainRangePop(domain);
        }
        nvtxRangePop();
    });
});

Case repeated("repeated",
              [] { run_once([](const Work &work) { fold<<<CTAS, THREADS>>>(work, 1); }); });

__global__ void scale(uint32_t *values, uint32_t count) {
    for (uint32_t i = thread_in_grid(); i < count; i += gridDim.x * blockDim.x)
        values[i] = values[i] * 3 + i;
}

// A small warm-up and then the real problem; a salt that counts up; and a kernel with no pipeline.
Case several_shapes("several_shapes", [] {
    constexpr uint32_t COUNT = 32 << 20;
    uint32_t *values = static_cast<uint32_t *>(device_zeros(4 * COUNT));
    run_once([&](Work work) {
        for (int rounds : {1, 40}) {
            work.rounds = rounds;
            for (int i = 0; i < 31; i++)
                fold<<<CTAS, THREADS>>>(work, 1);
            CHECK(cudaDeviceSynchronize());
        }
        for (uint32_t salt = 0; salt < 100; salt++)
            fold_early<<<CTAS, THREADS>>>(work, salt);
        scale<<<1024, 256>>>(values, COUNT);
    });
});

uint64_t resident_kilobytes() {
    uint64_t size = 0, resident = 0;
    FILE *status = fopen("/proc/self/statm", "r");
    require(status && fscanf(status, "%lu %lu", &size, &resident) == 2, "statm can be read");
    fclose(status);
    return resident * getpagesize() / 1024;
}

Case million("million", [] {
    run_once([](Work work) {
        work.rounds = 1;
        for (int tenth = 0; tenth < 10; tenth++) {
            for (int i = 0; i < 100000; i++)
                fold<<<CTAS, THREADS>>>(work, 1);
            print_measured(tenth, {resident_kilobytes()});
        }
    });
});

} // namespace
