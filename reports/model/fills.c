// Groups a CTA's loads into fills, and finds who waited for, used and released each. A fill is all
// the loads on a full barrier up to the one that a wait is linked to, or those on each barrier of a
// stage that has several.
#include <stdlib.h>

#include "model/passes.h"
#include "model/timing.h"

enum {
    ENDS_A_FILL = HT_NONE - 1,
    MOST_OPEN = 8,
    MOST_RINGS = HT_MOST_BARRIERS + HT_COPY_KINDS,
};

typedef struct builder {
    ht_scene *scene;
    const ht_channels *channels;
    const ht_scene_cta *cta;
    uint32_t cta_index;
    uint32_t *fill_of; // by signal, from the cluster's first
} builder;

static uint32_t *fill_of(const builder *build, uint32_t signal) {
    return &build->fill_of[signal - build->channels->starts[0]];
}

static bool waits_for_fill(const ht_op *op) {
    return op->state == HT_STATE_FULL_WAIT && op->link != HT_NONE;
}

static void mark_last_loads(builder *build) {
    for (uint32_t i = 0; i < build->cta->actor_count; i++) {
        const ht_actor *actor = &build->scene->actors[build->cta->first_actor + i];
        const ht_op *ops = ht_actor_ops(build->scene, actor);
        for (const ht_op *op = ops; op < ops + actor->op_count && !actor->silent; op++)
            if (waits_for_fill(op))
                *fill_of(build, op->link) = ENDS_A_FILL;
    }
}

// Lists each fill's first load, by time. A stamp's `op` is the signal.
static size_t list_first_loads(const builder *build, ht_stamp *firsts, ht_stamp *scratch) {
    const ht_structure *structure = &build->scene->model->structure;
    size_t count = 0;
    for (uint32_t barrier = 1; barrier < structure->barrier_count; barrier++) {
        const uint32_t *range = &build->channels->starts[HT_CHANNEL_FIRST_MBARRIER + barrier];
        bool open = false;
        for (uint32_t at = range[0];
             at < range[1] && ht_barrier_is_full(&structure->barriers[barrier]); at++) {
            if (!ht_signal_reaches(build->scene, &build->scene->signals[at], build->cta))
                continue;
            if (!open) {
                firsts[count] = build->scene->signals[at];
                firsts[count++].op = at;
            }
            open = *fill_of(build, at) != ENDS_A_FILL;
        }
    }
    ht_stamps_sort(firsts, count, scratch);
    return count;
}

static void gather_loads(builder *build, ht_scene_fill *fill, const ht_stamp *first) {
    ht_scene *scene = build->scene;
    bool open = true;
    for (uint32_t at = first->op; open && at < build->channels->starts[first->channel + 1]; at++) {
        const ht_stamp *signal = &scene->signals[at];
        if (!ht_signal_reaches(scene, signal, build->cta))
            continue;
        open = *fill_of(build, at) != ENDS_A_FILL;
        *fill_of(build, at) = fill - scene->fills;
        if (fill->last == HT_NONE || signal->time >= scene->signals[fill->last].time)
            fill->last = at;
        if (scene->actors[signal->actor].cta != build->cta_index)
            continue;
        if (fill->last_local == HT_NONE)
            fill->issue = signal->time;
        if (fill->last_local == HT_NONE || signal->time >= scene->signals[fill->last_local].time)
            fill->last_local = at;
        fill->loads++;
        if (scene->ops[signal->op].site == signal->site)
            scene->ops[signal->op].fill = fill - scene->fills;
    }
}

