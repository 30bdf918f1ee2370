// A loop of one kind of mma.sync for each case, to set its tensor cycles against the counter.
#include "common/ptx.cuh"
#include "support/harness.cuh"

namespace {

constexpr int CTAS = 264, THREADS = 128, TURNS = 500, CHAINS = 4;

// %0 to %3 are the sum, and %4 to %7 serve as both A and B. %8 says where a sparse A has values.
#define RATE_CASE(name, Sum, type, text)                                                           \
    __global__ void name(const uint4 *input, Sum *out) {                                           \
        const uint4 in = input[threadIdx.x];                                                       \
        Sum sums[CHAINS][4] = {{0}, {1}, {2}, {3}};                                                \
        _Pragma("unroll 1") for (int turn = 0; turn < TURNS;                                       \
                                 turn++) for (auto &sum :                                          \
                                              sums) asm volatile(text ";" : type(sum[0]),          \
                                                                 type(sum[1]), type(sum[2]),       \
                                                                 type(sum[3]) : "r"(in.x),         \
                                                                 "r"(in.y), "r"(in.z), "r"(in.w),  \
                                                                 "r"(0x44444444));                 \
        out[blockIdx.x * THREADS + threadIdx.x] =                                                  \
            sums[0][0] + sums[1][1] + sums[2][0] + sums[3][1];                                     \
    }                                                                                              \
    Case name##_case(#name, [] { run(name); })

template <class Sum>
void run(void (*kernel)(const uint4 *, Sum *)) {
    auto *input = static_cast<uint4 *>(device_random(THREADS * sizeof(uint4), Values::Bf16, 1));
    auto *out = static_cast<Sum *>(device_zeros(CTAS * THREADS * sizeof(Sum)));
    expect("mma_run", CTAS * THREADS / 32 * TURNS);
    run_launches(out, CTAS * THREADS * sizeof(Sum),
                 [&](int) { kernel<<<CTAS, THREADS>>>(input, out); });
}

#define FOUR "{%0, %1, %2, %3}"
#define FACTORS "{%4, %5, %6, %7}"

RATE_CASE(rate_shallow, float, "+f",
          "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 " FOUR ", {%4, %5}, {%6}, " FOUR);
RATE_CASE(rate_tf32, float, "+f",
          "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 " FOUR ", " FACTORS
          ", {%4, %5}, " FOUR);
RATE_CASE(rate_sparse, float, "+f",
          "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32 " FOUR
          ", " FACTORS ", " FACTORS ", " FOUR ", %8, 0");
RATE_CASE(rate_short, int, "+r",
          "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%4}, {%5}, {%0, %1}");

} // namespace
