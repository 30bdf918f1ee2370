#include "libraries/cutlass_gemm.cuh"

using Gemm = CutlassGemm<cute::Shape<cute::_64, cute::_256, cute::_64>,
                         cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                         cutlass::epilogue::TmaWarpSpecialized>;

static Case pingpong("pingpong", Gemm::run);
