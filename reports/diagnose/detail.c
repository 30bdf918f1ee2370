#include "diagnose/detail.h"

#include <stdlib.h>
#include <string.h>

#include "diagnose/blame/blame.h"

typedef struct builder {
    ht_sm_detail *detail;
    const ht_scene *scene;
    uint32_t *track_of; // by actor
    uint32_t *fill_of;  // by the scene's fill
} builder;

static uint32_t mapped(const uint32_t *map, uint32_t index) {
    return index == HT_NONE ? HT_NONE : map[index];
}

// Numbers the SM's own actors and fills; the peers' get HT_NONE.
static void number_own(builder *build, ht_arena *arena) {
    const ht_scene *scene = build->scene;
    build->track_of = HT_NEW(arena, uint32_t, scene->actor_count);
    build->fill_of = HT_NEW(arena, uint32_t, scene->fill_count);
    memset(build->track_of, 0xff, scene->actor_count * sizeof *build->track_of);
    memset(build->fill_of, 0xff, scene->fill_count * sizeof *build->fill_of);
    for (uint32_t i = 0; i < scene->sms->cta_count; i++) {
        const ht_scene_cta *cta = &scene->ctas[scene->sms->ctas[i]];
        for (uint32_t j = 0; j < cta->actor_count; j++)
            build->track_of[cta->first_actor + j] = build->detail->track_count++;
        for (uint32_t j = 0; j < cta->fill_count; j++)
            build->fill_of[cta->first_fill + j] = build->detail->fill_count++;
    }
}

static void add_lead_in(ht_track *track, ht_time begin, const ht_op *op) {
    ht_span *last = track->span_count ? &track->spans[track->span_count - 1] : NULL;
    if (begin == op->begin)
        return;
    if (last && last->site == HT_NONE && last->state == op->lead_in)
        last->end = op->begin;
    else
        track->spans[track->span_count++] =
            (ht_span){begin, op->begin, HT_NONE, .fill = HT_NONE, .state = op->lead_in};
}

// An end closes the innermost open region of its name, and any left open inside that.
static void add_regions(builder *build, ht_track *track, const ht_actor *actor) {
    enum {
        DEEPEST = 32
    };
    size_t open[DEEPEST];
    uint32_t depth = 0;
    for (const ht_op *op = ht_actor_ops(build->scene, actor); op->kind != HT_SITE_EXIT; op++) {
        const char *label = build->scene->kernel->sites[op->site].label, *name = label ? label : "";
        if (op->kind == HT_SITE_REGION_BEGIN && depth < DEEPEST) {
            open[depth] = track->region_count;
            *HT_PUSH(&build->detail->arena, track->regions, track->region_count) =
                (ht_region){op->begin, ht_actor_end(build->scene, actor), name, op->site, depth++};
        } else if (op->kind == HT_SITE_REGION_END) {
            uint32_t match = depth;
            while (match && strcmp(track->regions[open[match - 1]].name, name) != 0)
                match--;
            while (match && depth >= match)
                track->regions[open[--depth]].end = op->begin;
        }
    }
}

static void add_track(builder *build, const ht_actor *actor) {
    const ht_scene *scene = build->scene;
    ht_arena *arena = &build->detail->arena;
    ht_track *track = &build->detail->tracks[build->track_of[actor - scene->actors]];
    *track = (ht_track){.cta = scene->ctas[actor->cta].index,
                        .warp = actor->warp,
                        .role = actor->role,
                        .lead = actor->stands_for_role};
    track->spans = HT_NEW(arena, ht_span, 2 * (size_t)actor->op_count);
    track->marks = HT_NEW(arena, ht_span, actor->op_count);
    const ht_op *ops = ht_actor_ops(scene, actor);
    for (const ht_op *op = ops; op < ops + actor->op_count; op++) {
        add_lead_in(track, ht_lead_in_begin(scene, actor, op), op);
        if (op->lead_in == HT_STATE_EPILOGUE && !(op->flags & HT_OP_IN_EPILOGUE))
            *HT_PUSH(arena, track->tile_ends, track->tile_count) = op->begin;
        if (op->kind == HT_SITE_EXIT || op->kind == HT_SITE_REGION_BEGIN ||
            op->kind == HT_SITE_REGION_END)
            continue;
        uint16_t flags = (op->flags & 0xff) | (op->flags & HT_OP_BLOCKED ? HT_SPAN_BLOCKED : 0);
        ht_span span = {op->begin, op->end, op->site, op->operand, mapped(build->fill_of, op->fill),
                        op->state, flags};
        if (op->state == HT_STATE_RUNNING)
            track->marks[track->mark_count++] = span;
        else
            track->spans[track->span_count++] = span;
    }
    add_regions(build, track, actor);
}

