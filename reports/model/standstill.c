#include "model/standstill.h"

static bool is_long_barrier_wait(const ht_op *op) {
    return op->end - op->begin >= HT_LEAST_STANDSTILL &&
           (op->state == HT_STATE_FULL_WAIT || op->state == HT_STATE_EMPTY_WAIT ||
            op->state == HT_STATE_BARRIER);
}

// The op that the actor was in or on its way to; its exit once it has left.
static const ht_op *op_at(const ht_scene *scene, const ht_actor *actor, ht_time time) {
    const ht_op *op = ht_actor_ops(scene, actor);
    while (op->kind != HT_SITE_EXIT && op->end <= time)
        op++;
    return op;
}

// A GPU that was paused would have caught some warp at work.
static bool all_wait_at(const ht_scene *scene, const ht_scene_cta *cta, ht_time time) {
    for (uint32_t i = cta->first_actor; i < cta->first_actor + cta->actor_count; i++) {
        const ht_op *op = op_at(scene, &scene->actors[i], time);
        if (op->end > time && !(op->begin <= time && is_long_barrier_wait(op)))
            return false;
    }
    return true;
}

static ht_time standstill_of_cta(const ht_scene *scene, const ht_scene_cta *cta) {
    for (uint32_t i = cta->first_actor; i < cta->first_actor + cta->actor_count; i++) {
        for (const ht_op *op = ht_actor_ops(scene, &scene->actors[i]); op->kind != HT_SITE_EXIT;
             op++) {
            if (op->kind != HT_SITE_MBARRIER_WAIT || !is_long_barrier_wait(op) ||
                op->flags & HT_EVENT_UNFINISHED)
                continue;
            ht_time middle = op->begin + (op->end - op->begin) / 2;
            bool signalled = op->link != HT_NONE && scene->signals[op->link].time > middle;
            if (!signalled && all_wait_at(scene, cta, middle))
                return middle;
        }
    }
    return 0;
}

ht_time ht_standstill_of(const ht_scene *scene, const ht_scene_sm *sm) {
    ht_time moment = 0;
    for (uint32_t i = 0; i < sm->cta_count && !moment; i++) {
        const ht_scene_cta *cta = &scene->ctas[sm->ctas[i]];
        if (cta->end - cta->begin >= HT_LEAST_STANDSTILL)
            moment = standstill_of_cta(scene, cta);
    }
    return moment;
}
