#include "libraries/cutlass_gemm.cuh"

using Gemm = CutlassGemm<cute::Shape<cute::_128, cute::_256, cute::_64>,
                         cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                         cutlass::epilogue::TmaWarpSpecializedCooperative>;

static Case cooperative("cooperative", Gemm::run);
