// Why data came late. The chain is: math ends -> release -> load issued -> data. The ring's other
// stages hide a chain of normal length, so the blame goes to the links that took longer than
// normal. If none did, the ring is too shallow to hide it.
#include "diagnose/blame/blame.h"
#include "model/timing.h"

enum {
    FURTHEST_BACK = 256
};

static void add_share(ht_share *share, ht_time cycles, uint32_t actor, uint32_t site) {
    if (cycles <= 0)
        return;
    if (cycles > share->cycles) {
        share->actor = actor;
        share->site = site;
    }
    share->cycles += cycles;
}

static ht_time overlap(ht_time begin, ht_time end, ht_time from, ht_time to) {
    return HT_MAX(HT_MIN(end, to) - HT_MAX(begin, from), (ht_time)0);
}

// What a loader's wait means for the load behind it, or HT_CAUSE_COUNT if it is the ring's rhythm.
static ht_cause cause_of_loader_wait(const ht_scene *scene, const ht_actor *loader,
                                     const ht_op *op) {
    if (op->state == HT_STATE_SPIN_WAIT)
        return HT_CAUSE_FIXUP_WAIT;
    if (op->state == HT_STATE_LAUNCH_WAIT)
        return HT_CAUSE_LAUNCH_WAIT;
    if (op->state == HT_STATE_STORE_WAIT || op->flags & HT_OP_IN_EPILOGUE)
        return HT_CAUSE_EXPOSED_EPILOGUE;
    if (op->state != HT_STATE_BARRIER || !(op->flags & HT_OP_BLOCKED) ||
        scene->actors[loader->lead].consumer)
        return HT_CAUSE_COUNT;
    if (op->link != HT_NONE && scene->ops[scene->signals[op->link].op].flags & HT_OP_IN_EPILOGUE)
        return HT_CAUSE_EXPOSED_EPILOGUE;
    return HT_CAUSE_SLOW_PRODUCER;
}

// What the loader did between the stage's release and the load.
static void blame_loader(const ht_scene *scene, const ht_stamp *load, ht_time freed,
                         ht_share *excess) {
    const ht_actor *loader = &scene->actors[load->actor];
    const ht_op *first = ht_actor_ops(scene, loader), *op = &scene->ops[load->op];
    ht_time running = 0;
    uint32_t loads = 0, fill = HT_NONE;
    for (int left = FURTHEST_BACK; left && op >= first && op->end > freed; left--, op--) {
        ht_cause cause = cause_of_loader_wait(scene, loader, op);
        if (cause != HT_CAUSE_COUNT)
            add_share(&excess[cause], overlap(op->begin, op->end, freed, load->time), load->actor,
                      op->site);
        ht_time before = overlap(ht_lead_in_begin(scene, loader, op), op->begin, freed, load->time);
        if (op->lead_in == HT_STATE_EPILOGUE)
            add_share(&excess[HT_CAUSE_EXPOSED_EPILOGUE], before, load->actor, op[-1].site);
        else if (op->lead_in != HT_STATE_MISSING)
            running += before;
        if (op->kind != HT_SITE_TMA_LOAD)
            continue;
        // A few loads on time for each stage are no excuse, but no fault either.
        loads = op->fill == fill ? loads + 1 : 1;
        fill = op->fill;
        if (loads <= HT_FEW_LOADS)
            running -= HT_MIN(before, (ht_time)HT_LOAD_ISSUE);
    }
    // A warp that has math to do loads where its loop lets it, and only a deeper ring helps that.
    if (!scene->actors[loader->lead].consumer || loads > HT_FEW_LOADS)
        add_share(&excess[HT_CAUSE_SLOW_PRODUCER], running - HT_PROMPT_REFILL, load->actor,
                  load->site);
}

// How far a peer's signal trails this CTA's own, leaving out the peer's own waits for data.
static ht_time peer_lag(const ht_scene *scene, const ht_stamp *own, const ht_stamp *peers) {
    const ht_op *first = ht_actor_ops(scene, &scene->actors[peers->actor]);
    ht_time lag = peers->time - own->time - HT_PEER_SKEW;
    const ht_op *op = &scene->ops[peers->op];
    for (int left = FURTHEST_BACK; lag > 0 && left && op >= first && op->end > own->time;
         left--, op--)
        if (op->state == HT_STATE_FULL_WAIT && op->flags & HT_OP_BLOCKED)
            lag -= op->end - op->begin;
    return lag;
}

static void blame_peer(const ht_scene *scene, uint32_t own, uint32_t last, ht_share *excess) {
    if (own == HT_NONE || last == HT_NONE || own == last)
        return;
    const ht_stamp *peers = &scene->signals[last];
    add_share(&excess[HT_CAUSE_SLOW_PEER], peer_lag(scene, &scene->signals[own], peers),
              peers->actor, peers->site);
}

ht_time ht_release_delay(const ht_scene *scene, const ht_scene_fill *fill) {
    if (fill->local_release == HT_NONE || fill->batch == HT_NONE ||
        !scene->model->structure.rings[fill->ring].per_step)
        return 0;
    ht_time delay = scene->signals[fill->local_release].time - scene->batches[fill->batch].due;
    return delay > HT_PROMPT_RELEASE ? delay : 0;
}

