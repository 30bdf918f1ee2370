// Turns a CTA's events into actors, ops and signals.
#include "model/passes.h"
#include "model/timing.h"

typedef struct stream {
    const ht_warp *warp;
    const ht_event *events;
    uint64_t run_cycles; // of its mma.sync
    uint32_t count;
    uint32_t kinds; // a bit for each kind of site that it has run
    bool math;
    uint32_t actor;
} stream;

// A warp that does one of these while its lead does not has a story of its own.
static const uint32_t TELLING_KINDS = 1 << HT_SITE_TMA_LOAD | 1 << HT_SITE_MBARRIER_WAIT |
                                      1 << HT_SITE_SPIN_WAIT | 1 << HT_SITE_GRID_WAIT;

static ht_state state_of(const ht_structure *structure, const ht_site *site,
                         const ht_event *event) {
    switch (site->kind) {
    case HT_SITE_MBARRIER_WAIT: {
        const ht_barrier *barrier = ht_structure_barrier(structure, event->operand);
        if (ht_barrier_is_full(barrier))
            return HT_STATE_FULL_WAIT;
        return barrier->kind == HT_BARRIER_EMPTY ? HT_STATE_EMPTY_WAIT : HT_STATE_BARRIER;
    }
    case HT_SITE_WGMMA_COMMIT:
    case HT_SITE_WGMMA_ISSUE:
    case HT_SITE_MMA_RUN: return HT_STATE_WGMMA_ISSUE;
    case HT_SITE_WGMMA_WAIT: return HT_STATE_WGMMA_WAIT;
    case HT_SITE_BARRIER_SYNC:
    case HT_SITE_CLUSTER_WAIT:
    case HT_SITE_SET_REGISTERS: return HT_STATE_BARRIER;
    case HT_SITE_SPIN_WAIT: return HT_STATE_SPIN_WAIT;
    case HT_SITE_GRID_WAIT: return HT_STATE_LAUNCH_WAIT;
    case HT_SITE_COPY_WAIT:
        return structure->waits_for_copies[event->site] ? HT_STATE_FULL_WAIT : HT_STATE_STORE_WAIT;
    default: return HT_STATE_RUNNING;
    }
}

static ht_time slowest_pass(ht_site_kind kind) {
    if (kind == HT_SITE_GRID_WAIT)
        return HT_UNQUEUED_LOAD; // it asks the memory system, even with no kernel to wait for
    return kind == HT_SITE_MBARRIER_WAIT ? HT_MBARRIER_BLOCKED : HT_WAIT_BLOCKED;
}

static const ht_clock *clock_of(const ht_scene *scene, const ht_scene_cta *cta) {
    const ht_layout *layout = &scene->model->layout;
    return &layout->clocks.sms[layout->ctas[cta->index].sm];
}

static ht_time within(ht_time time, ht_time low, ht_time high) {
    return HT_MIN(HT_MAX(time, low), high);
}

static void add_ops(ht_scene *scene, ht_actor *actor, const stream *from) {
    const ht_scene_cta *cta = &scene->ctas[actor->cta];
    const ht_clock *clock = clock_of(scene, cta);
    ht_time now = within(ht_clock_time(clock, from->warp->entry_clock), cta->begin, cta->end);
    actor->begin = now;
    actor->first_op = scene->op_count;
    actor->op_count = from->count + 1;
    ht_op *op = ht_actor_ops(scene, actor);
    for (uint32_t i = 0; i < from->count; i++, op++) {
        const ht_event *event = &from->events[i];
        const ht_site *site = &scene->kernel->sites[event->site];
        op->state = state_of(&scene->model->structure, site, event);
        op->begin = now = within(ht_clock_time(clock, event->begin), now, cta->end);
        if (op->state != HT_STATE_RUNNING)
            now = within(ht_clock_time(clock, event->end), now, cta->end);
        op->end = now;
        op->operand = event->flags & HT_EVENT_MATH_SPAN ? event->value : event->operand;
        op->link = op->fill = HT_NONE;
        op->site = event->site;
        op->flags = event->flags & 0xff;
        op->kind = site->kind;
        if (ht_site_is_batch(site))
            op->flags |= HT_OP_BATCH;
        else if (op->end - op->begin > slowest_pass(site->kind))
            op->flags |= HT_OP_BLOCKED;
    }
    bool exited = from->warp->flags & HT_WARP_EXITED;
    if (!exited && from->count && op[-1].flags & HT_EVENT_UNFINISHED &&
        op[-1].state != HT_STATE_RUNNING)
        op[-1].end = now = cta->end;
    now = exited ? within(ht_clock_time(clock, from->warp->exit_clock), now, cta->end) : cta->end;
    *op = (ht_op){now,
                  now,
                  .link = HT_NONE,
                  .fill = HT_NONE,
                  .kind = HT_SITE_EXIT,
                  .state = HT_STATE_RUNNING,
                  .flags = exited ? 0 : HT_EVENT_UNFINISHED};
    scene->op_count += actor->op_count;
}

