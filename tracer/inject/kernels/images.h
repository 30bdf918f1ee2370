// The cubins that the program has loaded.
//
// CUPTI hands over a cubin with no CUmodule, and a launch names a function with no cubin. The
// kernel's name joins them, but two modules may use one name, so an image also learns its CUmodule
// from the driver call during which it appeared.
#ifndef HT_INJECT_KERNELS_IMAGES_H
#define HT_INJECT_KERNELS_IMAGES_H

#include "base/map.h"
#include "inject/host/cuda_api.h"

#include <stdatomic.h>

#include "base/bytes.h"
#include "cubin/parameter_reads.h"

typedef struct ht_image {
    // Fixed. The cubin is kept only if some kernel has a pipeline.
    const uint8_t *cubin;
    size_t size;
    uint64_t hash;
    const char **pipelines; // those kernels' names
    size_t pipeline_count;
    atomic_bool unloaded;

    // Private to images.c.
    struct ht_image *next;
    CUcontext context;
    uint32_t id;
    CUmodule module;
    uint64_t call;
    ht_map names; // of all its kernels: twice the place in `codes`, plus 1 with a pipeline
    ht_buffer codes;
    unsigned references;
    ht_arena arena;
} ht_image;

// CUPTI's resource callbacks may hold the driver's locks, so these two never call the driver.
void ht_images_add(CUcontext context, const CUpti_ModuleResourceData *module);
void ht_images_remove(CUcontext context, uint32_t id);
void ht_images_remove_module(CUmodule module);
void ht_images_remove_context(CUcontext context);

// Around a driver call that may load `module`. Working out the module can be costly, so
// ht_images_call_loaded says whether it is needed.
void ht_images_call_begin(void);
bool ht_images_call_loaded(void);
void ht_images_call_end(CUmodule module);

// A twin's cubin is not the program's.
void ht_images_ignore(bool ignore);

// Changes whenever a function's handle may have lost its meaning.
uint64_t ht_images_epoch(void);
void ht_images_forget_handles(void);

typedef struct ht_kernel_code {
    uint64_t hash; // of its name and instructions
    ht_parameter_reads reads;
} ht_kernel_code;

// The image of a kernel with a pipeline, with a reference; NULL for any other kernel.
// `ambiguous` says that it is only one of several that fit. `code` is filled in for any kernel.
ht_image *ht_images_find(CUcontext context, CUmodule module, const char *name, bool *ambiguous,
                         ht_kernel_code *code);
void ht_image_retain(ht_image *image);
void ht_image_release(ht_image *image);

#endif
