#include "model/scene.h"

#include <stdlib.h>

#include "format/makers.h"
#include "model/passes.h"
#include "model/timing.h"

bool ht_model_build(ht_model *model, ht_trace *trace, const ht_traced_launch *launch,
                    ht_arena *arena, ht_error *error) {
    model->code = ht_code_map(launch->kernel, arena);
    model->tensor_slowdown = (double)HT_FULL_TENSOR_RATE / ht_device_tensor_rate(launch->device);
    if (!ht_layout_build(&model->layout, trace, launch, arena, error))
        return false;
    model->traffic = ht_traffic_of_sites(&model->layout, arena);
    return ht_structure_infer(&model->structure, &model->layout, &model->code, &model->traffic,
                              arena, error);
}

// Lists the CTAs of the scene's SMs, each with its whole cluster.
static void list_ctas(ht_scene *scene) {
    const ht_layout *layout = &scene->model->layout;
    uint32_t *found = ht_must(calloc(layout->cta_count + 1, sizeof *found)); // scene index plus one
    for (ht_scene_sm *sm = scene->sms; sm < scene->sms + scene->sm_count; sm++) {
        const ht_placement *placed = &layout->sms[sm->id];
        uint32_t *last_in_slot = HT_NEW(&scene->arena, uint32_t, placed->slot_count); // likewise
        sm->ctas = HT_NEW(&scene->arena, uint32_t, placed->cta_count);
        for (; sm->cta_count < placed->cta_count; sm->cta_count++) {
            uint32_t own = placed->ctas[sm->cta_count];
            for (uint32_t at = own; !found[at]; at = layout->next_in_cluster[at]) {
                const ht_cta_summary *cta = &layout->ctas[at];
                *HT_PUSH(&scene->arena, scene->ctas, scene->cta_count) = (ht_scene_cta){
                    .index = at,
                    .rank = ht_layout_rank(layout, cta) % HT_WHOLE_CLUSTER,
                    .sm = HT_NONE,
                    .predecessor = HT_NONE,
                    .last_consumer = HT_NONE,
                    .begin = cta->begin,
                    .end = cta->end,
                    .known_from = cta->begin,
                    .first_batch = cta->end,
                };
                found[at] = scene->cta_count;
            }
            sm->ctas[sm->cta_count] = found[own] - 1;
            scene->ctas[found[own] - 1].sm = sm - scene->sms;
            scene->ctas[found[own] - 1].predecessor = last_in_slot[layout->ctas[own].slot] - 1;
            last_in_slot[layout->ctas[own].slot] = found[own];
        }
    }
    free(found);
}

static uint32_t cluster_end(const ht_scene *scene, uint32_t first) {
    const uint32_t *next = scene->model->layout.next_in_cluster;
    uint32_t last = first;
    while (next[scene->ctas[last].index] != scene->ctas[first].index)
        last++;
    return last + 1;
}

// The arrays are as large as they could have to be. Pages that stay untouched cost nothing.
static bool reserve(ht_scene *scene, ht_error *error) {
    const ht_layout *layout = &scene->model->layout;
    uint64_t events = 0, warps = 0;
    for (uint32_t i = 0; i < scene->cta_count; i++) {
        events += ht_layout_event_count(layout, &layout->ctas[scene->ctas[i].index]);
        warps += layout->ctas[scene->ctas[i].index].warp_count;
    }
    if (events + warps < HT_NONE) {
        scene->actors = ht_arena_alloc(&scene->arena, warps + 1, sizeof *scene->actors);
        scene->ops = ht_arena_alloc(&scene->arena, events + warps + 1, sizeof *scene->ops);
        scene->signals = ht_arena_alloc(&scene->arena, events + 1, sizeof *scene->signals);
    }
    return (scene->actors && scene->ops && scene->signals) ||
           HT_FAIL(error,
                   "launch %u has more events on SM %u (%llu) than fit in memory; "
                   "record it with a smaller --buffer",
                   layout->launch->id, scene->sms[0].id, (unsigned long long)events);
}

