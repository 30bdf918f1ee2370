#include "inject/kernels/module_state.h"

bool ht_module_state_bind(ht_target *target) {
    for (uint32_t i = 0; i < target->twin.binding_count; i++) {
        const ht_binding *binding = &target->twin.bindings[i];
        CUdeviceptr address;
        size_t size;
        if (!HT_CU(cuModuleGetGlobal, &address, &size, target->module, binding->symbol)) {
            ht_target_refuse(target, "its variable %s cannot be shared with a patched copy (%s)",
                             binding->symbol, ht_cuda_api_failure());
            return false;
        }
        ht_twin_bind(&target->twin, binding, address);
    }
    return true;
}

typedef struct copy {
    CUdeviceptr from, to;
    size_t size;
} copy;

static bool find_constant(const ht_target *target, uint32_t index, copy *found) {
    const char *name = target->twin.constants[index].name;
    return HT_CU(cuModuleGetGlobal, &found->from, &found->size, target->module, name) &&
           HT_CU(cuModuleGetGlobal, &found->to, &found->size, target->twin_module, name);
}

// Looking a variable up can load it, so each is looked up now, and not first before a launch.
bool ht_module_state_locate(ht_target *target) {
    for (uint32_t i = 0; i < target->twin.constant_count; i++) {
        copy found;
        if (!find_constant(target, i, &found))
            return false;
        target->constants.original = found.from - target->twin.constants[i].offset;
    }
    return true;
}

bool ht_module_state_refresh(ht_target *target, CUstream stream, uint32_t stream_id) {
    if (!target->twin.copies_constants)
        return true;
    // The twin has one bank, and a copy in another stream could put old values over new ones.
    if (target->flights > 1 && target->constants.stream != stream_id) {
        target->why_not = "it reads __constant__ data, and was being traced in another stream";
        return false;
    }
    target->constants.stream = stream_id;
    for (uint32_t i = 0; i < target->twin.constant_count; i++) {
        copy found;
        if (!find_constant(target, i, &found) ||
            !HT_CU(cuMemcpyDtoDAsync, found.to, found.from, found.size, stream)) {
            ht_target_refuse(target, "its __constant__ data could not be copied (%s)",
                             ht_cuda_api_failure());
            return false;
        }
    }
    return true;
}
