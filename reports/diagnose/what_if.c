// Ops are replayed in their recorded order, which respects every edge. A wait ends when its warp
// has reached it and its signal has travelled; WGMMAs queue for the tensor cores. Every delay is
// the recorded one, so with nothing changed the replay gives the recording back exactly.
#include "diagnose/what_if.h"

#include "diagnose/blame/blame.h"
#include "model/timing.h"

typedef struct interval {
    ht_time begin, end;
} interval;

typedef struct queue {
    ht_time recorded, replayed; // when the tensor cores finish what they have been given
} queue;

struct ht_what_if {
    const ht_scene *scene;
    ht_stamp *order;
    size_t count;
    ht_time usual_latency;
    ht_change change;
    uint32_t edits;
    interval *ops;       // as replayed
    uint32_t *next_op;   // by actor
    ht_time *entry_gain; // by CTA
    ht_time *slot_free;  // by CTA: one at a time, when its own math will be done
    queue *batches, *sms;
};

static ht_time usual_latency(const ht_scene *scene) {
    ht_time sum = 0, count = 0;
    for (const ht_scene_fill *fill = scene->fills; fill < scene->fills + scene->fill_count;
         fill++) {
        if (fill->ready_measured && fill->previous != HT_NONE) {
            sum += fill->ready - scene->signals[fill->last].time;
            count++;
        }
    }
    return count * 10 > scene->fill_count ? sum / count : HT_UNQUEUED_LOAD;
}

ht_what_if *ht_what_if_prepare(ht_scene *scene) {
    ht_arena *arena = &scene->arena;
    ht_what_if *what_if = HT_NEW(arena, ht_what_if, 1);
    what_if->scene = scene;
    what_if->usual_latency = usual_latency(scene);
    what_if->ops = HT_NEW(arena, interval, scene->op_count);
    what_if->next_op = HT_NEW(arena, uint32_t, scene->actor_count);
    what_if->entry_gain = HT_NEW(arena, ht_time, scene->cta_count);
    what_if->batches = HT_NEW(arena, queue, scene->batch_count);
    what_if->sms = HT_NEW(arena, queue, scene->sm_count);
    what_if->slot_free = HT_NEW(arena, ht_time, scene->cta_count);
    what_if->order = HT_NEW(arena, ht_stamp, 2 * (size_t)scene->op_count);
    for (uint32_t i = 0; i < scene->actor_count; i++) {
        const ht_actor *actor = &scene->actors[i];
        if (scene->ctas[actor->cta].sm == HT_NONE)
            continue;
        for (uint32_t at = actor->first_op; at < actor->first_op + actor->op_count; at++) {
            const ht_op *op = &scene->ops[at];
            ht_time time = op->flags & HT_OP_BATCH ? op->begin : op->end;
            what_if->order[what_if->count++] = (ht_stamp){.time = time, .actor = i, .op = at};
        }
    }
    ht_stamps_sort(what_if->order, what_if->count, what_if->order + scene->op_count);
    return what_if;
}

static bool edits(const ht_what_if *what_if, uint32_t edit) {
    return what_if->edits & edit;
}

// Whether an op may have been slowed by stores that the change takes away.
static bool is_relieved(const ht_what_if *what_if, const ht_op *op) {
    return op->flags & HT_OP_NEAR_EPILOGUE && edits(what_if, HT_EDIT_NO_EPILOGUE);
}

// Whether the change takes away what all of a CTA's memory instructions queue behind: its spills,
// or its neighbours' copies. Its warps then keep pace, and pass their barriers promptly.
static bool is_unqueued(const ht_what_if *what_if) {
    return what_if->change.one_at_a_time || edits(what_if, HT_EDIT_NO_SPILLS);
}

// Either, or any other work that the change takes off the SM.
static bool is_unhindered(const ht_what_if *what_if, const ht_op *op) {
    return is_relieved(what_if, op) || is_unqueued(what_if) || edits(what_if, HT_EDIT_WIDE_WGMMAS);
}