static void add_tensor_spans(builder *build) {
    ht_buffer scratch = {0};
    ht_sm_detail *detail = build->detail;
    detail->tensor_count = ht_blame_sm(build->scene, build->scene->sms, &scratch);
    detail->tensor = HT_NEW(&detail->arena, ht_tensor_span, detail->tensor_count);
    for (size_t i = 0; i < detail->tensor_count; i++) {
        const ht_blame *blame = (const ht_blame *)scratch.data + i;
        detail->tensor[i] = (ht_tensor_span){blame->begin, blame->end,
                                             blame->use,   mapped(build->track_of, blame->actor),
                                             blame->site,  mapped(build->fill_of, blame->fill)};
    }
    ht_buffer_free(&scratch);
}

static ht_edge_end point_at(const builder *build, uint32_t actor_index, ht_time time) {
    const ht_scene *scene = build->scene;
    const ht_actor *actor = &scene->actors[actor_index];
    const ht_scene_cta *cta = &scene->ctas[actor->cta];
    ht_edge_end point = {time, cta->index, actor->warp, HT_NONE};
    for (uint32_t i = cta->first_actor; i < cta->first_actor + cta->actor_count; i++)
        if (scene->actors[i].role == actor->role && scene->actors[i].stands_for_role)
            point.track = build->track_of[i];
    return point;
}

static ht_edge_end signal_point(const builder *build, uint32_t index) {
    const ht_stamp *signal = &build->scene->signals[index];
    ht_edge_end point = point_at(build, signal->actor, signal->time);
    point.warp = signal->warp;
    return point;
}

// Counts the edge while there is no array to put it in.
static void add_edge(builder *build, uint32_t fill_index, ht_edge edge) {
    ht_fill *fill = &build->detail->fills[build->fill_of[fill_index]];
    if (build->detail->edges)
        build->detail->edges[fill->first_edge + fill->edge_count] = edge;
    fill->edge_count++;
}

static void add_waiter_edges(builder *build, uint32_t actor_index) {
    enum {
        FURTHEST = 64
    };
    const ht_scene *scene = build->scene;
    const ht_op *ops = ht_actor_ops(scene, &scene->actors[actor_index]);
    for (const ht_op *op = ops; op->kind != HT_SITE_EXIT; op++) {
        if (op->fill == HT_NONE)
            continue;
        ht_edge_end here = point_at(build, actor_index, op->end);
        if (op->state == HT_STATE_FULL_WAIT) {
            ht_edge_end load = signal_point(build, scene->fills[op->fill].last);
            add_edge(build, op->fill, (ht_edge){HT_EDGE_LOAD_TO_WAIT, load, here});
            const ht_op *batch = op;
            while (batch->kind != HT_SITE_EXIT && !(batch->flags & HT_OP_BATCH) &&
                   batch - op < FURTHEST)
                batch++;
            if (batch->flags & HT_OP_BATCH)
                add_edge(build, op->fill,
                         (ht_edge){HT_EDGE_WAIT_TO_WGMMA, here,
                                   point_at(build, actor_index, batch->begin)});
        } else if (op->kind == HT_SITE_MBARRIER_ARRIVE) {
            const ht_op *batch = op;
            while (batch > ops && op - batch < FURTHEST &&
                   !(batch->flags & HT_OP_BATCH && batch->fill == op->fill))
                batch--;
            if (batch->flags & HT_OP_BATCH && batch->fill == op->fill)
                add_edge(build, op->fill,
                         (ht_edge){HT_EDGE_WGMMA_TO_RELEASE,
                                   point_at(build, actor_index, batch->end), here});
        }
    }
}

