#include "planted/host.cuh"

#include <algorithm>
#include <cstdlib>

#include <cudaTypedefs.h>

namespace {

constexpr uint32_t A_SEED = 0, B_SEED = 0x80000000;

__host__ __device__ int value_at(uint32_t seed, size_t index) {
    const uint32_t bits = scramble(seed + uint32_t(index)) % 4;
    return bits == 0 ? 1 : bits == 1 ? -1 : 0;
}

__global__ void fill_values(void *data, size_t count, uint32_t seed, int value_bytes) {
    const size_t stride = gridDim.x * blockDim.x;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
        const int value = value_at(seed, i);
        if (value_bytes == 1)
            static_cast<uint8_t *>(data)[i] = value == 0 ? 0 : value > 0 ? 0x38 : 0xb8;
        else
            static_cast<uint16_t *>(data)[i] = value == 0 ? 0 : value > 0 ? 0x3f80 : 0xbf80;
    }
}

// Lets the product start, and then keeps it waiting.
__global__ void predecessor(Scratch *scratch, uint32_t cycles) {
    allow_next_grid();
    const uint64_t start = global_timer();
    while (load_acquire(&scratch->started) == 0) {
        if (global_timer() - start > 4000000000) {
            scratch->gave_up = 1;
            return;
        }
    }
    busy_for(cycles);
}

int value_bytes(const Product &product) {
    return product.type == Type::Fp8 ? 1 : 2;
}

// The map counts in bytes.
CUtensorMap make_matrix(const Product &product, uint32_t seed, size_t rows, size_t row_bytes,
                        uint32_t box_rows) {
    void *data = device_zeros(rows * row_bytes);
    const int width = value_bytes(product);
    fill_values<<<1024, 256>>>(data, rows * row_bytes / width, seed, width);
    const auto encode = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(
        driver_function("cuTensorMapEncodeTiled"));
    const cuuint64_t size[] = {row_bytes, rows}, pitch[] = {row_bytes};
    const cuuint32_t box[] = {ROW_BYTES, box_rows}, strides[] = {1, 1};
    CUtensorMap map;
    require(encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, data, size, pitch, box, strides,
                   CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                   CU_TENSOR_MAP_L2_PROMOTION_NONE,
                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS,
            "the driver accepts the tensor map");
    return map;
}

Plan read_plan(const Product &product, int ctas) {
    Plan plan{};
    plan.tiles = option("tiles", ctas * option("rounds", 1));
    plan.stages = option("stages", 6);
    plan.steps[0] = option("steps", 256 / product.boxes);
    plan.steps[1] = option("odd_steps", plan.steps[0]);
    plan.passes[0] = option("passes", 1);
    plan.passes[1] = option("odd_passes", plan.passes[0]);
    plan.panels = option("streaming", 0) ? plan.tiles : 4;
    plan.period = option("streaming", 0) ? plan.steps[0] : 16;
    plan.lag = option("lag", product.in_flight);
    plan.late_handoff = option("late_handoff", 0);
    plan.delays.entry = option("entry", 0);
    plan.delays.before_free_wait = option("before_free_wait", 0);
    plan.delays.before_load = option("before_load", 0);
    plan.delays.step = option("step", 0);
    plan.delays.epilogue = option("epilogue", 0);
    plan.delays.gate = option("gate", 0);
    require(plan.stages <= MOST_STAGES && plan.lag < plan.stages && plan.lag >= product.in_flight &&
                plan.stages <= std::min(plan.steps[0], plan.steps[1]),
            "the ring cannot jam");
    require((plan.period & (plan.period - 1)) == 0, "the period is a power of two");

    plan.a = make_matrix(product, A_SEED, size_t(plan.panels) * product.boxes * BOX_ROWS,
                         plan.period * ROW_BYTES, BOX_ROWS);
    plan.b = make_matrix(product, B_SEED, B_ROWS, ROW_BYTES, B_ROWS);
    plan.scratch = static_cast<Scratch *>(device_zeros(sizeof(Scratch)));
    return plan;
}

void print_expectations(const Product &product, const Plan &plan, int ctas) {
    uint64_t loads = ctas, boxes = 0;
    for (int tile = 0; tile < plan.tiles; tile++) {
        const int odd = tile % ctas % 2;
        loads += plan.steps[odd] * product.boxes / product.cluster;
        boxes += plan.steps[odd] * plan.passes[odd] * product.boxes;
    }
    const int depth = product.type == Type::Bf16 ? 64 : 128;
    expect("tma_load", loads);
    expect("flops", boxes * 2 * BOX_ROWS * B_ROWS * depth);
    expect("tensor_cycles", boxes * CYCLES_PER_BOX);
    expect("stages", plan.stages);
}