static ht_time exit_gain(const ht_what_if *what_if, const ht_scene_cta *cta) {
    const ht_scene *scene = what_if->scene;
    if (cta->last_consumer == HT_NONE)
        return cta->predecessor == HT_NONE ? 0 : what_if->entry_gain[cta - scene->ctas];
    ht_time last = 0;
    for (uint32_t i = cta->first_actor; i < cta->first_actor + cta->actor_count; i++)
        if (scene->actors[i].consumer)
            last = HT_MAX(last, what_if->ops[what_if->next_op[i] - 1].end);
    bool at_once = edits(what_if, HT_EDIT_NO_EPILOGUE);
    return (at_once ? cta->end : ht_actor_end(scene, &scene->actors[cta->last_consumer])) - last;
}

static ht_time lead_in_cycles(const ht_what_if *what_if, const ht_actor *actor, const ht_op *op) {
    ht_time cycles = op->begin - ht_lead_in_begin(what_if->scene, actor, op);
    if (edits(what_if, HT_EDIT_NO_SPILLS)) {
        cycles -= ht_spill_cycles(what_if->scene, actor, op);
        if (op->lead_in == HT_STATE_PROLOGUE)
            cycles = HT_MIN(cycles, (ht_time)HT_UNQUEUED_LOAD);
        if (op->lead_in == HT_STATE_COMPUTE)
            return cycles > HT_LONG_RUN ? cycles : 0;
    }
    if (what_if->change.one_at_a_time)
        cycles = (ht_time)((double)cycles * HT_ALONE_SHARE);
    if (op->lead_in == HT_STATE_PROLOGUE ||
        op->begin <= what_if->scene->ctas[actor->cta].first_batch)
        return edits(what_if, HT_EDIT_NO_START_UP) ? 0 : cycles;
    if (is_relieved(what_if, op))
        cycles = HT_MIN(cycles, (ht_time)HT_SHORT_RUN);
    switch (op->lead_in) {
    case HT_STATE_EPILOGUE: return edits(what_if, HT_EDIT_NO_EPILOGUE) ? 0 : cycles;
    case HT_STATE_COMPUTE:
        return what_if->change.without &
                       HT_CAUSE_BIT(ht_cause_of_compute(what_if->scene, actor, op))
                   ? 0
                   : cycles;
    default: break;
    }
    if (what_if->scene->actors[actor->lead].consumer)
        return edits(what_if, HT_EDIT_KEEP_IN_FLIGHT) ? 0 : cycles;
    if (!edits(what_if, HT_EDIT_PROMPT_LOADS))
        return cycles;
    bool another_box = op->kind == HT_SITE_TMA_LOAD && op > ht_actor_ops(what_if->scene, actor) &&
                       op[-1].kind == HT_SITE_TMA_LOAD;
    return another_box ? 0 : HT_MIN(cycles, (ht_time)HT_WAIT_PASS);
}

// When a signal is sent in the replay. One from an SM outside the scene holds nothing up.
static ht_time signal_time(const ht_what_if *what_if, uint32_t index) {
    const ht_scene *scene = what_if->scene;
    const ht_stamp *signal = &scene->signals[index];
    const ht_actor *sender = &scene->actors[signal->actor];
    uint32_t next = what_if->next_op[signal->actor];
    if (scene->ctas[sender->cta].sm == HT_NONE)
        return 0;
    if (next == sender->first_op)
        return signal->time - what_if->entry_gain[sender->cta];
    uint32_t at = HT_MIN(signal->op, next);
    const ht_op *op = &scene->ops[at];
    // It may come from another warp of the warpgroup, which queues hold back by more or less.
    ht_time most = is_unqueued(what_if) ? HT_SHORT_RUN : HT_TIME_LIMIT;
    if (at == next) // it has begun, and a barrier's signal goes out at its beginning
        return HT_MIN(signal->time - op->begin, most) + what_if->ops[at - 1].end +
               lead_in_cycles(what_if, sender, op);
    return signal->time < op->end ? HT_MIN(signal->time - op->begin, most) + what_if->ops[at].begin
                                  : HT_MIN(signal->time - op->end, most) + what_if->ops[at].end;
}