// What a CTA waited for is known only while all of its recorded peers have their events.
static void share_window(ht_scene *scene, uint32_t first, uint32_t end) {
    ht_time known_from = 0;
    for (const ht_scene_cta *cta = scene->ctas + first; cta < scene->ctas + end; cta++)
        if (cta->known_from > cta->begin && cta->known_from < cta->end)
            known_from = HT_MAX(known_from, cta->known_from);
    for (ht_scene_cta *cta = scene->ctas + first; cta < scene->ctas + end; cta++)
        cta->known_from = HT_MIN(HT_MAX(cta->known_from, known_from), cta->end);
}

// Whether a consumer's tile has a run of a ring's fills to itself. Consumers that split one tile
// share each fill, or take every other.
static bool owns_tile(const ht_scene *scene, const ht_op *start) {
    if (start->fill == HT_NONE || scene->fills[start->fill].shared)
        return false;
    const ht_scene_fill *first = &scene->fills[start->fill];
    for (const ht_op *op = start + 1; op->kind != HT_SITE_EXIT && !(op->flags & HT_OP_TILE_START);
         op++)
        if (op->flags & HT_OP_BATCH && op->fill != HT_NONE && op->fill != start->fill &&
            scene->fills[op->fill].ring == first->ring)
            return scene->fills[op->fill].ring_previous == start->fill;
    return true;
}

// An outline shows no fills. There, consumers that split a tile are at its middle together.
static bool is_alone_in_span(const ht_scene *scene, const ht_actor *own, const ht_op *span) {
    const ht_scene_cta *cta = &scene->ctas[own->cta];
    ht_time middle = span->begin + (span->end - span->begin) / 2;
    for (uint32_t i = cta->first_actor; i < cta->first_actor + cta->actor_count; i++) {
        const ht_actor *other = &scene->actors[i];
        size_t same = span - ht_actor_ops(scene, own);
        if (other == own || !other->consumer || same >= other->op_count)
            continue;
        const ht_op *theirs = ht_actor_ops(scene, other) + same;
        if (theirs->begin <= middle && middle < theirs->end)
            return false;
    }
    return true;
}

// Consumers that split one tile may each take every other fill.
static uint32_t count_step_sharers(const ht_scene *scene, const ht_scene_cta *cta) {
    uint32_t sharers = 0;
    for (uint32_t i = cta->first_actor; i < cta->first_actor + cta->actor_count; i++) {
        const ht_actor *actor = &scene->actors[i];
        uint32_t steps = 0, own = 0;
        for (const ht_op *op = ht_actor_ops(scene, actor);
             actor->consumer && op->kind != HT_SITE_EXIT; op++) {
            if (!(op->flags & HT_OP_STEP_START))
                continue;
            steps++;
            own += op->fill != HT_NONE && !scene->fills[op->fill].ring &&
                   !scene->fills[op->fill].shared;
        }
        sharers += own * 2 > steps;
    }
    return HT_MAX(sharers, 1U);
}

// Consumers also signal each other to pass buffers, but then signal again before any math.
static bool is_turn_for_math(const ht_op *wait) {
    if ((wait->flags & (HT_OP_HANDOFF | HT_OP_IN_EPILOGUE)) != HT_OP_HANDOFF)
        return false;
    const ht_op *op = wait;
    while (!(op->flags & HT_OP_BATCH) && op->kind != HT_SITE_BARRIER_ARRIVE &&
           op->kind != HT_SITE_EXIT)
        op++;
    return op->flags & HT_OP_BATCH;
}

