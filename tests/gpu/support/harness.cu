#include "support/harness.cuh"

#include <cinttypes>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <string>

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace {

constexpr int SKIPPED = 77;
constexpr int HELPER_CTAS = 256, HELPER_THREADS = 256;

std::map<std::string, long> options;
const char *current_case;

std::map<std::string, std::function<void()>> &cases() {
    static std::map<std::string, std::function<void()>> all;
    return all;
}

__device__ float uniform(uint32_t bits) {
    return float(int32_t(bits)) * 0x1p-31f;
}

__global__ void fill(void *data, size_t count, Values values, uint32_t seed) {
    const size_t stride = gridDim.x * blockDim.x;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
        const uint32_t bits = scramble(uint32_t(i) ^ scramble(seed));
        if (values == Values::Bf16)
            static_cast<__nv_bfloat16 *>(data)[i] = uniform(bits);
        else if (values == Values::Fp8)
            static_cast<__nv_fp8_e4m3 *>(data)[i] = __nv_fp8_e4m3(uniform(bits));
        else
            static_cast<uint32_t *>(data)[i] = bits;
    }
}

// Each term is a bijection of its word, so a change to any one word changes the sum.
__global__ void digest(const uint32_t *words, size_t count, unsigned long long *sum) {
    const size_t stride = gridDim.x * blockDim.x;
    unsigned long long part = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride)
        part += (2 * i + 1) * scramble(words[i] + uint32_t(i));
    atomicAdd(sum, part);
}

void print_hash(int launch, const void *output, size_t bytes) {
    static auto *sum = static_cast<unsigned long long *>(device_zeros(8));
    CHECK(cudaMemset(sum, 0, 8));
    digest<<<HELPER_CTAS, HELPER_THREADS>>>(static_cast<const uint32_t *>(output), bytes / 4, sum);
    printf("hash %s %d %016llx\n", current_case, launch, to_host(sum, 1)[0]);
}

void give_up(int) {
    static const char message[] = "a launch did not end in time\n";
    _exit(write(STDERR_FILENO, message, sizeof message - 1) > 0 ? 1 : 2);
}

double cpu_seconds() {
    return double(clock()) / CLOCKS_PER_SEC;
}

// A tracer drains a launch on a thread of this process. That must be over before the next timed
// one.
void rest_until_quiet() {
    constexpr long LONGEST_US = 1000000;
    const long slice_us = 1000 * option("rest_ms", 20);
    usleep(slice_us);
    for (long rested = 0; rested < LONGEST_US; rested += slice_us) {
        const double before = cpu_seconds();
        usleep(slice_us);
        if (cpu_seconds() - before < 0.4e-6 * slice_us)
            return;
    }
}

__global__ void pause_for(long cycles) {
    for (const long start = clock64(); clock64() - start < cycles;) {
    }
}

// Programs that run side by side share a lock, and one that is being timed holds it alone.
void lock_gpu(int mode) {
    static const char *path = getenv("GPU_TEST_LOCK");
    static const int lock = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    alarm(0);
    if (lock >= 0)
        flock(lock, mode);
}

// Takes all the GPU's memory, as a framework's allocator may, and gives `bytes` of it back.
void leave_only(size_t bytes) {
    void *spare = nullptr, *taken = nullptr;
    CHECK(cudaMalloc(&spare, bytes));
    for (size_t piece = size_t(1) << 34; piece >= 2 << 20; piece /= 2)
        while (cudaMalloc(&taken, piece) == cudaSuccess) {
        }
    cudaGetLastError();
    CHECK(cudaFree(spare));
}

bool have_hopper() {
    int major = 0;
    return cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0) == cudaSuccess &&
           major == 9;
}

} // namespace

void check_status(cudaError_t status, const char *call, const char *file, int line) {
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(status));
    exit(1);
}

void require(bool condition, const char *what) {
    if (condition)
        return;
    fprintf(stderr, "%s: not true: %s\n", current_case, what);
    exit(1);
}

Case::Case(const char *name, std::function<void()> run) {
    cases()[name] = std::move(run);
}

long option(const char *name, long fallback) {
    const auto found = options.find(name);
    return found == options.end() ? fallback : found->second;
}

int sm_count() {
    int count = 0;
    CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

void *driver_function(const char *name) {
    void *function = nullptr;
    CHECK(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
    require(function != nullptr, "the driver has the function");
    return function;
}

void expect(const char *what, uint64_t count) {
    printf("expect %s %s %" PRIu64 "\n", current_case, what, count);
}

void print_measured(int launch, const std::vector<uint64_t> &values) {
    printf("measured %s %d", current_case, launch);
    for (const uint64_t value : values)
        printf(" %" PRIu64, value);
    printf("\n");
}

void *device_zeros(size_t bytes) {
    void *data = nullptr;
    CHECK(cudaMalloc(&data, bytes));
    CHECK(cudaMemset(data, 0, bytes));
    return data;
}

void *device_random(size_t bytes, Values values, uint32_t seed) {
    void *data = device_zeros(bytes);
    const size_t value_bytes = values == Values::Fp8 ? 1 : values == Values::Bf16 ? 2 : 4;
    fill<<<HELPER_CTAS, HELPER_THREADS>>>(data, bytes / value_bytes, values, seed);
    CHECK(cudaDeviceSynchronize());
    return data;
}

void let_the_host_lead() {
    if (const long cycles = option("lead_cycles", 0))
        pause_for<<<1, 1>>>(cycles);
}

void run_launches(void *output, size_t bytes, const std::function<void(int)> &launch) {
    const int launches = option("launches", 4), burst = option("burst", 0);
    for (int index = 0; index < launches;) {
        if (index == 1) // The tracer learns from a kernel's first launch what later ones can omit.
            rest_until_quiet();
        if (index == option("alone_from", -1))
            lock_gpu(LOCK_EX);
        alarm(option("patience", 15));
        if (burst > 0)
            rest_until_quiet();
        else
            CHECK(cudaMemset(output, 0xff, bytes));
        CHECK(cudaDeviceSynchronize());
        let_the_host_lead();
        do
            launch(index++);
        while (burst > 0 && index % burst != 0);
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
        if (burst == 0 || index >= launches)
            print_hash(index - 1, output, bytes);
    }
    lock_gpu(LOCK_UN);
}

int main(int argc, char **argv) {
    std::vector<const char *> chosen;
    for (int i = 1; i < argc; i++) {
        if (const char *equals = strchr(argv[i], '='))
            options[std::string(argv[i], equals - argv[i])] = strtol(equals + 1, nullptr, 0);
        else
            chosen.push_back(argv[i]);
    }
    if (chosen.empty()) {
        for (const auto &known : cases())
            puts(known.first.c_str());
        return 0;
    }
    if (!have_hopper()) {
        fputs("this program needs a Hopper GPU\n", stderr);
        return SKIPPED;
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    signal(SIGALRM, give_up);
    if (const size_t mebibytes = option("leave_mib", 0))
        leave_only(mebibytes << 20);
    for (const char *name : chosen) {
        current_case = name;
        require(cases().count(name) == 1, "there is such a case");
        lock_gpu(LOCK_SH);
        cases()[name]();
    }
    return 0;
}