// With fewer stages, a fill has to wait for the stage that a later one takes now; 0 if it need not.
// Consumers that drift apart in a deep ring keep together in a shallow one, so each is taken to
// wait for its own release, and then for the others' math on that stage.
static ht_time later_load_time(const ht_what_if *what_if, const ht_actor *actor,
                               const ht_op *wait) {
    const ht_scene *scene = what_if->scene;
    const ht_scene_fill *fill = &scene->fills[wait->fill];
    const ht_ring_shape *ring = &scene->model->structure.rings[fill->ring];
    int32_t stages = HT_MAX((int32_t)ring->stages + what_if->change.extra_stages, 1);
    for (; stages && fill->ring_previous != HT_NONE; stages--)
        fill = &scene->fills[fill->ring_previous];
    if (stages || !ring->per_step)
        return 0;
    uint32_t freed = fill - scene->fills;
    const ht_stamp *release =
        fill->local_release == HT_NONE ? NULL : &scene->signals[fill->local_release];
    ht_time released =
        release && &scene->actors[release->actor] == actor && &scene->ops[release->op] < wait
            ? signal_time(what_if, fill->local_release)
            : 0;
    for (const ht_op *op = wait; op-- > ht_actor_ops(scene, actor) && op->end >= fill->issue;) {
        if (op->fill == HT_NONE)
            continue;
        if (op->state == HT_STATE_RUNNING && scene->fills[op->fill].previous == freed) {
            // It loads the stage itself. cp.async copies go out all through the code before.
            const interval *load = &what_if->ops[op - scene->ops];
            return ring->of_copies && op > ht_actor_ops(scene, actor) ? load[-1].end : load->end;
        }
        if (!(op->flags & HT_OP_BATCH) || !actor->consumer || op->fill > freed)
            continue;
        uint32_t others = fill->shared ? scene->ctas[actor->cta].consumer_count - 1 : 0;
        ht_time done = what_if->batches[op->link].replayed + HT_WAKE +
                       others * scene->batches[op->link].cycles;
        return HT_MAX(released, done) + HT_PROMPT_REFILL;
    }
    return 0;
}

// A tensor's boxes go out together.
static ht_time tensors_in(const ht_scene *scene, const ht_scene_fill *fill) {
    const ht_site_traffic *sites = scene->model->traffic.sites;
    uint32_t count = 0, before = HT_NONE;
    for (uint32_t i = fill->first; i <= fill->last; i++) {
        uint32_t tensor = sites[scene->signals[i].site].tensor;
        if (scene->kernel->sites[scene->signals[i].site].kind != HT_SITE_TMA_LOAD)
            continue;
        count += tensor == HT_NONE || tensor != before;
        before = tensor;
    }
    return HT_MAX(count, 1U);
}

// With no ring, each load is issued once the math before it is done, and is waited for at once.
static ht_time unpipelined_time(const ht_what_if *what_if, const ht_actor *actor,
                                const ht_op *wait) {
    const ht_scene *scene = what_if->scene;
    const ht_scene_fill *fill = &scene->fills[wait->fill];
    ht_time issue = what_if->ops[wait - scene->ops].begin, loads = tensors_in(scene, fill);
    const ht_op *op = wait;
    while (op > ht_actor_ops(scene, actor) && !(op->flags & HT_OP_BATCH))
        op--;
    if (op->flags & HT_OP_BATCH && actor->consumer)
        issue = HT_MAX(issue, what_if->batches[op->link].replayed + HT_WGMMA_DRAIN +
                                  (scene->ctas[actor->cta].consumer_count - 1) *
                                      scene->batches[op->link].cycles);
    return issue + loads * (HT_PROMPT_REFILL + HT_LOAD_LATENCY(fill->bytes / loads));
}

static ht_time unqueued_latency(const ht_scene *scene, const ht_scene_fill *fill) {
    bool by_copies = scene->model->structure.rings[fill->ring].of_copies;
    return HT_LOAD_LATENCY((ht_time)fill->bytes) - (by_copies ? HT_TMA_OVERHEAD : 0);
}