static void mark_tiles(ht_scene *scene, ht_scene_cta *cta) {
    uint32_t most = 0, total = 0, owned = 0;
    for (uint32_t i = 0; i < cta->actor_count; i++) {
        const ht_actor *actor = &scene->actors[cta->first_actor + i];
        uint32_t tiles = ht_tiles_mark(scene, actor);
        if (!actor->consumer)
            continue;
        most = HT_MAX(most, tiles);
        total += tiles;
        const ht_op *ops = ht_actor_ops(scene, actor);
        ht_time compute = 0;
        for (const ht_op *op = ops; op < ops + actor->op_count; op++) {
            if (op->flags & HT_OP_TILE_START)
                owned += ht_model_is_outline(scene->model) ? is_alone_in_span(scene, actor, op)
                                                           : owns_tile(scene, op);
            cta->hands_over |= is_turn_for_math(op);
            if (op->lead_in == HT_STATE_COMPUTE && op->begin > cta->known_from)
                compute += op->begin - ht_lead_in_begin(scene, actor, op);
        }
        cta->compute = HT_MAX(cta->compute, compute);
    }
    bool take_turns = owned * 2 > total;
    cta->tiles = take_turns ? total : most;
    cta->takes_turns = take_turns && cta->consumer_count > 1;
    cta->step_sharers = cta->takes_turns ? 1 : count_step_sharers(scene, cta);
    if (!cta->takes_turns)
        ht_epilogue_shadow_mark(scene, cta);
}

static void mark_stragglers(ht_scene *scene, uint32_t first, uint32_t end) {
    for (ht_scene_cta *cta = scene->ctas + first; cta < scene->ctas + end; cta++)
        for (const ht_scene_cta *peer = scene->ctas + first; peer < scene->ctas + end; peer++)
            cta->straggler |=
                peer->consumer_count &&
                cta->compute > HT_STRAGGLER_TIMES * peer->compute +
                                   (cta->end - cta->known_from) * HT_STRAGGLER_PCT / 100;
}

static bool read_cluster(ht_scene *scene, uint32_t first, uint32_t end, bool every_warp,
                         ht_buffer *scratch, ht_error *error) {
    const ht_layout *layout = &scene->model->layout;
    uint32_t first_signal = scene->signal_count;
    for (uint32_t cta = first; cta < end; cta++) {
        const ht_cta_summary *summary = &layout->ctas[scene->ctas[cta].index];
        const ht_event *events = ht_layout_events(layout, summary, scratch, error);
        if (!events)
            return false;
        ht_actors_add(scene, cta, events, every_warp && scene->ctas[cta].sm != HT_NONE);
        if (scene->ctas[cta].sm != HT_NONE)
            scene->ctas[cta].traffic =
                ht_traffic_of_cta(scene->model, summary, events, &scene->arena);
    }
    share_window(scene, first, end);

    scratch->size = 0;
    size_t signal_count = scene->signal_count - first_signal;
    ht_stamp *room = ht_must(ht_buffer_extend(scratch, (2 * signal_count + 1) * sizeof *room));
    uint32_t starts[HT_CHANNEL_FIRST_MBARRIER + HT_MOST_BARRIERS + 1];
    ht_channels channels = {.starts = starts};
    ht_channels_sort(scene, first_signal, room, &channels);
    for (uint32_t cta = first; cta < end; cta++) {
        ht_waits_link(scene, &channels, cta);
        ht_fills_add(scene, &channels, cta, room);
        mark_tiles(scene, &scene->ctas[cta]);
    }
    mark_stragglers(scene, first, end);
    return true;
}

bool ht_scene_read(ht_scene *scene, const ht_model *model, const uint32_t *sms, uint32_t sm_count,
                   bool every_warp, ht_error *error) {
    *scene = (ht_scene){.model = model, .kernel = model->layout.launch->kernel};
    scene->sms = HT_NEW(&scene->arena, ht_scene_sm, sm_count);
    for (; scene->sm_count < sm_count; scene->sm_count++)
        scene->sms[scene->sm_count].id = sms[scene->sm_count];
    list_ctas(scene);
    ht_buffer scratch = {0};
    bool ok = reserve(scene, error);
    for (uint32_t first = 0, end; ok && first < scene->cta_count; first = end) {
        end = cluster_end(scene, first);
        ok = read_cluster(scene, first, end, every_warp, &scratch, error);
    }
    ht_buffer_free(&scratch);
    if (ok)
        ht_tensor_schedule(scene);
    else
        ht_scene_free(scene);
    return ok;
}

void ht_scene_free(ht_scene *scene) {
    ht_arena_free(&scene->arena);
}
