// The activation of the fused kernel and of the example that runs it apart.
#pragma once

#include "common/ptx.cuh"

// GELU in its tanh form.
DEVICE float gelu(float x) {
    const float half = 0.5f * x;
    return half + half * fast_tanh(x * (0.7978845608f + 0.0356774081f * x * x));
}
