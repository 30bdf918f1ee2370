#include "inject/device/request.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"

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

// Padding is often left holding a pointer, and the heap of a program that is not position
// independent, such as many a Python, lies below 4 GiB. A count that large tends to be round.
static bool is_low_heap_address(uint64_t value) {
    return value >= 1U << 22 && value % 8 == 0 && value % 4096 && value <= UINT32_MAX &&
           value < (uintptr_t)sbrk(0) && is_mapped(value);
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

// A tensor map is such a struct too: its address is a word of its own, and its extents count.
static uint64_t mix_argument(uint64_t hash, const uint8_t *bytes, uint32_t size) {
    uint64_t word;
    bool may_have_padding = size > 2 * sizeof word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        bool varies = ht_is_address(word) || (may_have_padding && is_low_heap_address(word));
        hash = mix(hash, varies ? UINT64_MAX - 1 : word);
    }
    word = 0;
    memcpy(&word, bytes, size);
    return mix(hash, word);
}

uint64_t ht_request_shape(const ht_request *request, const ht_signature *signature, uint64_t code) {
    uint64_t hash = mix(code, ht_hash(&request->geometry, sizeof request->geometry));
    for (uint32_t i = 0; i < signature->count; i++)
        hash = mix_argument(hash, ht_request_argument(request, signature, i),
                            signature->parameters[i].size);
    return hash | 1;
}
