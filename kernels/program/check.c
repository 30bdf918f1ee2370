#include "program/check.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void ht_die(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

void ht_check_cuda(cudaError_t status, const char *what) {
    if (status != cudaSuccess)
        ht_die(HT_EXIT_FAILED, "%s: %s", what, cudaGetErrorString(status));
}

struct cudaDeviceProp ht_require_hopper(void) {
    struct cudaDeviceProp gpu;
    cudaError_t status = cudaGetDeviceProperties(&gpu, 0);
    if (status != cudaSuccess)
        ht_die(HT_EXIT_NO_GPU, "no usable GPU (%s); these kernels need a Hopper, such as an H100",
               cudaGetErrorString(status));
    if (gpu.major != 9)
        ht_die(HT_EXIT_NO_GPU, "%s is not a Hopper GPU; choose one with CUDA_VISIBLE_DEVICES",
               gpu.name);
    return gpu;
}

int ht_parse_count(const char *what, const char *text, int least, int most) {
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < least || value > most)
        ht_die(HT_EXIT_USAGE, "%s takes a whole number from %d to %d, not '%s'", what, least, most,
               text);
    return (int)value;
}
