#include "model/tile_phases.h"

// A stamp's `channel` is the phase, and its `target` says whether something enters or leaves it.
typedef struct borders {
    ht_arena *arena;
    ht_stamp *items;
    size_t count;
} borders;

static void add_stretch(borders *list, ht_tile_phase phase, ht_time begin, ht_time end) {
    *HT_PUSH(list->arena, list->items, list->count) =
        (ht_stamp){begin, .channel = phase, .target = true};
    *HT_PUSH(list->arena, list->items, list->count) = (ht_stamp){end, .channel = phase};
}

static bool holds_a_loop(const ht_kernel *kernel, uint32_t loop) {
    for (uint32_t i = 0; i < kernel->loop_count; i++)
        if (kernel->loops[i].parent == loop)
            return true;
    return false;
}

// A batch that the compiler has peeled off is itself the way in.
static const ht_op *way_in(const ht_scene *scene, const ht_op *batch, const ht_op *earliest) {
    const ht_site *sites = scene->kernel->sites;
    uint32_t loop = sites[batch->site].loop;
    if (!loop || holds_a_loop(scene->kernel, loop))
        return batch;
    while (batch > earliest && sites[batch[-1].site].loop == loop &&
           !(batch[-1].flags & HT_OP_IN_EPILOGUE))
        batch--;
    return batch;
}

static void add_consumer(borders *list, const ht_scene *scene, const ht_actor *consumer) {
    const ht_op *ops = ht_actor_ops(scene, consumer), *earliest = ops, *entry = NULL;
    for (const ht_op *op = ops; op < ops + consumer->op_count; op++) {
        if (entry && (op->lead_in == HT_STATE_EPILOGUE || op->kind == HT_SITE_EXIT)) {
            add_stretch(list, HT_PHASE_MAIN_LOOP, entry->begin, op[-1].end);
            add_stretch(list, HT_PHASE_EPILOGUE, op[-1].end, scene->ctas[consumer->cta].end);
            entry = NULL;
            earliest = op;
        }
        if (!entry && op->flags & HT_OP_TILE_START)
            entry = way_in(scene, op, earliest);
    }
}

static borders list_borders(const ht_scene *scene, const ht_scene_sm *sm, ht_arena *arena) {
    borders list = {.arena = arena};
    ht_time last_exit = 0;
    for (uint32_t i = 0; i < sm->cta_count; i++) {
        const ht_scene_cta *cta = &scene->ctas[sm->ctas[i]];
        last_exit = HT_MAX(last_exit, cta->end);
        for (uint32_t at = cta->first_actor; at < cta->first_actor + cta->actor_count; at++)
            if (scene->actors[at].consumer)
                add_consumer(&list, scene, &scene->actors[at]);
    }
    add_stretch(&list, HT_PHASE_PROLOGUE, 0, last_exit);
    add_stretch(&list, HT_PHASE_TAIL, 0, scene->model->layout.span);
    ht_stamps_sort(list.items, list.count, HT_NEW(arena, ht_stamp, list.count));
    return list;
}

ht_phase_stretch *ht_tile_phases_of(const ht_scene *scene, const ht_scene_sm *sm, ht_arena *arena,
                                    size_t *count) {
    ht_arena scratch = {0};
    borders list = list_borders(scene, sm, &scratch);
    ht_phase_stretch *stretches = NULL;
    int inside[HT_TILE_PHASE_COUNT] = {0};
    *count = 0;
    for (const ht_stamp *at = list.items; at + 1 < list.items + list.count; at++) {
        inside[at->channel] += at->target ? 1 : -1;
        ht_tile_phase phase = 0;
        while (phase < HT_PHASE_TAIL && !inside[phase])
            phase++;
        if (at->time == at[1].time)
            continue;
        if (!*count || stretches[*count - 1].phase != phase)
            *HT_PUSH(arena, stretches, *count) = (ht_phase_stretch){at->time, .phase = phase};
        stretches[*count - 1].end = at[1].time;
    }
    ht_arena_free(&scratch);
    return stretches;
}

void ht_tile_phases_add(const ht_scene *scene, const ht_scene_sm *sm,
                        double cycles[HT_TILE_PHASE_COUNT]) {
    ht_arena scratch = {0};
    size_t count;
    const ht_phase_stretch *stretches = ht_tile_phases_of(scene, sm, &scratch, &count);
    for (size_t i = 0; i < count; i++)
        cycles[stretches[i].phase] += (double)(stretches[i].end - stretches[i].begin);
    ht_arena_free(&scratch);
}
