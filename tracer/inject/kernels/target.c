#include "inject/kernels/target.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "format/names.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/shapes/budget.h"

// Guards only the links of every context's list, for a reader that cannot wait for a context.
static pthread_mutex_t linking = PTHREAD_MUTEX_INITIALIZER;

typedef struct identity {
    CUfunction function;
    CUmodule module;
    const char *name;
} identity;

// Loads the function if it is lazy. That may wait for the GPU, but the launch was about to do so.
static bool identify(CUfunction handle, identity *kernel) {
    ht_scope scope = ht_scope_enter(NULL);
    ht_images_call_begin();
    kernel->function = ht_function_of(handle);
    bool ok = HT_CU(cuFuncLoad, kernel->function) &&
              HT_CU(cuFuncGetModule, &kernel->module, kernel->function) &&
              HT_CU(cuFuncGetName, &kernel->name, kernel->function);
    ht_images_call_end(ok ? kernel->module : NULL);
    ht_scope_leave(scope);
    return ok;
}

// What the options rule out is only set aside, since the next block has others.
static void apply_options(ht_target *target) {
    ht_target_state before = target->state;
    if (!ht_options_match_kernel(target->name))
        ht_target_refuse(target, "--kernel does not match it");
    else if (!ht_options()->nvdisasm || !ht_options()->patcher)
        ht_target_refuse(target, "%s was not found",
                         ht_options()->nvdisasm ? "hopper-trace-patch" : "nvdisasm");
    target->is_set_aside = target->state != before;
    target->state_before = before;
}

static ht_target *add(ht_context *context, ht_image *image, CUmodule module, const char *name,
                      uint64_t code) {
    size_t name_bytes = strlen(name) + 1;
    ht_target *target = calloc(1, sizeof *target + name_bytes);
    if (!target)
        return NULL;
    ht_image_retain(image);
    target->context = context;
    target->image = image;
    target->module = module;
    target->name = memcpy(target + 1, name, name_bytes);
    target->code = code;
    apply_options(target);
    pthread_mutex_lock(&linking);
    target->next = context->kernels.targets;
    context->kernels.targets = target;
    pthread_mutex_unlock(&linking);
    return target;
}

static ht_target *find_or_add(ht_context *context, ht_image *image, CUmodule module,
                              const char *name) {
    uint64_t code = image->hash ^ ht_hash(name, strlen(name));
    for (ht_target *known = context->kernels.targets; known; known = known->next)
        if (known->image == image && known->module == module && known->code == code)
            return known->extra_of ? known->extra_of : known;
    return add(context, image, module, name, code);
}

ht_target *ht_target_extra(ht_target *target, ht_target **extra) {
    if (!*extra)
        *extra = add(target->context, target->image, target->module, target->name, target->code);
    if (*extra) {
        (*extra)->extra_of = target;
        (*extra)->original = target->original;
        (*extra)->signature = target->signature;
    }
    return *extra;
}

ht_detail ht_target_detail(const ht_target *target) {
    if (!target->extra_of)
        return ht_options()->detail;
    return target == target->extra_of->outline ? HT_DETAIL_OUTLINE : HT_DETAIL_PIPELINE;
}

ht_target *ht_target_sibling(const ht_target *target, const char *name) {
    return find_or_add(target->context, target->image, target->module, name);
}

static ht_callee adopt(ht_context *context, const identity *kernel) {
    bool ambiguous;
    ht_kernel_code code;
    ht_image *image =
        ht_images_find(context->handle, kernel->module, kernel->name, &ambiguous, &code);
    ht_shape_set *shapes =
        ht_shape_set_get(context, kernel->function, kernel->name, code.hash, &code.reads);
    ht_target *target =
        image && shapes ? find_or_add(context, image, kernel->module, kernel->name) : NULL;
    if (image)
        ht_image_release(image);
    if (!target || target->original)
        return (ht_callee){shapes, target};
    shapes->has_pipeline = true;
    target->original = kernel->function;
    target->signature = shapes->signature;
    if (ambiguous)
        ht_target_refuse(target, "several modules have a kernel of this name, and the driver did "
                                 "not show which of them was launched");
    HT_DEBUG("target %.80s: image %u, %u parameters", target->name, target->image->id,
             target->signature.count);
    return (ht_callee){shapes, target};
}

static void notice_unloads(ht_context *context) {
    uint64_t epoch = ht_images_epoch();
    if (context->kernels.image_epoch == epoch)
        return;
    context->kernels.image_epoch = epoch;
    ht_map_clear(&context->kernels.sets_by_handle);
    ht_map_clear(&context->kernels.targets_by_handle);
}

static void *look_up(const ht_map *map, CUfunction handle) {
    const ht_map_value *found = ht_map_get(map, (uintptr_t)handle);
    return found ? found->pointer : NULL;
}