// What each value in a row of a box of A adds to the row's sum: the sum of a column of B.
std::vector<long> column_weights(const Product &product) {
    const int width = ROW_BYTES / value_bytes(product);
    std::vector<long> weights(width);
    for (int i = 0; i < width; i++) {
        const int column = product.type == Type::Sparse ? (i / 2 * 4 + i % 2) % width : i;
        for (int row = 0; row < B_ROWS; row++)
            weights[i] += value_at(B_SEED, row * width + column);
    }
    return weights;
}

void check_rows(const Product &product, const Plan &plan, int ctas) {
    const int rows = product.boxes * BOX_ROWS;
    const std::vector<float> out = to_host(plan.out, size_t(4) * plan.tiles * rows);
    const std::vector<long> weights = column_weights(product);
    const size_t width = weights.size(), pitch = width * plan.period;
    const auto row_sum = [&](int tile, int row) {
        const size_t start = (size_t(tile / product.cluster % plan.panels) * rows + row) * pitch;
        const int odd = tile % ctas % 2;
        long sum = 0;
        for (size_t i = 0; i < width * plan.steps[odd]; i++)
            sum += value_at(A_SEED, start + i % pitch) * weights[i % width];
        return sum * plan.passes[odd];
    };
    const int stride = std::max(97, plan.tiles * rows / 200 | 1);
    for (int sample = 0; sample < plan.tiles * rows; sample += stride) {
        const int tile = sample / rows, row = sample % rows;
        const long partial = product.split && tile % 2 == 1 ? row_sum(tile - 1, row) : 0;
        const float *parts = &out[4 * sample];
        require(parts[0] + parts[1] + parts[2] + parts[3] == row_sum(tile, row) + partial,
                "a row's sum is right");
    }
}

uint64_t longest_sm_cycles(const Scratch &scratch) {
    uint64_t longest = 0;
    for (int sm = 0; sm < MOST_SMS; sm++)
        if (scratch.exit[sm] != 0)
            longest = std::max<uint64_t>(longest, scratch.exit[sm] - ~scratch.inverted_entry[sm]);
    return longest;
}

void launch(const Product &product, const Plan &plan, int ctas, size_t shared_bytes) {
    cudaLaunchAttribute attributes[2] = {};
    cudaLaunchConfig_t config{ctas, product.threads, shared_bytes, nullptr, attributes};
    if (product.cluster > 1) {
        attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
        attributes[config.numAttrs++].val.clusterDim = {unsigned(product.cluster), 1, 1};
    }
    CHECK(cudaMemsetAsync(plan.scratch, 0, sizeof(Scratch)));
    if (const uint32_t cycles = option("parked", 0)) {
        attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
        predecessor<<<1, 32>>>(plan.scratch, cycles);
    }
    CHECK(cudaLaunchKernelEx(&config, product.kernel, plan));
}

} // namespace

void run_product(const Product &product) {
    const int ctas_per_sm = option("ctas_per_sm", 1);
    const int ctas = option("ctas", sm_count() * ctas_per_sm * option("waves", 1));
    Plan plan = read_plan(product, ctas);
    const size_t out_bytes = sizeof(float[4]) * plan.tiles * product.boxes * BOX_ROWS;
    plan.out = static_cast<float *>(device_zeros(out_bytes));
    constexpr int OVER_HALF_AN_SM = 120 << 10;
    const int shared_bytes = std::max(product.shared_bytes, ctas_per_sm == 1 ? OVER_HALF_AN_SM : 0);
    CHECK(cudaFuncSetAttribute(product.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               shared_bytes));
    // With the same carve-out, the two kernels can share an SM.
    CHECK(cudaFuncSetAttribute(predecessor, cudaFuncAttributePreferredSharedMemoryCarveout,
                               cudaSharedmemCarveoutMaxShared));
    print_expectations(product, plan, ctas);
    run_launches(plan.out, out_bytes, [&](int index) {
        let_the_host_lead(); // since each launch is waited for
        launch(product, plan, ctas, shared_bytes);
        const Scratch scratch = to_host(plan.scratch, 1)[0];
        require(scratch.gave_up == 0, "the dependent launch overlapped its predecessor");
        print_measured(index, {longest_sm_cycles(scratch)});
    });
    check_rows(product, plan, ctas);
}
