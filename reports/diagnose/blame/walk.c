// The walk starts at the warp whose WGMMA ended the bubble and goes back through its ops. At a
// barrier it crosses to whoever arrived last; at a wait for data it asks why the fill was late.
// The short steps in between (a drain, a wait that passed) would have been hidden by other work but
// for what held the warp up, so they take that cause. With no such cause they are an issue gap.
#include "diagnose/blame/walk.h"

#include "diagnose/blame/other_consumers.h"
#include "model/timing.h"

enum {
    OVERHEAD = HT_USE_COUNT
};

// Explains the time from `begin` to now. The blames go in backwards.
static void explain(ht_walk *walk, ht_time begin, unsigned use, uint32_t actor, uint32_t site,
                    uint32_t fill) {
    begin = HT_MAX(begin, walk->floor);
    if (begin >= walk->now)
        return;
    if (use == OVERHEAD && walk->now - begin > HT_INTERRUPTION)
        use = HT_CAUSE_UNEXPLAINED;
    ht_blame *blame = ht_must(ht_buffer_extend(walk->out, sizeof *blame));
    *blame = (ht_blame){begin, walk->now, actor, site, fill, use, walk->place};
    walk->now = begin;
}

static void explain_by_op(ht_walk *walk, ht_time begin, unsigned use, ht_position at) {
    explain(walk, begin, use, at.actor - walk->scene->actors, ht_op_site(at.op), at.op->fill);
}

static bool does_math(const ht_scene *scene, const ht_actor *actor) {
    return scene->actors[actor->lead].consumer;
}

// The last wait on something outside the CTA to begin before now.
static ht_position last_outside_wait(const ht_walk *walk, const ht_scene_cta *cta) {
    ht_position last = {0};
    for (uint32_t i = 0; i < cta->actor_count; i++) {
        const ht_actor *actor = &walk->scene->actors[cta->first_actor + i];
        const ht_op *ops = ht_actor_ops(walk->scene, actor), *end = ops + actor->op_count;
        for (const ht_op *op = ops; !actor->silent && op < end && op->begin < walk->now; op++)
            if ((op->state == HT_STATE_LAUNCH_WAIT || op->state == HT_STATE_SPIN_WAIT) &&
                op->flags & HT_OP_BLOCKED && (!last.op || op->end > last.op->end))
                last = (ht_position){actor, op};
    }
    return last;
}

// The longest wait before a CTA's first batch, or else that batch.
static ht_position startup_position(const ht_scene *scene, const ht_scene_cta *cta) {
    ht_position longest = {0};
    for (uint32_t i = 0; i < cta->actor_count; i++) {
        const ht_actor *actor = &scene->actors[cta->first_actor + i];
        const ht_op *ops = ht_actor_ops(scene, actor), *end = ops + actor->op_count;
        for (const ht_op *op = ops; actor->consumer && op < end && op->end <= cta->first_batch;
             op++)
            if (!longest.op || op->end - op->begin > longest.op->end - longest.op->begin)
                longest = (ht_position){actor, op};
    }
    return longest;
}

// From a CTA's entry to its first batch, or all of a CTA that has none.
static void explain_startup(ht_walk *walk, const ht_scene_cta *cta) {
    enum {
        MOST_WAITS = 64
    };
    ht_cause cause = cta->last_consumer == HT_NONE ? HT_CAUSE_IDLE_SMS : HT_CAUSE_PROLOGUE;
    ht_position blamed = startup_position(walk->scene, cta);
    for (int left = MOST_WAITS; walk->now > HT_MAX(walk->floor, cta->begin); left--) {
        ht_position wait = left ? last_outside_wait(walk, cta) : (ht_position){0};
        ht_time until = wait.op ? wait.op->end : cta->begin;
        if (blamed.op)
            explain_by_op(walk, until, cause, blamed);
        else
            explain(walk, until, cause, HT_NONE, HT_NONE, HT_NONE);
        if (wait.op)
            explain_by_op(walk, wait.op->begin,
                          wait.op->state == HT_STATE_SPIN_WAIT ? HT_CAUSE_FIXUP_WAIT
                                                               : HT_CAUSE_LAUNCH_WAIT,
                          wait);
    }
}

static unsigned use_of_lead_in(const ht_scene *scene, ht_position at) {
    ht_cause cause = ht_cause_of_lead_in(scene, at.actor, at.op);
    if (cause != HT_CAUSE_COUNT)
        return cause;
    return at.op->lead_in == HT_STATE_MISSING ? HT_USE_MISSING : OVERHEAD;
}

// Code between two sites is known by the one before it, or by the store that it leads to.
static void explain_lead_in(ht_walk *walk, ht_position at) {
    const ht_scene *scene = walk->scene;
    bool by_own_site = at.op == ht_actor_ops(scene, at.actor) || at.op->kind == HT_SITE_TMA_STORE;
    explain(walk, ht_lead_in_begin(scene, at.actor, at.op), use_of_lead_in(scene, at),
            at.actor - scene->actors, ht_op_site(by_own_site ? at.op : at.op - 1), HT_NONE);
}