// With more stages, a load goes out when one that many fills earlier does now.
static ht_time data_time(const ht_what_if *what_if, const ht_actor *actor, const ht_op *wait) {
    const ht_scene *scene = what_if->scene;
    const ht_scene_fill *fill = &scene->fills[wait->fill];
    ht_time latency = wait->end - scene->signals[fill->last].time;
    if (!(wait->flags & HT_OP_BLOCKED) || is_relieved(what_if, wait) ||
        is_relieved(what_if, &scene->ops[scene->signals[fill->last].op]))
        latency = HT_MIN(latency, what_if->usual_latency);
    if (edits(what_if, HT_EDIT_UNQUEUED_LOADS) && fill->queued && fill->ring_previous != HT_NONE)
        latency = HT_MIN(latency, (ht_time)HT_UNQUEUED_LOAD);
    if (edits(what_if, HT_EDIT_NO_SPILLS) ||
        (what_if->change.one_at_a_time && fill->previous != HT_NONE))
        latency = HT_MIN(latency, unqueued_latency(scene, fill));
    // A CTA's first loads can go out during its predecessor's work, but nothing hides an SM's
    // first.
    if (edits(what_if, HT_EDIT_NO_START_UP) && fill->previous == HT_NONE &&
        scene->ctas[fill->cta].predecessor != HT_NONE)
        return 0;
    bool deep = edits(what_if, HT_EDIT_DEEP_RING);
    int32_t extra = deep ? HT_DEEP_RING : what_if->change.extra_stages;
    const ht_ring_shape *ring = &scene->model->structure.rings[fill->ring];
    if (extra < 0 && what_if->change.compiled_ring && (int32_t)ring->stages + extra <= 1)
        return unpipelined_time(what_if, actor, wait);
    ht_time later = extra < 0 ? later_load_time(what_if, actor, wait) : 0;
    if (later)
        return later + (fill->bytes ? unqueued_latency(scene, fill)
                                    : HT_MIN(latency, (ht_time)HT_UNQUEUED_LOAD));
    for (; extra > 0 && fill->ring_previous != HT_NONE; extra--)
        fill = &scene->fills[fill->ring_previous];
    bool alone = edits(what_if, HT_EDIT_NO_PEER_WAIT) && fill->last_local != HT_NONE;
    return signal_time(what_if, alone ? fill->last_local : fill->last) + latency;
}

static ht_time barrier_time(const ht_what_if *what_if, const ht_actor *actor, const ht_op *wait) {
    const ht_scene *scene = what_if->scene;
    uint32_t signal = wait->link;
    ht_time sent = scene->signals[signal].time;
    ht_time delay = wait->end - sent;
    if (sent <= wait->begin || is_unqueued(what_if))
        delay = HT_MIN(delay, (ht_time)HT_WAKE);
    if (edits(what_if, HT_EDIT_NO_HANDOFF) && wait->flags & HT_OP_HANDOFF)
        return 0;
    const ht_scene_fill *freed = NULL;
    if (wait->fill != HT_NONE && scene->fills[wait->fill].previous != HT_NONE)
        freed = &scene->fills[scene->fills[wait->fill].previous];
    if (edits(what_if, HT_EDIT_NO_PEER_WAIT) && ht_signal_cta(scene, signal) != actor->cta) {
        if (!freed || freed->local_release == HT_NONE)
            return 0;
        signal = freed->local_release;
    }
    if (edits(what_if, HT_EDIT_PROMPT_RELEASE) && freed && ht_release_delay(scene, freed)) {
        const queue *math = &what_if->batches[freed->batch];
        return math->replayed + (scene->batches[freed->batch].due - math->recorded) + delay;
    }
    return signal_time(what_if, signal) + delay;
}

// Work that a change leaves after a drain needs the drain's results.
static ht_time drain_time(const ht_what_if *what_if, const ht_actor *actor, const ht_op *wait) {
    bool needed = wait[1].lead_in == HT_STATE_EPILOGUE ||
                  (wait[1].lead_in == HT_STATE_COMPUTE && lead_in_cycles(what_if, actor, wait + 1));
    if (edits(what_if, HT_EDIT_KEEP_IN_FLIGHT) && !needed)
        return 0;
    if (edits(what_if, HT_EDIT_NO_EPILOGUE) && wait[1].lead_in == HT_STATE_EPILOGUE)
        return 0;
    const queue *math = &what_if->batches[wait->link];
    ht_time delay = wait->end - math->recorded;
    return math->replayed + (wait->flags & HT_OP_BLOCKED && !is_unhindered(what_if, wait)
                                 ? delay
                                 : HT_MIN(delay, (ht_time)HT_WGMMA_DRAIN));
}

