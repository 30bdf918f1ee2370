// Reads a launch one scene at a time, on several threads. A scene is an SM, or the SMs that ran
// each other's cluster peers, so memory is bounded by the largest scene and not by the launch.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "diagnose/parts.h"
#include "diagnose/what_if.h"
#include "model/standstill.h"
#include "model/timing.h"

enum {
    MOST_THREADS = 8,
    EVENTS_WORTH_A_THREAD = 50000,
    LARGEST_JOINED_SCENE = 2 << 20
};

typedef struct group {
    uint32_t *sms, sm_count;
    uint64_t events;
} group;

typedef struct sweep {
    ht_analysis *analysis;
    ht_sm_account *accounts;
    group *groups;
    uint32_t group_count;
    atomic_uint next;
    atomic_bool failed;
    ht_error error;
} sweep;

typedef struct worker {
    sweep *shared;
    ht_tally *tally;
    pthread_t thread;
} worker;

static void join_peers(const ht_layout *layout, group *groups, uint32_t *group_of,
                       ht_arena *arena) {
    for (uint32_t i = 0; i < layout->cta_count; i++) {
        uint32_t index = group_of[layout->ctas[i].sm];
        group *into = &groups[index];
        group *from = &groups[group_of[layout->ctas[layout->next_in_cluster[i]].sm]];
        if (into == from || (into->events + from->events > LARGEST_JOINED_SCENE &&
                             into->sm_count + from->sm_count > layout->cluster_size))
            continue;
        for (uint32_t j = 0; j < from->sm_count; j++) {
            *HT_PUSH(arena, into->sms, into->sm_count) = from->sms[j];
            group_of[from->sms[j]] = index;
        }
        into->events += from->events;
        *from = (group){0};
    }
}

static void form_groups(sweep *shared, ht_arena *arena) {
    const ht_analysis *analysis = shared->analysis;
    const ht_layout *layout = &analysis->model->layout;
    uint32_t *group_of = HT_NEW(arena, uint32_t, layout->clocks.sm_count);
    shared->group_count = analysis->sm_count;
    shared->groups = HT_NEW(arena, group, analysis->sm_count);
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        *HT_PUSH(arena, shared->groups[i].sms, shared->groups[i].sm_count) = analysis->sms[i].sm;
        shared->groups[i].events = analysis->sms[i].events;
        group_of[analysis->sms[i].sm] = i;
    }
    join_peers(layout, shared->groups, group_of, arena);
}

static void draw_map(ht_map_bin *map, ht_time span, const ht_blame *blames, size_t count) {
    double width = (double)span / HT_MAP_BINS;
    size_t at = 0;
    for (int bin = 0; bin < HT_MAP_BINS; bin++) {
        double cycles[HT_USE_COUNT] = {0}, begin = bin * width, end = begin + width;
        for (; at < count && (double)blames[at].begin < end; at++) {
            cycles[blames[at].use] +=
                HT_MIN((double)blames[at].end, end) - HT_MAX((double)blames[at].begin, begin);
            if ((double)blames[at].end > end)
                break;
        }
        for (int use = 0; use < HT_USE_COUNT; use++)
            if (cycles[use] > 0)
                map[bin].share[use] = (uint8_t)HT_MIN(cycles[use] / width * 255 + 0.5, 255.0);
    }
}

static ht_sm_account *account_of(const sweep *shared, uint32_t sm) {
    return &shared->accounts[ht_analysis_sm(shared->analysis, sm) - shared->analysis->sms];
}

