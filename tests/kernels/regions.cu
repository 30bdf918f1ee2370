// Every place where a region may stand. test_regions.py compiles this in several ways.
#include "hopper_trace.h"

template <int Factor>
__device__ __forceinline__ float scaled(float x) {
    HOPPER_TRACE_SCOPE("in a template");
    if (x < 0)
        return 0;
    return x * Factor;
}

__host__ __device__ inline float shifted(float x) {
    HOPPER_TRACE_BEGIN("größer");
    x += 1;
    HOPPER_TRACE_END("größer");
    return x;
}

extern "C" __global__ void marked(float *values) {
    HOPPER_TRACE_SCOPE("outer");
    const auto store = [&](float x) {
        HOPPER_TRACE_SCOPE("in a lambda");
        values[threadIdx.x] = x;
    };
    store(shifted(scaled<3>(values[threadIdx.x])));
}
