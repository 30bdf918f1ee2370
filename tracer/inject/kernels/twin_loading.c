#include "inject/kernels/twin_loading.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inject/host/host.h"
#include "inject/kernels/module_state.h"
#include "inject/kernels/patcher.h"

enum {
    SMALL_MODULE_BYTES = 4 << 20,
    WAITS_BEFORE_BACKING_OFF = 3,
};

static void want(ht_target *target) {
    if (target && target->state == HT_TARGET_IDLE) {
        target->state = HT_TARGET_WANTED;
        target->context->kernels.twins_wanted = true;
    }
}

// Small enough that patching all of it, side by side, takes about as long as one kernel.
static bool is_small(const ht_image *image) {
    long processors = HT_MAX(sysconf(_SC_NPROCESSORS_ONLN), 2);
    return image->size <= SMALL_MODULE_BYTES &&
           image->pipeline_count <= (size_t)HT_MIN(processors, HT_MAX_PATCH_JOBS);
}

void ht_twin_loading_want(ht_target *target) {
    if (target->state != HT_TARGET_IDLE)
        return;
    want(target);
    if (is_small(target->image))
        for (size_t i = 0; i < target->image->pipeline_count; i++)
            want(ht_target_sibling(target, target->image->pipelines[i]));
}

static void accept_patch(ht_target *target, ht_twin_order *job) {
    if (!job->succeeded || job->twin.refusal)
        ht_target_refuse(target, "%s", job->succeeded ? job->twin.refusal : job->error.message);
    if (target->state != HT_TARGET_PATCHING) {
        ht_arena_free(&job->arena);
        return;
    }
    target->arena = job->arena;
    target->twin = job->twin;
    target->state = HT_TARGET_PATCHED;
}

// Other threads go on launching meanwhile. Returns whether there was anything to patch.
static bool patch_some(ht_context *context) {
    ht_target *targets[HT_MAX_PATCH_JOBS];
    ht_twin_order *jobs = calloc(HT_MAX_PATCH_JOBS, sizeof *jobs);
    size_t count = 0;
    for (ht_target *target = context->kernels.targets; jobs && target && count < HT_MAX_PATCH_JOBS;
         target = target->next)
        if (target->state == HT_TARGET_WANTED && !target->image->unloaded) {
            target->state = HT_TARGET_PATCHING;
            ht_image_retain(target->image);
            jobs[count] = (ht_twin_order){.image = target->image, .name = target->name};
            targets[count++] = target;
        }
    if (count) {
        pthread_mutex_unlock(&context->lock);
        ht_patcher_run(jobs, count);
        pthread_mutex_lock(&context->lock);
    }
    for (size_t i = 0; i < count; i++) {
        accept_patch(targets[i], &jobs[i]);
        ht_image_release((ht_image *)jobs[i].image);
    }
    free(jobs);
    return count;
}

static void load(ht_target *target) {
    uint64_t start = ht_steady_ns();
    if (!ht_context_allocate(target->context)) {
        ht_target_refuse(target, "the GPU had too little free memory for the trace buffer");
        return;
    }
    if (!ht_module_state_bind(target))
        return;
    ht_images_ignore(true);
    if (HT_CU(cuModuleLoadData, &target->twin_module, target->twin.cubin) &&
        HT_CU(cuModuleGetFunction, &target->twin_function, target->twin_module, target->name) &&
        HT_CU(cuFuncLoad, target->twin_function) && ht_module_state_locate(target))
        target->state = HT_TARGET_READY;
    else
        ht_target_refuse(target, "the driver did not load its patched copy (%s)",
                         ht_cuda_api_failure());
    ht_images_ignore(false);
    HT_DEBUG("loaded the twin of %.80s in %.1f ms: %u sites, %u bindings, %u constants",
             target->name, (double)(ht_steady_ns() - start) / HT_MILLISECOND,
             target->twin.kernel.site_count, target->twin.binding_count,
             target->twin.constant_count);
}

static void unload(ht_target *target) {
    ht_images_ignore(true);
    if (target->twin_module)
        HT_CU(cuModuleUnload, target->twin_module);
    ht_images_ignore(false);
    ht_target_release(target);
}

static void load_patched(ht_context *context) {
    context->kernels.twins_wanted = false;
    for (ht_target *target = context->kernels.targets; target; target = target->next) {
        if (target->state == HT_TARGET_GONE || target->state == HT_TARGET_PATCHING)
            continue;
        if (target->image->unloaded && !target->flights)
            unload(target);
        else if (target->state == HT_TARGET_PATCHED && !target->image->unloaded)
            load(target);
        context->kernels.twins_wanted |= target->state == HT_TARGET_WANTED;
    }
}

// With a NULL stream, does not wait.
static bool find_quiet(ht_context *context, CUstream stream) {
    return !context->destroyed &&
           (stream ? ht_context_wait_quiet(context, stream) : ht_context_is_quiet(context));
}

// Patching waits for quiet too: it takes a second, and a running kernel may need our launch.
static bool load_wanted(ht_context *context, CUstream stream) {
    ht_scope scope = ht_scope_enter(context->handle);
    bool quiet = find_quiet(context, stream);
    while (quiet && patch_some(context))
        quiet = find_quiet(context, stream);
    if (quiet) {
        load_patched(context);
        context->kernels.failed_waits = 0;
        context->kernels.launches_until_wait = 0;
    } else {
        context->kernels.twins_wanted = true;
    }
    ht_scope_leave(scope);
    return quiet;
}

void ht_twin_loading_before(ht_context *context, CUstream stream) {
    if (!context->kernels.twins_wanted)
        return;
    if (context->kernels.launches_until_wait)
        context->kernels.launches_until_wait--;
    else if (!load_wanted(context, stream) &&
             ++context->kernels.failed_waits >= WAITS_BEFORE_BACKING_OFF)
        // Even, so that the next try falls on the other kernel of a repeated pair.
        context->kernels.launches_until_wait = 1ULL << HT_MIN(context->kernels.failed_waits, 32);
}

void ht_twin_loading_if_quiet(ht_context *context) {
    if (context->kernels.twins_wanted)
        load_wanted(context, NULL);
}

// A last check that the twin was made from the very kernel that is being launched.
static bool is_twin_of_original(const ht_target *target) {
    const ht_signature *signature = &target->signature;
    return target->twin.parameter_count == signature->count + 1 &&
           (!signature->count || !memcmp(target->twin.parameters, signature->parameters,
                                         signature->count * sizeof *signature->parameters));
}

bool ht_twin_loading_refresh(ht_target *target, CUstream stream, uint32_t stream_id) {
    if (!is_twin_of_original(target))
        ht_target_refuse(target, "the driver and its cubin disagree about its parameters");
    return target->state == HT_TARGET_READY && ht_module_state_refresh(target, stream, stream_id);
}

void ht_twin_loading_forget(ht_context *context) {
    for (ht_target *target = context->kernels.targets; target; target = target->next)
        if (target->state != HT_TARGET_GONE && !target->flights)
            ht_target_release(target);
    ht_map_clear(&context->kernels.targets_by_handle);
}