static ht_actor *add_actor(ht_scene *scene, uint32_t cta, stream *from) {
    uint32_t warp = from->warp->warp % HT_MOST_WARPS;
    ht_actor *actor = &scene->actors[scene->actor_count];
    *actor = (ht_actor){
        .cta = cta,
        .warp = warp,
        .role = scene->model->structure.role_of_warp[warp],
        .incomplete =
            from->warp->lost_records || from->warp->flags & (HT_WARP_UNSELECTED | HT_WARP_MUTED),
    };
    add_ops(scene, actor, from);
    from->actor = scene->actor_count++;
    return actor;
}

// Where a site's signal goes: a rank, HT_WHOLE_CLUSTER, or HT_NONE if it sends none.
static uint32_t target_of(const ht_scene *scene, const ht_scene_cta *from, const ht_site *site,
                          uint32_t operand) {
    switch (site->kind) {
    case HT_SITE_TMA_LOAD: return site->flags & HT_SITE_MULTICAST ? HT_WHOLE_CLUSTER : from->rank;
    case HT_SITE_MBARRIER_ARRIVE:
        if (ht_structure_barrier(&scene->model->structure, operand)->kind == HT_BARRIER_FULL)
            return HT_NONE; // it only announces the loads
        // The operand has one lane's rank, and the other lanes may name the other CTAs.
        return site->flags & HT_SITE_REMOTE ? HT_WHOLE_CLUSTER : from->rank;
    case HT_SITE_BARRIER_SYNC:
    case HT_SITE_BARRIER_ARRIVE: return from->rank;
    case HT_SITE_CLUSTER_ARRIVE: return HT_WHOLE_CLUSTER;
    default: return HT_NONE;
    }
}

static void add_signals(ht_scene *scene, const stream *from, uint32_t actor_index) {
    const ht_actor *actor = &scene->actors[actor_index];
    const ht_scene_cta *cta = &scene->ctas[actor->cta];
    const ht_clock *clock = clock_of(scene, cta);
    bool own = actor->warp == from->warp->warp && actor->op_count > from->count;
    uint32_t op = actor->first_op, last = op + actor->op_count - 1;
    for (uint32_t i = 0; i < from->count; i++) {
        const ht_event *event = &from->events[i];
        const ht_site *site = &scene->kernel->sites[event->site];
        uint32_t target = target_of(scene, cta, site, event->operand);
        if (own && actor->consumer && site->flags & HT_SITE_COMMITS_LOADS)
            target = cta->rank;
        if (target == HT_NONE)
            continue;
        ht_time time = within(ht_clock_time(clock, event->begin), cta->begin, cta->end);
        if (own)
            time = scene->ops[op = actor->first_op + i].begin;
        while (!own && op < last && scene->ops[op + 1].begin <= time)
            op++;
        scene->signals[scene->signal_count++] = (ht_stamp){
            .time = time,
            .actor = actor_index,
            .op = op,
            .site = event->site,
            .channel = ht_channel_of(&scene->model->structure, site, event->operand),
            .warp = from->warp->warp % HT_MOST_WARPS,
            .target = target,
        };
    }
}

static uint32_t list_streams(ht_scene *scene, ht_scene_cta *cta, const ht_event *events,
                             stream *streams) {
    const ht_layout *layout = &scene->model->layout;
    const ht_cta_summary *summary = &layout->ctas[cta->index];
    const ht_warp *warp = layout->warps + summary->first_warp, *end = warp + summary->warp_count;
    uint32_t count = 0;
    for (; warp < end && count < HT_MOST_WARPS; events += warp++->event_count) {
        if (!(warp->flags & HT_WARP_STARTED))
            continue;
        stream *added = &streams[count++];
        *added =
            (stream){.warp = warp, .events = events, .count = warp->event_count, .actor = HT_NONE};
        for (; added->count && added->events->flags & HT_EVENT_SALVAGED; added->count--)
            added->events++; // it tells nothing of when
        for (uint32_t i = 0; i < warp->event_count; i++) {
            const ht_site *site = &scene->kernel->sites[events[i].site];
            added->kinds |= 1U << site->kind % 32;
            added->math |= ht_site_is_batch(site);
            if (events[i].flags & HT_EVENT_MATH_SPAN && !(events[i].flags & HT_EVENT_HAS_VALUE))
                cta->known_from = cta->end; // its math was not counted
            if (site->kind == HT_SITE_MMA_RUN)
                added->run_cycles +=
                    events[i].flags & HT_EVENT_MATH_SPAN ? events[i].value : site->tensor_cycles;
        }
        if (warp->lost_records || warp->flags & HT_WARP_UNSELECTED) {
            ht_time first =
                added->count ? ht_clock_time(clock_of(scene, cta), added->events->begin) : cta->end;
            cta->known_from = within(first, cta->known_from, cta->end);
        }
    }
    return count;
}

