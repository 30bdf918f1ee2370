#include "inject/kernels/marked_twin.h"

#include <stdlib.h>

#include "inject/host/host.h"
#include "inject/kernels/patcher.h"
#include "inject/kernels/twin_loading.h"

enum {
    MARKED_LAUNCHES = 2, // of a shape: a twin's first is cold
    LEFT_ALONE = 12,     // its first launches, which give the traced ones their baseline
    LOADING_TRIES = 8,   // each may cost a busy context a moment
};

static atomic_uint unloaded; // orders, and twins that wait for a quiet context

void ht_marked_twin_order(ht_target *target, const ht_marks *marks) {
    ht_twin_order *order = target->was_marked ? NULL : calloc(1, sizeof *order);
    if (!order)
        return;
    target->was_marked = true;
    ht_image_retain(target->image);
    order->image = target->image;
    order->name = target->name;
    order->detail = HT_DETAIL_PIPELINE;
    order->marks = *marks;
    order->options = ht_options();
    HT_DEBUG("ordered %u marks in %.80s", marks->count, target->name);
    ht_patcher_start(order);
    unloaded++;
    target->marks_order = order;
}

static bool has_marks(const ht_twin_order *order) {
    const ht_kernel *kernel = &order->twin.kernel;
    bool is_sound = order->succeeded && !order->twin.refusal && !order->twin.jitters;
    for (uint32_t i = 0; is_sound && i < kernel->site_count; i++)
        if (kernel->sites[i].kind == HT_SITE_MARK)
            return true;
    return false;
}

// Returns false if the context was not quiet, so that the order is to be kept.
static bool load(ht_target *target, ht_twin_order *order) {
    bool is_wanted = has_marks(order) && target->state == HT_TARGET_READY &&
                     !target->image->unloaded && target->marks_loading_tries++ < LOADING_TRIES;
    ht_target *marked = is_wanted ? ht_target_extra(target, &target->marked) : NULL;
    if (!marked || marked->state != HT_TARGET_IDLE) {
        ht_arena_free(&order->arena);
        return true;
    }
    return ht_twin_loading_if_quiet(marked, order);
}

void ht_marked_twins_synchronised(ht_context *context) {
    if (!unloaded || ht_options_are_paused())
        return;
    for (ht_target *target = context->kernels.targets; target; target = target->next) {
        ht_twin_order *order = target->marks_order;
        if (!order || !order->is_done || !load(target, order))
            continue;
        ht_image_release((ht_image *)order->image);
        free(order);
        target->marks_order = NULL;
        unloaded--;
    }
}

ht_target *ht_marked_twin_due(ht_target *target, const ht_known_shape *shape) {
    bool is_due = target->marked && target->marked->state == HT_TARGET_READY &&
                  ht_options()->adds_outlines && shape->progress.wants_marks &&
                  shape->progress.schedule.seen > LEFT_ALONE &&
                  shape->progress.marked_tries < MARKED_LAUNCHES;
    return is_due ? ht_target_extra(target, &target->marked) : NULL;
}
