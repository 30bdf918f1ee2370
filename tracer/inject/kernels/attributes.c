#include "inject/kernels/attributes.h"

enum {
    // A newer driver has attributes that our cuda.h does not name.
    MOST_ATTRIBUTES = 64,
};

// A CUkernel's preference can be set for a device that has no context yet.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ht_map by_kernel_and_device;

static uint64_t key_of(const void *kernel, uint32_t device) {
    return (uintptr_t)kernel ^ (uint64_t)device << 56;
}

static void prefer(ht_context *context, CUfunction handle, CUfunc_cache cache, bool on_function) {
    pthread_mutex_lock(&context->lock);
    ht_target *target = ht_callee_find(context, handle).target;
    // What is set on the function wins over what is set on the kernel, in whichever order.
    if (target && (on_function || !target->cache.is_on_function)) {
        target->cache.wanted = cache;
        target->cache.is_on_function = on_function;
    }
    pthread_mutex_unlock(&context->lock);
}

void ht_attributes_function_cache(ht_context *context, CUfunction function, CUfunc_cache cache) {
    if (context)
        prefer(context, function, cache, true);
}

void ht_attributes_kernel_cache(ht_context *context, CUkernel kernel, CUdevice device,
                                CUfunc_cache cache) {
    bool is_current = context && context->device == (uint32_t)device;
    pthread_mutex_lock(&lock);
    if (is_current)
        ht_map_remove(&by_kernel_and_device, key_of(kernel, device));
    else
        ht_map_put(&by_kernel_and_device, key_of(kernel, device), (ht_map_value){.number = cache});
    pthread_mutex_unlock(&lock);
    if (is_current)
        prefer(context, (CUfunction)kernel, cache, false);
}

static bool copy_cache_preference(ht_target *target, CUfunction launched) {
    if (target->extra_of) {
        target->cache.wanted = target->extra_of->cache.wanted;
        target->cache.is_on_function = target->extra_of->cache.is_on_function;
    }
    pthread_mutex_lock(&lock);
    const ht_map_value *set =
        ht_map_get(&by_kernel_and_device, key_of(launched, target->context->device));
    if (set && !target->cache.is_on_function)
        target->cache.wanted = (CUfunc_cache)set->number;
    pthread_mutex_unlock(&lock);
    if (target->cache.given != target->cache.wanted &&
        !HT_CU(cuFuncSetCacheConfig, target->twin_function, target->cache.wanted))
        return false;
    target->cache.given = target->cache.wanted;
    return true;
}

bool ht_attributes_copy(ht_target *target, CUfunction launched) {
    if (!copy_cache_preference(target, launched))
        return false;
    // Those before this one are facts about the code, which nobody can set.
    for (int id = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES; id < MOST_ATTRIBUTES; id++) {
        int wanted, actual;
        if (ht_cuda_api.cuFuncGetAttribute(&wanted, id, target->original) != CUDA_SUCCESS)
            return id > CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE;
        if (!HT_CU(cuFuncGetAttribute, &actual, id, target->twin_function) ||
            (wanted != actual && !HT_CU(cuFuncSetAttribute, target->twin_function, id, wanted)))
            return false;
    }
    return true;
}
