// The fixed part of every generated kernel: a ring of stages between a producer and consumers. A
// Plan (see kernels.py) gives its shape, its WGMMAs, and the statements that go in between.
// The output depends on no timing, so that any difference between two runs is a fault.
#pragma once

#include "generated/arguments.h"
#include "support/waits.cuh"

// The host changes all of these between launches.
extern "C" {
__constant__ uint32_t constant_table[TABLE_WORDS];
__constant__ CUtensorMap constant_map;
__device__ uint32_t device_table[TABLE_WORDS];
__device__ uint32_t carried[MOST_CTAS * MOST_THREADS]; // each thread's result, to the next launch
}

enum class Producer {
    LastWarp,
    FirstGroup,
    LeanGroup, // and it gives its registers to the consumers
    Consumer,
};
enum class Load {
    Bulk,
    Tensor,
    ConstantMap,
    Either,
    Multicast,
};
enum class Release {
    OneLane,
    EveryThread,
    EveryCta,
};

struct Stage {
    uint32_t words[STAGE_BYTES / 4];
};

struct Shared {
    Barrier full[MOST_STAGES], empty[MOST_STAGES];
    alignas(128) uint32_t scratch[MOST_THREADS];
    alignas(1024) Stage stages[MOST_STAGES];
};
static_assert(offsetof(Shared, stages) == SHARED_HEAD_BYTES);

// What the statements work on. Enough values make the kernel spill.
template <int Values, int Flags>
struct State {
    const Arguments &given;
    Shared &shared;
    uint32_t lane, warp;
    uint32_t v[Values];
    bool flag[Flags];
};

DEVICE float as_float(uint32_t bits) { // between 1 and 2, of either sign
    return __uint_as_float((bits & 0x807fffff) | 0x3f800000);
}

DEVICE uint32_t fold(uint64_t wide) {
    return uint32_t(wide) ^ uint32_t(wide >> 32);
}

DEVICE uint32_t bits_of(float value) {
    return __float_as_uint(value);
}

DEVICE uint32_t bits_of(uint32_t value) {
    return value;
}

DEVICE void leave() {
    asm volatile("exit;");
}

DEVICE uint32_t through_local_array(uint32_t a, uint32_t b) {
    uint32_t items[20];
    for (int i = 0; i < 20; i++)
        items[i] = a * i + b;
    items[a % 20] ^= b;
    return items[b % 20];
}

static __device__ __noinline__ uint32_t called_loop(uint32_t a, uint32_t b) {
    for (uint32_t i = 0; i < b % 4; i++)
        a = a * 0x9e3779b1 + b;
    return a;
}

static __device__ __noinline__ uint32_t called_with_frame(uint32_t a, uint32_t b) {
    return called_loop(through_local_array(a, b), a);
}

static __device__ __noinline__ uint32_t called_with_table(const uint32_t *table, uint32_t index) {
    return table[index % TABLE_WORDS];
}

DEVICE uint32_t small_mma(uint32_t a, uint32_t b) {
    float d[4] = {};
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %4}, "
                 "{%5}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a & FINITE_BITS), "r"(b & FINITE_BITS));
    return bits_of(d[0] + d[1] * d[2] - d[3]);
}

DEVICE uint32_t copy_async(uint32_t &slot, const uint32_t &from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;"
                 :
                 : "r"(shared_address(&slot)), "l"(&from)
                 : "memory");
    return *static_cast<volatile uint32_t *>(&slot);
}

// An unswizzled operand, which stays within half a stage.
DEVICE uint64_t operand_at(const uint32_t *words, uint32_t group_bytes) {
    return (shared_address(words) & 0x3ffff) >> 4 | uint64_t{128 >> 4} << 16 |
           uint64_t{group_bytes >> 4} << 32;
}