static bool is_removed(const ht_what_if *what_if, const ht_actor *actor, const ht_op *op) {
    if (op->state == HT_STATE_SPIN_WAIT)
        return edits(what_if, HT_EDIT_NO_SPIN);
    if (op->state == HT_STATE_LAUNCH_WAIT)
        return edits(what_if, HT_EDIT_NO_LAUNCH_WAIT);
    if (op->flags & HT_OP_IN_EPILOGUE)
        return edits(what_if, HT_EDIT_NO_EPILOGUE);
    if (op->kind == HT_SITE_WGMMA_WAIT && op[1].flags & HT_OP_BATCH &&
        what_if->scene->kernel->sites[op[1].site].flags & HT_SITE_SERIALIZED &&
        op[1].lead_in != HT_STATE_EPILOGUE && !lead_in_cycles(what_if, actor, op + 1))
        return edits(what_if, HT_EDIT_KEEP_IN_FLIGHT);
    if (op->kind == HT_SITE_COPY_WAIT && op->state == HT_STATE_FULL_WAIT)
        return edits(what_if, HT_EDIT_NO_COPY_WAIT);
    bool starting = op->lead_in == HT_STATE_PROLOGUE && op->link == HT_NONE;
    starting |=
        op->end <= what_if->scene->ctas[actor->cta].first_batch && op->state != HT_STATE_FULL_WAIT;
    return starting && edits(what_if, HT_EDIT_NO_START_UP);
}

static ht_time wait_end(const ht_what_if *what_if, const ht_actor *actor, const ht_op *op,
                        ht_time begin) {
    ht_time cycles = op->end - op->begin, ready;
    if (is_removed(what_if, actor, op))
        return begin;
    if (op->state == HT_STATE_LAUNCH_WAIT && op->flags & HT_OP_BLOCKED)
        return HT_MAX(begin, op->end);
    bool queued_behind = is_relieved(what_if, op) || is_unqueued(what_if);
    if (op->link == HT_NONE)
        return begin + (queued_behind ? HT_MIN(cycles, (ht_time)HT_WAIT_PASS) : cycles);
    if (op->kind == HT_SITE_WGMMA_WAIT)
        ready = drain_time(what_if, actor, op);
    else if (op->state == HT_STATE_FULL_WAIT && op->fill != HT_NONE)
        ready = data_time(what_if, actor, op);
    else if (what_if->scene->signals[op->link].time > op->begin || !(op->flags & HT_OP_BLOCKED))
        ready = barrier_time(what_if, actor, op);
    else
        return begin +
               (is_unqueued(what_if) ? HT_WAIT_PASS : cycles); // its signal was not recorded
    if (op->flags & HT_OP_BLOCKED || queued_behind)
        cycles =
            HT_MIN(cycles, op->kind == HT_SITE_MBARRIER_WAIT ? HT_MBARRIER_PASS : HT_WAIT_PASS);
    return HT_MAX(begin + cycles, ready);
}

// Issue blocks while the queue is full, so its end keeps its distance from the batch's finish.
static ht_time issue_end(ht_what_if *what_if, const ht_actor *actor, const ht_op *op,
                         ht_time begin) {
    const ht_scene *scene = what_if->scene;
    queue *sm = &what_if->sms[scene->ctas[actor->cta].sm];
    const ht_batch *batch = &scene->batches[op->link];
    ht_time cycles = ht_fed_cycles(scene, batch);
    sm->recorded = HT_MAX(sm->recorded, op->begin) + cycles;
    cycles = edits(what_if, HT_EDIT_WIDE_WGMMAS) ? batch->cycles : cycles;
    ht_time *own = &what_if->slot_free[actor->cta];
    *own = sm->replayed =
        HT_MAX(what_if->change.one_at_a_time ? *own : sm->replayed, begin) + cycles;
    what_if->batches[op->link] = *sm;
    ht_time least = (ht_time)scene->kernel->sites[op->site].mma_count * HT_WGMMA_ISSUE;
    if (edits(what_if, HT_EDIT_WIDE_WGMMAS))
        least = HT_MIN(least, (ht_time)HT_WAIT_PASS);
    ht_time distance = op->end - sm->recorded;
    if (edits(what_if, HT_EDIT_KEEP_IN_FLIGHT) || is_unhindered(what_if, op))
        distance = HT_MIN(distance, -cycles / 2);
    // WGMMAs that are no longer waited for one by one go out as a whole step's batch.
    if (edits(what_if, HT_EDIT_KEEP_IN_FLIGHT) &&
        scene->kernel->sites[op->site].flags & HT_SITE_SERIALIZED)
        distance = HT_MIN(distance, (ht_time)-HT_LONG_RUN);
    return HT_MAX(begin + HT_MIN(op->end - op->begin, least), sm->replayed + distance);
}

