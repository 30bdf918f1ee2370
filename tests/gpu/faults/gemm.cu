// A warp-specialized GEMM loop: a producer warpgroup, tensor loads, two consumers with a WGMMA in
// flight, one arrival for each warp. In a pair of CTAs, each multicasts half of B.
#include "common/wgmma.cuh"
#include "faults/plan.cuh"

#include <cudaTypedefs.h>

namespace {

constexpr int THREADS = 384, CONSUMER_WARPS = 8;
constexpr int ROW_BYTES = 128, BOX_ROWS = 128, BOX_BYTES = BOX_ROWS * ROW_BYTES;
constexpr int EPILOGUE_BARRIER = 1, PRODUCER_BARRIER = 2;

struct Stage {
    char a[BOX_BYTES], b[2][BOX_BYTES];
};

struct Shared {
    Stage stages[STAGES];
    Ring ring;
};

struct Cta {
    Shared &shared;
    const Plan &plan;
    Mistake mistake;
    uint64_t deadline;
};

template <bool Pair>
DEVICE void produce(const Cta &cta, const CUtensorMap &map) {
    Ring &ring = cta.shared.ring;
    const int total = cta.plan.tiles * cta.plan.steps - (cta.mistake == FEWER_STEPS ? 2 : 0);
    const uint32_t flip = cta.mistake != PRODUCER_PARITY && cta.mistake != PRIMED;
    Position at;
#pragma unroll 1
    for (int step = 0; step < total; step++, at.advance()) {
        if (cta.mistake == RESET_PARITY && step % cta.plan.steps == 0)
            at = {};
        if (!wait_until(ring.empty[at.stage], at.parity ^ flip, cta.deadline))
            return;
        const Mistake now = step == cta.plan.bad_step ? cta.mistake : NONE;
        const int error = now == EXPECT_MORE ? 128 : now == EXPECT_LESS ? -BOX_BYTES : 0;
        Stage &stage = cta.shared.stages[at.stage];
        Barrier &full = ring.full[at.stage];
        barrier_arrive_expect(full, sizeof(Stage) + error);
        if (now != SKIP_LOAD)
            tma_load(stage.a, map, step % 32 * BOX_ROWS, 0, full);
        if (Pair) {
            tma_multicast(stage.b[cluster_rank()], map, cluster_rank() * BOX_ROWS, 0, full);
        } else {
            tma_load(stage.b[0], map, 0, 0, full);
            tma_load(stage.b[1], map, BOX_ROWS, 0, full);
        }
    }
}

template <bool Pair>
DEVICE void release(const Cta &cta, int stage) {
    Barrier &empty = cta.shared.ring.empty[stage];
    if (Pair && cta.mistake != LOCAL_RELEASE) {
        if (lane_index() < 2)
            barrier_arrive_at(empty, lane_index());
    } else if (lane_index() == 0) {
        barrier_arrive(empty);
    }
}

DEVICE void multiply(Accumulator &sum, const Stage &stage, int group, bool add) {
    const uint64_t a = describe(stage.a + group * BOX_BYTES / 2), b = describe(stage.b);
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < 4; k++)
        wgmma_bf16(sum, skip_bytes(a, 32 * k), skip_bytes(b, 32 * k), add || k);
    wgmma_commit();
}

template <bool Pair>
DEVICE void consume(const Cta &cta, int group) {
    Ring &ring = cta.shared.ring;
    const Plan &plan = cta.plan;
    Accumulator sum = {};
    Position at;
    at.parity = cta.mistake == CONSUMER_PARITY;
    for (int stage = 0; cta.mistake == PRIMED && stage < STAGES; stage++)
        release<Pair>(cta, stage);
    bool alive = true;
#pragma unroll 1
    for (int tile = 0; tile < plan.tiles && alive; tile++) {
        const bool is_short = Pair && cta.mistake == FEWER_STEPS && tile == plan.tiles - 1;
        if (cta.mistake == RESET_PARITY)
            at = {};
        int held = -1;
#pragma unroll 1
        for (int step = 0; step < plan.steps - 2 * is_short; step++, at.advance()) {
            alive = wait_until(ring.full[at.stage], at.parity, cta.deadline);
            if (!alive)
                break;
            if (cta.mistake == EARLY_RELEASE)
                release<Pair>(cta, at.stage);
            multiply(sum, cta.shared.stages[at.stage], group, step > 0);
            wgmma_wait_all_but_newest();
            const bool skips = cta.mistake == SKIP_RELEASE && group == 1 &&
                               tile * plan.steps + step - 1 == plan.bad_step;
            if (held >= 0 && !skips)
                release<Pair>(cta, held);
            held = cta.mistake == EARLY_RELEASE ? -1 : at.stage;
        }
        wgmma_wait(sum);
        if (alive && held >= 0)
            release<Pair>(cta, held);
        if (cta.mistake == NAMED_COUNT && tile == 0)
            named_barrier_sync(EPILOGUE_BARRIER, THREADS);
    }
    float total = 0;
    for (const float value : sum)
        total += value;
    plan.output[blockIdx.x * THREADS + threadIdx.x] = __float_as_uint(total);
}

