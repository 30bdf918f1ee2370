// Whatever the mock does not model fails: these are weak, so a real definition replaces one.
#include "inject/host/cuda_api.h"

#define QUOTE(name) #name
#define ABSENT(name)                                                                               \
    __attribute__((weak, visibility("default"))) int absent_##name(void) __asm__(QUOTE(name));     \
    int absent_##name(void) {                                                                      \
        return CUDA_ERROR_NOT_SUPPORTED;                                                           \
    }

HT_DRIVER_FUNCTIONS(ABSENT)
HT_CUPTI_FUNCTIONS(ABSENT)
HT_COUNTER_FUNCTIONS(ABSENT)
