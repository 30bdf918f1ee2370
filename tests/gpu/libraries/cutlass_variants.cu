// The configurations that tests/bench/pairs compares, beside those of cutlass.cu.
#include "libraries/cutlass_gemm.cuh"

namespace {

template <int Rows, int Columns>
using Tile = cute::Shape<cute::Int<Rows>, cute::Int<Columns>, cute::_64>;

template <int Columns, int ClusterRows, int Stages = 0, class Scheduler = void,
          class Epilogue = cutlass::epilogue::TmaWarpSpecializedCooperative>
using Cooperative =
    CutlassGemm<Tile<128, Columns>, cutlass::gemm::KernelTmaWarpSpecializedCooperative, Epilogue,
                ClusterRows, Stages, Scheduler>;

template <int Rows, int ClusterRows>
using PingPong = CutlassGemm<Tile<Rows, 256>, cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                             cutlass::epilogue::TmaWarpSpecialized, ClusterRows>;

Case cases[] = {
    {"two_stages", Cooperative<256, 2, 2>::run},
    {"three_stages", Cooperative<256, 2, 3>::run},
    {"no_cluster", Cooperative<256, 1>::run},
    {"half_tile", Cooperative<128, 2>::run},
    {"stream_k", Cooperative<256, 2, 0, cutlass::gemm::StreamKScheduler>::run},
    {"direct_store", Cooperative<256, 2, 0, void, cutlass::epilogue::NoSmemWarpSpecialized>::run},
    {"pingpong_no_cluster", PingPong<64, 1>::run},
    {"pingpong_large_tile", PingPong<128, 2>::run}, // 256 sums a thread
};

} // namespace