// The stage whose empty barrier the loader has just waited on, or else the next in turn.
static void find_stage(const ht_scene *scene, ht_scene_fill *fill) {
    enum {
        FURTHEST_BACK = 16
    };
    const ht_structure *structure = &scene->model->structure;
    const ht_ring_shape *ring = &structure->rings[fill->ring];
    fill->stage = fill->ring_previous == HT_NONE
                      ? 0
                      : (scene->fills[fill->ring_previous].stage + 1) % ring->stages;
    const ht_stamp *load =
        &scene->signals[fill->last_local == HT_NONE ? fill->last : fill->last_local];
    const ht_op *first = ht_actor_ops(scene, &scene->actors[load->actor]),
                *op = &scene->ops[load->op];
    for (int left = FURTHEST_BACK; left && op > first && op->state != HT_STATE_EMPTY_WAIT; left--)
        op--;
    const ht_barrier *waited = ht_structure_barrier(structure, op->operand);
    if (op->state == HT_STATE_EMPTY_WAIT && waited->ring == fill->ring)
        fill->stage = waited->stage;
    fill->barrier = fill->empty =
        structure->barrier_at[ht_barrier_slot(ring->barriers[fill->stage])];
}

// The newest fill of each.
typedef struct newest_fills {
    uint32_t on_barrier[HT_MOST_BARRIERS], on_stage[HT_MOST_BARRIERS], on_ring[MOST_RINGS];
} newest_fills;

static void add_fill(builder *build, const ht_stamp *first, newest_fills *so_far) {
    ht_scene *scene = build->scene;
    const ht_structure *structure = &scene->model->structure;
    uint32_t index = first->channel - HT_CHANNEL_FIRST_MBARRIER;
    const ht_barrier *barrier = &structure->barriers[index];
    const ht_ring_shape *ring = &structure->rings[barrier->ring];
    uint32_t open = so_far->on_stage[barrier->first_slice];
    if (!ring->by_empty_barriers && open != HT_NONE && open != so_far->on_barrier[index]) {
        gather_loads(build, &scene->fills[open], first); // another slice of it
        so_far->on_barrier[index] = open;
        return;
    }
    ht_scene_fill *fill = HT_PUSH(&scene->arena, scene->fills, scene->fill_count);
    *fill = ht_fill_unseen(scene, build->cta_index, barrier->ring);
    fill->stage = barrier->stage;
    fill->barrier = barrier->first_slice;
    fill->empty = barrier->empty;
    fill->first = first->op;
    fill->issue = first->time;
    fill->ring_previous = so_far->on_ring[barrier->ring];
    gather_loads(build, fill, first);
    if (ring->by_empty_barriers)
        find_stage(scene, fill);
    fill->previous = so_far->on_stage[fill->barrier];
    if (ring->shares_barrier && fill->previous != HT_NONE) {
        fill->stage = !scene->fills[fill->previous].stage;
        fill->previous = scene->fills[fill->previous].ring_previous;
    }
    so_far->on_barrier[index] = so_far->on_stage[fill->barrier] = so_far->on_ring[fill->ring] =
        scene->fill_count - 1;
}

static void add_fills(builder *build, const ht_stamp *firsts, size_t count) {
    newest_fills so_far;
    for (uint32_t i = 0; i < build->scene->model->structure.barrier_count; i++)
        so_far.on_barrier[i] = so_far.on_stage[i] = HT_NONE;
    for (uint32_t i = 0; i < build->scene->model->structure.ring_count; i++)
        so_far.on_ring[i] = HT_NONE;
    for (const ht_stamp *first = firsts; first < firsts + count; first++)
        add_fill(build, first, &so_far);
}

static void note_wait(ht_scene_fill *fill, const ht_op *wait) {
    if (!fill->waited || wait->end < fill->ready) {
        fill->ready = wait->end;
        fill->ready_measured = wait->flags & HT_OP_BLOCKED;
    }
    fill->waited = true;
}

// A consumer that follows another may leave the waits to that one. Its batch then takes the ring's
// next fill. `newest` has the last that it took of each ring.
static uint32_t fill_taken_on_trust(const builder *build, const ht_actor *actor, const ht_op *batch,
                                    const uint32_t *newest) {
    enum {
        FURTHEST = 256
    };
    const ht_scene *scene = build->scene;
    const ht_structure *structure = &scene->model->structure;
    const ht_feed *feed = &structure->feeds[batch->site];
    if (!feed->barrier || feed->groups >> actor->warp / HT_WARPGROUP_WARPS & 1)
        return HT_NONE;
    uint32_t ring = structure->barriers[feed->barrier].ring, before = newest[ring];
    uint32_t first = before == HT_NONE ? build->cta->first_fill : before + 1;
    for (uint32_t i = first; i < scene->fill_count && i - first < FURTHEST; i++)
        if (scene->fills[i].ring == ring)
            return before != HT_NONE || !actor->incomplete ? i : HT_NONE;
    return HT_NONE;
}

