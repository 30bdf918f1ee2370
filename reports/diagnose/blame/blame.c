#include "diagnose/blame/blame.h"

#include "diagnose/blame/walk.h"
#include "model/tile_phases.h"
#include "model/timing.h"

typedef struct sm_timeline {
    const ht_scene *scene;
    const ht_scene_sm *sm;
    ht_buffer *out;
    ht_time now;
    size_t next_burst;
    const ht_phase_stretch *phase, *phases_end; // of an outline, from the one that holds `now`
    ht_blame feeding; // ends when the operands of the bursts so far have all been read
} sm_timeline;

static void append(ht_buffer *out, ht_blame blame) {
    if (blame.begin < blame.end)
        *(ht_blame *)ht_must(ht_buffer_extend(out, sizeof blame)) = blame;
}

static void pass_until(sm_timeline *timeline, ht_time end, unsigned use, ht_blame_place place) {
    append(timeline->out, (ht_blame){timeline->now, end, HT_NONE, HT_NONE, HT_NONE, use, place});
    timeline->now = HT_MAX(timeline->now, end);
}

// Bursts hold only the math. Where operands take longer to read, the queue behind them is longer.
static void feed(sm_timeline *timeline, const ht_burst *burst) {
    const ht_batch *batch = &timeline->scene->batches[burst->batch];
    ht_time fed = ht_fed_cycles(timeline->scene, batch), cycles = burst->end - burst->begin;
    ht_blame *feeding = &timeline->feeding;
    if (fed > batch->cycles) {
        cycles = (ht_time)((double)cycles * (double)fed / (double)batch->cycles);
        feeding->actor = batch->actor;
        feeding->site = timeline->scene->ops[batch->op].site;
    }
    feeding->end = HT_MAX(feeding->end, burst->begin) + cycles;
}

static void account_feeding(sm_timeline *timeline, ht_time until) {
    const ht_blame *feeding = &timeline->feeding;
    until = HT_MIN(until, feeding->end);
    append(timeline->out, (ht_blame){timeline->now, until, feeding->actor, feeding->site, HT_NONE,
                                     HT_CAUSE_OPERAND_BOUND, HT_PLACE_INSIDE});
    timeline->now = HT_MAX(timeline->now, until);
}

// An outline shows only in which phase of a tile the tensor cores idle. `batch` may be NULL.
static void account_phases(sm_timeline *timeline, ht_time until, const ht_batch *batch,
                           ht_blame_place place) {
    for (; timeline->phase < timeline->phases_end; timeline->phase++) {
        ht_tile_phase phase = timeline->phase->phase;
        ht_time end = HT_MIN(timeline->phase->end, until);
        bool in_loop = phase == HT_PHASE_MAIN_LOOP && batch;
        append(timeline->out,
               (ht_blame){timeline->now, end, in_loop ? batch->actor : HT_NONE,
                          in_loop ? timeline->scene->ops[batch->op].site : HT_NONE, HT_NONE,
                          phase == HT_PHASE_MAIN_LOOP  ? HT_CAUSE_MAIN_LOOP
                          : phase == HT_PHASE_EPILOGUE ? HT_CAUSE_EXPOSED_EPILOGUE
                                                       : HT_CAUSE_PROLOGUE,
                          place});
        timeline->now = HT_MAX(timeline->now, end);
        if (end == until)
            break;
    }
}

// Accounts for the time until `last` exits, all through which some CTA is resident.
static void account_residency(sm_timeline *timeline, const ht_scene_cta *last) {
    const ht_scene *scene = timeline->scene;
    for (; timeline->next_burst < timeline->sm->burst_count; timeline->next_burst++) {
        const ht_burst *burst = &timeline->sm->bursts[timeline->next_burst];
        const ht_batch *batch = &scene->batches[burst->batch];
        const ht_op *op = &scene->ops[batch->op];
        if (op->begin >= last->end)
            break;
        ht_time begin = HT_MIN(burst->begin, last->end), end = HT_MIN(burst->end, last->end);
        account_feeding(timeline, begin);
        feed(timeline, burst);
        account_phases(timeline, begin, batch, HT_PLACE_INSIDE);
        if (begin > timeline->now) {
            ht_walk walk = {scene, timeline->out, timeline->now, begin, HT_PLACE_INSIDE};
            ht_walk_from_batch(&walk, batch);
        }
        append(timeline->out, (ht_blame){HT_MAX(begin, timeline->now), end, batch->actor, op->site,
                                         op->fill, HT_USE_BUSY, HT_PLACE_INSIDE});
        timeline->now = HT_MAX(timeline->now, end);
    }
    account_feeding(timeline, last->end);
    account_phases(timeline, last->end, NULL, HT_PLACE_CLOSING);
    if (last->end > timeline->now) {
        ht_walk walk = {scene, timeline->out, timeline->now, last->end, HT_PLACE_CLOSING};
        ht_walk_from_exit(&walk, last);
        timeline->now = last->end;
    }
}

