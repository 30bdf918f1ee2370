// One attention-like kernel, with extra work planted at a known line. Each planted line ends with
// its case's name, which is how the tests find it. The control has none of them.
#include "patterns/common.cuh"

namespace lines {

constexpr int SIDE = 128, THREADS = 384, CONSUMER_THREADS = 256, BANKS = 32;
constexpr int TABLE_VALUES = 600000; // what the planted loads reach, on up to 160 SMs

enum class Plant {
    None,
    Special,
    Fp32,
    Conversions,
    Index,
    Global,
    Spills,
    Banks,
    Loop,
    Branch,
    LoopAndLoads,
    EpilogueSpecial,
    EpilogueBanks,
    EpilogueGlobal,
    Producer,
    Prologue,
};

struct Shared {
    RingBarriers ring;
    float staged[BANKS * CONSUMER_THREADS];
    StageOf<SIDE> stages[];
};

using Scores = float[SIDE / 2];
using Weights = uint32_t[SIDE / 4];

DEVICE float fast_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

template <int Terms>
DEVICE float polynomial(float x) {
    float value = x;
#pragma unroll
    for (int term = 1; term <= Terms; term++)
        value = value * x + 0.01f * term;
    return value;
}

template <int Rounds>
DEVICE uint32_t mix_bits(uint32_t bits) {
#pragma unroll
    for (int round = 0; round < Rounds; round++)
        bits = (bits ^ bits >> 13) * 0x7feb352dU + round;
    return bits;
}

// Each lane goes its own way through the table, and each load's place depends on the one before.
DEVICE float follow_chains(const float *table, uint32_t place) {
    constexpr int CHAINS = 16, LINKS = 2, PLACES = 1 << 19;
    uint32_t ends = 0;
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) {
        uint32_t at = place + chain * 4099;
#pragma unroll
        for (int link = 0; link < LINKS; link++)
            at += __float_as_uint(__ldcg(table + at % PLACES));
        ends ^= at;
    }
    return ends % 2 * 0.01f;
}

// k = 16, with A in registers.
DEVICE void add_weighted(Scores &d, const Weights &weights, const void *rows) {
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < SIDE / 16; i++)
        asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" NAMES_64
                     "}, {%64, %65, %66, %67}, %68, 1, 1, 1, 0;"
                     : VALUES_32(d, 0), VALUES_32(d, 32)
                     : "r"(weights[4 * i]), "r"(weights[4 * i + 1]), "r"(weights[4 * i + 2]),
                       "r"(weights[4 * i + 3]), "l"(skip_bytes(describe(rows), i % 4 * 32)));
    wgmma_commit();
}

template <Plant P>
DEVICE void load(const Product &p, Shared &shared) {
    Slot slot;
    uint32_t order = blockIdx.x, turns = 0;
    for_each_tile(p, [&](Work tile) {
#pragma unroll 1
        for (int step = 0; step < tile.steps; step++, slot.advance(p.stages)) {
            auto &stage = shared.stages[slot.stage];
            Barrier &full = shared.ring.full[slot.stage];
            barrier_wait(shared.ring.empty[slot.stage], slot.parity ^ 1);
            // Before the first load it would be the prologue's too.
            if (P == Plant::Producer && turns++)
                order = mix_bits<300>(order); // producer
            const int column = (step + order) % tile.steps * STEP_K;
            barrier_arrive_expect(full, sizeof stage);
            tma_load(stage.a, p.a, tile.row * SIDE, column, full);
            tma_load(stage.b, p.b, tile.column * SIDE, column, full);
        }
    });
}