static void account_sm(worker *self, const ht_scene *scene, const ht_scene_sm *sm,
                       ht_buffer *scratch) {
    ht_analysis *analysis = self->shared->analysis;
    ht_sm_account *account = account_of(self->shared, sm->id);
    ht_sm_summary *summary = &analysis->sms[account - self->shared->accounts];
    size_t count = ht_blame_sm(scene, sm, scratch);
    ht_blame *blames = (ht_blame *)scratch->data;
    ht_exposure_add(&self->tally->exposure, scene, sm, blames, count);
    ht_tally_blames(self->tally, scene, sm->id, blames, count);
    for (const ht_blame *blame = blames; blame < blames + count; blame++) {
        account->cycles[blame->place][blame->use] += (double)(blame->end - blame->begin);
        summary->cycles[blame->use] += (double)(blame->end - blame->begin);
    }
    summary->standstill = ht_standstill_of(scene, sm);
    draw_map(summary->map, analysis->span, blames, count);
    for (uint32_t i = 0; i < sm->cta_count; i++) {
        const ht_scene_cta *cta = &scene->ctas[sm->ctas[i]];
        analysis->ctas[cta->index].known_from = cta->known_from;
        analysis->ctas[cta->index].tiles = cta->tiles;
        summary->tiles += cta->tiles;
    }
}

// The most that any of the scene's SMs lost to a cause: removing it cannot gain more.
static double most_lost(const sweep *shared, const ht_scene *scene, ht_cause cause) {
    double most = 0;
    for (uint32_t i = 0; i < scene->sm_count; i++)
        most = HT_MAX(most, ht_account_inside(account_of(shared, scene->sms[i].id), cause));
    return most;
}

static double bounded(ht_time gain, double most) {
    return HT_MIN(HT_MAX((double)gain, 0.0), most);
}

// Peers that no longer hold each other up still end together once their work is balanced.
static void share_evenly(ht_time *gains, uint32_t count) {
    ht_time sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += gains[i];
    for (uint32_t i = 0; i < count; i++)
        gains[i] = sum / count;
}

static void try_depths(const sweep *shared, const ht_scene *scene, ht_what_if *what_if,
                       ht_time *gains) {
    const ht_analysis *analysis = shared->analysis;
    double most = most_lost(shared, scene, HT_CAUSE_SHALLOW_RING) +
                  most_lost(shared, scene, HT_CAUSE_NO_OVERLAP) +
                  most_lost(shared, scene, HT_CAUSE_LATE_RELEASE) +
                  most_lost(shared, scene, HT_CAUSE_ISSUE_GAP);
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++) {
        const ht_stage_prediction *depth = &analysis->stage_predictions[i];
        ht_change change = {.extra_stages = (int32_t)(depth->stages - analysis->stages),
                            .compiled_ring = ht_rings_are_compiled(analysis)};
        if (!analysis->ring_count) // the compiler then makes one, in place of the plain loads
            change.without = HT_CAUSE_BIT(HT_CAUSE_NO_OVERLAP);
        if (change.extra_stages < 0 || most > (double)analysis->span * HT_NEGLIGIBLE_SHARE) {
            ht_what_if_run(what_if, change, gains);
            for (uint32_t j = 0; j < scene->sm_count; j++)
                account_of(shared, scene->sms[j].id)->gain[HT_TRIAL_FIRST_DEPTH + i] =
                    change.extra_stages < 0 ? HT_MIN((double)gains[j], 0.0)
                                            : bounded(gains[j], most);
        }
        change.one_at_a_time = depth->resident_ctas < analysis->occupancy.resident_ctas;
        if (!change.one_at_a_time)
            continue;
        ht_what_if_run(what_if, change, gains);
        for (uint32_t j = 0; j < scene->sm_count; j++)
            account_of(shared, scene->sms[j].id)->gain[HT_TRIAL_FIRST_DEPTH_ALONE + i] =
                (double)gains[j];
    }
}

// Loading less takes a larger tile, whose longer steps also cover gaps and latencies, unless
// those are by far the larger trouble.
static ht_cause_set with_its_kin(const sweep *shared, const ht_scene *scene, ht_cause cause) {
    static const ht_cause kin[] = {HT_CAUSE_ISSUE_GAP, HT_CAUSE_SHALLOW_RING};
    ht_cause_set causes = HT_CAUSE_BIT(cause);
    for (size_t i = 0; cause == HT_CAUSE_MEMORY_BOUND && i < HT_COUNT(kin); i++)
        if (most_lost(shared, scene, kin[i]) < HT_KIN_TIMES * most_lost(shared, scene, cause))
            causes |= HT_CAUSE_BIT(kin[i]);
    return causes;
}