// Until the batches are listed, a fill's `batch` holds an op.
static void note_use(ht_scene *scene, const ht_actor *actor, const ht_op *batch,
                     ht_scene_fill *fill) {
    fill->used = HT_MIN(fill->used, batch->begin);
    fill->shared |= fill->batch < actor->first_op;
    if (fill->batch == HT_NONE || scene->ops[fill->batch].begin <= batch->begin)
        fill->batch = batch - scene->ops;
}

// A batch uses the fills waited for since the batch before, or else the same as that one.
static void follow_waiter(builder *build, const ht_actor *actor) {
    ht_scene *scene = build->scene;
    uint32_t open[MOST_OPEN], open_count = 0, newest[MOST_RINGS];
    for (uint32_t i = 0; i < scene->model->structure.ring_count; i++)
        newest[i] = HT_NONE;
    bool after_batch = false;
    for (ht_op *op = ht_actor_ops(scene, actor), *end = op + actor->op_count; op < end; op++) {
        uint32_t taken = HT_NONE;
        if (waits_for_fill(op) && *fill_of(build, op->link) < scene->fill_count) {
            taken = op->fill = *fill_of(build, op->link);
            if (!actor->silent && op->link == scene->fills[taken].last)
                note_wait(&scene->fills[taken], op);
        } else if (op->flags & HT_OP_BATCH && (after_batch || !open_count)) {
            taken = fill_taken_on_trust(build, actor, op, newest);
        }
        if (taken != HT_NONE) {
            if (after_batch || open_count == MOST_OPEN)
                open_count = 0;
            if (!open_count || open[open_count - 1] != taken)
                open[open_count++] = taken;
            newest[scene->fills[taken].ring] = taken;
            after_batch = false;
        }
        if (!(op->flags & HT_OP_BATCH) || !open_count)
            continue;
        op->fill = open[open_count - 1];
        after_batch = true;
        for (uint32_t i = 0; i < open_count && actor->consumer; i++)
            note_use(scene, actor, op, &scene->fills[open[i]]);
    }
}

// The arrivals on a stage's empty barrier between a fill's data and the next fill's load free it.
static void find_release(builder *build, ht_scene_fill *fill) {
    ht_scene *scene = build->scene;
    uint32_t channel = HT_CHANNEL_FIRST_MBARRIER + fill->empty;
    if (!fill->empty)
        return;
    uint32_t last = ht_channels_last(scene, build->channels, channel, build->cta, fill->released);
    if (last == HT_NONE || scene->signals[last].time < fill->ready)
        return;
    fill->release = last;
    fill->released = scene->signals[last].time;
    for (uint32_t at = last + 1; at-- > build->channels->starts[channel];) {
        const ht_stamp *signal = &scene->signals[at];
        if (signal->time < fill->ready)
            break;
        if (scene->actors[signal->actor].cta != build->cta_index)
            continue;
        if (fill->local_release == HT_NONE)
            fill->local_release = at;
        if (scene->ops[signal->op].site == signal->site)
            scene->ops[signal->op].fill = fill - scene->fills;
    }
}

static void find_releases(builder *build) {
    ht_scene *scene = build->scene;
    ht_scene_fill *first = scene->fills + build->cta->first_fill,
                  *end = scene->fills + scene->fill_count;
    for (const ht_scene_fill *fill = first; fill < end; fill++)
        if (fill->previous != HT_NONE)
            scene->fills[fill->previous].released = fill->issue;
    for (ht_scene_fill *fill = end; fill-- > first;)
        find_release(build, fill);
}

