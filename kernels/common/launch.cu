#include "common/launch.cuh"

#include "common/epilogue.cuh"

#include <cudaTypedefs.h>

namespace {

// Asked of the runtime, so that the program links and starts on a machine with no driver.
PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
    void *function = nullptr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
    return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

// A row-major matrix, copied in boxes that are 128 bytes wide.
bool map_matrix(CUtensorMap &map, const void *data, int value_bytes, int rows, int columns,
                int box_rows) {
    static const auto encode = find_encoder();
    const cuuint64_t size[] = {cuuint64_t(columns), cuuint64_t(rows)};
    const cuuint64_t pitch[] = {cuuint64_t(columns) * value_bytes};
    const cuuint32_t box[] = {cuuint32_t(ROW_BYTES / value_bytes), cuuint32_t(box_rows)};
    const cuuint32_t element_strides[] = {1, 1};
    const auto type =
        value_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    return encode && encode(&map, type, 2, const_cast<void *>(data), size, pitch, box,
                            element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE,
                            CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
                            CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

cudaLaunchAttribute cluster_of(int ctas) {
    cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {unsigned(ctas), 1, 1};
    return attribute;
}

cudaLaunchAttribute dependent_launch() {
    cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    return attribute;
}

} // namespace

// A failure here shows again, and is reported, when the kernel is launched.
int Launch::capacity() {
    if (resident == 0) {
        const int bytes = fixed_bytes + max_stages * stage_bytes;
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
        cudaLaunchAttribute attribute = cluster_of(cluster);
        const cudaLaunchConfig_t config{cluster, threads, size_t(bytes), nullptr, &attribute, 1};
        cudaOccupancyMaxActiveClusters(&resident, kernel, &config);
    }
    return resident > 0 ? resident : 1;
}

cudaError_t Launch::run(const ht_gemm &gemm, ht_gemm_type type, dim3 grid) {
    capacity();
    const int value_bytes = type == HT_GEMM_FP8 ? 1 : 2;
    Params p{};
    p.m = gemm.m;
    p.n = gemm.n;
    p.steps = divide_up(gemm.k, ROW_BYTES / value_bytes);
    p.stages = gemm.stages > 0 ? gemm.stages : max_stages;
    p.a_bytes = static_cast<const uint8_t *>(gemm.a);
    p.c_values = static_cast<uint16_t *>(gemm.c);
    p.bias_pairs = static_cast<const uint32_t *>(gemm.bias);
    p.scale = gemm.scale;
    p.workspace = gemm.workspace;
    if (p.stages > max_stages ||
        (type != HT_GEMM_SPARSE && !map_matrix(p.a, gemm.a, value_bytes, gemm.m, gemm.k, TILE_M)) ||
        !map_matrix(p.b, gemm.b, value_bytes, gemm.n, gemm.k, tile_n / cluster) ||
        !map_matrix(p.c, gemm.c, 2, gemm.m, gemm.n, WARP_M))
        return cudaErrorInvalidValue;

    cudaLaunchAttribute attributes[2];
    cudaLaunchConfig_t config{grid, threads, size_t(fixed_bytes + p.stages * stage_bytes),
                              gemm.stream, attributes};
    if (cluster > 1)
        attributes[config.numAttrs++] = cluster_of(cluster);
    if (gemm.dependent && waits_for_previous_grid)
        attributes[config.numAttrs++] = dependent_launch();
    return cudaLaunchKernelEx(&config, kernel, p);
}
