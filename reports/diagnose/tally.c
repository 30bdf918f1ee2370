#include "diagnose/tally.h"

#include <math.h>

ht_tally *ht_tally_new(const ht_model *model, ht_arena *arena) {
    ht_tally *tally = HT_NEW(arena, ht_tally, 1);
    tally->rings = HT_NEW(arena, ht_ring_tally, model->structure.ring_count);
    tally->tensors = HT_NEW(arena, ht_bytes, model->layout.launch->launch.tensor_count + 1);
    tally->role_cycles =
        ht_must(ht_arena_alloc(arena, model->structure.role_count, sizeof *tally->role_cycles));
    for (int cause = 0; cause < HT_CAUSE_COUNT; cause++)
        tally->causes[cause].site_cycles =
            HT_NEW(arena, double, model->layout.launch->kernel->site_count);
    return tally;
}

static void add_all(double *into, const double *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        into[i] += from[i];
}

// Ties go to the lower SM, so the result does not depend on which thread read what.
static void keep_worse(ht_instance *worst, const ht_instance *other) {
    ht_time kept = worst->end - worst->begin, offered = other->end - other->begin;
    if (offered > kept || (offered == kept && other->sm < worst->sm))
        *worst = *other;
}

void ht_tally_merge(ht_tally *into, const ht_tally *from, const ht_model *model) {
    ht_exposure_merge(&into->exposure, &from->exposure);
    for (int i = 0; i < HT_CAUSE_COUNT; i++) {
        into->causes[i].count += from->causes[i].count;
        into->causes[i].pieces += from->causes[i].pieces;
        into->causes[i].cycles += from->causes[i].cycles;
        add_all(into->causes[i].site_cycles, from->causes[i].site_cycles,
                model->layout.launch->kernel->site_count);
        keep_worse(&into->causes[i].worst, &from->causes[i].worst);
    }
    for (uint32_t i = 0; i < model->structure.ring_count; i++) {
        ht_ring_tally *ring = &into->rings[i];
        ring->fills += from->rings[i].fills;
        ht_histogram_merge(&ring->latency, &from->rings[i].latency);
        ht_histogram_merge(&ring->latency_bound, &from->rings[i].latency_bound);
        ht_histogram_merge(&ring->hold, &from->rings[i].hold);
        ht_histogram_merge(&ring->refill, &from->rings[i].refill);
        add_all(ring->stage_cycles, from->rings[i].stage_cycles, HT_STAGE_STATE_COUNT);
    }
    for (uint32_t i = 0; i < model->structure.role_count; i++)
        add_all(into->role_cycles[i], from->role_cycles[i], HT_STATE_COUNT);
    for (int i = 0; i < HT_STATE_COUNT; i++)
        ht_histogram_merge(&into->states[i], &from->states[i]);
    ht_histogram_merge(&into->bubbles, &from->bubbles);
    ht_histogram_merge(&into->steps, &from->steps);
    ht_histogram_merge(&into->tiles, &from->tiles);
    ht_histogram_merge(&into->step_work, &from->step_work);
    ht_histogram_merge(&into->tile_work, &from->tile_work);
    ht_histogram_merge(&into->tile_math, &from->tile_math);
    for (uint32_t i = 0; i < model->layout.launch->launch.tensor_count; i++) {
        into->tensors[i].loaded += from->tensors[i].loaded;
        into->tensors[i].stored += from->tensors[i].stored;
    }
    add_all(into->phases.cycles, from->phases.cycles, HT_TILE_PHASE_COUNT);
    into->phases.tensor_cycles += from->phases.tensor_cycles;
    into->loaded += from->loaded;
    into->stored += from->stored;
    into->unknown_copies += from->unknown_copies;
    into->least_read_cycles += from->least_read_cycles;
    into->cta_cycles += from->cta_cycles;
    into->flops += from->flops;
    into->tensor_cycles += from->tensor_cycles;
    into->peak_cycles += from->peak_cycles;
    into->consumers += from->consumers;
    into->ctas_taking_turns += from->ctas_taking_turns;
    into->ctas_handing_over += from->ctas_handing_over;
    into->whole_tiles += from->whole_tiles;
    into->steps_in_tiles += from->steps_in_tiles;
    into->wgmmas += from->wgmmas;
    into->loads += from->loads;
    into->stores += from->stores;
    into->stores_in_loop += from->stores_in_loop;
}

