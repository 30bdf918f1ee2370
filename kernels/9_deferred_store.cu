// Rung 9: deferred stores. The pipeline is in common/pipeline.cuh, because the variants share it.
#include "common/pipeline.cuh"

namespace deferred_store {

__global__ void __launch_bounds__(pipeline::THREADS, 1) gemm(const __grid_constant__ Params p) {
    pipeline::run<pipeline::Dense>(p);
}

} // namespace deferred_store

const ht_gemm_kernel ht_gemm_deferred_store =
    pipeline::entry<pipeline::Dense, deferred_store::gemm>(
        "deferred-store", "rung 9: a tile is stored during the next one's math");
