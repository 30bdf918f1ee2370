// The fills of the rings that consumers load for themselves with cp.async. Every consumer copies a
// part of each.
#include "model/copy_groups.h"
#include "model/passes.h"

static uint32_t ring_of_kind(const ht_structure *structure, uint32_t kind) {
    for (uint32_t i = 0; i < structure->ring_count; i++)
        if (structure->rings[i].of_copies && structure->rings[i].copy_kind == kind)
            return i;
    return HT_NONE;
}

static ht_copy_fills fills_of(const ht_scene *scene, const ht_actor *actor, ht_arena *scratch) {
    uint16_t *sites = HT_NEW(scratch, uint16_t, actor->op_count);
    for (uint32_t i = 0; i < actor->op_count; i++)
        sites[i] = ht_actor_ops(scene, actor)[i].site;
    ht_copy_fills found = ht_copy_fills_find(scene->kernel, &scene->model->structure, sites,
                                             actor->op_count - 1, scratch);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found.count; i++)
        if (ring_of_kind(&scene->model->structure, found.items[i].kind) != HT_NONE)
            found.items[kept++] = found.items[i];
    return (ht_copy_fills){found.items, kept};
}

static void add_fill(ht_scene *scene, uint32_t cta, uint32_t kind, uint32_t *newest) {
    uint32_t index = ring_of_kind(&scene->model->structure, kind), before = newest[kind];
    const ht_ring_shape *ring = &scene->model->structure.rings[index];
    uint32_t previous = before;
    for (uint32_t left = ring->stages - 1; left && previous != HT_NONE; left--)
        previous = scene->fills[previous].ring_previous;
    ht_scene_fill fill = ht_fill_unseen(scene, cta, index);
    fill.stage = before == HT_NONE ? 0 : (scene->fills[before].stage + 1) % ring->stages;
    fill.previous = previous;
    fill.ring_previous = before;
    newest[kind] = scene->fill_count;
    *HT_PUSH(&scene->arena, scene->fills, scene->fill_count) = fill;
}

// A commit's op is linked to its signal.
static void take_part(ht_scene *scene, const ht_actor *actor, const ht_copy_fill *part,
                      uint32_t index) {
    ht_scene_fill *fill = &scene->fills[index];
    ht_op *ops = ht_actor_ops(scene, actor), *wait = &ops[part->wait];
    const ht_op *first = &ops[part->first_commit], *last = &ops[part->last_commit];
    fill->shared = fill->waited;
    if (!fill->waited || first->begin < fill->issue) {
        fill->first = first->link;
        fill->issue = first->begin;
    }
    if (!fill->waited || wait->end > fill->ready) {
        fill->last = fill->last_local = last->link;
        fill->ready = wait->end;
        fill->ready_measured = wait->flags & HT_OP_BLOCKED;
    }
    fill->waited = true;
    fill->used = HT_MIN(fill->used, ops[part->first_batch].begin);
    if (fill->batch == HT_NONE || scene->ops[fill->batch].begin <= ops[part->last_batch].begin)
        fill->batch = actor->first_op + part->last_batch;
    wait->link = last->link;
    wait->fill = index;
    for (uint32_t i = part->first_commit; i <= part->last_commit; i++)
        ops[i].fill = ops[i].kind == HT_SITE_COPY_COMMIT ? index : ops[i].fill;
    for (uint32_t i = part->first_batch; i <= part->last_batch; i++)
        ops[i].fill = ops[i].flags & HT_OP_BATCH ? index : ops[i].fill;
}

static void link_commits(ht_scene *scene, const ht_channels *channels, uint32_t cta) {
    const uint32_t *range = &channels->starts[HT_CHANNEL_COPIES];
    for (uint32_t at = range[0]; at < range[1]; at++)
        if (ht_signal_cta(scene, at) == cta)
            scene->ops[scene->signals[at].op].link = at;
}

void ht_copy_fills_add(ht_scene *scene, const ht_channels *channels, uint32_t cta_index) {
    const ht_structure *structure = &scene->model->structure;
    if (ring_of_kind(structure, 0) == HT_NONE && ring_of_kind(structure, 1) == HT_NONE)
        return;
    link_commits(scene, channels, cta_index);
    const ht_scene_cta *cta = &scene->ctas[cta_index];
    const ht_actor *actors = &scene->actors[cta->first_actor];
    ht_arena scratch = {0};
    ht_copy_fills *parts = HT_NEW(&scratch, ht_copy_fills, cta->actor_count + 1), *longest = parts;
    for (uint32_t i = 0; i < cta->actor_count; i++) {
        if (actors[i].consumer)
            parts[i] = fills_of(scene, &actors[i], &scratch);
        longest = parts[i].count > longest->count ? &parts[i] : longest;
    }
    uint32_t newest[HT_COPY_KINDS] = {HT_NONE, HT_NONE};
    for (uint32_t i = 0; i < longest->count; i++)
        add_fill(scene, cta_index, longest->items[i].kind, newest);
    // A warp that lost records lacks the first ones.
    for (uint32_t i = 0; i < cta->actor_count; i++)
        for (uint32_t at = 0; at < parts[i].count; at++)
            take_part(scene, &actors[i], &parts[i].items[at],
                      scene->fill_count - parts[i].count + at);
    ht_arena_free(&scratch);
}