template <Plant P>
__global__ void __launch_bounds__(THREADS, 1) kernel(const __grid_constant__ Product p) {
    Shared &shared = shared_memory<Shared>();
    const int warp = warp_index();
    if (threadIdx.x == 0)
        shared.ring.init(p.stages, MATH_WARPS);
    float shift = p.steps * 0.25f;
#pragma unroll
    for (int i = 0; P == Plant::Prologue && warp < MATH_WARPS && i < 600; i++)
        shift = fast_tanh(shift); // prologue
    // Or the compiler would move it past the barrier, where it hides the first load.
    if (P == Plant::Prologue)
        shared.staged[threadIdx.x] = shift;
    pin(reinterpret_cast<float(&)[1]>(shift));
    __syncthreads();
    if (warp >= MATH_WARPS) {
        shrink_registers<40>();
        if (warp == MATH_WARPS && elect_one())
            load<P>(p, shared);
        return;
    }
    grow_registers<232>();

    const float *table = reinterpret_cast<const float *>(p.a_bytes);
    volatile float *const column = shared.staged + threadIdx.x * BANKS; // every lane in one bank
    volatile float local[P == Plant::Spills ? SIDE : 1];
    Slot slot;
    for_each_tile(p, [&](Work tile) {
        Scores s, sum = {};
        Weights weights;
        pin(sum);
#pragma unroll 1
        for (int step = 0; step < tile.steps; step++, slot.advance(p.stages)) {
            const auto &stage = shared.stages[slot.stage];
            barrier_wait(shared.ring.full[slot.stage], slot.parity);
            multiply(s, stage.a[warp / 4 * WARPGROUP_M], stage.b, false);
            wgmma_wait_all();
            named_barrier_sync(1, CONSUMER_THREADS);
            pin(s);
            const float *bias = table + (step * CONSUMER_THREADS + threadIdx.x) * 2;
#pragma unroll 1
            for (int turn = 0; P == Plant::Loop && turn < p.stages * 3; turn++)
#pragma unroll
                for (float &score : s)
                    score = score * 0.99f + shift; // loop
            if (P == Plant::LoopAndLoads) {        // a short loop, which an estimate would blame
                uint32_t place = step * CONSUMER_THREADS + threadIdx.x;
                int turns = p.stages;
#pragma unroll 1
                do
                    place = mix_bits<2>(place);
                while (--turns > 0);
                shift = follow_chains(table, place); // loop_and_loads
            }
            if (P == Plant::Branch && step % 4 != 0) {
#pragma unroll
                for (float &score : s)
                    score = polynomial<12>(score); // branch
            } else if (P == Plant::Branch && p.triangular) {
#pragma unroll
                for (float &score : s)
                    score = fast_tanh(fast_tanh(score)); // never runs
            }
#pragma unroll
            for (int i = 0; i < SIDE / 2; i++) {
                if (P == Plant::Special)
                    s[i] = fast_tanh(fast_tanh(s[i])); // special_function
                if (P == Plant::Fp32)
                    s[i] = polynomial<16>(s[i]); // fp32_math
                if (P == Plant::Conversions)
                    s[i] = __int2float_rn(__float2int_rn(s[i])) + truncf(s[i]); // conversions
                if (P == Plant::Index)
                    s[i] = __uint_as_float(mix_bits<4>(__float_as_uint(s[i])) >> 2); // index_math
                if (P == Plant::Global)
                    s[i] += __ldcg(bias + i * 8192); // global_access
                if (P == Plant::Spills)
                    local[step % 2 + i] = s[i], s[i] = local[(step + 1) % 2 + i]; // spills
                if (P == Plant::Banks && i % 4 == 0)
                    column[i / 4] = s[i]; // bank_conflicts
                s[i] = s[i] * 0.125f - shift;
                s[i] = fast_exp2(s[i]);
            }
#pragma unroll
            for (int i = 0; i < SIDE / 4; i++)
                weights[i] = pack_bf16(s[2 * i], s[2 * i + 1]);
            add_weighted(sum, weights, stage.b);
            wgmma_wait_all();
            if (lane_index() == 0)
                barrier_arrive(shared.ring.empty[slot.stage]);
        }
        pin(sum);
        const float *residual = table + (blockIdx.x * 256 + threadIdx.x) * 8;
#pragma unroll
        for (int i = 0; i < SIDE / 2; i++) {
            if (P == Plant::EpilogueSpecial)
                sum[i] = fast_tanh(fast_tanh(fast_tanh(fast_tanh(sum[i])))); // epilogue_special
            if (P == Plant::EpilogueBanks)
                column[i % BANKS] = sum[i]; // epilogue_banks
            if (P == Plant::EpilogueGlobal)
                sum[i] += __ldcg(residual + i * 4096); // epilogue_global
            sum[i] = polynomial<3>(sum[i]);
        }
        store_sum(p, tile, total(sum));
    });
}

template <Plant P>
void run() {
    require(option("m", 0) * option("k", 0) >= TABLE_VALUES * 2,
            "A is long enough to be the table");
    run_pattern<Shared>(kernel<P>, {SIDE, SIDE, STEP_K, SIDE, THREADS, 4});
}

static Case cases[] = {
    {"control", run<Plant::None>},
    {"special_function", run<Plant::Special>},
    {"fp32_math", run<Plant::Fp32>},
    {"conversions", run<Plant::Conversions>},
    {"index_math", run<Plant::Index>},
    {"global_access", run<Plant::Global>},
    {"spills", run<Plant::Spills>},
    {"bank_conflicts", run<Plant::Banks>},
    {"loop", run<Plant::Loop>},
    {"branch", run<Plant::Branch>},
    {"loop_and_loads", run<Plant::LoopAndLoads>},
    {"epilogue_special", run<Plant::EpilogueSpecial>},
    {"epilogue_banks", run<Plant::EpilogueBanks>},
    {"epilogue_global", run<Plant::EpilogueGlobal>},
    {"producer", run<Plant::Producer>},
    {"prologue", run<Plant::Prologue>},
};

} // namespace lines
