// Module state that a twin cannot share. These kernels never run.
__constant__ float table[8];

extern "C" __global__ void takes_nothing(float *out) {
    *out = table[1];
}

#ifdef __CUDACC_DEBUG__
// Under -G it is compiled separately.
__device__ __noinline__ const float *either(const float *other) {
    return other ? other : table;
}

extern "C" __global__ void calls_for_a_table(float *out) {
    *out = *either(out);
}
#else
extern "C" __global__ void takes_a_kernel(void **out) {
    *out = reinterpret_cast<void *>(takes_nothing);
}
#endif