static void add_edges(builder *build) {
    const ht_scene *scene = build->scene;
    for (uint32_t i = 0; i < scene->fill_count; i++) {
        const ht_scene_fill *fill = &scene->fills[i];
        if (build->fill_of[i] == HT_NONE || fill->previous == HT_NONE ||
            scene->fills[fill->previous].release == HT_NONE)
            continue;
        add_edge(build, i,
                 (ht_edge){HT_EDGE_RELEASE_TO_LOAD,
                           signal_point(build, scene->fills[fill->previous].release),
                           signal_point(build, fill->first)});
    }
    for (uint32_t i = 0; i < scene->actor_count; i++)
        if (build->track_of[i] != HT_NONE && scene->actors[i].stands_for_role)
            add_waiter_edges(build, i);
}

static void add_fills(builder *build) {
    const ht_scene *scene = build->scene;
    ht_sm_detail *detail = build->detail;
    detail->fills = HT_NEW(&detail->arena, ht_fill, detail->fill_count);
    for (uint32_t i = 0; i < scene->fill_count; i++) {
        const ht_scene_fill *fill = &scene->fills[i];
        if (build->fill_of[i] != HT_NONE)
            detail->fills[build->fill_of[i]] = (ht_fill){
                .cta = scene->ctas[fill->cta].index,
                .ring = fill->ring,
                .stage = fill->stage,
                .issue = fill->issue,
                .ready = fill->ready,
                .used = fill->used,
                .released = fill->released,
                .ready_measured = fill->ready_measured,
            };
    }
    add_edges(build);
    for (ht_fill *fill = detail->fills; fill < detail->fills + detail->fill_count; fill++) {
        fill->first_edge = detail->edge_count;
        detail->edge_count += fill->edge_count;
        fill->edge_count = 0;
    }
    detail->edges = HT_NEW(&detail->arena, ht_edge, detail->edge_count);
    add_edges(build);
}

static void add_peers(builder *build, ht_arena *scratch) {
    const ht_layout *layout = &build->scene->model->layout;
    bool *is_peer = HT_NEW(scratch, bool, layout->clocks.sm_count);
    for (uint32_t i = 0; i < build->scene->cta_count; i++)
        is_peer[layout->ctas[build->scene->ctas[i].index].sm] = true;
    for (uint32_t sm = 0; sm < layout->clocks.sm_count; sm++)
        if (is_peer[sm] && sm != build->detail->sm->sm)
            *HT_PUSH(&build->detail->arena, build->detail->peers, build->detail->peer_count) = sm;
}

ht_sm_detail *ht_sm_detail_read(const ht_analysis *analysis, uint32_t sm, ht_error *error) {
    const ht_sm_summary *summary = ht_analysis_sm(analysis, sm);
    if (!summary) {
        ht_error_set(error, "launch %u has no SM %u", analysis->launch->id, sm);
        return NULL;
    }
    ht_scene scene;
    if (!ht_scene_read(&scene, analysis->model, &sm, 1, true, error))
        return NULL;
    ht_sm_detail *detail = ht_must(calloc(1, sizeof *detail));
    detail->sm = summary;
    builder build = {.detail = detail, .scene = &scene};
    number_own(&build, &scene.arena);
    detail->tracks = HT_NEW(&detail->arena, ht_track, detail->track_count);
    for (uint32_t i = 0; i < scene.actor_count; i++)
        if (build.track_of[i] != HT_NONE)
            add_track(&build, &scene.actors[i]);
    add_tensor_spans(&build);
    add_fills(&build);
    if (analysis->ring_count && analysis->model->structure.rings->stage_bytes)
        detail->in_flight =
            ht_scene_bytes_in_flight(&scene, 0, &detail->arena, &detail->in_flight_count);
    add_peers(&build, &scene.arena);
    ht_scene_free(&scene);
    return detail;
}

void ht_sm_detail_free(ht_sm_detail *detail) {
    if (detail)
        ht_arena_free(&detail->arena);
    free(detail);
}
