// Patching takes about a second, in the background, and launches run the original meanwhile. But a
// short program would be over by then, so there are two places where it waits for the patcher: at a
// kernel's first launch, unless it is in a loop over several kernels; and when it next waits for
// the GPU, for all of the loop's kernels at once. A loop that has come round often never waits.
#include "inject/kernels/twin_loading.h"

#include <stdlib.h>
#include <string.h>

#include "inject/host/host.h"
#include "inject/host/stalls.h"
#include "inject/kernels/module_state.h"
#include "inject/kernels/patcher.h"

// How long a patched twin waits for a good moment to be loaded.
static const uint64_t LOADING_PATIENCE = 2 * HT_SECOND;

enum {
    SMALL_MODULE_BYTES = 4 << 20,
    SMALL_MODULE_KERNELS = 8,
    WAITS_BEFORE_BACKING_OFF = 3,
    LASTING_LOOP = 100, // stretches
};

static ht_allowance patching_waits = {.base_ns = 30 * HT_SECOND, .percent = 10};

static void order(ht_target *target) {
    if (!target || target->state != HT_TARGET_IDLE || target->order || target->image->unloaded ||
        !(target->order = calloc(1, sizeof *target->order)))
        return;
    ht_image_retain(target->image);
    target->order->image = target->image;
    target->order->name = target->name;
    target->order->detail = ht_target_detail(target);
    target->order->options = ht_options();
    target->state = HT_TARGET_PATCHING;
    target->context->kernels.patching++;
    ht_patcher_start(target->order);
}

// Small enough that patching all of it, side by side, takes about as long as one kernel.
static bool is_small(const ht_image *image) {
    return image->size <= SMALL_MODULE_BYTES &&
           image->pipeline_count <= HT_MIN(ht_patcher_width(), SMALL_MODULE_KERNELS);
}

static void order_both(ht_target *target) {
    order(target);
    if (target && target->state < HT_TARGET_REFUSED && ht_options()->adds_outlines)
        order(ht_target_extra(target, &target->outline));
}

void ht_twin_loading_want(ht_target *target) {
    bool is_new = target->state == HT_TARGET_IDLE;
    order_both(target);
    if (is_new && is_small(target->image))
        for (size_t i = 0; i < target->image->pipeline_count; i++)
            order_both(ht_target_sibling(target, target->image->pipelines[i]));
}

static void accept_patch(ht_target *target, ht_twin_order *job) {
    // A block that began meanwhile may have set it aside, or may want another detail.
    ht_target_state *state = target->is_set_aside ? &target->state_before : &target->state;
    if (*state == HT_TARGET_PATCHING && job->options != ht_options())
        *state = HT_TARGET_IDLE;
    else if (!job->succeeded || job->twin.refusal)
        ht_target_refuse(target, "%s", job->succeeded ? job->twin.refusal : job->error.message);
    if (target->state != HT_TARGET_PATCHING) {
        ht_arena_free(&job->arena);
        return;
    }
    target->arena = job->arena;
    target->twin = job->twin;
    target->state = HT_TARGET_PATCHED;
    if (!target->context->kernels.patched_since_ns)
        target->context->kernels.patched_since_ns = ht_steady_ns();
}

static void accept_patches(ht_context *context) {
    uint64_t done = ht_patcher_done_count();
    if (!context->kernels.patching || done == context->kernels.patches_seen)
        return;
    context->kernels.patches_seen = done;
    for (ht_target *target = context->kernels.targets; target; target = target->next)
        if (target->order && target->order->is_done) {
            accept_patch(target, target->order);
            ht_image_release((ht_image *)target->order->image);
            free(target->order);
            target->order = NULL;
            context->kernels.patching--;
        }
}

// Other threads go on launching meanwhile.
static void await_patches(ht_context *context, uint64_t patience_ns) {
    uint64_t start = ht_steady_ns();
    while (context->kernels.patching && ht_steady_ns() - start < patience_ns) {
        pthread_mutex_unlock(&context->lock);
        ht_sleep(HT_MILLISECOND);
        pthread_mutex_lock(&context->lock);
        accept_patches(context);
    }
    patching_waits.spent_ns += ht_steady_ns() - start;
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
    context->kernels.patched_since_ns = 0;
    for (ht_target *target = context->kernels.targets; target; target = target->next) {
        if (target->state == HT_TARGET_GONE || target->order)
            continue;
        if (target->image->unloaded && !target->flights)
            unload(target);
        else if (target->state == HT_TARGET_PATCHED && !target->image->unloaded)
            load(target);
    }
}

