// A stock CUTLASS 3 GEMM, as its collective builders make it.
#pragma once

#include "support/harness.cuh"

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

// With no FixedStages, the ring has as many as fit.
template <class Tile, class MainSchedule, class EpilogueSchedule, int ClusterRows = 2,
          int FixedStages = 0, class TileScheduler = void>
struct CutlassGemm {
    using Input = cutlass::bfloat16_t;
    using Output = cutlass::bfloat16_t;
    using Rows = cutlass::layout::RowMajor;
    using Columns = cutlass::layout::ColumnMajor;
    using Cluster = cute::Shape<cute::Int<ClusterRows>, cute::_1, cute::_1>;
    static constexpr int alignment = 16 / sizeof(Input);

    using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
        cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
        cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, Rows, 8, Output, Rows,
        8, EpilogueSchedule>::CollectiveOp;
    using Stages = std::conditional_t<
        FixedStages == 0,
        cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
        cutlass::gemm::collective::StageCount<FixedStages>>;
    using MainLoop = typename cutlass::gemm::collective::CollectiveBuilder<
        cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Input, Rows, alignment, Input, Columns,
        alignment, float, Tile, Cluster, Stages, MainSchedule>::CollectiveOp;
    using Kernel = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, MainLoop,
                                                        Epilogue, TileScheduler>;
    using Adapter = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

    static void run() {
        const int m = option("m", 4096), n = option("n", 4096), k = option("k", 4096);
        auto *a = static_cast<Input *>(device_random(sizeof(Input) * m * k, Values::Bf16, 1));
        auto *b = static_cast<Input *>(device_random(sizeof(Input) * n * k, Values::Bf16, 2));
        auto *d = static_cast<Output *>(device_zeros(sizeof(Output) * m * n));
        const auto along_k = cute::make_stride(int64_t(k), cute::_1{}, int64_t(0));
        const auto along_n = cute::make_stride(int64_t(n), cute::_1{}, int64_t(0));

        typename Adapter::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                                              {m, n, k},
                                              {a, along_k, b, along_k},
                                              {{1.0f, 0.0f}, nullptr, along_n, d, along_n}};
        arguments.hw_info.sm_count = sm_count();
        Adapter gemm;
        void *workspace = device_zeros(Adapter::get_workspace_size(arguments) + 16);
        const auto initialize = [&] {
            require(gemm.initialize(arguments, workspace) == cutlass::Status::kSuccess,
                    "CUTLASS accepts the problem");
        };
        initialize();
        const uint64_t steps = uint64_t(m) * n * k / cute::size(Tile{});
        expect("tma_load", 2 * steps);
        expect("flops", 2ULL * m * n * k);
        expect("stages", MainLoop::DispatchPolicy::Stages);
        run_launches(d, sizeof(Output) * m * n, [&](int) {
            if (!std::is_void_v<TileScheduler>) // Stream-K needs its workspace cleared.
                initialize();
            require(gemm.run() == cutlass::Status::kSuccess, "CUTLASS launches");
        });
    }
};

using CutlassCooperative = CutlassGemm<cute::Shape<cute::_128, cute::_256, cute::_64>,
                                       cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                                       cutlass::epilogue::TmaWarpSpecializedCooperative>;
using CutlassPingPong = CutlassGemm<cute::Shape<cute::_64, cute::_256, cute::_64>,
                                    cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                                    cutlass::epilogue::TmaWarpSpecialized>;
