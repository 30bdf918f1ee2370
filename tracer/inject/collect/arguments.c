#include "inject/collect/arguments.h"

#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

enum {
    MAP_ALIGNMENT = 64,
    FIRST_PARAMETER = 0x210, // in the constant bank
};

// Of the parameters as the kernel sees them. False if the bytes are not all in one argument.
static bool read_bytes(const ht_target *target, const ht_request *request, uint32_t offset,
                       void *into, uint32_t size) {
    const ht_signature *signature = &target->signature;
    for (uint32_t i = 0; i < signature->count; i++) {
        const ht_parameter *parameter = &signature->parameters[i];
        if (offset < parameter->offset || size > parameter->size ||
            offset - parameter->offset > parameter->size - size)
            continue;
        const uint8_t *argument = ht_request_argument(request, signature, i);
        memcpy(into, argument + (offset - parameter->offset), size);
        return true;
    }
    return false;
}

static uint64_t allocation_bytes(CUdeviceptr address) {
    CUdeviceptr start = 0;
    size_t size = 0;
    if (!ht_is_address(address) ||
        ht_cuda_api.cuPointerGetAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address) ||
        ht_cuda_api.cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address))
        return 0;
    return address - start < size ? size - (address - start) : 0;
}

static bool looks_like_map(ht_tensor tensor) {
    uint64_t allocated = tensor.allocation_bytes;
    tensor.kind = HT_TENSOR_TILED_MAP;
    tensor.allocation_bytes = 0;
    ht_tensor_read_map(&tensor);
    return (FIRST_PARAMETER + tensor.parameter - 1) % MAP_ALIGNMENT == 0 && tensor.box_bytes &&
           tensor.box_bytes % 16 == 0 && tensor.bytes <= allocated;
}

// The sites say which parameters are maps. Where one of them cannot, a map is told by its looks.
static ht_tensor_kind kind_of(const ht_kernel *kernel, const ht_tensor *tensor) {
    bool any_unknown = false;
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        if (site->parameter == tensor->parameter && site->flags & HT_SITE_MAP_IN_PARAMETER)
            return site->flags & HT_SITE_IM2COL_MAP ? HT_TENSOR_IM2COL_MAP : HT_TENSOR_TILED_MAP;
        any_unknown |= site->flags & HT_SITE_TILED_MAP && !(site->flags & HT_SITE_MAP_IN_PARAMETER);
    }
    return any_unknown && looks_like_map(*tensor) ? HT_TENSOR_TILED_MAP : HT_TENSOR_POINTER;
}

static void read_tensors(ht_arguments *store, const ht_target *target, const ht_request *request,
                         ht_launch *launch) {
    const ht_signature *signature = &target->signature;
    const ht_parameter *last =
        signature->count ? &signature->parameters[signature->count - 1] : NULL;
    for (uint32_t offset = 0;
         last && offset < last->offset + last->size && launch->tensor_count < HT_LIMIT_TENSORS;
         offset += sizeof(uint64_t)) {
        ht_tensor tensor = {.parameter = offset + 1};
        if (!read_bytes(target, request, offset, &tensor.address, sizeof tensor.address) ||
            !(tensor.allocation_bytes = allocation_bytes(tensor.address)))
            continue;
        if (read_bytes(target, request, offset + sizeof tensor.address, tensor.words,
                       sizeof tensor.words))
            tensor.kind = kind_of(&target->twin.kernel, &tensor);
        if (tensor.kind == HT_TENSOR_POINTER)
            memset(tensor.words, 0, sizeof tensor.words);
        else // only these count of a map's 128 bytes, and cuBLAS packs its maps that closely
            offset += sizeof tensor.words;
        store->tensors[launch->tensor_count++] = tensor;
    }
}

static void read_sizes(ht_arguments *store, const ht_target *target, const ht_request *request,
                       ht_launch *launch) {
    const ht_kernel *kernel = &target->twin.kernel;
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        ht_size_argument size = {.parameter = site->size_parameter};
        bool is_new = size.parameter && launch->size_count < HT_LIMIT_TENSORS;
        for (uint32_t i = 0; i < launch->size_count; i++)
            is_new &= store->sizes[i].parameter != size.parameter;
        if (is_new &&
            read_bytes(target, request, size.parameter - 1, &size.value, sizeof size.value))
            store->sizes[launch->size_count++] = size;
    }
}

typedef struct caller_search {
    uintptr_t address;
    ht_arguments *store;
    bool has_passed_driver;
} caller_search;

static int name_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    caller_search *search = context;
    for (const ElfW(Phdr) *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++)
        if (at->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - at->p_vaddr < at->p_memsz)
            return snprintf(search->store->library, sizeof search->store->library, "%s",
                            basename(object->dlpi_name)) >= 0;
    return 0;
}

// The stack runs from here through CUPTI and the driver, and perhaps the runtime, to the caller.
// Neither backtrace nor dladdr will do: they take the loader's lock, which a thread that is waiting
// for the context may hold.
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context) {
    caller_search *search = context;
    char *name = search->store->library;
    search->address = _Unwind_GetIP(frame);
    dl_iterate_phdr(name_object, search);
    bool is_cuda = !fnmatch("libcuda.*", name, 0) || !fnmatch("libcudart*", name, 0);
    if (search->has_passed_driver && !is_cuda)
        return _URC_END_OF_STACK;
    search->has_passed_driver |= is_cuda;
    *name = 0;
    return _URC_NO_REASON;
}

void ht_arguments_read(ht_arguments *store, const ht_target *target, const ht_request *request,
                       ht_launch *launch) {
    launch->tensors = store->tensors;
    launch->sizes = store->sizes;
    read_tensors(store, target, request, launch);
    read_sizes(store, target, request, launch);
    _Unwind_Backtrace(visit_frame, &(caller_search){.store = store});
    launch->library = *store->library ? store->library : NULL;
}