static void run_op(ht_what_if *what_if, const ht_stamp *turn) {
    const ht_scene *scene = what_if->scene;
    const ht_actor *actor = &scene->actors[turn->actor];
    const ht_op *op = &scene->ops[turn->op];
    interval *replayed = &what_if->ops[turn->op];
    if (turn->op == actor->first_op) {
        const ht_scene_cta *cta = &scene->ctas[actor->cta];
        if (cta->predecessor != HT_NONE)
            what_if->entry_gain[actor->cta] = exit_gain(what_if, &scene->ctas[cta->predecessor]);
        replayed->begin = actor->begin - what_if->entry_gain[actor->cta];
    } else {
        replayed->begin = replayed[-1].end;
    }
    replayed->begin += lead_in_cycles(what_if, actor, op);

    uint32_t leads = what_if->next_op[actor->lead];
    bool with_math = op->state == HT_STATE_WGMMA_ISSUE || op->state == HT_STATE_WGMMA_WAIT;
    if (with_math && actor->lead != turn->actor && leads > scene->actors[actor->lead].first_op)
        replayed->end = op->end - (scene->ops[leads - 1].end - what_if->ops[leads - 1].end);
    else if (op->flags & HT_OP_BATCH && actor->consumer)
        replayed->end = issue_end(what_if, actor, op, replayed->begin);
    else if (op->state == HT_STATE_RUNNING)
        replayed->end = replayed->begin + (op->end - op->begin);
    else
        replayed->end = wait_end(what_if, actor, op, replayed->begin);
    what_if->next_op[turn->actor] = turn->op + 1;
}

void ht_what_if_run(ht_what_if *what_if, ht_change change, ht_time *gains) {
    const ht_scene *scene = what_if->scene;
    what_if->change = change;
    what_if->edits = ht_edits_without(change.without);
    const ht_structure *structure = &scene->model->structure;
    if (change.compiled_ring && change.extra_stages > 1 && structure->ring_count &&
        structure->rings->stages == 1)
        what_if->edits |= HT_EDIT_KEEP_IN_FLIGHT;
    for (uint32_t i = 0; i < scene->actor_count; i++)
        what_if->next_op[i] = scene->actors[i].first_op;
    for (uint32_t i = 0; i < scene->cta_count; i++)
        what_if->entry_gain[i] = what_if->slot_free[i] = 0;
    for (uint32_t i = 0; i < scene->sm_count; i++)
        what_if->sms[i] = (queue){0};
    for (size_t i = 0; i < what_if->count; i++)
        run_op(what_if, &what_if->order[i]);

    for (uint32_t i = 0; i < scene->sm_count; i++) {
        ht_time recorded = 0, replayed = 0,
                in_a_row = scene->sms[i].cta_count ? scene->ctas[*scene->sms[i].ctas].begin : 0;
        for (uint32_t j = 0; j < scene->sms[i].cta_count; j++) {
            const ht_scene_cta *cta = &scene->ctas[scene->sms[i].ctas[j]];
            recorded = HT_MAX(recorded, cta->end);
            replayed = HT_MAX(replayed, cta->end - exit_gain(what_if, cta));
            ht_time entry =
                cta->predecessor == HT_NONE ? cta->begin : scene->ctas[cta->predecessor].end;
            in_a_row += cta->end - exit_gain(what_if, cta) -
                        (entry - what_if->entry_gain[cta - scene->ctas]);
        }
        // The math must still be done, even where no warp waits for it any more.
        ht_time math = HT_MIN(what_if->sms[i].recorded, recorded) -
                       (what_if->sms[i].recorded - what_if->sms[i].replayed);
        gains[i] = recorded - (change.one_at_a_time ? in_a_row : HT_MAX(replayed, math));
    }
}
