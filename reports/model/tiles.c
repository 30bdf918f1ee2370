// Finds a consumer's steps and tiles. A tile is the life of its accumulators, from the first WGMMA
// that adds to one until the code reads them out. Accumulators whose lives overlap are one tile's.
#include "model/passes.h"
#include "model/tile_gaps.h"
#include "model/timing.h"

#include "format/code.h"

enum {
    MOST_ACCUMULATORS = 32
};

typedef struct lives {
    const ht_scene *scene;
    ht_op *first_batch, *exit;
    ht_gap_pattern pattern; // learnt when it is first needed
    uint32_t open;          // the accumulators that have been added to since their last read-out
    ht_op *last_added[MOST_ACCUMULATORS];
    // Since the last batch that added to any.
    ht_op *last_batch, *after_read_out;
    bool has_new_data;
    ht_op **starts; // of the tiles after the first, ascending; later batches may take them back
    uint32_t start_count;
    ht_arena arena;
} lives;

static bool looks_like_an_end(lives *life, const ht_gap *gap) {
    if (!life->pattern.last.batch)
        life->pattern = ht_gaps_learn(life->scene, life->first_batch, life->exit);
    return ht_gap_ends_tile(gap, &life->pattern);
}

// With no flow graph, every batch adds to one accumulator, and any gap may read it out.
static uint32_t accumulators_of(const ht_scene *scene, const ht_op *batch) {
    const ht_code *code = &scene->model->code;
    return code->from ? scene->kernel->sites[batch->site].accumulators & ~code->passing_sums : 1;
}

// An epilogue with no site shows by the record of its read-out, for which its code may have no
// place. It then starts from the same site as the last epilogue, and takes a comparable time.
static bool is_like_last_epilogue(const lives *life, const ht_op *op) {
    const ht_op *exit = life->exit;
    return !life->scene->kernel->recorded_read_outs && op->lead_in == HT_STATE_COMPUTE &&
           op[-1].site == exit[-1].site &&
           (op->begin - op[-1].end) * 100 >=
               (exit->begin - exit[-1].end) * HT_COMPARABLE_EPILOGUE_PCT;
}

static void cross_gap(lives *life, const ht_gap *gap) {
    uint32_t may = 0, must = 0;
    bool is_recorded = false, is_unknown = false;
    for (const ht_op *op = gap->batch + 1; op <= gap->end; op++) {
        const ht_route *route = ht_route_between(&life->scene->model->code, op[-1].site, op->site);
        may |= route ? route->may_read_out : UINT32_MAX;
        is_unknown |= !route || (route->may_read_out && is_like_last_epilogue(life, op));
        must |= route ? route->must_end : 0;
        is_recorded |= op->flags & HT_EVENT_AFTER_READ_OUT;
        life->has_new_data |= op->state == HT_STATE_FULL_WAIT;
    }
    uint32_t ended = life->open & may & must;
    if (life->open & may & ~must && (is_recorded || (is_unknown && looks_like_an_end(life, gap))))
        ended = life->open & may;
    if (ended && !life->after_read_out)
        life->after_read_out = gap->end;
    life->open &= ~ended;
}

static void add_batch(lives *life, ht_op *batch) {
    uint32_t accumulators = accumulators_of(life->scene, batch);
    if (!accumulators)
        return;
    if (!(accumulators & life->open) && life->last_batch &&
        (life->after_read_out || life->has_new_data))
        *HT_PUSH(&life->arena, life->starts, life->start_count) =
            life->after_read_out ? life->after_read_out : batch;
    for (uint32_t left = accumulators; left; left &= left - 1) {
        ht_op **last = &life->last_added[__builtin_ctz(left)];
        while (life->open & left & -left && life->start_count &&
               life->starts[life->start_count - 1] > *last)
            life->start_count--;
        *last = batch;
    }
    life->open |= accumulators;
    life->last_batch = batch;
    life->after_read_out = NULL;
    life->has_new_data = false;
}

