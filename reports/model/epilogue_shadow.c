// An epilogue's stores fill queues that barrier waits, TMA loads and WGMMAs share. What runs beside
// it or just after it is slow for that reason, and would not be with the epilogue gone.
#include "model/passes.h"
#include "model/timing.h"

enum {
    FURTHEST = 256,
    SITE_BUCKETS = 128
};

static void mark_beside(ht_scene *scene, const ht_scene_cta *cta, const ht_actor *consumer) {
    const ht_op *first = ht_actor_ops(scene, consumer), *end = first + consumer->op_count;
    uint32_t next[HT_MOST_WARPS] = {0};
    for (const ht_op *own = first; own < end; own++) {
        for (uint32_t i = 0; own->lead_in == HT_STATE_EPILOGUE && i < cta->actor_count; i++) {
            const ht_actor *actor = &scene->actors[cta->first_actor + i];
            for (ht_op *op = ht_actor_ops(scene, actor) + next[i];
                 next[i] < actor->op_count &&
                 ht_lead_in_begin(scene, actor, op) < own->begin + HT_UNQUEUED_LOAD;
                 next[i]++, op++)
                op->flags |= op->end > own[-1].end ? HT_OP_NEAR_EPILOGUE : 0;
        }
    }
}

static bool is_near_a_tiles_end(const ht_op *first, const ht_op *op, int direction) {
    for (int steps = 0, left = FURTHEST; left-- && op > first && op->kind != HT_SITE_EXIT;
         op += direction) {
        steps += (op->flags & HT_OP_STEP_START) != 0;
        if (steps > HT_STEPS_AROUND_A_TILES_END || op->lead_in == HT_STATE_EPILOGUE)
            return steps <= HT_STEPS_AROUND_A_TILES_END;
    }
    return false;
}

// Work that a loop does in most of its turns is its own. Work that it does only around a tile's end
// belongs to the change of tile.
static void sort_compute(ht_scene *scene, const ht_actor *consumer) {
    ht_op *first = ht_actor_ops(scene, consumer), *end = first + consumer->op_count;
    uint32_t turns[SITE_BUCKETS] = {0}, computing[SITE_BUCKETS] = {0};
    for (const ht_op *op = first; op < end; op++) {
        turns[op->site % SITE_BUCKETS]++;
        computing[op->site % SITE_BUCKETS] += op->lead_in == HT_STATE_COMPUTE;
    }
    for (ht_op *op = first; op < end; op++) {
        if (op->lead_in != HT_STATE_COMPUTE)
            continue;
        if (computing[op->site % SITE_BUCKETS] * 2 > turns[op->site % SITE_BUCKETS])
            op->flags &= ~HT_OP_NEAR_EPILOGUE;
        else if (is_near_a_tiles_end(first, op, -1) || is_near_a_tiles_end(first, op, 1))
            op->flags |= HT_OP_NEAR_EPILOGUE;
    }
}

// A long wait for data that was asked for long ago has only been queueing.
static void unblock_waits(ht_scene *scene, const ht_actor *consumer) {
    for (ht_op *op = ht_actor_ops(scene, consumer); op->kind != HT_SITE_EXIT; op++) {
        if (op->flags & HT_OP_NEAR_EPILOGUE && op->flags & HT_OP_BLOCKED &&
            op->state == HT_STATE_FULL_WAIT && op->fill != HT_NONE &&
            op->begin - scene->signals[op->link].time > HT_SLOWEST_LOAD) {
            op->flags &= ~HT_OP_BLOCKED;
            scene->fills[op->fill].ready_measured &= scene->fills[op->fill].ready != op->end;
        }
    }
}

void ht_epilogue_shadow_mark(ht_scene *scene, const ht_scene_cta *cta) {
    const ht_actor *first = &scene->actors[cta->first_actor], *end = first + cta->actor_count;
    for (const ht_actor *actor = first; actor < end; actor++)
        if (actor->consumer)
            mark_beside(scene, cta, actor);
    for (const ht_actor *actor = first; actor < end; actor++) {
        if (actor->consumer) {
            unblock_waits(scene, actor);
            sort_compute(scene, actor);
        }
    }
}
