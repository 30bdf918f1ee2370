#include "inject/device/arguments.h"

#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

#include "cubin/parameter_reads.h"

enum {
    MAP_ALIGNMENT = 64,
};

// Of the parameters as the kernel sees them. False if the bytes are not all in one argument.
static bool read_bytes(const ht_signature *signature, const ht_request *request, uint32_t offset,
                       void *into, uint32_t size) {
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

bool ht_looks_like_map(ht_tensor tensor) {
    uint64_t allocated = tensor.allocation_bytes;
    tensor.kind = HT_TENSOR_TILED_MAP;
    tensor.allocation_bytes = 0;
    ht_tensor_read_map(&tensor);
    return (HT_FIRST_PARAMETER + tensor.parameter - 1) % MAP_ALIGNMENT == 0 && tensor.box_bytes &&
           tensor.box_bytes % 16 == 0 && (!allocated || tensor.bytes <= allocated);
}

// The sites say which parameters are maps. Where one of them cannot, a map is told by its looks.
static ht_tensor_kind kind_of(const ht_kernel *kernel, bool any_unknown, const ht_tensor *tensor) {
    for (uint32_t i = 0; kernel && i < kernel->site_count; i++) {
        const ht_site *site = &kernel->sites[i];
        if (site->parameter == tensor->parameter && site->flags & HT_SITE_MAP_IN_PARAMETER)
            return site->flags & HT_SITE_IM2COL_MAP ? HT_TENSOR_IM2COL_MAP : HT_TENSOR_TILED_MAP;
        any_unknown |= site->flags & HT_SITE_TILED_MAP && !(site->flags & HT_SITE_MAP_IN_PARAMETER);
    }
    return any_unknown && ht_looks_like_map(*tensor) ? HT_TENSOR_TILED_MAP : HT_TENSOR_POINTER;
}

uint32_t ht_arguments_tensors(const ht_signature *signature, const ht_request *request,
                              const ht_kernel *kernel, bool uses_maps,
                              ht_tensor tensors[HT_LIMIT_TENSORS]) {
    uint32_t count = 0;
    const ht_parameter *last =
        signature->count ? &signature->parameters[signature->count - 1] : NULL;
    for (uint32_t offset = 0;
         last && offset < last->offset + last->size && count < HT_LIMIT_TENSORS;
         offset += sizeof(uint64_t)) {
        ht_tensor tensor = {.parameter = offset + 1};
        if (!read_bytes(signature, request, offset, &tensor.address, sizeof tensor.address) ||
            !(tensor.allocation_bytes = allocation_bytes(tensor.address)))
            continue;
        if (read_bytes(signature, request, offset + sizeof tensor.address, tensor.words,
                       sizeof tensor.words))
            tensor.kind = kind_of(kernel, uses_maps, &tensor);
        if (tensor.kind == HT_TENSOR_POINTER)
            memset(tensor.words, 0, sizeof tensor.words);
        else // only these count of a map's 128 bytes, and cuBLAS packs its maps that closely
            offset += sizeof tensor.words;
        tensors[count++] = tensor;
    }
    return count;
}

static void read_sizes(ht_arguments *store, const ht_signature *signature, const ht_kernel *kernel,
                       const ht_request *request, ht_launch *launch) {
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        ht_size_argument size = {.parameter = site->size_parameter};
        bool is_new = size.parameter && launch->size_count < HT_LIMIT_TENSORS;
        for (uint32_t i = 0; i < launch->size_count; i++)
            is_new &= store->sizes[i].parameter != size.parameter;
        if (is_new &&
            read_bytes(signature, request, size.parameter - 1, &size.value, sizeof size.value))
            store->sizes[launch->size_count++] = size;
    }
}

typedef struct caller_search {
    uintptr_t address;
    char *name;
    bool has_passed_driver;
} caller_search;

static int name_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    caller_search *search = context;
    for (const ElfW(Phdr) *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++)
        if (at->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - at->p_vaddr < at->p_memsz)
            return snprintf(search->name, NAME_MAX + 1, "%s", basename(object->dlpi_name)) >= 0;
    return 0;
}

// The stack runs from here through CUPTI and the driver, and perhaps the runtime, to the caller.
// Neither backtrace nor dladdr will do: they take the loader's lock, which a thread that is waiting
// for the context may hold.
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context) {
    caller_search *search = context;
    char *name = search->name;
    search->address = _Unwind_GetIP(frame);
    dl_iterate_phdr(name_object, search);
    bool is_cuda = !fnmatch("libcuda.*", name, 0) || !fnmatch("libcudart*", name, 0);
    if (search->has_passed_driver && !is_cuda)
        return _URC_END_OF_STACK;
    search->has_passed_driver |= is_cuda;
    *name = 0;
    return _URC_NO_REASON;
}

void ht_arguments_library(char name[NAME_MAX + 1]) {
    *name = 0;
    _Unwind_Backtrace(visit_frame, &(caller_search){.name = name});
}

void ht_arguments_read(ht_arguments *store, const ht_signature *signature, const ht_kernel *kernel,
                       const ht_request *request, ht_launch *launch) {
    launch->tensors = store->tensors;
    launch->sizes = store->sizes;
    launch->tensor_count = ht_arguments_tensors(signature, request, kernel, false, store->tensors);
    read_sizes(store, signature, kernel, request, launch);
}