static void mark_tile_starts(const ht_scene *scene, ht_op *first_batch, ht_op *exit) {
    if (ht_model_is_outline(scene->model)) {
        for (ht_op *op = first_batch; op < exit; op++)
            op->flags |= op->flags & HT_OP_BATCH ? HT_OP_TILE_START : 0;
        return;
    }
    lives life = {scene, first_batch, exit, .open = 0};
    add_batch(&life, first_batch);
    for (ht_gap gap = ht_gap_after(scene, first_batch); gap.end != exit;
         gap = ht_gap_next(scene, &gap)) {
        cross_gap(&life, &gap);
        add_batch(&life, gap.end);
    }
    first_batch->flags |= HT_OP_TILE_START;
    for (uint32_t i = 0; i < life.start_count; i++)
        life.starts[i]->flags |= HT_OP_TILE_START;
    ht_arena_free(&life.arena);
}

static bool starts_next_tile(const ht_scene *scene, const ht_op *op) {
    if (op->state == HT_STATE_FULL_WAIT)
        return op->fill == HT_NONE ||
               scene->model->structure.rings[scene->fills[op->fill].ring].per_step;
    return false;
}

// The epilogue runs from the drain to the next tile's wait for its turn or for its data.
static void mark_epilogue(const ht_scene *scene, const ht_gap *ending) {
    ht_op *from = ending->drain ? ending->drain : ending->batch, *to = ending->end;
    if (to->kind != HT_SITE_EXIT) {
        for (ht_op *op = to - 1; op > from && op->kind != HT_SITE_TMA_STORE; op--) {
            if (starts_next_tile(scene, op) || op->flags & HT_OP_HANDOFF)
                to = op;
            if (op < ending->end - 1 && op[1].begin - op->end > 2 * HT_LONG_RUN &&
                to != ending->end && to > op)
                break;
            if (op->flags & HT_OP_HANDOFF)
                break;
        }
    }
    for (ht_op *op = from + 1; op <= to; op++) {
        op->lead_in = HT_STATE_EPILOGUE;
        if (op < to)
            op->flags = (op->flags & ~HT_OP_HANDOFF) | HT_OP_IN_EPILOGUE;
    }
}

// With no wait for data, a step is a turn of the loop. In an unrolled one, its first product comes
// again after a barrier.
static void mark_unfed_steps(const ht_scene *scene, ht_op *ops, const ht_op *end) {
    const ht_site *first = NULL, *last = NULL;
    bool has_met = false;
    for (ht_op *op = ops; op < end && !ht_model_is_outline(scene->model); op++) {
        has_met |= op->state == HT_STATE_BARRIER;
        if (!(op->flags & HT_OP_BATCH))
            continue;
        const ht_site *site = &scene->kernel->sites[op->site];
        if (!first || site <= last ||
            (has_met && site->accumulators == first->accumulators &&
             site->tensor_cycles == first->tensor_cycles)) {
            op->flags |= HT_OP_STEP_START;
            first = site;
        }
        last = site;
        has_met = false;
    }
}

// A step starts with a wait for the first ring's next fill, or with the batch that takes it
// unawaited, or in a kernel with no ring with a wait for copies. Keys and values that share a ring
// are one step.
static void mark_steps(const ht_scene *scene, const ht_actor *actor) {
    const ht_structure *structure = &scene->model->structure;
    ht_op *ops = ht_actor_ops(scene, actor), *end = ops + actor->op_count, *start = NULL;
    uint32_t current = HT_NONE;
    bool any = false;
    for (ht_op *op = ops; op < end; op++) {
        bool starts = op->state == HT_STATE_FULL_WAIT && !structure->ring_count;
        bool takes = op->state == HT_STATE_FULL_WAIT || op->flags & HT_OP_BATCH ||
                     (op->state == HT_STATE_EMPTY_WAIT && !actor->consumer);
        if (takes && op->fill != HT_NONE && !scene->fills[op->fill].ring && op->fill != current) {
            starts = true;
            current = op->fill;
        }
        op->flags |= starts ? HT_OP_STEP_START : 0;
        start = starts ? op : start;
        any |= starts;
        if (!(op->flags & HT_OP_BATCH))
            continue;
        if (start && structure->steps_at_scores && scene->kernel->sites[op->site].accumulators)
            start->flags &= ~HT_OP_STEP_START;
        start = NULL;
    }
    if (!any)
        mark_unfed_steps(scene, ops, end);
}

