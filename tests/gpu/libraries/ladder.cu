// The bundled GEMMs, under the harness that hashes each launch and paces the benchmark.
#include "gemm.h"
#include "support/harness.cuh"

static void run_gemm(const ht_gemm_kernel &kernel) {
    ht_gemm gemm{int(option("m", 4096)), int(option("n", 4096)), int(option("k", 4096))};
    const Values values = kernel.type == HT_GEMM_FP8 ? Values::Fp8 : Values::Bf16;
    const size_t value_bytes = kernel.type == HT_GEMM_FP8 ? 1 : 2;
    const size_t out_bytes = size_t(2) * gemm.m * gemm.n;
    gemm.a = device_random(value_bytes * gemm.m * gemm.k, values, 1);
    gemm.b = device_random(value_bytes * gemm.n * gemm.k, values, 2);
    gemm.c = device_zeros(out_bytes);
    gemm.bias = static_cast<float *>(device_zeros(sizeof(float) * gemm.n));
    gemm.scale = 1;
    gemm.stages = option("stages", 0);
    gemm.workspace = device_zeros(HT_GEMM_WORKSPACE_BYTES);
    // The ping-pong rung's tiles overhang a matrix of this size.
    expect(&kernel == &ht_gemm_ping_pong ? "least_flops" : "flops",
           2ULL * gemm.m * gemm.n * gemm.k);
    run_launches(gemm.c, out_bytes, [&](int) { CHECK(kernel.launch(&gemm)); });
}

#define RUNG(name) Case(#name, [] { run_gemm(ht_gemm_##name); })

static Case rungs[] = {RUNG(no_overlap), RUNG(ring),      RUNG(specialized),
                       RUNG(persistent), RUNG(multicast), RUNG(async_epilogue),
                       RUNG(ping_pong),  RUNG(stream_k),  RUNG(deferred_store),
                       RUNG(fp8),        RUNG(fused)};
