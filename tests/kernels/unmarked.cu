// Rung 9 with its regions compiled away.
#define HOPPER_TRACE_DISABLE
#include "9_deferred_store.cuh"

namespace unmarked {

struct Variant : pipeline::Dense {};

__global__ void __launch_bounds__(pipeline::THREADS, 1) gemm(const __grid_constant__ Params p) {
    pipeline::run<Variant>(p);
}

} // namespace unmarked

extern "C" const ht_gemm_kernel ht_gemm_unmarked =
    pipeline::entry<unmarked::Variant, unmarked::gemm>("unmarked", "");
