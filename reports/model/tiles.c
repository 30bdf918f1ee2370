// Finds a consumer's steps and tiles. A tile ends with a drain: a wait for all of its WGMMAs. If
// the main loop drains too, what follows the last batch is the pattern, since that is certainly an
// epilogue: a tile's end has a TMA store like it or, with no such store, passes the same drain and
// then runs for a comparable time.
#include "model/histogram.h"
#include "model/passes.h"
#include "model/timing.h"

// The ops after one batch, up to and including the next batch or the exit.
typedef struct gap {
    ht_op *batch, *end;
    ht_op *drain, *last_drain; // or NULL
    bool stores;               // after the drain
    ht_time work;              // the same, outside waits
    uint64_t number;           // counted from 1
} gap;

// What tells the end of a tile from the end of a step.
typedef struct pattern {
    gap last;
    bool loop_drains, stores_after_drain;
    ht_time least_work, least_uneven_work;
    uint64_t period; // the gaps in a tile, or 0 if tiles are uneven
} pattern;

static gap gap_after(const ht_scene *scene, ht_op *batch) {
    gap found = {.batch = batch, .number = 1};
    bool committed = batch->kind == HT_SITE_WGMMA_COMMIT;
    for (ht_op *op = batch + 1;; op++) {
        if (found.drain)
            found.work += op->begin - op[-1].end;
        if (op->flags & HT_OP_BATCH || op->kind == HT_SITE_EXIT) {
            found.end = op;
            return found;
        }
        committed |= op->kind == HT_SITE_WGMMA_COMMIT;
        if (committed && op->kind == HT_SITE_WGMMA_WAIT &&
            !scene->kernel->sites[op->site].argument) {
            found.drain = found.drain ? found.drain : op;
            found.last_drain = op;
        }
        found.stores |= found.drain && op->kind == HT_SITE_TMA_STORE;
    }
}

static gap next_gap(const ht_scene *scene, const gap *previous) {
    gap next = gap_after(scene, previous->end);
    next.number = previous->number + 1;
    return next;
}

static pattern learn_pattern(const ht_scene *scene, ht_op *first_batch, ht_op *last_batch) {
    pattern learnt = {.last = gap_after(scene, last_batch)};
    ht_histogram works = {0};
    uint64_t steps = 0;
    for (const ht_op *op = first_batch; op < last_batch; op++)
        steps += (op->flags & HT_OP_STEP_START) != 0;
    for (gap at = gap_after(scene, first_batch); at.batch != last_batch;
         at = next_gap(scene, &at)) {
        if (at.drain)
            ht_histogram_add(&works, at.work);
        learnt.stores_after_drain |= at.stores;
    }
    learnt.loop_drains = works.count * 4 > steps * 3;
    ht_time usual = works.count ? (ht_time)ht_histogram_quantile(&works, 0.25) : 0;
    // If only the last epilogue stores, the others leave that to the next tile, and are shorter.
    ht_time comparable = learnt.last.stores ? 0 : (learnt.last.work - usual) * 2 / 5;
    learnt.least_work = usual + HT_MAX(comparable, usual / 2 + HT_SHORT_RUN);
    return learnt;
}

static bool stores_tell(const pattern *learnt) {
    return learnt->stores_after_drain && learnt->last.stores;
}

static bool ends_tile(const gap *candidate, const pattern *learnt) {
    const gap *last = &learnt->last;
    if (!candidate->drain)
        return false;
    if (stores_tell(learnt))
        return candidate->stores;
    if (learnt->period && candidate->number % learnt->period &&
        candidate->work < learnt->least_uneven_work)
        return false;
    return !learnt->loop_drains ||
           (last->drain && candidate->last_drain->site == last->last_drain->site &&
            candidate->work >= learnt->least_work);
}

// The mean work in every `period`th gap, or 0 if one of them ends no tile.
static ht_time periodic_work(const ht_scene *scene, ht_op *first_batch, const pattern *learnt,
                             uint64_t period) {
    ht_time sum = 0, count = 0;
    for (gap at = gap_after(scene, first_batch); at.batch != learnt->last.batch;
         at = next_gap(scene, &at)) {
        if (at.number % period)
            continue;
        if (!ends_tile(&at, learnt))
            return 0;
        sum += at.work;
        count++;
    }
    return count ? sum / count : 0;
}

