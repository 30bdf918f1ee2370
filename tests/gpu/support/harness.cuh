// What every GPU test program shares: its options, device arrays, and the loop of launches.
//
//     PROGRAM CASE... [launches=N] [leave_mib=N] [NAME=NUMBER...]
//
// With no case a program lists them. It exits 1 if a result is wrong, and prints:
//
//     hash CASE LAUNCH VALUE        of the output, to compare a traced run with an untraced one
//     expect CASE WHAT COUNT        what each launch's trace must hold, by arithmetic
//     measured CASE LAUNCH N...     what the kernel timed by itself; differs from run to run
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <vector>

#include <cuda_runtime.h>

#define CHECK(call) check_status((call), #call, __FILE__, __LINE__)
void check_status(cudaError_t status, const char *call, const char *file, int line);
void require(bool condition, const char *what);

// Registers a case with main(): `static Case name("name", function);`
struct Case {
    Case(const char *name, std::function<void()> run);
};

// The value of NAME=NUMBER on the command line.
long option(const char *name, long fallback);
int sm_count();
// A function of the driver, so that the programs start on a machine without one.
void *driver_function(const char *name);

// `what` is a kind of site, whose events are counted over all warps, or a total such as "flops".
void expect(const char *what, uint64_t count);
void print_measured(int launch, const std::vector<uint64_t> &values);

enum class Values {
    Bf16,
    Fp8,
    Words
};

__host__ __device__ inline uint32_t scramble(uint32_t x) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

// Device memory that lives until the program ends. Random values depend only on `seed`.
void *device_zeros(size_t bytes);
void *device_random(size_t bytes, Values values, uint32_t seed);

template <class T>
std::vector<T> to_host(const T *device, size_t count) {
    std::vector<T> host(count);
    CHECK(cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

// Calls `launch` with 0, 1, ...; poisons `output` before each call and prints its hash after.
// With burst=N it instead launches in back-to-back runs of N, with a rest before each, for timing.
// That lasts at least twice rest_ms=N.
// From launch alone_from=N on, it keeps other test programs off the GPU.
// A launch that outlasts patience=SECONDS ends the process, and so the kernel.
void run_launches(void *output, size_t bytes, const std::function<void(int)> &launch);

// A kernel that starts after a longer gap runs at a lower clock, and a traced launch's call takes
// longer. With lead_cycles=N this queues a pause, behind which launches follow equal gaps.
void let_the_host_lead();