static bool share_group(const stream *a, const stream *b) {
    return a->warp->warp / HT_WARPGROUP_WARPS == b->warp->warp / HT_WARPGROUP_WARPS;
}

// The warp of its warpgroup that says most about the math, or itself if it has no part in any.
static const stream *lead_of(const stream *streams, uint32_t count, const stream *member) {
    const stream *lead = NULL;
    for (const stream *at = streams; at < streams + count; at++)
        if (at->math && share_group(at, member) && (!lead || at->count > lead->count))
            lead = at;
    bool takes_part = member->math || member->warp->flags & HT_WARP_MUTED;
    return lead && (takes_part || !lead->run_cycles) ? lead : member;
}

// A muted warp repeats the one below it. Warps that lost records cannot be compared.
static float cores_of(const stream *streams, uint32_t count, const stream *lead) {
    float cores = 0, share = 0;
    for (const stream *at = streams; lead->run_cycles && at < streams + count; at++) {
        if (!share_group(at, lead))
            continue;
        if (at->warp->lost_records || lead->warp->lost_records)
            share = at->math || at->warp->flags & HT_WARP_MUTED;
        else if (!(at->warp->flags & HT_WARP_MUTED))
            share = (float)at->run_cycles / (float)lead->run_cycles;
        cores += share;
    }
    return cores;
}

static void note_consumer(const ht_scene *scene, ht_scene_cta *cta, const ht_actor *actor) {
    const ht_op *op = ht_actor_ops(scene, actor);
    while (!(op->flags & HT_OP_BATCH))
        op++;
    cta->first_batch = HT_MIN(cta->first_batch, op->begin);
    cta->consumer_count++;
    if (cta->last_consumer == HT_NONE ||
        ht_actor_end(scene, actor) > ht_actor_end(scene, &scene->actors[cta->last_consumer]))
        cta->last_consumer = actor - scene->actors;
}

static void elect_for_roles(ht_scene *scene, const ht_scene_cta *cta) {
    ht_actor *best[HT_MOST_WARPS] = {0};
    for (uint32_t i = 0; i < cta->actor_count; i++) {
        ht_actor *actor = &scene->actors[cta->first_actor + i], **elected = &best[actor->role];
        if (actor->lead != cta->first_actor + i ||
            (*elected && actor->op_count <= (*elected)->op_count))
            continue;
        if (*elected)
            (*elected)->stands_for_role = false;
        actor->stands_for_role = true;
        *elected = actor;
    }
}

void ht_actors_add(ht_scene *scene, uint32_t cta_index, const ht_event *events, bool every_warp) {
    ht_scene_cta *cta = &scene->ctas[cta_index];
    stream streams[HT_MOST_WARPS];
    uint32_t count = list_streams(scene, cta, events, streams);
    cta->first_actor = scene->actor_count;
    for (stream *at = streams; at < streams + count; at++) {
        const stream *lead = lead_of(streams, count, at);
        bool speaks = at == lead || at->kinds & ~lead->kinds & TELLING_KINDS;
        if (!speaks && !every_warp)
            continue;
        ht_actor *actor = add_actor(scene, cta_index, at);
        actor->silent = !speaks;
        actor->consumer = at == lead && at->math;
        if (!actor->consumer)
            continue;
        actor->cores = cores_of(streams, count, at);
        note_consumer(scene, cta, actor);
    }
    cta->actor_count = scene->actor_count - cta->first_actor;
    for (const stream *at = streams; at < streams + count; at++) {
        uint32_t lead = lead_of(streams, count, at)->actor;
        if (at->actor != HT_NONE)
            scene->actors[at->actor].lead = lead;
        bool speaks = at->actor != HT_NONE && !scene->actors[at->actor].silent;
        add_signals(scene, at, speaks ? at->actor : lead);
    }
    elect_for_roles(scene, cta);
}