static void predict(const sweep *shared, ht_scene *scene) {
    double negligible = (double)shared->analysis->span * HT_NEGLIGIBLE_SHARE;
    ht_what_if *what_if = ht_what_if_prepare(scene);
    ht_time *gains = HT_NEW(&scene->arena, ht_time, scene->sm_count);
    for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++) {
        if (!ht_causes[cause].edits)
            continue;
        ht_cause_set without = with_its_kin(shared, scene, cause);
        double most = 0;
        for (ht_cause other = 0; other < HT_CAUSE_COUNT; other++)
            most += without & HT_CAUSE_BIT(other) ? most_lost(shared, scene, other) : 0;
        // Heavy spills slow everything, so their fix may gain what other causes lost.
        if (most > HT_MOSTLY * (double)shared->analysis->span &&
            ht_causes[cause].edits & HT_EDIT_NO_SPILLS)
            most = (double)shared->analysis->span;
        bool replays = most > negligible && !ht_model_is_outline(scene->model);
        if (replays)
            ht_what_if_run(what_if, (ht_change){.without = without}, gains);
        if (replays && ht_causes[cause].edits & HT_EDIT_NO_PEER_WAIT)
            share_evenly(gains, scene->sm_count);
        for (uint32_t i = 0; i < scene->sm_count; i++) {
            ht_sm_account *account = account_of(shared, scene->sms[i].id);
            account->gain[cause] =
                replays ? bounded(gains[i], most) : ht_account_inside(account, cause);
        }
    }
    try_depths(shared, scene, what_if, gains);
}

static void *work(void *argument) {
    worker *self = argument;
    sweep *shared = self->shared;
    ht_buffer scratch = {0};
    for (uint32_t index; !shared->failed && (index = shared->next++) < shared->group_count;) {
        const group *next = &shared->groups[index];
        if (!next->sm_count)
            continue;
        ht_scene scene;
        ht_error error;
        if (!ht_scene_read(&scene, shared->analysis->model, next->sms, next->sm_count, false,
                           &error)) {
            if (!atomic_exchange(&shared->failed, true))
                shared->error = error;
            break;
        }
        ht_tally_scene(self->tally, &scene);
        if (shared->analysis->outline || ht_model_is_outline(scene.model))
            ht_phase_sums_add(&self->tally->phases, &scene);
        for (uint32_t i = 0; i < scene.sm_count; i++)
            account_sm(self, &scene, &scene.sms[i], &scratch);
        if (scene.batch_count)
            predict(shared, &scene);
        ht_scene_free(&scene);
    }
    ht_buffer_free(&scratch);
    return NULL;
}

static uint32_t thread_count(uint64_t events) {
    cpu_set_t allowed;
    uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    return HT_MIN(HT_MIN(cores, (uint64_t)MOST_THREADS), events / EVENTS_WORTH_A_THREAD + 1);
}

ht_tally *ht_tally_launch(ht_analysis *analysis, ht_sm_account *accounts, ht_arena *arena,
                          ht_error *error) {
    sweep shared = {.analysis = analysis, .accounts = accounts};
    form_groups(&shared, arena);
    worker workers[MOST_THREADS] = {{&shared, ht_tally_new(analysis->model, arena), 0}};
    uint32_t count = 1;
    for (uint32_t wanted = thread_count(analysis->launch->event_count); count < wanted; count++) {
        workers[count] = (worker){.shared = &shared, .tally = ht_tally_new(analysis->model, arena)};
        if (pthread_create(&workers[count].thread, NULL, work, &workers[count]))
            break;
    }
    work(&workers[0]);
    for (uint32_t i = 1; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        ht_tally_merge(workers[0].tally, workers[i].tally, analysis->model);
        ht_exposure_free(&workers[i].tally->exposure);
    }
    if (shared.failed) {
        ht_exposure_free(&workers[0].tally->exposure);
        ht_error_set(error, "%s", shared.error.message);
        return NULL;
    }
    return workers[0].tally;
}
