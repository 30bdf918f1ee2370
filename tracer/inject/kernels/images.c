#include "inject/kernels/images.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "cubin/scan.h"
#include "inject/host/host.h"
#include "inject/host/output.h"

// In an image's `codes`, followed by the bytes of its reads up to the last that is set.
typedef struct packed_code {
    uint64_t hash;
    uint16_t read_bytes;
    bool uses_maps;
} packed_code;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ht_image *images; // newest first
static _Atomic uint64_t epoch, call_count;
static _Thread_local struct {
    uint64_t id; // 0 until the call loads something
    bool open, ignoring;
} call;

static uint64_t name_key(const char *name) {
    return ht_hash(name, strlen(name)) | 1;
}

static void free_image(ht_image *image) {
    ht_map_clear(&image->names);
    ht_buffer_free(&image->codes);
    ht_arena_free(&image->arena);
    free(image);
}

static bool keep_cubin(ht_image *image, const CUpti_ModuleResourceData *module) {
    uint8_t *copy = ht_arena_alloc(&image->arena, module->cubinSize, 1);
    if (!copy)
        return false;
    image->cubin = memcpy(copy, module->pCubin, module->cubinSize);
    image->size = module->cubinSize;
    image->hash = ht_hash(copy, image->size);
    return true;
}

static void pack_code(const ht_scanned_kernel *kernel, ht_buffer *codes) {
    ht_parameter_reads reads;
    ht_parameter_reads_find(kernel->code, kernel->code_size, &reads);
    packed_code packed = {ht_hash(kernel->code, kernel->code_size), sizeof reads.bytes,
                          reads.uses_maps};
    while (packed.read_bytes && !reads.bytes[packed.read_bytes - 1])
        packed.read_bytes--;
    ht_buffer_append(codes, &packed, sizeof packed);
    ht_buffer_append(codes, reads.bytes, packed.read_bytes);
}

static void unpack_code(const ht_image *image, uint64_t key, ht_kernel_code *code) {
    const uint8_t *at = image->codes.data + ht_map_get(&image->names, key)->number / 2;
    packed_code packed;
    memcpy(&packed, at, sizeof packed);
    code->hash ^= packed.hash;
    code->reads = (ht_parameter_reads){.uses_maps = packed.uses_maps};
    memcpy(code->reads.bytes, at + sizeof packed, packed.read_bytes);
}

static bool describe(ht_image *image, const ht_scan *scan) {
    image->pipelines = ht_arena_alloc(&image->arena, scan->kernel_count, sizeof(char *));
    bool ok = image->pipelines;
    for (size_t i = 0; ok && i < scan->kernel_count; i++) {
        const ht_scanned_kernel *kernel = &scan->kernels[i];
        ok = ht_map_put(&image->names, name_key(kernel->name),
                        (ht_map_value){.number = 2 * image->codes.size + kernel->has_pipeline});
        pack_code(kernel, &image->codes);
        if (ok && kernel->has_pipeline) {
            const char *name = ht_arena_strdup(&image->arena, kernel->name);
            image->pipelines[image->pipeline_count++] = name;
            ok = name;
        }
    }
    if (!image->pipeline_count) {
        ht_arena_free(&image->arena);
        image->pipelines = NULL;
    }
    return ok && !image->codes.failed;
}

static ht_image *survey_image(const CUpti_ModuleResourceData *module) {
    ht_image *image = calloc(1, sizeof *image);
    ht_arena scratch = {0};
    ht_scan scan;
    ht_error error = {"out of memory"};
    bool ok = image && ht_cubin_scan(module->pCubin, module->cubinSize, &scratch, &scan, &error) &&
              describe(image, &scan) && (!image->pipeline_count || keep_cubin(image, module));
    ht_arena_free(&scratch);
    if (ok)
        return image;
    ht_post_note(HT_NOTE_GAP, NULL, "the kernels of a module were not examined: %s", error.message);
    if (image)
        free_image(image);
    return NULL;
}