static void account_start(sm_timeline *timeline, ht_time first_entry) {
    const ht_launch *launch = &timeline->scene->model->layout.launch->launch;
    ht_cause held_by =
        launch->flags & HT_LAUNCH_DEPENDENT ? HT_CAUSE_LAUNCH_WAIT : HT_CAUSE_IDLE_SMS;
    pass_until(timeline, first_entry,
               first_entry > HT_LONGEST_DISPATCH ? held_by : HT_CAUSE_PROLOGUE, HT_PLACE_OUTSIDE);
}

static void account_all(sm_timeline *timeline) {
    const ht_scene_cta *ctas = timeline->scene->ctas;
    const ht_scene_sm *sm = timeline->sm;
    // A launch that lost some of its CTAs may have had them anywhere.
    bool whole = timeline->scene->model->layout.launch->complete;
    for (uint32_t i = 0; i < sm->cta_count;) {
        const ht_scene_cta *last = &ctas[sm->ctas[i]];
        if (!whole && last->begin - timeline->now > HT_LONGEST_DISPATCH)
            pass_until(timeline, last->begin, HT_USE_MISSING, HT_PLACE_OUTSIDE);
        else if (!i)
            account_start(timeline, last->begin);
        pass_until(timeline, last->begin, HT_CAUSE_PROLOGUE, HT_PLACE_OUTSIDE);
        for (i++; i < sm->cta_count && ctas[sm->ctas[i]].begin < last->end; i++)
            if (ctas[sm->ctas[i]].end > last->end)
                last = &ctas[sm->ctas[i]];
        account_residency(timeline, last);
    }
    ht_cause rest = sm->cta_count ? HT_CAUSE_TAIL : HT_CAUSE_IDLE_SMS;
    pass_until(timeline, timeline->scene->model->layout.span, whole ? rest : HT_USE_MISSING,
               HT_PLACE_OUTSIDE);
}

static bool continues(const ht_blame *before, const ht_blame *blame) {
    return before->use == blame->use && before->place == blame->place &&
           before->actor == blame->actor && before->site == blame->site &&
           before->fill == blame->fill;
}

static size_t merge_neighbours(ht_blame *blames, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && continues(&blames[kept - 1], &blames[i]))
            blames[kept - 1].end = blames[i].end;
        else
            blames[kept++] = blames[i];
    }
    return kept;
}

// While any resident CTA's events are missing, nothing is known about the SM.
static void hide_unknown(const ht_scene *scene, const ht_scene_sm *sm, ht_buffer *out) {
    ht_buffer known = {0};
    const ht_blame *blame = (const ht_blame *)out->data, *end = blame + out->size / sizeof *blame;
    sm_timeline timeline = {.out = &known};
    for (uint32_t i = 0; i <= sm->cta_count; i++) {
        const ht_scene_cta *cta = i < sm->cta_count ? &scene->ctas[sm->ctas[i]] : NULL;
        if (cta && cta->known_from == cta->begin)
            continue;
        ht_time until = cta ? cta->begin : scene->model->layout.span;
        for (; blame < end && blame->begin < until; blame++) {
            ht_blame part = *blame;
            part.begin = HT_MAX(part.begin, timeline.now);
            part.end = HT_MIN(part.end, until);
            append(&known, part);
            if (blame->end > until)
                break;
        }
        timeline.now = HT_MAX(timeline.now, until);
        if (cta)
            pass_until(&timeline, cta->known_from, HT_USE_MISSING, HT_PLACE_INSIDE);
    }
    ht_buffer_free(out);
    *out = known;
}

size_t ht_blame_sm(const ht_scene *scene, const ht_scene_sm *sm, ht_buffer *out) {
    out->size = 0;
    sm_timeline timeline = {
        .scene = scene, .sm = sm, .out = out, .feeding = {.actor = HT_NONE, .site = HT_NONE}};
    ht_arena scratch = {0};
    size_t phase_count = 0;
    if (ht_model_is_outline(scene->model))
        timeline.phase = ht_tile_phases_of(scene, sm, &scratch, &phase_count);
    timeline.phases_end = phase_count ? timeline.phase + phase_count : timeline.phase;
    account_all(&timeline);
    ht_arena_free(&scratch);
    bool known = true;
    for (uint32_t i = 0; i < sm->cta_count; i++)
        known &= scene->ctas[sm->ctas[i]].known_from == scene->ctas[sm->ctas[i]].begin;
    if (!known)
        hide_unknown(scene, sm, out);
    return merge_neighbours((ht_blame *)out->data, out->size / sizeof(ht_blame));
}
