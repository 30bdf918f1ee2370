// Rung 9 itself. Its pipeline is in the header, where the variants can share it.
#include "9_deferred_store.cuh"

namespace deferred_store {

__global__ void __launch_bounds__(pipeline::THREADS, 1) gemm(const __grid_constant__ Params p) {
    pipeline::run<pipeline::Dense>(p);
}

} // namespace deferred_store

const ht_gemm_kernel ht_gemm_deferred_store =
    pipeline::entry<pipeline::Dense, deferred_store::gemm>(
        "deferred-store", "rung 9: a tile is stored during the next one's math");