static void tally_states(ht_tally *tally, const ht_scene *scene, const ht_actor *actor) {
    double *cycles = tally->role_cycles[actor->role];
    const ht_op *ops = ht_actor_ops(scene, actor);
    ht_time now = actor->begin, epilogue = 0;
    for (const ht_op *op = ops; op < ops + actor->op_count; now = op++->end) {
        cycles[op->lead_in] += (double)(op->begin - now);
        cycles[op->state] += (double)(op->end - op->begin);
        if (op->state != HT_STATE_RUNNING)
            ht_histogram_add(&tally->states[op->state], op->end - op->begin);
        if (op->lead_in == HT_STATE_COMPUTE)
            ht_histogram_add(&tally->states[HT_STATE_COMPUTE], op->begin - now);
        if (op->lead_in != HT_STATE_EPILOGUE)
            continue;
        epilogue += (op->flags & HT_OP_IN_EPILOGUE ? op->end : op->begin) - now;
        if (!(op->flags & HT_OP_IN_EPILOGUE) || op->kind == HT_SITE_EXIT) {
            ht_histogram_add(&tally->states[HT_STATE_EPILOGUE], epilogue);
            epilogue = 0;
        }
    }
}

// The tensor cycles in the batches that an SM was given before a time.
static ht_time work_before(const ht_scene *scene, const ht_scene_sm *sm, ht_time time) {
    size_t count = ht_stamps_until(sm->batches, sm->batch_count, time - 1);
    const ht_batch *last =
        count ? &scene->batches[scene->ops[sm->batches[count - 1].op].link] : NULL;
    return last ? last->work + last->cycles : 0;
}

// Adds the time from one batch to a later op, and the work that the SM was given meanwhile. Both
// are in the SM's own cycles.
static void add_period(ht_histogram *periods, ht_histogram *works, const ht_scene *scene,
                       const ht_scene_sm *sm, const ht_op *from, const ht_op *to, double parts) {
    double scale = scene->model->layout.clocks.sms[sm->id].scale * parts;
    ht_time until =
        to->flags & HT_OP_BATCH ? scene->batches[to->link].work : work_before(scene, sm, to->begin);
    ht_histogram_add(periods, llround((double)(to->begin - from->begin) / scale));
    ht_histogram_add(works, llround((double)(until - scene->batches[from->link].work) / scale));
}

// A wider WGMMA reads its A once for more of B.
static double least_read_cycles(const ht_site *batch) {
    enum {
        A_BYTES = 2048,
        WIDEST = 256
    };
    double a = batch->flags & HT_SITE_A_IN_SHARED ? (double)batch->mma_count * A_BYTES : 0;
    return fmax(batch->shared_bytes - a * (1 - (double)batch->mma_n / WIDEST), 0) /
           HT_SHARED_BYTES_PER_CYCLE;
}

// Steps and tiles are timed from first batch to first batch; the last tile ends at the exit.
// Consumers that take turns finish a tile each in the time between two of one's own.
static void tally_periods(ht_tally *tally, const ht_scene *scene, const ht_actor *actor) {
    const ht_scene_cta *cta = &scene->ctas[actor->cta];
    const ht_scene_sm *sm = &scene->sms[cta->sm];
    const ht_op *ops = ht_actor_ops(scene, actor), *step = NULL, *tile = NULL;
    bool step_due = false, tile_whole = !actor->incomplete;
    uint32_t steps = 0;
    ht_time math = 0;
    for (const ht_op *op = ops; op < ops + actor->op_count; op++) {
        step_due |= op->flags & HT_OP_STEP_START;
        tally->stores_in_loop += op->kind == HT_SITE_TMA_STORE && !(op->flags & HT_OP_IN_EPILOGUE);
        bool exits = op->kind == HT_SITE_EXIT && !(op->flags & HT_EVENT_UNFINISHED);
        if (tile && tile_whole && tile->begin >= cta->known_from &&
            (exits || op->flags & HT_OP_TILE_START)) {
            if (!exits || !cta->takes_turns)
                add_period(&tally->tiles, &tally->tile_work, scene, sm, tile, op,
                           cta->takes_turns ? cta->consumer_count : 1);
            ht_histogram_add(&tally->tile_math, math);
            tally->whole_tiles++;
            tally->steps_in_tiles += (uint64_t)steps * cta->step_sharers;
        }
        if (op->flags & HT_OP_TILE_START) {
            tile_whole |= tile != NULL;
            tile = op;
            step = NULL;
            steps = 0;
            math = 0;
        }
        if (!(op->flags & HT_OP_BATCH))
            continue;
        const ht_site *site = &scene->kernel->sites[op->site];
        double times = scene->batches[op->link].times;
        math += llround(site->tensor_cycles * times);
        if (site->kind != HT_SITE_MMA_RUN)
            tally->wgmmas += (uint64_t)llround(site->mma_count * times);
        tally->flops += ht_site_group_flops(site) * times;
        double cycles = site->tensor_cycles * times * scene->model->tensor_slowdown;
        tally->tensor_cycles += cycles;
        tally->peak_cycles += cycles * (1 - site->short_of_peak);
        tally->least_read_cycles += least_read_cycles(site) * times;
        if (step_due && step && step->begin >= cta->known_from)
            add_period(&tally->steps, &tally->step_work, scene, sm, step, op, cta->step_sharers);
        steps += step_due;
        step = step_due ? op : step;
        step_due = false;
    }
}