// A load that had had its time when the one before it arrived, and still came late, sat in a queue.
// Where many of a CTA's late loads did, the others are taken to have been a little luckier.
static void mark_queued(ht_scene *scene, const ht_scene_cta *cta) {
    ht_scene_fill *first = scene->fills + cta->first_fill, *end = first + cta->fill_count;
    uint32_t late = 0, queued = 0;
    for (ht_scene_fill *fill = first; fill < end; fill++) {
        if (!fill->ready_measured || fill->previous == HT_NONE)
            continue;
        ht_time issue = scene->signals[fill->last].time;
        fill->queued = fill->ready - issue > HT_SLOWEST_LOAD ||
                       scene->fills[fill->ring_previous].ready - issue > HT_UNQUEUED_LOAD;
        late++;
        queued += fill->queued;
    }
    for (ht_scene_fill *fill = first; fill < end && queued * 100 > late * HT_QUEUED_LOADS_PCT;
         fill++)
        fill->queued = true;
}

// An empty wait belongs to the fill whose load follows it.
static void label_empty_waits(ht_scene *scene, const ht_actor *actor) {
    uint32_t fill = HT_NONE;
    for (ht_op *first = ht_actor_ops(scene, actor), *op = first + actor->op_count; op-- > first;) {
        if (op->kind == HT_SITE_TMA_LOAD) {
            fill = op->fill;
        } else if (op->state == HT_STATE_EMPTY_WAIT) {
            op->fill = fill;
            fill = HT_NONE;
        }
    }
}

void ht_fills_add(ht_scene *scene, const ht_channels *channels, uint32_t cta_index,
                  ht_stamp *scratch) {
    ht_scene_cta *cta = &scene->ctas[cta_index];
    size_t signal_count = channels->starts[channels->count] - channels->starts[0];
    builder build = {scene, channels, cta, cta_index,
                     ht_must(malloc((signal_count + 1) * sizeof *build.fill_of))};
    for (size_t i = 0; i < signal_count; i++)
        build.fill_of[i] = HT_NONE;
    cta->first_fill = scene->fill_count;
    mark_last_loads(&build);
    add_fills(&build, scratch, list_first_loads(&build, scratch, scratch + signal_count));
    for (uint32_t i = 0; i < cta->actor_count; i++) {
        follow_waiter(&build, &scene->actors[cta->first_actor + i]);
        label_empty_waits(scene, &scene->actors[cta->first_actor + i]);
    }
    ht_copy_fills_add(scene, channels, cta_index);
    cta->fill_count = scene->fill_count - cta->first_fill;
    if (cta->fill_count) {
        find_releases(&build);
        mark_queued(scene, cta);
    }
    free(build.fill_of);
}

ht_level *ht_scene_bytes_in_flight(const ht_scene *scene, uint32_t sm, ht_arena *arena,
                                   size_t *count) {
    // A stamp's `op` is the fill, and its `target` says whether it arrives.
    ht_stamp *changes = ht_must(malloc((4 * (size_t)scene->fill_count + 1) * sizeof *changes));
    size_t change_count = 0;
    for (int arrives = 0; arrives < 2; arrives++)
        for (uint32_t i = 0; i < scene->fill_count; i++) {
            const ht_scene_fill *fill = &scene->fills[i];
            if (scene->ctas[fill->cta].sm == sm && fill->bytes)
                changes[change_count++] = (ht_stamp){arrives ? fill->ready : fill->issue, .op = i,
                                                     .target = (uint8_t)arrives};
        }
    ht_stamps_sort(changes, change_count, changes + change_count);
    ht_level *levels = HT_NEW(arena, ht_level, change_count + 1);
    uint64_t bytes = 0, seen = 0;
    *count = 0;
    for (const ht_stamp *change = changes; change < changes + change_count; change++) {
        uint32_t size = scene->fills[change->op].bytes;
        bytes = change->target ? bytes - size : bytes + size;
        if (scene->fills[change->op].ready_measured)
            seen = change->target ? seen - size : seen + size;
        *count += !*count || levels[*count - 1].time != change->time;
        levels[*count - 1] = (ht_level){change->time, bytes, seen};
    }
    free(changes);
    return levels;
}
