// When the tensor cores ran. Nothing stamps that, but the issue of each batch's first and last
// WGMMA is stamped, and the shapes give the cycles. The cores are a queue that never rests while it
// has work: all but the last WGMMA join it at the first stamp, and the last at the second. A run
// of mma.sync is taken in the same way. An outline's span is spread evenly between its stamps.
#include <stdlib.h>

#include "model/passes.h"
#include "model/timing.h"

enum {
    SPAN_PARTS = 16
};

static double times_of(const ht_scene *scene, const ht_actor *actor, const ht_op *batch) {
    const ht_site *site = &scene->kernel->sites[batch->site];
    double times = site->kind == HT_SITE_MMA_RUN ? actor->cores / HT_WARPGROUP_WARPS : 1;
    return ht_model_is_outline(scene->model)
               ? times * batch->operand / HT_MAX(site->tensor_cycles, 1U)
               : times;
}

static void list_batches(ht_scene *scene) {
    const ht_layout *layout = &scene->model->layout;
    size_t most = 0;
    for (uint32_t i = 0; i < scene->op_count; i++)
        most += (scene->ops[i].flags & HT_OP_BATCH) != 0;
    scene->batches = HT_NEW(&scene->arena, ht_batch, most);
    for (uint32_t i = 0; i < scene->actor_count; i++) {
        const ht_actor *actor = &scene->actors[i];
        const ht_scene_cta *cta = &scene->ctas[actor->cta];
        double scale = layout->clocks.sms[layout->ctas[cta->index].sm].scale, owed = 0;
        for (uint32_t at = actor->first_op;
             actor->consumer && at < actor->first_op + actor->op_count; at++) {
            ht_op *op = &scene->ops[at];
            if (!(op->flags & HT_OP_BATCH))
                continue;
            double times = times_of(scene, actor, op);
            owed += scene->kernel->sites[op->site].tensor_cycles * times * scale *
                    scene->model->tensor_slowdown;
            ht_time cycles = (ht_time)owed;
            owed -= (double)cycles;
            op->link = scene->batch_count;
            scene->batches[scene->batch_count++] =
                (ht_batch){i, at, times, cycles, .finish = HT_MAX(op->end, op->begin + cycles)};
            if (cta->sm != HT_NONE)
                scene->sms[cta->sm].batch_count++;
        }
    }
}

static void order_batches(ht_scene *scene) {
    for (ht_scene_sm *sm = scene->sms; sm < scene->sms + scene->sm_count; sm++) {
        sm->batches = HT_NEW(&scene->arena, ht_stamp, sm->batch_count);
        sm->batch_count = 0;
    }
    for (const ht_batch *at = scene->batches; at < scene->batches + scene->batch_count; at++) {
        uint32_t index = scene->ctas[scene->actors[at->actor].cta].sm;
        if (index != HT_NONE)
            scene->sms[index].batches[scene->sms[index].batch_count++] =
                (ht_stamp){.time = scene->ops[at->op].begin, .actor = at->actor, .op = at->op};
    }
}

// When a part of a batch joins the queue.
static ht_time part_time(const ht_scene *scene, const ht_op *op, uint32_t part) {
    return ht_model_is_outline(scene->model) ? op->begin + (op->end - op->begin) * part / SPAN_PARTS
                                             : op->end;
}

static ht_time part_cycles(const ht_scene *scene, const ht_op *op, uint32_t part) {
    ht_time all = scene->batches[op->link].cycles;
    if (ht_model_is_outline(scene->model))
        return all * (part + 1) / SPAN_PARTS - all * part / SPAN_PARTS;
    ht_time one = all / scene->kernel->sites[op->site].mma_count;
    return part ? one : all - one;
}

static void run_queue(ht_scene *scene, ht_scene_sm *sm) {
    uint32_t parts = ht_model_is_outline(scene->model) ? SPAN_PARTS : 2;
    size_t count = sm->batch_count, later_count = 0;
    // A stamp's `channel` is its part.
    ht_stamp *later = ht_must(malloc((2 * count * (parts - 1) + 1) * sizeof *later));
    for (const ht_stamp *batch = sm->batches; batch < sm->batches + count; batch++)
        for (uint32_t part = 1; part < parts; part++)
            later[later_count++] = (ht_stamp){part_time(scene, &scene->ops[batch->op], part),
                                              batch->actor, batch->op, .channel = (uint16_t)part};
    ht_stamps_sort(sm->batches, count, later + later_count);
    ht_stamps_sort(later, later_count, later + later_count);
    sm->bursts = HT_NEW(&scene->arena, ht_burst, count + later_count);
    ht_time free_from = 0, work = 0;
    for (size_t first = 0, next = 0; next < later_count;) {
        bool is_first = first < count && sm->batches[first].time <= later[next].time;
        const ht_stamp *issue = is_first ? &sm->batches[first++] : &later[next++];
        const ht_op *op = &scene->ops[issue->op];
        ht_batch *batch = &scene->batches[op->link];
        ht_time begin = HT_MAX(free_from, issue->time),
                cycles = part_cycles(scene, op, issue->channel);
        if (is_first) {
            batch->work = work;
            work += batch->cycles;
        }
        if (!cycles)
            continue;
        batch->finish = free_from = HT_MIN(begin + cycles, 4 * HT_TIME_LIMIT);
        ht_burst *previous = sm->burst_count ? &sm->bursts[sm->burst_count - 1] : NULL;
        if (previous && previous->batch == op->link && previous->end == begin)
            previous->end = free_from;
        else
            sm->bursts[sm->burst_count++] = (ht_burst){begin, free_from, op->link};
    }
    free(later);
}