static void find_excess(const ht_scene *scene, const ht_scene_fill *fill, ht_share *excess) {
    const ht_stamp *load =
        &scene->signals[fill->last_local != HT_NONE ? fill->last_local : fill->last];
    blame_peer(scene, fill->last_local, fill->last, excess);
    if (fill->previous == HT_NONE) {
        if (fill->ring_previous != HT_NONE)
            blame_loader(scene, load, scene->fills[fill->ring_previous].issue, excess);
        return;
    }
    const ht_scene_fill *previous = &scene->fills[fill->previous];
    blame_loader(scene, load, previous->released, excess);
    blame_peer(scene, previous->local_release, previous->release, excess);
    ht_time delay = ht_release_delay(scene, previous);
    if (delay) {
        const ht_stamp *release = &scene->signals[previous->local_release];
        add_share(&excess[HT_CAUSE_LATE_RELEASE], delay, release->actor, release->site);
    }
}

static bool overlaps_no_math(const ht_scene *scene, const ht_scene_fill *fill) {
    const ht_ring_shape *ring = &scene->model->structure.rings[fill->ring];
    if (!ring->per_step || fill->ring_previous == HT_NONE)
        return false;
    const ht_scene_fill *before = &scene->fills[fill->ring_previous];
    uint32_t loader = scene->actors[scene->signals[fill->last].actor].lead;
    // cp.async copies go out all through the code before their commit.
    const ht_stamp *load = &scene->signals[fill->last];
    ht_time issue = ring->of_copies ? ht_lead_in_begin(scene, &scene->actors[load->actor],
                                                       &scene->ops[load->op])
                                    : fill->issue;
    return ring->stages == 1 || (scene->actors[loader].consumer && before->batch != HT_NONE &&
                                 issue >= scene->batches[before->batch].finish);
}

// Issuing a queued load sooner would only make the queue longer.
static ht_cause cause_of_latency(const ht_scene *scene, const ht_scene_fill *fill,
                                 const ht_op *wait) {
    ht_time issued = scene->signals[fill->last].time;
    if (wait->end - HT_MAX(issued, wait->begin) > HT_INTERRUPTION)
        return HT_CAUSE_UNEXPLAINED;
    if (overlaps_no_math(scene, fill))
        return HT_CAUSE_NO_OVERLAP;
    if (fill->previous == HT_NONE && !fill->queued)
        return HT_CAUSE_PROLOGUE;
    return fill->queued ? HT_CAUSE_MEMORY_BOUND : HT_CAUSE_SHALLOW_RING;
}

// A wait for cp.async copies of no ring. They were issued by the commit that the wait leaves no
// room for.
static void blame_copies(const ht_scene *scene, const ht_actor *waiter, const ht_op *wait,
                         ht_time idle, ht_share *shares) {
    uint32_t newer = scene->kernel->sites[wait->site].argument, index = waiter - scene->actors;
    const ht_op *first = ht_actor_ops(scene, waiter), *op = wait;
    bool math_since = false;
    while (op > first && wait - op < FURTHEST_BACK &&
           ((--op)->kind != HT_SITE_COPY_COMMIT || newer--))
        math_since |= op->flags & HT_OP_BATCH || op->kind == HT_SITE_WGMMA_WAIT;
    ht_cause cause =
        wait->end - op->end > HT_SLOWEST_LOAD ? HT_CAUSE_MEMORY_BOUND : HT_CAUSE_SHALLOW_RING;
    add_share(&shares[math_since ? cause : HT_CAUSE_NO_OVERLAP], idle, index, wait->site);
}

void ht_blame_fill(const ht_scene *scene, const ht_actor *waiter, const ht_op *wait, ht_time idle,
                   ht_share shares[HT_CAUSE_COUNT]) {
    if (wait->fill == HT_NONE) {
        blame_copies(scene, waiter, wait, idle, shares);
        return;
    }
    const ht_scene_fill *fill = &scene->fills[wait->fill];
    find_excess(scene, fill, shares);
    if (fill->queued) // an earlier load would only have queued for longer
        shares[HT_CAUSE_LATE_RELEASE].cycles = shares[HT_CAUSE_SLOW_PRODUCER].cycles = 0;
    ht_time total = 0, left = idle;
    for (int cause = 0; cause < HT_CAUSE_COUNT; cause++)
        total += shares[cause].cycles;
    // Each share is scaled against what is still to give out, so that the rounded ones add up.
    for (int cause = 0; total && cause < HT_CAUSE_COUNT; cause++) {
        ht_time part = shares[cause].cycles;
        if (part && total > idle)
            shares[cause].cycles = (ht_time)((double)part / (double)total * (double)left + 0.5);
        left -= shares[cause].cycles;
        total -= part;
        idle = left;
    }

    uint32_t index = waiter - scene->actors;
    ht_cause cause = cause_of_latency(scene, fill, wait);
    add_share(&shares[cause], left, index,
              cause == HT_CAUSE_MEMORY_BOUND ? scene->signals[fill->last].site : wait->site);
}