template <bool Pair, int ConsumerRegisters>
__global__ void __launch_bounds__(THREADS, 1) __cluster_dims__(Pair ? 2 : 1)
    gemm(const __grid_constant__ CUtensorMap map, const __grid_constant__ Plan plan) {
    extern __shared__ __align__(1024) char memory[];
    const Cta cta{*reinterpret_cast<Shared *>(memory), plan, plan.mistake_here(),
                  global_timer() + plan.patience_ns};
    const int warp = warp_index(), releases = (Pair ? 2 : 1) * CONSUMER_WARPS;
    if (threadIdx.x == 0)
        cta.shared.ring.init(cta.mistake == COUNT_HIGH  ? releases + 4
                             : cta.mistake == COUNT_LOW ? releases / 2
                                                        : releases);
    __syncthreads();
    if (Pair)
        cluster_sync();
    if (warp < 4) {
        shrink_registers<40>();
        if (warp == 0 && elect_one())
            produce<Pair>(cta, map);
        __syncwarp();
        // Once the producer has given up, its warpgroup frees those who cannot.
        named_barrier_sync(PRODUCER_BARRIER, 128);
        if (cta.mistake == NAMED_COUNT)
            named_barrier_arrive(EPILOGUE_BARRIER, THREADS);
        if (ConsumerRegisters > 232)
            shrink_registers<24>();
    } else {
        grow_registers<ConsumerRegisters>();
        consume<Pair>(cta, warp / 4 - 1);
    }
    let_loads_land();
    if (Pair)
        cluster_sync();
}

CUtensorMap map_of(const void *data) {
    static const auto encode = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(
        driver_function("cuTensorMapEncodeTiled"));
    const cuuint64_t size[] = {ROW_BYTES / 2, INPUT_BYTES / ROW_BYTES}, pitch[] = {ROW_BYTES};
    const cuuint32_t box[] = {ROW_BYTES / 2, BOX_ROWS}, strides[] = {1, 1};
    CUtensorMap map;
    require(!encode(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, const_cast<void *>(data), size,
                    pitch, box, strides, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                    CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
            "the driver accepts the tensor map");
    return map;
}

template <bool Pair, int ConsumerRegisters = 232>
Case planted(const char *name, Mistake mistake) {
    return Case(name, [mistake] {
        const auto kernel = gemm<Pair, ConsumerRegisters>;
        CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   sizeof(Shared)));
        run_plan(mistake, [kernel](const Plan &plan, int ctas, cudaStream_t stream) {
            kernel<<<ctas, THREADS, sizeof(Shared), stream>>>(map_of(plan.input), plan);
        });
    });
}

const Case CASES[] = {
    planted<false>("gemm_healthy", NONE),
    planted<false>("gemm_primed", PRIMED),
    planted<false>("gemm_expect_more", EXPECT_MORE),
    planted<false>("gemm_expect_less", EXPECT_LESS),
    planted<false>("gemm_skip_load", SKIP_LOAD),
    planted<false>("gemm_skip_release", SKIP_RELEASE),
    planted<false>("gemm_count_high", COUNT_HIGH),
    planted<false>("gemm_count_low", COUNT_LOW),
    planted<false>("gemm_reset_parity", RESET_PARITY),
    planted<false>("gemm_producer_parity", PRODUCER_PARITY),
    planted<false>("gemm_consumer_parity", CONSUMER_PARITY),
    planted<false>("gemm_fewer_steps", FEWER_STEPS),
    planted<false>("gemm_early_release", EARLY_RELEASE),
    planted<false>("gemm_named_count", NAMED_COUNT),
    planted<false, 240>("gemm_registers", NONE),
    planted<true>("pair_healthy", NONE),
    planted<true>("pair_local_release", LOCAL_RELEASE),
    planted<true>("pair_fewer_steps", FEWER_STEPS),
    planted<true>("pair_expect_more", EXPECT_MORE),
};

} // namespace