// A loop on mma.sync may wait for the next step's data before the end of this one's math. After a
// tile's last such wait comes only that end.
static void drop_last_wait(const ht_scene *scene, ht_op *tile, const ht_op *end) {
    ht_op *start = NULL;
    uint64_t math = 0, math_before = 0;
    for (ht_op *op = tile; op < end; op++) {
        if (op->flags & HT_OP_STEP_START && math) {
            start = op;
            math_before = math;
            math = 0;
        }
        math += op->kind == HT_SITE_MMA_RUN ? scene->kernel->sites[op->site].tensor_cycles : 0;
    }
    if (start && math && math * 2 <= math_before)
        start->flags &= ~HT_OP_STEP_START;
}

// Whether the code that leads in to an op is more than a loop's overhead.
static bool computes(const ht_scene *scene, const ht_actor *actor, const ht_op *op) {
    ht_time cycles = op->begin - ht_lead_in_begin(scene, actor, op);
    if (cycles <= HT_SHORT_RUN || cycles > HT_LONG_RUN)
        return cycles > HT_LONG_RUN;
    if (op == ht_actor_ops(scene, actor) || op->kind == HT_SITE_EXIT)
        return false;
    int64_t bytes =
        (int64_t)scene->kernel->sites[op->site].offset - scene->kernel->sites[op[-1].site].offset;
    return bytes > HT_CODE_INSTRUCTION_BYTES * HT_MANY_INSTRUCTIONS &&
           bytes < HT_CODE_INSTRUCTION_BYTES * cycles;
}

// Names the time between ops as if there were no tiles, and returns the first batch or NULL.
static ht_op *mark_lead_ins(const ht_scene *scene, const ht_actor *actor) {
    ht_op *ops = ht_actor_ops(scene, actor), *end = ops + actor->op_count, *first_batch = NULL;
    ht_role_kind role = scene->model->structure.roles[actor->role].kind;
    bool math = actor->consumer || ht_role_does_math(role);
    bool started = actor->incomplete || (!math && role != HT_ROLE_PRODUCER);
    for (ht_op *op = ops; op < end; op++) {
        op->lead_in = math && computes(scene, actor, op) ? HT_STATE_COMPUTE : HT_STATE_RUNNING;
        if (!started)
            op->lead_in = HT_STATE_PROLOGUE;
        if (op->flags & HT_OP_BATCH && !first_batch)
            first_batch = op;
        started |=
            math ? first_batch != NULL : op->fill != HT_NONE && op->state == HT_STATE_RUNNING;
    }
    return first_batch;
}

uint32_t ht_tiles_mark(ht_scene *scene, const ht_actor *actor) {
    ht_op *ops = ht_actor_ops(scene, actor), *exit = ops + actor->op_count - 1;
    ht_op *first_batch = mark_lead_ins(scene, actor);
    mark_steps(scene, actor);
    uint32_t tiles = 0;
    if (first_batch)
        mark_tile_starts(scene, first_batch, exit);
    for (ht_op *batch = first_batch, *tile = batch, *op = batch; batch && op++ < exit;) {
        if (op == exit || op->flags & HT_OP_TILE_START) {
            ht_gap ending = ht_gap_after(scene, batch);
            mark_epilogue(scene, &ending);
            if (batch->kind == HT_SITE_MMA_RUN)
                drop_last_wait(scene, tile, batch + 1);
            tile = op;
            tiles++;
        }
        batch = op->flags & HT_OP_BATCH ? op : batch;
    }
    if (exit->flags & HT_EVENT_UNFINISHED)
        exit->lead_in = HT_STATE_MISSING;
    if (actor->incomplete)
        ops->lead_in = HT_STATE_MISSING;
    return tiles;
}
