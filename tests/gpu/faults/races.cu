// Mistakes outside a ring of stages. `stage_out` writes two buffers in turn and sends each off with
// a bulk store. `meet` is a barrier over the whole grid. In `go_ahead`, a second loader waits for a
// signal from the first, which leaves without giving it if its CTA has no work. The waits of
// `impatient` trap when they time out. In `read_peer`, one CTA of a pair reads the other's buffer.
#include "faults/plan.cuh"

namespace {

constexpr int THREADS = 128, BUFFERS = 2, BUFFER_BYTES = 4 * THREADS;
constexpr int WHOLE_SM_BYTES = 200 << 10;

DEVICE void bulk_store(void *to, const void *from, int bytes) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                 :
                 : "l"(to), "r"(shared_address(from)), "r"(bytes)
                 : "memory");
}

template <bool Fenced>
__global__ void __launch_bounds__(THREADS) stage_out(const __grid_constant__ Plan plan) {
    __shared__ alignas(128) uint32_t buffers[BUFFERS][THREADS];
    const Mistake mistake = plan.mistake_here();
#pragma unroll 1
    for (int step = 0; step < plan.tiles * plan.steps; step++) {
        uint32_t *buffer = buffers[step % BUFFERS];
        if (threadIdx.x == 0 && mistake == LAX_STORE_WAIT)
            tma_store_wait<BUFFERS>();
        else if (threadIdx.x == 0 && mistake != NO_STORE_WAIT)
            tma_store_wait<BUFFERS - 1>();
        __syncthreads();
        buffer[threadIdx.x] = plan.input[step * THREADS + threadIdx.x];
        if (Fenced)
            fence_async_proxy();
        __syncthreads();
        if (threadIdx.x == 0) {
            bulk_store(plan.output + (blockIdx.x * BUFFERS + step % BUFFERS) * THREADS, buffer,
                       BUFFER_BYTES);
            tma_store_commit();
        }
    }
    if (threadIdx.x == 0)
        tma_store_wait<0>();
}

__global__ void __launch_bounds__(THREADS)
    meet(const __grid_constant__ Plan plan, uint32_t *count) {
    const uint64_t deadline = global_timer() + plan.patience_ns;
    __shared__ alignas(128) uint32_t buffer[THREADS];
    buffer[threadIdx.x] = plan.input[threadIdx.x];
    fence_async_proxy();
    __syncthreads();
    if (threadIdx.x == 0) {
        bulk_store(plan.output + blockIdx.x * THREADS, buffer, BUFFER_BYTES);
        tma_store_commit();
        tma_store_wait<0>();
        atomicAdd(count, 1);
        while (load_acquire(count) < gridDim.x && global_timer() < deadline) {
        }
    }
    __syncthreads();
    plan.output[(gridDim.x + blockIdx.x) * THREADS + threadIdx.x] = 1;
}

__global__ void __launch_bounds__(THREADS) go_ahead(const __grid_constant__ Plan plan) {
    __shared__ alignas(128) uint32_t buffers[BUFFERS][THREADS];
    __shared__ Barrier full[BUFFERS], go;
    const uint64_t deadline = global_timer() + plan.patience_ns;
    const bool has_work = plan.mistake_here() != NO_GO_AHEAD;
    const int warp = warp_index();
    if (threadIdx.x == 0) {
        for (Barrier *barrier : {&full[0], &full[1], &go})
            barrier_init(*barrier, 1);
        fence_async_proxy();
    }
    __syncthreads();
    if (lane_index() != 0 || warp >= BUFFERS || (warp == 0 && !has_work))
        return;
    if (warp == 1 && !wait_until(go, 0, deadline))
        return;
    barrier_arrive_expect(full[warp], BUFFER_BYTES);
    bulk_load(buffers[warp], plan.input, BUFFER_BYTES, full[warp]);
    if (warp == 0)
        barrier_arrive(go);
    wait_until(full[warp], 0, deadline);
    plan.output[blockIdx.x * BUFFERS + warp] = buffers[warp][0];
}

__global__ void __launch_bounds__(THREADS) impatient(const __grid_constant__ Plan plan) {
    __shared__ alignas(128) uint32_t buffer[THREADS];
    __shared__ Barrier full;
    const uint64_t deadline = global_timer() + plan.patience_ns;
    const bool skips = plan.mistake_here() == SKIP_LOAD;
    if (threadIdx.x == 0) {
        barrier_init(full, 1);
        fence_async_proxy();
    }
#pragma unroll 1
    for (int step = 0; step < plan.steps; step++) {
        __syncthreads();
        if (threadIdx.x == 0) {
            barrier_arrive_expect(full, BUFFER_BYTES);
            if (!(skips && step == plan.bad_step))
                bulk_load(buffer, plan.input, BUFFER_BYTES, full);
        }
        __syncwarp();
        if (!wait_until(full, step % 2, deadline))
            __trap();
        plan.output[blockIdx.x * THREADS + threadIdx.x] = buffer[threadIdx.x];
    }
}

template <bool Stays>
__global__ void __launch_bounds__(THREADS) __cluster_dims__(2)
    read_peer(const __grid_constant__ Plan plan) {
    __shared__ alignas(128) uint32_t buffer[THREADS];
    __shared__ Barrier full;
    if (threadIdx.x == 0) {
        barrier_init(full, 1);
        fence_async_proxy();
        barrier_arrive_expect(full, BUFFER_BYTES);
        bulk_load(buffer, plan.input, BUFFER_BYTES, full);
    }
    __syncthreads();
    barrier_wait(full, 0);
    cluster_sync();
    if (cluster_rank() == 1) {
        busy_for_ns(50000);
        uint32_t word;
        asm volatile("{ .reg .u32 peers; mapa.shared::cluster.u32 peers, %1, 0;"
                     "  ld.shared::cluster.u32 %0, [peers]; }"
                     : "=r"(word)
                     : "r"(shared_address(&buffer[threadIdx.x]))
                     : "memory");
        plan.output[blockIdx.x * THREADS + threadIdx.x] = word;
    }
    if (Stays)
        cluster_sync();
}

Case planted(const char *name, void (*kernel)(Plan), Mistake mistake) {
    return Case(name, [=] {
        run_plan(mistake, [=](const Plan &plan, int ctas, cudaStream_t stream) {
            kernel<<<ctas, THREADS, 0, stream>>>(plan);
        });
    });
}

// One CTA fits on an SM, so `ctas` says whether all are resident.
void run_meet() {
    CHECK(cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, WHOLE_SM_BYTES));
    auto *count = static_cast<uint32_t *>(device_zeros(sizeof(uint32_t)));
    run_plan(NONE, [=](const Plan &plan, int ctas, cudaStream_t stream) {
        CHECK(cudaMemsetAsync(count, 0, sizeof *count, stream));
        meet<<<ctas, THREADS, WHOLE_SM_BYTES, stream>>>(plan, count);
    });
}

const Case CASES[] = {
    planted("store_healthy", stage_out<true>, NONE),
    planted("store_no_fence", stage_out<false>, NONE),
    planted("store_no_wait", stage_out<true>, NO_STORE_WAIT),
    planted("store_lax_wait", stage_out<true>, LAX_STORE_WAIT),
    planted("go_ahead_healthy", go_ahead, NONE),
    planted("go_ahead_missing", go_ahead, NO_GO_AHEAD),
    planted("trap_skip_load", impatient, SKIP_LOAD),
    planted("peer_stays", read_peer<true>, NONE),
    planted("peer_leaves", read_peer<false>, NONE),
    Case("meet", run_meet),
};

} // namespace
