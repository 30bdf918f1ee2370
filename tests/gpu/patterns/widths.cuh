// WGMMAs narrower than the ladder's.
#pragma once

#include "common/wgmma.cuh"

#define NAMES_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define NAMES_16 NAMES_8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define NAMES_32                                                                                   \
    NAMES_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES_64                                                                                   \
    NAMES_32 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"    \
             ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"

#define DEFINE_WGMMA(n, names, operands, add_operand, ...)                                         \
    DEVICE void wgmma_bf16(float(&d)[n / 2], uint64_t a, uint64_t b, bool add) {                   \
        asm volatile("{ .reg .pred add; setp.ne.b32 add, " add_operand ", 0;"                      \
                     "  wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16 {" names          \
                     "}, " operands ", add, 1, 1, 0, 0; }"                                         \
                     : __VA_ARGS__                                                                 \
                     : "l"(a), "l"(b), "r"(int{add}));                                             \
    }

DEFINE_WGMMA(16, NAMES_8, "%8, %9", "%10", VALUES_4(d, 0), VALUES_4(d, 4))
DEFINE_WGMMA(32, NAMES_16, "%16, %17", "%18", VALUES_16(d, 0))
DEFINE_WGMMA(64, NAMES_32, "%32, %33", "%34", VALUES_32(d, 0))
DEFINE_WGMMA(128, NAMES_64, "%64, %65", "%66", VALUES_32(d, 0), VALUES_32(d, 32))
