// Folds each role's steps on a few SMs into one. Steps that pass through the same states in the
// same order are alike, whichever copy of an unrolled loop they ran.
#include <stdlib.h>

#include "diagnose/parts.h"

enum {
    SAMPLE_SMS = 4,
    SAMPLE_EVENTS = 200000,
    MOST_OPS = 96
};

typedef struct step {
    uint64_t pattern;
    const ht_op *ops; // one more follows: the next step's first
    uint32_t count;
} step;

static int by_pattern(const void *left, const void *right) {
    const step *a = left, *b = right;
    if (a->pattern != b->pattern)
        return a->pattern < b->pattern ? -1 : 1;
    return (a->ops > b->ops) - (a->ops < b->ops);
}

static int by_value(const void *left, const void *right) {
    ht_time a = *(const ht_time *)left, b = *(const ht_time *)right;
    return (a > b) - (a < b);
}

static step *list_steps(ht_scene *scene, uint32_t role, size_t *count) {
    step *steps = NULL;
    for (const ht_actor *actor = scene->actors; actor < scene->actors + scene->actor_count;
         actor++) {
        if (actor->role != role || !actor->stands_for_role)
            continue;
        step open = {0};
        for (const ht_op *op = ht_actor_ops(scene, actor); op->kind != HT_SITE_EXIT; op++) {
            if (op->lead_in == HT_STATE_EPILOGUE)
                open.ops = NULL;
            if (op->flags & HT_OP_STEP_START) {
                if (open.ops && open.count <= MOST_OPS)
                    *HT_PUSH(&scene->arena, steps, *count) = open;
                open = (step){.ops = op};
            }
            open.pattern = open.pattern * 1099511628211U + op->kind + 1;
            open.count++;
        }
    }
    return steps;
}

static void add_phase(ht_analysis *analysis, ht_role *role, ht_step_phase phase, ht_time *lengths,
                      size_t count) {
    qsort(lengths, count, sizeof *lengths, by_value);
    size_t low = count / 10, middle = count / 2, high = count * 9 / 10;
    phase.p10 = (double)lengths[low];
    phase.p50 = (double)lengths[middle];
    phase.p90 = (double)lengths[high];
    if (role->phase_count)
        phase.begin =
            role->phases[role->phase_count - 1].begin + role->phases[role->phase_count - 1].p50;
    *HT_PUSH(&analysis->arena, role->phases, role->phase_count) = phase;
}

static void fold_alike(ht_analysis *analysis, ht_role *role, const step *steps, size_t count,
                       ht_time *lengths) {
    for (uint32_t at = 0; at < steps->count; at++) {
        const ht_op *op = &steps->ops[at];
        for (size_t i = 0; i < count; i++)
            lengths[i] = steps[i].ops[at].end - steps[i].ops[at].begin;
        add_phase(analysis, role, (ht_step_phase){.state = op->state, .site = op->site}, lengths,
                  count);
        size_t computing = 0;
        for (size_t i = 0; i < count; i++) {
            lengths[i] = steps[i].ops[at + 1].begin - steps[i].ops[at].end;
            computing += steps[i].ops[at + 1].lead_in == HT_STATE_COMPUTE;
        }
        ht_state between = computing * 2 > count ? HT_STATE_COMPUTE : HT_STATE_RUNNING;
        add_phase(analysis, role, (ht_step_phase){.state = between, .site = HT_NONE}, lengths,
                  count);
    }
}

static void fold_role(ht_analysis *analysis, ht_scene *scene, uint32_t role) {
    size_t count = 0, best = 0, best_count = 0;
    step *steps = list_steps(scene, role, &count);
    if (!count)
        return;
    qsort(steps, count, sizeof *steps, by_pattern);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && steps[end].pattern == steps[first].pattern &&
                          steps[end].count == steps[first].count;)
            end++;
        if (end - first > best_count) {
            best = first;
            best_count = end - first;
        }
    }
    analysis->roles[role].phase_share = (double)best_count / (double)count;
    fold_alike(analysis, &analysis->roles[role], steps + best, best_count,
               HT_NEW(&scene->arena, ht_time, best_count));
}

bool ht_typical_steps_fold(ht_analysis *analysis, ht_error *error) {
    uint32_t sms[SAMPLE_SMS], count = 0, recorded = 0, seen = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        recorded += analysis->sms[i].events > 0;
    uint64_t events = 0;
    for (uint32_t i = 0; i < analysis->sm_count && events < SAMPLE_EVENTS; i++) {
        if (analysis->sms[i].events && seen++ * SAMPLE_SMS >= count * recorded) {
            sms[count++] = analysis->sms[i].sm;
            events += analysis->sms[i].events;
        }
    }
    ht_scene scene;
    if (!ht_scene_read(&scene, analysis->model, sms, count, false, error))
        return false;
    for (uint32_t role = 0; role < analysis->role_count; role++)
        fold_role(analysis, &scene, role);
    ht_scene_free(&scene);
    return true;
}