static void tally_fill(ht_ring_tally *ring, const ht_scene *scene, const ht_scene_fill *fill) {
    ring->fills++;
    ring->stage_cycles[HT_STAGE_LOADING] += (double)(fill->ready - fill->issue);
    ring->stage_cycles[HT_STAGE_FULL] += (double)(fill->used - fill->ready);
    ring->stage_cycles[HT_STAGE_IN_USE] += (double)(fill->released - fill->used);
    if (fill->waited)
        ht_histogram_add(fill->ready_measured ? &ring->latency : &ring->latency_bound,
                         fill->ready - scene->signals[fill->last].time);
    if (fill->batch != HT_NONE)
        ht_histogram_add(&ring->hold, fill->released - fill->used);
    if (fill->previous != HT_NONE)
        ht_histogram_add(&ring->refill, fill->issue - scene->fills[fill->previous].released);
}

static void tally_traffic(ht_tally *tally, const ht_scene *scene, const ht_scene_cta *cta) {
    tally->loaded += (double)cta->traffic.loaded;
    tally->stored += (double)cta->traffic.stored;
    tally->unknown_copies += cta->traffic.unknown;
    for (uint32_t i = 0; i < scene->model->layout.launch->launch.tensor_count; i++) {
        tally->tensors[i].loaded += cta->traffic.of_tensor[i].loaded;
        tally->tensors[i].stored += cta->traffic.of_tensor[i].stored;
    }
}

void ht_tally_scene(ht_tally *tally, const ht_scene *scene) {
    for (const ht_scene_cta *cta = scene->ctas; cta < scene->ctas + scene->cta_count; cta++) {
        if (cta->sm == HT_NONE)
            continue;
        tally->consumers += cta->consumer_count;
        tally->ctas_taking_turns += cta->takes_turns;
        tally->ctas_handing_over += cta->hands_over;
        tally_traffic(tally, scene, cta);
        tally->loads += cta->traffic.tma_loads;
        tally->stores += cta->traffic.tma_stores;
        tally->cta_cycles += (double)(cta->end - cta->known_from);
        for (uint32_t i = cta->first_fill; i < cta->first_fill + cta->fill_count; i++)
            if (scene->fills[i].issue >= cta->known_from)
                tally_fill(&tally->rings[scene->fills[i].ring], scene, &scene->fills[i]);
        for (uint32_t i = cta->first_actor; i < cta->first_actor + cta->actor_count; i++) {
            if (scene->actors[i].stands_for_role && cta->known_from < cta->end)
                tally_states(tally, scene, &scene->actors[i]);
            if (scene->actors[i].consumer)
                tally_periods(tally, scene, &scene->actors[i]);
        }
    }
}

void ht_tally_blames(ht_tally *tally, const ht_scene *scene, uint32_t sm, const ht_blame *blames,
                     size_t count) {
    ht_instance run = {0};
    ht_time bubble = 0;
    for (size_t i = 0; i < count; i++) {
        const ht_blame *blame = &blames[i];
        bool in_bubble = blame->use < HT_CAUSE_COUNT && blame->place != HT_PLACE_OUTSIDE;
        if (!in_bubble && bubble)
            ht_histogram_add(&tally->bubbles, bubble);
        bubble = in_bubble ? bubble + blame->end - blame->begin : 0;
        if (blame->use >= HT_CAUSE_COUNT)
            continue;
        ht_cause_tally *cause = &tally->causes[blame->use];
        if (!i || blame[-1].use != blame->use) {
            run = (ht_instance){sm, HT_NONE, HT_NONE, blame->begin, blame->end};
            cause->count++;
        }
        run.end = blame->end;
        cause->pieces += in_bubble;
        if (blame->actor != HT_NONE) {
            const ht_actor *actor = &scene->actors[blame->actor];
            run.cta = scene->model->layout.ctas[scene->ctas[actor->cta].index].cta;
            run.warp = actor->warp;
        }
        keep_worse(&cause->worst, &run);
        cause->cycles += (double)(blame->end - blame->begin);
        if (blame->site != HT_NONE)
            cause->site_cycles[blame->site] += (double)(blame->end - blame->begin);
    }
    if (bubble)
        ht_histogram_add(&tally->bubbles, bubble);
}
