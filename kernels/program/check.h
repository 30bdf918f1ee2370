// How the ladder's programs stop on an error.
#ifndef HT_KERNELS_CHECK_H
#define HT_KERNELS_CHECK_H

#include <cuda_runtime_api.h>

enum {
    HT_EXIT_FAILED = 1,
    HT_EXIT_USAGE = 2,
    HT_EXIT_NO_GPU = 77
};

#define HT_CUDA(call) ht_check_cuda((call), #call)

_Noreturn void ht_die(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
void ht_check_cuda(cudaError_t status, const char *what);
// The current GPU. Exits with HT_EXIT_NO_GPU unless it is a Hopper.
struct cudaDeviceProp ht_require_hopper(void);
// Parses an argument, or exits with a message that names `what`.
int ht_parse_count(const char *what, const char *text, int least, int most);

#endif