// A slow step can last as long as a short epilogue. So where most of the long gaps divide the work
// evenly, any other must be as long as they are.
static void prefer_even_tiles(const ht_scene *scene, ht_op *first_batch, pattern *learnt) {
    uint64_t found = 1;
    gap at = gap_after(scene, first_batch);
    for (; at.batch != learnt->last.batch; at = next_gap(scene, &at))
        found += ends_tile(&at, learnt);
    for (uint64_t tiles = found; tiles > 1 && tiles * 2 > found && !learnt->period; tiles--) {
        uint64_t period = at.number / tiles;
        if (period * tiles != at.number)
            continue;
        learnt->least_uneven_work = periodic_work(scene, first_batch, learnt, period);
        learnt->period = learnt->least_uneven_work ? period : 0;
    }
}

static bool starts_next_tile(const ht_scene *scene, const ht_op *op) {
    if (op->state == HT_STATE_FULL_WAIT)
        return op->fill == HT_NONE ||
               scene->model->structure.rings[scene->fills[op->fill].ring].per_step;
    return false;
}

// The epilogue runs from the drain to the next tile's wait for its turn or for its data.
static void mark_epilogue(const ht_scene *scene, const gap *ending) {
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

// A step starts with a wait for data on the first ring or, in a kernel with no ring, for copies.
static void mark_steps(const ht_scene *scene, const ht_actor *actor) {
    const ht_structure *structure = &scene->model->structure;
    ht_op *ops = ht_actor_ops(scene, actor), *end = ops + actor->op_count;
    uint32_t current = HT_NONE;
    bool any = false;
    for (ht_op *op = ops; op < end; op++) {
        bool starts = op->state == HT_STATE_FULL_WAIT && !structure->ring_count;
        bool waits = op->state == HT_STATE_FULL_WAIT || op->state == HT_STATE_EMPTY_WAIT;
        if (waits && op->fill != HT_NONE && !scene->fills[op->fill].ring && op->fill != current &&
            (op->state == HT_STATE_FULL_WAIT || !actor->consumer)) {
            starts = true;
            current = op->fill;
        }
        op->flags |= starts ? HT_OP_STEP_START : 0;
        any |= starts;
    }
    for (ht_op *op = ops; op < end && !any; op++)
        if (op->flags & HT_OP_BATCH && (op == ops || op[-1].kind != HT_SITE_WGMMA_ISSUE))
            op->flags |= HT_OP_STEP_START;
}

// Whether the code that leads in to an op is more than a loop's overhead.
static bool computes(const ht_scene *scene, const ht_actor *actor, const ht_op *op) {
    enum {
        INSTRUCTION_BYTES = 16,
        MANY_INSTRUCTIONS = 64
    };
    ht_time cycles = op->begin - ht_lead_in_begin(scene, actor, op);
    if (cycles <= HT_SHORT_RUN || cycles > HT_LONG_RUN)
        return cycles > HT_LONG_RUN;
    if (op == ht_actor_ops(scene, actor) || op->kind == HT_SITE_EXIT)
        return false;
    int64_t bytes =
        (int64_t)scene->kernel->sites[op->site].offset - scene->kernel->sites[op[-1].site].offset;
    return bytes > INSTRUCTION_BYTES * MANY_INSTRUCTIONS && bytes < INSTRUCTION_BYTES * cycles;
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
    if (first_batch) {
        ht_op *last_batch = exit;
        while (!(last_batch->flags & HT_OP_BATCH))
            last_batch--;
        pattern learnt = learn_pattern(scene, first_batch, last_batch);
        if (learnt.loop_drains && !stores_tell(&learnt))
            prefer_even_tiles(scene, first_batch, &learnt);
        first_batch->flags |= HT_OP_TILE_START;
        for (gap at = gap_after(scene, first_batch);; at = next_gap(scene, &at)) {
            if (at.end == exit || ends_tile(&at, &learnt)) {
                mark_epilogue(scene, &at);
                at.end->flags |= at.end == exit ? 0 : HT_OP_TILE_START;
                tiles++;
            }
            if (at.end == exit)
                break;
        }
    }
    if (exit->flags & HT_EVENT_UNFINISHED)
        exit->lead_in = HT_STATE_MISSING;
    if (actor->incomplete)
        ops->lead_in = HT_STATE_MISSING;
    return tiles;
}
