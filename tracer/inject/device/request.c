#include "inject/device/request.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/limits.h"

enum {
    PAGE_SHIFT = 12,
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

// One mapped page speaks for its granule. A page that is not speaks only for itself, or a stale
// pointer would turn every address near it into a size.
static bool is_mapped(uint64_t value) {
    static _Atomic uint64_t mapped_granules[VERDICT_SLOTS], unmapped_pages[VERDICT_SLOTS];
    uint64_t granule = value >> GRANULE_SHIFT, page = value >> PAGE_SHIFT;
    _Atomic uint64_t *yes = &mapped_granules[(granule ^ granule >> 12) % VERDICT_SLOTS];
    _Atomic uint64_t *no = &unmapped_pages[(page ^ page >> 12 ^ page >> 24) % VERDICT_SLOTS];
    if (atomic_load_explicit(yes, memory_order_relaxed) == granule)
        return true;
    if (atomic_load_explicit(no, memory_order_relaxed) == page)
        return false;
    void *start = (void *)(value & ~(uintptr_t)(getpagesize() - 1));
    bool is_there = !msync(start, 1, MS_ASYNC) || errno != ENOMEM;
    atomic_store_explicit(is_there ? yes : no, is_there ? granule : page, memory_order_relaxed);
    return is_there;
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
    uint64_t threads = ht_volume(geometry->block);
    if (threads && threads <= HT_LIMIT_CTA_THREADS)
        HT_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &count, function, (int)threads,
              geometry->shared_bytes);
    return (uint32_t)count;
}