// With a NULL stream, does not wait.
static bool find_quiet(ht_context *context, CUstream stream) {
    return !context->destroyed &&
           (stream ? ht_context_wait_quiet(context, stream) : ht_context_is_quiet(context));
}

// Only a quiet context waits for the patcher: a running kernel may need our launch.
static bool load_wanted(ht_context *context, CUstream stream, uint64_t patience_ns) {
    ht_stall_begin();
    ht_scope scope = ht_scope_enter(context->handle);
    bool quiet = find_quiet(context, stream);
    if (quiet && patience_ns && context->kernels.patching) {
        await_patches(context, patience_ns);
        quiet = find_quiet(context, stream);
    }
    if (quiet) {
        load_patched(context);
        context->kernels.failed_waits = 0;
        context->kernels.launches_until_wait = 0;
    }
    ht_scope_leave(scope);
    return quiet;
}

static uint64_t default_patience(const ht_context *context) {
    return context->kernels.patching && context->kernels.looping_stretches < LASTING_LOOP
               ? ht_allowance_left_ns(&patching_waits)
               : 0;
}

ht_urgency ht_twin_loading_urgency(ht_target *target, bool chosen) {
    ht_context_kernels *kernels = &target->context->kernels;
    kernels->is_looping |=
        target->last_stretch > kernels->stretch && target != kernels->last_target;
    kernels->last_target = target;
    target->last_stretch = kernels->stretch + 1;
    bool is_first = chosen && !target->was_chosen;
    target->was_chosen |= chosen;
    if (ht_options()->exact)
        return HT_URGENCY_NAMED;
    return is_first && target->state < HT_TARGET_READY && !kernels->is_looping ? HT_URGENCY_FIRST
                                                                               : HT_URGENCY_NONE;
}

// Loading empties the GPU's queue. So it is done once for all, and not while the program is timing.
static bool is_good_moment(const ht_context *context) {
    uint64_t since = context->kernels.patched_since_ns;
    return since && ((!context->kernels.patching && !context->is_timing) ||
                     ht_steady_ns() - since > LOADING_PATIENCE);
}

void ht_twin_loading_before(ht_context *context, CUstream stream, ht_urgency urgency) {
    accept_patches(context);
    if (!context->kernels.patching && !context->kernels.patched_since_ns)
        return;
    uint64_t patience = urgency == HT_URGENCY_NAMED   ? UINT64_MAX
                        : urgency == HT_URGENCY_FIRST ? default_patience(context)
                                                      : 0;
    if (!patience && !(urgency && !context->kernels.patching) && !is_good_moment(context))
        return;
    if (context->kernels.launches_until_wait)
        context->kernels.launches_until_wait--;
    else if (!load_wanted(context, stream, patience) &&
             ++context->kernels.failed_waits >= WAITS_BEFORE_BACKING_OFF)
        // Even, so that the next try falls on the other kernel of a repeated pair.
        context->kernels.launches_until_wait = 1ULL << HT_MIN(context->kernels.failed_waits, 32);
}

void ht_twin_loading_synchronised(ht_context *context) {
    context->kernels.looping_stretches += context->kernels.is_looping;
    context->kernels.is_looping = false;
    context->kernels.stretch++;
    accept_patches(context);
    uint64_t patience = ht_options_are_paused() ? 0 : default_patience(context);
    if (patience || context->kernels.patched_since_ns)
        load_wanted(context, NULL, patience);
}

bool ht_twin_loading_if_quiet(ht_target *target, const struct ht_twin_order *done) {
    ht_scope scope = ht_scope_enter(target->context->handle);
    bool quiet = find_quiet(target->context, NULL);
    if (quiet) {
        ht_stall_begin();
        target->arena = done->arena;
        target->twin = done->twin;
        load(target);
    }
    ht_scope_leave(scope);
    return quiet;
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
    ht_map_clear(&context->kernels.sets_by_handle);
    ht_map_clear(&context->kernels.targets_by_handle);
}