void ht_images_add(CUcontext context, const CUpti_ModuleResourceData *module) {
    ht_image *image = call.ignoring || !module->pCubin ? NULL : survey_image(module);
    if (!image)
        return;
    if (call.open && !call.id)
        call.id = ++call_count;
    image->context = context;
    image->id = module->moduleId;
    image->call = call.open ? call.id : 0;
    image->references = 1;
    HT_DEBUG("image %u in context %p: %zu bytes, %zu kernels, %zu with a pipeline, call %llu",
             image->id, (void *)context, module->cubinSize, image->names.count,
             image->pipeline_count, (unsigned long long)image->call);
    pthread_mutex_lock(&lock);
    image->next = images;
    images = image;
    pthread_mutex_unlock(&lock);
}

// A NULL module or id matches any.
static void remove_matching(CUcontext context, const uint32_t *id, CUmodule module) {
    pthread_mutex_lock(&lock);
    for (ht_image **link = &images; *link;) {
        ht_image *image = *link;
        if (module ? image->module != module
                   : image->context != context || (id && image->id != *id)) {
            link = &image->next;
            continue;
        }
        *link = image->next;
        image->unloaded = true;
        if (!--image->references)
            free_image(image);
    }
    epoch++;
    pthread_mutex_unlock(&lock);
}

void ht_images_remove(CUcontext context, uint32_t id) {
    if (call.ignoring)
        return;
    HT_DEBUG("image %u unloads", id);
    remove_matching(context, &id, NULL);
}

void ht_images_remove_module(CUmodule module) {
    if (module)
        remove_matching(NULL, NULL, module);
}

void ht_images_remove_context(CUcontext context) {
    remove_matching(context, NULL, NULL);
}

void ht_images_call_begin(void) {
    call.open = true;
    call.id = 0;
}

bool ht_images_call_loaded(void) {
    return call.open && call.id;
}

void ht_images_call_end(CUmodule module) {
    bool loaded = ht_images_call_loaded();
    call.open = false;
    if (!loaded || !module)
        return;
    pthread_mutex_lock(&lock);
    ht_image *only = NULL;
    size_t count = 0;
    for (ht_image *image = images; image; image = image->next)
        if (image->call == call.id) {
            only = image;
            count++;
        }
    // A call that brought several, as when it set up a context, tells nothing.
    if (count == 1)
        only->module = module;
    pthread_mutex_unlock(&lock);
    HT_DEBUG("call %llu loaded %zu images for module %p", (unsigned long long)call.id, count,
             (void *)module);
}

void ht_images_ignore(bool ignore) {
    call.ignoring = ignore;
}

uint64_t ht_images_epoch(void) {
    return epoch;
}

void ht_images_forget_handles(void) {
    epoch++;
}

static bool has_pipeline(const ht_image *image, uint64_t key) {
    return image && ht_map_get(&image->names, key)->number % 2;
}

static ht_image *choose(CUcontext context, CUmodule module, uint64_t key, bool *ambiguous) {
    ht_image *chosen = NULL;
    for (ht_image *image = images; image; image = image->next) {
        if (!ht_map_get(&image->names, key))
            continue;
        if (image->module == module) {
            *ambiguous = false;
            return image;
        }
        if (image->module || image->context != context)
            continue;
        *ambiguous |= chosen && chosen->hash != image->hash;
        if (!has_pipeline(chosen, key))
            chosen = image;
    }
    if (chosen && !*ambiguous)
        chosen->module = module;
    return chosen;
}

ht_image *ht_images_find(CUcontext context, CUmodule module, const char *name, bool *ambiguous,
                         ht_kernel_code *code) {
    uint64_t key = name_key(name);
    *code = (ht_kernel_code){.hash = key};
    memset(code->reads.bytes, 0xff, sizeof code->reads.bytes);
    *ambiguous = false;
    pthread_mutex_lock(&lock);
    ht_image *image = choose(context, module, key, ambiguous);
    bool known = image, wanted = has_pipeline(image, key);
    if (known && !*ambiguous)
        unpack_code(image, key, code);
    else // another kernel of this name may have other parameters
        code->hash ^= (uintptr_t)module;
    if (wanted)
        image->references++;
    pthread_mutex_unlock(&lock);
    if (!known)
        HT_DEBUG("no image holds %.80s of module %p", name, (void *)module);
    return wanted ? image : NULL;
}

void ht_image_retain(ht_image *image) {
    pthread_mutex_lock(&lock);
    image->references++;
    pthread_mutex_unlock(&lock);
}

void ht_image_release(ht_image *image) {
    pthread_mutex_lock(&lock);
    if (!--image->references)
        free_image(image);
    pthread_mutex_unlock(&lock);
}
