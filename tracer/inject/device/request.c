#include "inject/device/request.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GRANULE_SHIFT = 25,
    VERDICT_SLOTS = 4096,
};

void ht_request_set_attribute(ht_request *request, CUlaunchAttributeID id,
                              const CUlaunchAttributeValue *value) {
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
        request->geometry.cluster[0] = value->clusterDim.x;
        request->geometry.cluster[1] = value->clusterDim.y;
        request->geometry.cluster[2] = value->clusterDim.z;
    } else if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value->cooperative) {
        request->flags |= HT_LAUNCH_COOPERATIVE;
    } else if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
               value->programmaticStreamSerializationAllowed) {
        request->flags |= HT_LAUNCH_DEPENDENT;
    }
}

static void *extra_value(void **extra, const void *key) {
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == key)
            return extra[1];
    return NULL;
}

bool ht_request_is_whole(const ht_request *request, const ht_signature *signature) {
    if (!signature->count)
        return true;
    if (request->parameters) {
        for (uint32_t i = 0; i < signature->count; i++)
            if (!request->parameters[i])
                return false;
        return !request->extra;
    }
    const size_t *size = extra_value(request->extra, CU_LAUNCH_PARAM_BUFFER_SIZE);
    const ht_parameter *last = &signature->parameters[signature->count - 1];
    return extra_value(request->extra, CU_LAUNCH_PARAM_BUFFER_POINTER) && size &&
           *size >= last->offset + last->size;
}

void *ht_request_argument(const ht_request *request, const ht_signature *signature,
                          uint32_t index) {
    if (request->parameters)
        return request->parameters[index];
    uint8_t *packed = extra_value(request->extra, CU_LAUNCH_PARAM_BUFFER_POINTER);
    return packed + signature->parameters[index].offset;
}

static bool is_mapped(uint64_t value) {
    static _Atomic uint64_t verdicts[VERDICT_SLOTS]; // a granule, over whether it is mapped
    uint64_t granule = value >> GRANULE_SHIFT;
    _Atomic uint64_t *slot = &verdicts[(granule ^ granule >> 12) % VERDICT_SLOTS];
    uint64_t verdict = atomic_load_explicit(slot, memory_order_relaxed);
    if (!verdict || verdict >> 1 != granule) {
        uintptr_t page = value & ~(uintptr_t)(getpagesize() - 1);
        verdict = granule << 1 | (!msync((void *)page, 1, MS_ASYNC) || errno != ENOMEM);
        atomic_store_explicit(slot, verdict, memory_order_relaxed);
    }
    return verdict & 1;
}

// The size of a value does not tell: two 32-bit extents side by side can equal any address. But
// device memory is reserved in the process's address space too, so the system can be asked.
bool ht_is_address(uint64_t value) {
    uint32_t high = value >> 32, low = (uint32_t)value;
    return high && high < 1U << 16 && (high >= 1U << 8 || low >= 1U << 24) && is_mapped(value);
}

uint64_t ht_volume(const uint32_t extents[3]) {
    uint64_t product;
    return __builtin_mul_overflow((uint64_t)extents[0] * extents[1], extents[2], &product)
               ? UINT64_MAX
               : product;
}

CUfunction ht_function_of(CUfunction handle) {
    CUfunction function;
    return ht_cuda_api.cuKernelGetFunction(&function, (CUkernel)handle) == CUDA_SUCCESS ? function
                                                                                        : handle;
}

uint32_t ht_resident_ctas(CUfunction function, const ht_geometry *geometry) {
    int count = 0;
    HT_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &count, function,
          (int)ht_volume(geometry->block), geometry->shared_bytes);
    return (uint32_t)count;
}