template <class Plan>
DEVICE void load_stage(const CUtensorMap &map, const Arguments &given, Shared &shared, int round) {
    constexpr int WORDS = STAGE_BYTES / 4, HALF = WORDS / 2;
    uint32_t *to = shared.stages[round % Plan::stages].words;
    Barrier &full = shared.full[round % Plan::stages];
    const int tile = (blockIdx.x / Plan::cluster * 7 + round) % (INPUT_WORDS / WORDS);
    const uint32_t *from = given.input + tile * WORDS;
    barrier_arrive_expect(full, STAGE_BYTES);
    if constexpr (Plan::load == Load::Multicast) {
        const int part = cluster_rank() * (WORDS / Plan::cluster);
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                     ".multicast::cluster [%0], [%1], %2, [%3], %4;"
                     :
                     : "r"(shared_address(to + part)), "l"(from + part),
                       "n"(STAGE_BYTES / Plan::cluster), "r"(shared_address(&full)),
                       "h"(uint16_t{(1 << Plan::cluster) - 1})
                     : "memory");
    } else if (Plan::load == Load::Bulk || (Plan::load == Load::Either && tile % 2)) {
        bulk_load(to, from, STAGE_BYTES, full);
    } else {
#pragma unroll Plan::producer_unroll
        for (int half = 0; half < 2; half++)
            tma_load(to + half * HALF, Plan::load == Load::ConstantMap ? constant_map : map,
                     (2 * tile + half) * BOX_ROWS, 0, full);
    }
}

template <class Plan>
DEVICE void refill(const CUtensorMap &map, const Arguments &given, Shared &shared, int round) {
    Plan::await_empty(shared.empty[round % Plan::stages], (round / Plan::stages & 1) ^ 1);
    if (Plan::whole_warp_produces)
        __syncwarp();
    if (!Plan::whole_warp_produces || elect_one())
        load_stage<Plan>(map, given, shared, round);
    if (Plan::whole_warp_produces)
        __syncwarp();
}

template <class Plan>
DEVICE void produce(const CUtensorMap &map, const Arguments &given, Shared &shared) {
    if (Plan::whole_warp_produces || lane_index() == Plan::producer_lane)
#pragma unroll Plan::producer_unroll
        for (int round = 0; round < given.rounds; round++)
            refill<Plan>(map, given, shared, round);
    __syncwarp();
}

template <class Plan>
DEVICE void release(Barrier &empty) {
    __syncwarp();
    if (Plan::release == Release::EveryCta && lane_index() < Plan::cluster)
        barrier_arrive_at(empty, lane_index());
    else if (Plan::release == Release::EveryThread ||
             (Plan::release == Release::OneLane && lane_index() == 0))
        barrier_arrive(empty);
    __syncwarp();
}

// A release alone does not wait for an ordinary read, and the next load could overtake it.
DEVICE uint32_t read_stage(const uint32_t *stage) {
    const uint32_t word = *static_cast<const volatile uint32_t *>(stage + threadIdx.x);
    if (word & ~FINITE_BITS)
        __trap();
    fence_async_proxy();
    return word;
}

template <class Plan>
DEVICE void pin(typename Plan::Accumulator (&sums)[Plan::sum_count]) {
#pragma unroll
    for (auto &sum : sums)
        if constexpr (Plan::sums_are_floats)
            asm volatile("" : "+f"(sum)::"memory");
        else
            asm volatile("" : "+r"(sum)::"memory");
}

