// Real cubins for the mock driver to hand out. They are surveyed, never run.
#include <stdint.h>

static __device__ __forceinline__ void bulk_store(void *to) {
    __shared__ __align__(16) uint32_t tile[64];
    tile[threadIdx.x] = VARIANT;
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(to),
                 "r"((uint32_t)__cvta_generic_to_shared(tile))
                 : "memory");
}

extern "C" __global__ void first(void *job, int steps) {
    bulk_store((char *)job + steps);
}

#if VARIANT != 2
extern "C" __global__ void second(void *job, int steps) {
    bulk_store((char *)job - steps);
}
#endif

extern "C" __global__ void plain(int *job, int steps) {
    *job = steps;
}

struct Padded {
    char flag;
    int *out;
    int unused, count, table[32];
};

extern "C" __global__ void padded(Padded in) {
    *in.out = in.flag + in.count + in.table[threadIdx.x];
}
