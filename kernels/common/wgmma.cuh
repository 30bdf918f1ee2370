// WGMMA: the four warps of a warpgroup add A[64][k] x B[n][k]^T, read from shared memory, to a
// 64 x n accumulator spread over their registers. One takes the SM's tensor cores n / 2 cycles.
#pragma once

#include "common/ptx.cuh"

// Warp w of the warpgroup holds rows 16w to 16w + 15. In it, values 4j and 4j + 1 of lane i are
// row i / 4, columns 8j + 2(i % 4) and the next; values 4j + 2 and 4j + 3 lie eight rows lower.
using Accumulator = float[128];      // n = 256
using NarrowAccumulator = float[96]; // n = 192

// Describes rows of 128 bytes, swizzled as TMA leaves them, in groups of eight.
DEVICE uint64_t describe(const void *rows) {
    constexpr uint64_t SWIZZLE_128_BYTES = 1ull << 62, GROUP_STRIDE = (1024ull >> 4) << 32;
    return SWIZZLE_128_BYTES | GROUP_STRIDE | (shared_address(rows) & 0x3ffff) >> 4;
}

// The same rows, `bytes` further along.
DEVICE uint64_t skip_bytes(uint64_t descriptor, int bytes) {
    return descriptor + (bytes >> 4);
}

DEVICE void wgmma_fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

DEVICE void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

#define NAMES_96                                                                                   \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                       \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "             \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "             \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, "             \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "             \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define NAMES_128                                                                                  \
    NAMES_96 ", "                                                                                  \
             "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, "                      \
             "%107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "                  \
             "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define VALUES_4(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define VALUES_16(d, i) VALUES_4(d, i), VALUES_4(d, i + 4), VALUES_4(d, i + 8), VALUES_4(d, i + 12)
#define VALUES_32(d, i) VALUES_16(d, i), VALUES_16(d, i + 16)
#define VALUES_96(d) VALUES_32(d, 0), VALUES_32(d, 32), VALUES_32(d, 64)
#define VALUES_128(d) VALUES_96(d), VALUES_32(d, 96)

// Waits for every committed WGMMA. Naming the accumulator keeps its uses after the wait.
DEVICE void wgmma_wait(Accumulator &d) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" : VALUES_128(d) : : "memory");
}

DEVICE void wgmma_wait(NarrowAccumulator &d, NarrowAccumulator &e) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" : VALUES_96(d), VALUES_96(e) : : "memory");
}

DEVICE void wgmma_wait_all_but_newest() {
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

// k = 16. Unless `add` is set, the accumulator's old contents are dropped.
DEVICE void wgmma_bf16(Accumulator &d, uint64_t a, uint64_t b, bool add) {
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %130, 0;"
                 "  wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {" NAMES_128
                 "}, %128, %129, add, 1, 1, 0, 0; }"
                 : VALUES_128(d)
                 : "l"(a), "l"(b), "r"(int{add}));
}

DEVICE void wgmma_bf16(NarrowAccumulator &d, uint64_t a, uint64_t b, bool add) {
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %98, 0;"
                 "  wgmma.mma_async.sync.aligned.m64n192k16.f32.bf16.bf16 {" NAMES_96
                 "}, %96, %97, add, 1, 1, 0, 0; }"
                 : VALUES_96(d)
                 : "l"(a), "l"(b), "r"(int{add}));
}

// k = 32.
DEVICE void wgmma_e4m3(Accumulator &d, uint64_t a, uint64_t b, bool add) {
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %130, 0;"
                 "  wgmma.mma_async.sync.aligned.m64n256k32.f32.e4m3.e4m3 {" NAMES_128
                 "}, %128, %129, add, 1, 1; }"
                 : VALUES_128(d)
                 : "l"(a), "l"(b), "r"(int{add}));
}

// k = 32, of which a row of A holds 16. Of every four lanes, pair `Pair` says which, in `places`.
template <int Pair>
DEVICE void wgmma_sparse_bf16(Accumulator &d, uint64_t a, uint64_t b, uint32_t places, bool add) {
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %130, 0;"
                 "  wgmma.mma_async.sp.sync.aligned.m64n256k32.f32.bf16.bf16 {" NAMES_128
                 "}, %128, %129, %131, %132, add, 1, 1, 0, 0; }"
                 : VALUES_128(d)
                 : "l"(a), "l"(b), "r"(int{add}), "r"(places), "n"(Pair));
}
