// A tile ends with a drain: a wait for all of its WGMMAs. If the main loop drains too, what follows
// the last batch is the pattern, since that is certainly an epilogue: a tile's end has a TMA store
// like it or, with no such store, passes the same drain and then runs for a comparable time.
#include "model/tile_gaps.h"

#include "model/histogram.h"
#include "model/timing.h"

ht_gap ht_gap_after(const ht_scene *scene, ht_op *batch) {
    ht_gap found = {.batch = batch, .number = 1};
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

ht_gap ht_gap_next(const ht_scene *scene, const ht_gap *previous) {
    ht_gap next = ht_gap_after(scene, previous->end);
    next.number = previous->number + 1;
    return next;
}

static ht_gap_pattern learn_pattern(const ht_scene *scene, ht_op *first_batch, ht_op *last_batch) {
    ht_gap_pattern learnt = {.last = ht_gap_after(scene, last_batch)};
    ht_histogram works = {0};
    uint64_t steps = 0;
    for (const ht_op *op = first_batch; op < last_batch; op++)
        steps += (op->flags & HT_OP_STEP_START) != 0;
    for (ht_gap at = ht_gap_after(scene, first_batch); at.batch != last_batch;
         at = ht_gap_next(scene, &at)) {
        if (at.drain)
            ht_histogram_add(&works, at.work);
        learnt.stores_after_drain |= at.stores;
    }
    learnt.loop_drains = works.count * 100 > steps * HT_DRAINING_STEPS_PCT;
    ht_time usual = works.count ? (ht_time)ht_histogram_quantile(&works, 0.25) : 0;
    // If only the last epilogue stores, the others leave that to the next tile, and are shorter.
    ht_time comparable =
        learnt.last.stores ? 0 : (learnt.last.work - usual) * HT_COMPARABLE_EPILOGUE_PCT / 100;
    learnt.least_work = usual + HT_MAX(comparable, usual / 2 + HT_SHORT_RUN);
    return learnt;
}

static bool stores_tell(const ht_gap_pattern *learnt) {
    return learnt->stores_after_drain && learnt->last.stores;
}

bool ht_gap_ends_tile(const ht_gap *candidate, const ht_gap_pattern *learnt) {
    const ht_gap *last = &learnt->last;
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
static ht_time periodic_work(const ht_scene *scene, ht_op *first_batch,
                             const ht_gap_pattern *learnt, uint64_t period) {
    ht_time sum = 0, count = 0;
    for (ht_gap at = ht_gap_after(scene, first_batch); at.batch != learnt->last.batch;
         at = ht_gap_next(scene, &at)) {
        if (at.number % period)
            continue;
        if (!ht_gap_ends_tile(&at, learnt))
            return 0;
        sum += at.work;
        count++;
    }
    return count ? sum / count : 0;
}

// A slow step can last as long as a short epilogue. So where most of the long gaps divide the work
// evenly, any other must be as long as they are.
static void prefer_even_tiles(const ht_scene *scene, ht_op *first_batch, ht_gap_pattern *learnt) {
    uint64_t found = 1;
    ht_gap at = ht_gap_after(scene, first_batch);
    for (; at.batch != learnt->last.batch; at = ht_gap_next(scene, &at))
        found += ht_gap_ends_tile(&at, learnt);
    for (uint64_t tiles = found; tiles > 1 && tiles * 2 > found && !learnt->period; tiles--) {
        uint64_t period = at.number / tiles;
        if (period * tiles != at.number)
            continue;
        learnt->least_uneven_work = periodic_work(scene, first_batch, learnt, period);
        learnt->period = learnt->least_uneven_work ? period : 0;
    }
}

ht_gap_pattern ht_gaps_learn(const ht_scene *scene, ht_op *first_batch, ht_op *exit) {
    ht_op *last_batch = exit;
    while (!(last_batch->flags & HT_OP_BATCH))
        last_batch--;
    ht_gap_pattern learnt = learn_pattern(scene, first_batch, last_batch);
    if (learnt.loop_drains && !stores_tell(&learnt))
        prefer_even_tiles(scene, first_batch, &learnt);
    return learnt;
}
