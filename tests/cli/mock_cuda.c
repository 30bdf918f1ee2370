// A mock of libcuda.so.1 and libcupti, with just what `doctor` calls. MOCK_* variables steer it.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC visibility push(default)

static int setting(const char *name, int otherwise) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

int cuDriverGetVersion(int *version) {
    *version = setting("MOCK_DRIVER", 13000);
    return 0;
}

int cuInit(unsigned flags) {
    (void)flags;
    if (setting("MOCK_CRASH", 0))
        abort();
    return setting("MOCK_INIT", 0);
}

int cuGetErrorName(int status, const char **name) {
    (void)status;
    *name = "CUDA_ERROR_MOCK";
    return 0;
}

int cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, (size_t)size, "Mock GPU %d", device);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    (void)device;
    *value = attribute == 75 ? setting("MOCK_MAJOR", 9) : attribute == 16 ? 132 : 0;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    (void)device;
    *context = context;
    return 0;
}

int cuCtxSetCurrent(void *context) {
    return !context;
}

int cuptiGetVersion(uint32_t *version) {
    *version = (uint32_t)setting("MOCK_CUPTI", 130001);
    return 0;
}

int cuptiProfilerInitialize(void *parameters) {
    return !parameters;
}

int cuptiProfilerGetCounterAvailability(void *parameters) {
    return parameters ? setting("MOCK_COUNTERS", 0) : 1;
}
