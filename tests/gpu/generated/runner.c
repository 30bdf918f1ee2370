// gpu-generated STEM...: launches each kernel of STEM.cubin that STEM.launches lists, three times,
// and prints a hash of its output each time.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "generated/arguments.h"

enum {
    LAUNCHES = 3,
    PATIENCE_SECONDS = 30, // for a kernel's launches and its patching; the alarm ends the process
};

typedef struct launch {
    char name[64];
    unsigned ctas, threads, cluster, stages;
    int rounds;
} launch;

static uint32_t input[INPUT_WORDS], output[OUTPUT_WORDS];
static CUdeviceptr device_input, device_output;
static launch current;

static void check(CUresult result, const char *call) {
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "%s: error %d from %s\n", current.name, result, call);
        exit(1);
    }
}
#define CHECK(call) check(call, #call)

static CUtensorMap map_from_row(unsigned row) {
    CUtensorMap map;
    CHECK(cuTensorMapEncodeTiled(
        &map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, (uint32_t *)device_input + row * BOX_COLUMNS,
        (cuuint64_t[]){BOX_COLUMNS, INPUT_WORDS / BOX_COLUMNS - row},
        (cuuint64_t[]){sizeof(uint32_t) * BOX_COLUMNS}, (cuuint32_t[]){BOX_COLUMNS, BOX_ROWS},
        (cuuint32_t[]){1, 1}, 0, 0, 0, 0));
    return map;
}

static void set_variable(CUmodule module, const char *name, const void *value) {
    CUdeviceptr address;
    size_t size;
    CHECK(cuModuleGetGlobal(&address, &size, module, name));
    CHECK(cuMemcpyHtoD(address, value, size));
}

static void run(CUmodule module) {
    CUfunction kernel;
    unsigned shared_bytes = SHARED_HEAD_BYTES + current.stages * STAGE_BYTES;
    CHECK(cuModuleGetFunction(&kernel, module, current.name));
    CHECK(
        cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes));
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {current.cluster, 1, 1}};
    CUlaunchConfig config = {current.ctas, 1,    1,        current.threads,    1, 1,
                             shared_bytes, NULL, &cluster, current.cluster > 1};
    CUtensorMap map = map_from_row(0), constant_map = map_from_row(3);
    set_variable(module, "constant_map", &constant_map);
    for (unsigned i = 0; i < LAUNCHES; i++) {
        Arguments given = {(uint32_t *)device_input, (uint32_t *)device_output,
                           i == 1 ? (uint32_t *)device_input : NULL, current.rounds, 5 + 3 * i};
        set_variable(module, "constant_table", input + 100 * i + current.rounds);
        set_variable(module, "device_table", input + 200 * i + current.ctas);
        CHECK(cuMemsetD32(device_output, 0, OUTPUT_WORDS));
        CHECK(cuLaunchKernelEx(&config, kernel, (void *[]){&map, &given}, NULL));
        CHECK(cuMemcpyDtoH(output, device_output, sizeof output));
        printf("%s %u %016llx\n", current.name, i,
               (unsigned long long)ht_hash(output, sizeof output));
    }
}

static void run_module(const char *stem) {
    char path[4096];
    CUmodule module;
    snprintf(path, sizeof path, "%s.cubin", stem);
    CHECK(cuModuleLoad(&module, path));
    snprintf(path, sizeof path, "%s.launches", stem);
    FILE *list = fopen(path, "r");
    CHECK(list ? CUDA_SUCCESS : CUDA_ERROR_FILE_NOT_FOUND);
    while (fscanf(list, "%63s %u %u %u %u %d", current.name, &current.ctas, &current.threads,
                  &current.cluster, &current.stages, &current.rounds) == 6) {
        alarm(PATIENCE_SECONDS);
        run(module);
    }
    fclose(list);
}

int main(int count, char **words) {
    CUcontext context;
    setvbuf(stdout, NULL, _IOLBF, 0);
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    for (uint32_t i = 0; i < INPUT_WORDS; i++)
        input[i] = (uint32_t)ht_hash(&i, sizeof i) & FINITE_BITS;
    CHECK(cuMemAlloc(&device_input, sizeof input));
    CHECK(cuMemAlloc(&device_output, sizeof output));
    CHECK(cuMemcpyHtoD(device_input, input, sizeof input));
    for (int i = 1; i < count; i++)
        run_module(words[i]);
    alarm(0);
    return 0;
}