ht_callee ht_callee_find(ht_context *context, CUfunction handle) {
    ht_context_kernels *known = &context->kernels;
    notice_unloads(context);
    ht_callee callee = {look_up(&known->sets_by_handle, handle),
                        look_up(&known->targets_by_handle, handle)};
    if (callee.shapes || !handle)
        return callee;
    identity kernel;
    pthread_mutex_unlock(&context->lock);
    bool identified = identify(handle, &kernel);
    pthread_mutex_lock(&context->lock);
    if (!identified)
        return (ht_callee){0};
    callee = adopt(context, &kernel);
    if (!callee.target || ht_map_put(&known->targets_by_handle, (uintptr_t)handle,
                                     (ht_map_value){.pointer = callee.target}))
        ht_map_put(&known->sets_by_handle, (uintptr_t)handle,
                   (ht_map_value){.pointer = callee.shapes});
    return callee;
}

bool ht_target_step(ht_target *target) {
    bool chosen = ht_schedule_step(&target->schedule);
    target->chosen_launches += chosen;
    return chosen;
}

void ht_target_refuse(ht_target *target, const char *format, ...) {
    if ((target->state == HT_TARGET_REFUSED && !target->is_set_aside) ||
        target->state == HT_TARGET_GONE)
        return;
    target->is_set_aside = false;
    char *reason;
    va_list args;
    va_start(args, format);
    target->why_not = vasprintf(&reason, format, args) < 0 ? "out of memory" : reason;
    va_end(args);
    target->state = HT_TARGET_REFUSED;
    HT_DEBUG("refused %.80s: %s", target->name, target->why_not);
}

void ht_target_release(ht_target *target) {
    target->state = HT_TARGET_GONE;
    ht_image_release(target->image);
    target->image = NULL;
    ht_arena_free(&target->arena);
    target->twin = (ht_twin){0};
}

void ht_target_note_refusal(ht_target *target) {
    if (target->state != HT_TARGET_REFUSED || target->refusal_noted || target->warm)
        return;
    target->refusal_noted = true;
    ht_post_note(HT_NOTE_UNTRACED, target->name, "%s", target->why_not);
}

static void note_missed(const ht_target *target) {
    unsigned long long chosen = target->chosen_launches, traced = target->traced_launches;
    ht_arena arena = {0};
    // By default, a launch that cannot be traced passes its turn on.
    if (ht_options()->exact && traced < chosen)
        ht_post_note(HT_NOTE_GAP, target->name,
                     "%llu of the %llu launches of %s that were asked for ran untraced, the last "
                     "because %s",
                     chosen - traced, chosen, ht_name_short(target->name, &arena), target->why_not);
    ht_arena_free(&arena);
}

static bool sat_out_the_block(const ht_target *target) {
    return ht_options()->block && target->launches == target->launches_before_block;
}

void ht_targets_note_untraced(void) {
    pthread_mutex_lock(&linking);
    for (const ht_context *context = ht_contexts(); context; context = context->next)
        for (const ht_target *target = context->kernels.targets; target; target = target->next)
            if (target->extra_of)
                continue;
            else if (target->traced)
                note_missed(target);
            else if (target->original && target->why_not && !sat_out_the_block(target))
                ht_post_note(HT_NOTE_UNTRACED, target->name, "%s", target->why_not);
    pthread_mutex_unlock(&linking);
}

static void renew(ht_target *target) {
    if (target->state == HT_TARGET_GONE)
        return;
    if (target->is_set_aside)
        target->state = target->state_before;
    // The old twin's module stays loaded: unloading waits for the GPU.
    bool is_stale =
        target->state == HT_TARGET_READY && (target->twin.detail != ht_target_detail(target) ||
                                             target->twin.jitters != ht_options()->jitters);
    if (target->state == HT_TARGET_PATCHED || (is_stale && !target->flights)) {
        ht_arena_free(&target->arena);
        target->twin = (ht_twin){0};
        target->state = HT_TARGET_IDLE;
        target->warm = false;
        target->cache.given = CU_FUNC_CACHE_PREFER_NONE;
    }
    if (target->state != HT_TARGET_REFUSED)
        target->why_not = NULL;
    target->schedule = (ht_schedule){0};
    target->chosen_launches = target->traced_launches = 0;
    target->traced = target->refusal_noted = target->was_chosen = false;
    target->launches_before_block = target->launches;
    apply_options(target);
}

void ht_targets_renew(void) {
    ht_budget_renew();
    for (ht_context *context = ht_contexts(); context; context = context->next) {
        pthread_mutex_lock(&context->lock);
        for (ht_target *target = context->kernels.targets; target; target = target->next)
            renew(target);
        ht_shapes_renew(context);
        context->kernels.stretch++;
        context->kernels.is_looping = false;
        context->kernels.looping_stretches = 0;
        context->kernels.failed_waits = context->kernels.launches_until_wait = 0;
        pthread_mutex_unlock(&context->lock);
    }
}

void ht_targets_forget_written(void) {
    pthread_mutex_lock(&linking);
    for (const ht_context *context = ht_contexts(); context; context = context->next)
        for (ht_target *target = context->kernels.targets; target; target = target->next)
            target->is_written = false;
    pthread_mutex_unlock(&linking);
}
