#include "diagnose/blame/other_consumers.h"

#include <string.h>

#include "model/timing.h"

// The first op to end after `time`, or NULL if the actor is not running then.
static const ht_op *op_at(const ht_scene *scene, const ht_actor *actor, ht_time time) {
    const ht_op *ops = ht_actor_ops(scene, actor);
    uint32_t low = 0, high = actor->op_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ops[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low < actor->op_count && time >= actor->begin ? &ops[low] : NULL;
}

static ht_blame blame_on(const ht_scene *scene, const ht_actor *actor, const ht_op *op,
                         ht_cause cause) {
    return (ht_blame){
        .actor = actor - scene->actors, .site = ht_op_site(op), .fill = HT_NONE, .use = cause};
}

// How much of its math's time a batch keeps shared memory busy.
static double read_share(const ht_scene *scene, const ht_op *op) {
    const ht_site *site = &scene->kernel->sites[scene->ops[scene->batches[op->link].op].site];
    return ht_read_share(scene->model, site);
}

// Code that takes nearly every issue slot holds up the WGMMAs of the warps that share its
// scheduler.
static ht_position dense_compute_at(const ht_scene *scene, const ht_scene_cta *cta, ht_time time) {
    const ht_actor *first = &scene->actors[cta->first_actor];
    for (const ht_actor *actor = first; actor < first + cta->actor_count; actor++) {
        const ht_op *op = actor->consumer ? op_at(scene, actor, time) : NULL;
        if (!op || op == ht_actor_ops(scene, actor) || op->begin <= time ||
            op->lead_in != HT_STATE_COMPUTE)
            continue;
        const ht_route *route = ht_route_between(&scene->model->code, op[-1].site, ht_op_site(op));
        if (route && route->cycles > HT_LONG_RUN &&
            route->instructions > HT_DENSE_CODE * route->cycles)
            return (ht_position){actor, op};
    }
    return (ht_position){0};
}

// A warp that is held in a WGMMA's issue, or in a wait for one, shows that the queue is not empty.
static void note_stall(const ht_scene *scene, const ht_actor *actor, ht_time begin, ht_time end,
                       ht_blame *stall) {
    const ht_op *op = op_at(scene, actor, begin);
    if (!op || op->begin > begin)
        return;
    ht_time until = begin;
    ht_cause cause = HT_CAUSE_UNEXPLAINED;
    if (op->kind == HT_SITE_WGMMA_WAIT && op->link != HT_NONE && op->end - HT_WGMMA_DRAIN > begin) {
        until = op->end - HT_WGMMA_DRAIN / 2;
    } else if (op->kind == HT_SITE_MMA_RUN) {
        until = op->end; // it has no queue: each waits for its operands, and for its turn to issue
        cause = HT_CAUSE_ISSUE_GAP;
    } else if (op->flags & HT_OP_BATCH &&
               op->end - op->begin >
                   HT_SLOWEST_ISSUE(ht_fed_cycles(scene, &scene->batches[op->link]))) {
        until = op->end;
        // Such a batch can have other work between its WGMMAs.
        if (scene->kernel->sites[op->site].flags & HT_SITE_A_IN_REGISTERS)
            cause = HT_CAUSE_EXPOSED_COMPUTE;
    }
    until = HT_MIN(until, end);
    if (until <= stall->end)
        return;
    ht_position dense = {0};
    if (cause == HT_CAUSE_UNEXPLAINED && read_share(scene, op) < 1)
        dense = dense_compute_at(scene, &scene->ctas[actor->cta], begin + (until - begin) / 2);
    if (dense.op) {
        cause = ht_cause_of_compute(scene, dense.actor, dense.op);
        actor = dense.actor;
        op = dense.op - 1;
    } else if (read_share(scene, op) >= (cause == HT_CAUSE_UNEXPLAINED ? HT_BUSY_READS : 1)) {
        cause = HT_CAUSE_OPERAND_BOUND;
        op = &scene->ops[scene->batches[op->link].op];
    }
    *stall = blame_on(scene, actor, op, ht_op_spills(scene, op) ? HT_CAUSE_REGISTER_SPILLS : cause);
    stall->begin = begin;
    stall->end = until;
}

// An issue gap is blamed on the wait that drained the tensor cores, if there is one.
static ht_blame own_gap(const ht_scene *scene, ht_position ender, ht_time end) {
    if (ht_op_spills(scene, ender.op))
        return blame_on(scene, ender.actor, ender.op, HT_CAUSE_REGISTER_SPILLS);
    if (scene->kernel->sites[ender.op->site].flags & HT_SITE_SERIALIZED)
        return blame_on(scene, ender.actor, ender.op, HT_CAUSE_SERIALIZED_WGMMA);
    const ht_op *first = ht_actor_ops(scene, ender.actor), *blamed = ender.op;
    for (const ht_op *op = ender.op;
         end <= ender.op->begin && op > first && !((--op)->flags & HT_OP_BATCH);)
        if (op->kind == HT_SITE_WGMMA_WAIT)
            blamed = op;
    bool drains = blamed != ender.op && !scene->kernel->sites[blamed->site].argument;
    if (!drains && read_share(scene, ender.op) > 1)
        return blame_on(scene, ender.actor, ender.op, HT_CAUSE_OPERAND_BOUND);
    return blame_on(scene, ender.actor, blamed, HT_CAUSE_ISSUE_GAP);
}

static ht_blame blame_for_data(const ht_scene *scene, const ht_actor *actor, const ht_op *wait) {
    ht_share shares[HT_CAUSE_COUNT] = {0};
    ht_blame_fill(scene, actor, wait, wait->end - wait->begin, shares);
    ht_cause most = 0;
    for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
        most = shares[cause].cycles > shares[most].cycles ? cause : most;
    return (ht_blame){
        .actor = shares[most].actor, .site = shares[most].site, .fill = wait->fill, .use = most};
}

static void note_absence(const ht_scene *scene, const ht_actor *other, ht_time time,
                         ht_blame *gap) {
    const ht_op *op = op_at(scene, other, time);
    if (!op || op == ht_actor_ops(scene, other))
        return;
    bool inside = op->begin <= time, unsettled = gap->use == HT_CAUSE_ISSUE_GAP;
    if (inside ? op->flags & HT_OP_IN_EPILOGUE : op->lead_in == HT_STATE_EPILOGUE)
        *gap = blame_on(scene, other, op - 1, HT_CAUSE_EXPOSED_EPILOGUE);
    else if (unsettled && !inside && op->lead_in == HT_STATE_COMPUTE)
        *gap = blame_on(scene, other, op - 1, ht_cause_of_compute(scene, other, op));
    else if (unsettled && inside && op->state == HT_STATE_FULL_WAIT && op->flags & HT_OP_BLOCKED &&
             op->fill != HT_NONE)
        *gap = blame_for_data(scene, other, op);
}

ht_other_consumers ht_other_consumers_of(const ht_scene *scene, ht_position ender, ht_time begin,
                                         ht_time end) {
    const ht_scene_cta *cta = &scene->ctas[ender.actor->cta];
    ht_other_consumers others = {.stall = {begin, begin}, .gap = own_gap(scene, ender, end)};
    for (uint32_t i = 0; i < cta->actor_count; i++) {
        const ht_actor *actor = &scene->actors[cta->first_actor + i];
        if (!actor->consumer)
            continue;
        note_stall(scene, actor, begin, end, &others.stall);
        // Consumers that take turns are not meant to cover each other's gaps.
        if (actor != ender.actor && !cta->takes_turns)
            note_absence(scene, actor, begin + (end - begin) / 2, &others.gap);
    }
    if (ender.op->flags & HT_OP_NEAR_EPILOGUE && others.gap.use == HT_CAUSE_ISSUE_GAP &&
        end - begin > HT_LONG_RUN)
        others.gap = (ht_blame){.actor = others.gap.actor,
                                .site = HT_NONE,
                                .fill = HT_NONE,
                                .use = HT_CAUSE_EXPOSED_EPILOGUE};
    if (others.gap.use == HT_CAUSE_EXPOSED_EPILOGUE)
        others.stall.end = begin;
    return others;
}