static void explain_data_wait(ht_walk *walk, ht_position at) {
    ht_share shares[HT_CAUSE_COUNT] = {0};
    ht_time begin = HT_MAX(at.op->begin, walk->floor);
    ht_blame_fill(walk->scene, at.actor, at.op, walk->now - begin, shares);
    // The smallest goes in first, so the overhead before the wait meets the largest.
    while (walk->now > begin) {
        ht_share *next = NULL;
        for (ht_share *share = shares; share < shares + HT_CAUSE_COUNT; share++)
            if (share->cycles && (!next || share->cycles < next->cycles))
                next = share;
        if (!next)
            break;
        explain(walk, HT_MAX(walk->now - next->cycles, begin), next - shares, next->actor,
                next->site, at.op->fill);
        next->cycles = 0;
    }
    explain_by_op(walk, begin, HT_CAUSE_UNEXPLAINED, at);
}

// A warp with no math signalled. It may be passing on a wait of its own, or be storing the tile.
static unsigned use_of_helper(const ht_scene *scene, const ht_stamp *signal, const ht_op *wait,
                              unsigned otherwise) {
    enum {
        FURTHEST_BACK = 8
    };
    const ht_actor *helper = &scene->actors[signal->actor];
    const ht_op *first = ht_actor_ops(scene, helper), *op = &scene->ops[signal->op];
    for (int left = FURTHEST_BACK; left-- && op > first && (--op)->end > wait->begin;) {
        if (op->flags & HT_OP_BLOCKED && op->state == HT_STATE_SPIN_WAIT)
            return HT_CAUSE_FIXUP_WAIT;
        if (op->flags & HT_OP_BLOCKED && op->state == HT_STATE_LAUNCH_WAIT)
            return HT_CAUSE_LAUNCH_WAIT;
    }
    bool stores = scene->model->structure.roles[helper->role].kind == HT_ROLE_STORE;
    return stores ? HT_CAUSE_EXPOSED_EPILOGUE : otherwise;
}

// Returns true if the walk has crossed to another warp.
static bool explain_barrier(ht_walk *walk, ht_position *at, unsigned usual) {
    const ht_scene *scene = walk->scene;
    const ht_op *op = at->op;
    const ht_stamp *signal = op->link == HT_NONE ? NULL : &scene->signals[op->link];
    const ht_actor *sender = signal ? &scene->actors[signal->actor] : NULL;
    unsigned use = usual == OVERHEAD ? HT_CAUSE_UNEXPLAINED : usual;
    if (signal && signal->time <= op->begin) {
        use = op->end - op->begin < HT_LONGEST_PASS ? usual : use;
    } else if (signal && sender->cta != at->actor->cta) {
        use = signal->time - op->begin > HT_PEER_SKEW ? HT_CAUSE_SLOW_PEER : usual;
    } else if (op->flags & HT_OP_HANDOFF) {
        use = HT_CAUSE_HANDOFF;
    } else if (signal && does_math(scene, sender) && signal->time < walk->now) {
        explain_by_op(walk, signal->time, usual, *at);
        const ht_op *theirs = &scene->ops[signal->op];
        bool after = walk->now > theirs->end && theirs->kind != HT_SITE_EXIT;
        *at = (ht_position){sender, theirs + after};
        return true;
    } else if (signal && does_math(scene, sender)) {
        use = use_of_lead_in(scene, *at); // another warp of the warpgroup was still on its way
    } else if (signal) {
        use = use_of_helper(scene, signal, op, use);
    }
    explain_by_op(walk, op->begin, use, *at);
    return false;
}

static bool explain_op(ht_walk *walk, ht_position *at) {
    const ht_op *op = at->op;
    unsigned use = op->flags & HT_OP_IN_EPILOGUE      ? HT_CAUSE_EXPOSED_EPILOGUE
                   : op->lead_in == HT_STATE_PROLOGUE ? HT_CAUSE_PROLOGUE
                                                      : OVERHEAD;
    switch (op->flags & HT_OP_BLOCKED ? op->state : HT_STATE_RUNNING) {
    case HT_STATE_SPIN_WAIT: use = HT_CAUSE_FIXUP_WAIT; break;
    case HT_STATE_LAUNCH_WAIT: use = HT_CAUSE_LAUNCH_WAIT; break;
    case HT_STATE_STORE_WAIT: use = HT_CAUSE_EXPOSED_EPILOGUE; break;
    case HT_STATE_FULL_WAIT:
        if (op->flags & (HT_OP_IN_EPILOGUE | HT_OP_PEEK))
            break;
        if (op->fill == HT_NONE && op->kind != HT_SITE_COPY_WAIT)
            use = HT_CAUSE_UNEXPLAINED;
        else
            explain_data_wait(walk, *at);
        break;
    case HT_STATE_EMPTY_WAIT:
    case HT_STATE_BARRIER: return explain_barrier(walk, at, use);
    default: break;
    }
    explain_by_op(walk, op->begin, op->flags & HT_OP_BATCH ? OVERHEAD : use, *at);
    return false;
}