template <class Plan>
DEVICE uint32_t consume(const CUtensorMap &map, typename Plan::Values &s) {
    constexpr int AHEAD = Plan::stages - 1;
    const bool loads =
        Plan::producer == Producer::Consumer && threadIdx.x < (Plan::whole_warp_produces ? 32 : 1);
    typename Plan::Accumulator sums[Plan::sum_count] = {};
    for (int round = 0; loads && round < AHEAD; round++)
        refill<Plan>(map, s.given, s.shared, round);
#pragma unroll Plan::consumer_unroll
    for (int round = 0; round < s.given.rounds; round++) {
        if (loads && round + AHEAD < s.given.rounds)
            refill<Plan>(map, s.given, s.shared, round + AHEAD);
        __syncwarp();
        const uint32_t *stage = s.shared.stages[round % Plan::stages].words;
        Plan::await_full(s, s.shared.full[round % Plan::stages], round / Plan::stages & 1);
        s.v[0] += read_stage(stage);
        pin<Plan>(sums);
        Plan::multiply(s, sums, stage, round);
        if (!Plan::keeps_in_flight)
            pin<Plan>(sums);
        if (!Plan::keeps_in_flight || round)
            release<Plan>(s.shared.empty[(round - Plan::keeps_in_flight) % Plan::stages]);
        Plan::end_round(s, sums);
    }
    if (Plan::keeps_in_flight)
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin<Plan>(sums);
    uint32_t result = 0;
#pragma unroll
    for (auto sum : sums)
        result = result * 31 + bits_of(sum);
#pragma unroll
    for (uint32_t value : s.v)
        result = result * 33 + value;
#pragma unroll
    for (bool flag : s.flag)
        result = result * 3 + flag;
    return result;
}

template <class Plan>
DEVICE void store(uint32_t *out, Shared &shared, uint32_t result) {
    if (!Plan::stores_through_tma) {
        *out = result;
        return;
    }
    shared.scratch[threadIdx.x] = result;
    fence_async_proxy();
    __syncwarp();
    if (lane_index() == 0)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                     :
                     : "l"(out), "r"(shared_address(shared.scratch + threadIdx.x))
                     : "memory");
    __syncwarp();
}

// Lanes leave at different times, on two conditions.
DEVICE void trail_off(uint32_t *out, const uint32_t *input, uint32_t result, int rounds) {
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        result = result * 5 + input[result % INPUT_WORDS];
        if (result % 4 == 0 && round > lane_index() / 8)
            return;
        atomicAdd(out, result);
    }
}

template <class Plan>
DEVICE void run(const CUtensorMap &map, const Arguments &given) {
    extern __shared__ __align__(1024) unsigned char dynamic[];
    Shared &shared = *reinterpret_cast<Shared *>(dynamic);
    const int warp = Plan::warp_is_uniform ? warp_index() : threadIdx.x / 32;
    const int thread = blockIdx.x * MOST_THREADS + threadIdx.x;
    if (threadIdx.x == 0) {
        const int each_warp = Plan::release == Release::EveryThread ? 32
                              : Plan::release == Release::EveryCta  ? Plan::cluster
                                                                    : 1;
        for (int i = 0; i < Plan::stages; i++) {
            barrier_init(shared.full[i], 1);
            barrier_init(shared.empty[i], 4 * Plan::groups * each_warp);
        }
        fence_barrier_init();
        fence_async_proxy();
    }
    __syncthreads();
    if (Plan::cluster > 1)
        cluster_sync();
    const bool by_group =
        Plan::producer == Producer::FirstGroup || Plan::producer == Producer::LeanGroup;
    uint32_t result = 0;
    if (by_group ? warp < 4 : warp >= 4 * Plan::groups) {
        if constexpr (Plan::producer == Producer::LeanGroup)
            shrink_registers<Plan::producer_registers>();
        if (!by_group || warp == 0)
            produce<Plan>(map, given, shared);
    } else {
        if constexpr (Plan::producer == Producer::LeanGroup)
            grow_registers<(504 - Plan::producer_registers) / 16 * 8>();
        typename Plan::Values s = {given, shared, uint32_t(lane_index()), uint32_t(warp)};
        uint32_t seed = carried[thread] + thread;
#pragma unroll
        for (uint32_t &value : s.v)
            value = seed = seed * 0x2c1b3c6d + given.input[seed >> 20];
#pragma unroll
        for (bool &flag : s.flag)
            flag = (seed >>= 1) & 1;
        result = consume<Plan>(map, s);
        carried[thread] = result;
        store<Plan>(given.output + thread, shared, result);
    }
    if (Plan::cluster > 1)
        cluster_sync();
    if (Plan::trails_off)
        trail_off(given.output + MOST_CTAS * MOST_THREADS + thread, given.input, result,
                  given.rounds);
}