// Links each WGMMA wait to the last batch that it is the first to retire.
static void retire_batches(ht_scene *scene, const ht_actor *actor) {
    enum {
        MOST_GROUPS = 8
    };
    uint32_t groups[MOST_GROUPS], group_count = 0; // each one's last batch
    uint32_t newest = HT_NONE, unretired = HT_NONE;
    for (ht_op *op = ht_actor_ops(scene, actor), *end = op + actor->op_count; op < end; op++) {
        if (op->flags & HT_OP_BATCH) {
            newest = op->link;
            unretired = HT_MIN(unretired, newest);
            scene->batches[newest].due = op->kind == HT_SITE_MMA_RUN
                                             ? op->end // it has read its stage by then
                                             : scene->batches[newest].finish + HT_WGMMA_DRAIN;
        }
        if (op->kind == HT_SITE_WGMMA_COMMIT)
            groups[group_count++ % MOST_GROUPS] = newest;
        uint32_t left =
            op->kind == HT_SITE_WGMMA_WAIT ? scene->kernel->sites[op->site].argument : MOST_GROUPS;
        if (left >= MOST_GROUPS || left >= group_count)
            continue;
        uint32_t retired = groups[(group_count - 1 - left) % MOST_GROUPS];
        op->link = retired >= unretired ? retired : HT_NONE;
        for (; op->link != HT_NONE && unretired <= op->link; unretired++) {
            ht_batch *batch = &scene->batches[unretired];
            if (unretired < newest) // kept in flight while the next was issued
                batch->due = HT_MAX(batch->due, scene->ops[batch[1].op].end);
            // A wait that blocked ended as soon as it could.
            bool at_once = op->flags & HT_OP_BLOCKED && unretired == op->link;
            batch->due = at_once ? op->end : HT_MIN(batch->due, op->end);
        }
    }
}

// Consumers share the tensor cores, so the last to issue a fill's batch need not be the last done.
static void prefer_releasers_batch(const ht_scene *scene, ht_scene_fill *fill) {
    enum {
        FURTHEST_BACK = 64
    };
    const ht_stamp *release = &scene->signals[fill->local_release];
    const ht_actor *releaser = &scene->actors[release->actor];
    const ht_batch *last = &scene->batches[fill->batch];
    const ht_op *first = ht_actor_ops(scene, releaser), *op = &scene->ops[release->op];
    for (int left = FURTHEST_BACK; releaser->consumer && left-- && op > first;) {
        if (!((--op)->flags & HT_OP_BATCH) || op->fill != scene->ops[last->op].fill)
            continue;
        if (scene->batches[op->link].due > last->due)
            fill->batch = op->link;
        return;
    }
}

// A stage that no barrier releases is free once its math is done.
static void settle_fill(const ht_scene *scene, ht_scene_fill *fill) {
    if (fill->batch != HT_NONE)
        fill->batch = scene->ops[fill->batch].link;
    if (fill->local_release != HT_NONE && fill->batch != HT_NONE)
        prefer_releasers_batch(scene, fill);
    if (fill->release == HT_NONE && fill->batch != HT_NONE)
        fill->released = HT_MIN(fill->released, scene->batches[fill->batch].due);
    fill->released = HT_MAX(fill->released, fill->issue);
    fill->ready = HT_MIN(HT_MAX(fill->ready, fill->issue), fill->released);
    fill->used = fill->batch == HT_NONE ? fill->ready : HT_MAX(fill->used, fill->ready);
    fill->used = HT_MIN(fill->used, fill->released);
}

void ht_tensor_schedule(ht_scene *scene) {
    list_batches(scene);
    order_batches(scene);
    for (uint32_t i = 0; i < scene->sm_count; i++)
        run_queue(scene, &scene->sms[i]);
    for (uint32_t i = 0; i < scene->actor_count; i++)
        if (scene->actors[i].consumer)
            retire_batches(scene, &scene->actors[i]);
    for (uint32_t i = 0; i < scene->fill_count; i++)
        settle_fill(scene, &scene->fills[i]);
}
