// Small kernels for `inspect` to find. They are never run.
#include <cuda/ptx>

template <int Bytes>
__global__ void loader(const char *source, char *out) {
    __shared__ alignas(16) char tile[Bytes];
    __shared__ uint64_t full;
    if (threadIdx.x == 0) {
        cuda::ptx::mbarrier_init(&full, 1);
        cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta,
                                             cuda::ptx::space_shared, &full, Bytes);
        cuda::ptx::cp_async_bulk(cuda::ptx::space_cluster, cuda::ptx::space_global, tile, source,
                                 Bytes, &full);
    }
    __syncthreads();
    while (!cuda::ptx::mbarrier_try_wait_parity(&full, 0)) { // the wait
    }
    out[threadIdx.x] = tile[threadIdx.x];
}

template __global__ void loader<256>(const char *, char *);
template __global__ void loader<512>(const char *, char *);