// Goes back as far as the CTA's entry.
static void explain_cta(ht_walk *walk, const ht_scene_cta *cta, ht_position at) {
    while (at.op && walk->now > HT_MAX(walk->floor, cta->first_batch)) {
        if (walk->now > at.op->begin && explain_op(walk, &at))
            continue;
        explain_lead_in(walk, at);
        at.op = at.op == ht_actor_ops(walk->scene, at.actor) ? NULL : at.op - 1;
    }
    if (walk->now > walk->floor)
        explain_startup(walk, cta);
}

static void explain_from_exit(ht_walk *walk, const ht_scene_cta *cta) {
    ht_position at = {0};
    if (cta->last_consumer != HT_NONE) {
        at.actor = &walk->scene->actors[cta->last_consumer];
        at.op = ht_actor_ops(walk->scene, at.actor) + at.actor->op_count - 1;
        explain(walk, at.op->end, HT_CAUSE_EXPOSED_EPILOGUE, cta->last_consumer, at.op[-1].site,
                HT_NONE);
    }
    explain_cta(walk, cta, at);
}

// A CTA could not start before the one in its slot had left.
static void explain_predecessors(ht_walk *walk, const ht_scene_cta *cta) {
    while (walk->now > walk->floor && cta->predecessor != HT_NONE) {
        cta = &walk->scene->ctas[cta->predecessor];
        explain(walk, cta->end, HT_CAUSE_PROLOGUE, HT_NONE, HT_NONE, HT_NONE);
        explain_from_exit(walk, cta);
    }
    explain(walk, walk->floor, HT_CAUSE_PROLOGUE, HT_NONE, HT_NONE, HT_NONE);
}

// Whether the overhead before a cause would be hidden if the cause went away.
static bool hides_overhead(unsigned use, uint32_t consumers) {
    bool data = use == HT_CAUSE_SHALLOW_RING || use == HT_CAUSE_MEMORY_BOUND ||
                use == HT_CAUSE_SLOW_PRODUCER || use == HT_CAUSE_LATE_RELEASE ||
                use == HT_CAUSE_SLOW_PEER;
    return use != HT_CAUSE_UNEXPLAINED && (!data || consumers > 1);
}

// Puts the blames from `first` on in time order, and gives the overhead its causes.
static void finish(ht_walk *walk, size_t first, const ht_scene_cta *cta, ht_blame gap) {
    ht_blame *blames = (ht_blame *)(walk->out->data + first);
    size_t count = (walk->out->size - first) / sizeof *blames;
    for (size_t i = 0; i < count / 2; i++) {
        ht_blame later = blames[i];
        blames[i] = blames[count - 1 - i];
        blames[count - 1 - i] = later;
    }
    const ht_blame *giver = blames;
    while (giver < blames + count && giver->use == OVERHEAD)
        giver++;
    if (giver == blames + count || !hides_overhead(giver->use, cta->consumer_count))
        giver = &gap;
    for (ht_blame *blame = blames; blame < blames + count; blame++) {
        if (blame->use == OVERHEAD)
            *blame = (ht_blame){blame->begin, blame->end, giver->actor, giver->site,
                                giver->fill,  giver->use, blame->place};
        else
            giver = blame;
    }
}

void ht_walk_from_batch(ht_walk *walk, const ht_batch *batch) {
    ht_position at = {&walk->scene->actors[batch->actor], &walk->scene->ops[batch->op]};
    const ht_scene_cta *cta = &walk->scene->ctas[at.actor->cta];
    ht_other_consumers others = ht_other_consumers_of(walk->scene, at, walk->floor, walk->now);
    if (others.stall.end > walk->floor) {
        others.stall.place = walk->place;
        *(ht_blame *)ht_must(ht_buffer_extend(walk->out, sizeof(ht_blame))) = others.stall;
        walk->floor = others.stall.end;
    }
    size_t first = walk->out->size;
    explain_cta(walk, cta, at);
    explain_predecessors(walk, cta);
    finish(walk, first, cta, others.gap);
}

void ht_walk_from_exit(ht_walk *walk, const ht_scene_cta *cta) {
    size_t first = walk->out->size;
    explain_from_exit(walk, cta);
    explain_predecessors(walk, cta);
    finish(walk, first, cta, (ht_blame){0, 0, HT_NONE, HT_NONE, HT_NONE, HT_CAUSE_ISSUE_GAP, 0});
}
