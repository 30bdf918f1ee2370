// Finds a consumer's steps and tiles. What follows its last batch is certainly an epilogue, so that
// is the pattern: a gap between two batches is a tile's end if it runs the same TMA store or, with
// no such store, if it passes the same WGMMA wait and then runs for a comparable time.
#include "model/passes.h"
#include "model/timing.h"

#include "model/histogram.h"

// The ops after one batch, up to and including the next batch or the exit.
typedef struct gap {
    ht_op *batch, *end;
    ht_op *drain; // the first wait for all WGMMAs, or NULL
    ht_op *store; // the first TMA store, or NULL
    ht_time work; // after the drain, outside waits for data or for a turn
} gap;

static gap gap_after(const ht_scene *scene, ht_op *batch) {
    gap found = {.batch = batch};
    for (ht_op *op = batch + 1;; op++) {
        if (found.drain)
            found.work += op->begin - op[-1].end;
        if (op->flags & HT_OP_BATCH || op->kind == HT_SITE_EXIT) {
            found.end = op;
            return found;
        }
        if (op->kind == HT_SITE_WGMMA_WAIT && !found.drain &&
            !scene->kernel->sites[op->site].argument)
            found.drain = op;
        if (op->kind == HT_SITE_TMA_STORE && !found.store)
            found.store = op;
    }
}

static bool drains_like(const gap *candidate, const gap *last) {
    return candidate->drain && last->drain && candidate->drain->site == last->drain->site;
}

// The least work that makes a gap an epilogue.
static ht_time epilogue_threshold(const ht_scene *scene, ht_op *first_batch, const gap *last) {
    ht_histogram works = {0};
    for (gap at = gap_after(scene, first_batch); at.end != last->end; at = gap_after(scene, at.end))
        if (drains_like(&at, last) || at.batch->site == last->batch->site || !at.drain)
            ht_histogram_add(&works, at.work);
    ht_time usual = works.count ? (ht_time)ht_histogram_quantile(&works, 0.25) : 0;
    if (!usual)
        return 0; // the main loop does not drain, so whatever does has left it
    return usual + HT_MAX((last->work - usual) * 2 / 5, usual / 2 + HT_LOOP_OVERHEAD);
}

static bool ends_tile(const gap *candidate, const gap *last, ht_time threshold) {
    if (last->store)
        return candidate->store != NULL;
    return candidate->store || (drains_like(candidate, last) && candidate->work >= threshold);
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
            if (op < ending->end - 1 && op[1].begin - op->end > 4 * HT_LOOP_OVERHEAD &&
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

// Names the time between ops as if there were no tiles, and returns the first batch or NULL.
static ht_op *mark_lead_ins(const ht_scene *scene, const ht_actor *actor) {
    ht_op *ops = ht_actor_ops(scene, actor), *end = ops + actor->op_count, *first_batch = NULL;
    ht_role_kind role = scene->model->structure.roles[actor->role].kind;
    bool math = actor->consumer || role == HT_ROLE_CONSUMER || role == HT_ROLE_BOTH;
    bool started = actor->incomplete || (!math && role != HT_ROLE_PRODUCER);
    for (ht_op *op = ops; op < end; op++) {
        bool computes = math && op->begin - ht_lead_in_begin(scene, actor, op) > HT_LOOP_OVERHEAD;
        op->lead_in = !started ? HT_STATE_PROLOGUE : computes ? HT_STATE_COMPUTE : HT_STATE_RUNNING;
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
        gap last = gap_after(scene, last_batch);
        ht_time threshold = last.store ? 0 : epilogue_threshold(scene, first_batch, &last);
        first_batch->flags |= HT_OP_TILE_START;
        for (ht_op *batch = first_batch; batch != exit;) {
            gap at = gap_after(scene, batch);
            if (at.end == exit || ends_tile(&at, &last, threshold)) {
                mark_epilogue(scene, &at);
                at.end->flags |= at.end == exit ? 0 : HT_OP_TILE_START;
                tiles++;
            }
            batch = at.end;
        }
    }
    if (exit->flags & HT_EVENT_UNFINISHED)
        exit->lead_in = HT_STATE_MISSING;
    if (actor->incomplete)
        ops->lead_in = HT_STATE_MISSING;
    return tiles;
}
