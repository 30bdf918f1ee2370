// Traced launches that took far longer than their like, and where the time went. With outlines of
// every launch of a run, that finds the rare slow one.
#include <math.h>
#include <stdlib.h>

#include "model/tile_phases.h"
#include "summary/median.h"
#include "summary/parts.h"

enum {
    FEWEST_ALIKE = 5,
    MOST_EXPLAINED = 5,
    LEAST_EXCESS_NS = 1000,
    DEVIATIONS = 6, // median ones, from the median
    MOST_LISTED_RUNS = 6,
};
static const double LEAST_RATIO = 1.1, LAST_TO_END = 0.9;

static bool is_timed_alike(const ht_traced_launch *launch, const ht_traced_launch *first) {
    uint32_t odd = HT_LAUNCH_COLD | HT_LAUNCH_COUNTED | HT_LAUNCH_JITTERED | HT_LAUNCH_UNFINISHED;
    return launch->complete && launch->duration_ns && !(launch->launch.flags & odd) &&
           launch->part == first->part && launch->launch.detail == first->launch.detail;
}

static int by_duration(const void *left, const void *right) {
    const ht_traced_launch *a = *(const ht_traced_launch *const *)left;
    const ht_traced_launch *b = *(const ht_traced_launch *const *)right;
    if (a->duration_ns != b->duration_ns)
        return a->duration_ns < b->duration_ns ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

// Of the group's launches that are like `first`, which it takes out of `left`.
static void add_slowest(ht_summary *summary, const ht_kernel_group *group,
                        const ht_traced_launch **left, const ht_traced_launch *first,
                        ht_arena *scratch) {
    const ht_traced_launch **alike = NULL;
    size_t count = 0;
    for (size_t i = 0; i < group->launch_count; i++) {
        if (left[i] && is_timed_alike(left[i], first)) {
            *HT_PUSH(scratch, alike, count) = left[i];
            left[i] = NULL;
        }
    }
    if (count < FEWEST_ALIKE)
        return;
    qsort(alike, count, sizeof *alike, by_duration);
    const ht_traced_launch *usual = alike[count / 2];
    double ns = (double)usual->duration_ns, *deviations = HT_NEW(scratch, double, count);
    for (size_t i = 0; i < count; i++)
        deviations[i] = fabs((double)alike[i]->duration_ns - ns);
    double most = fmax(LEAST_RATIO * ns,
                       ns + fmax(LEAST_EXCESS_NS, DEVIATIONS * ht_median(deviations, count)));
    size_t slow = 0;
    while ((double)alike[count - 1 - slow]->duration_ns > most)
        slow++;
    for (size_t i = 0; i < HT_MIN(slow, (size_t)MOST_EXPLAINED); i++)
        *HT_PUSH(&summary->arena, summary->outliers, summary->outlier_count) = (ht_outlier){
            group, alike[count - 1 - i], usual, .slow_count = slow, .alike_count = count};
}

static double end_of(const ht_layout *layout, uint32_t sm) {
    ht_time end = 0;
    for (uint32_t i = 0; i < layout->sms[sm].cta_count; i++)
        end = HT_MAX(end, layout->ctas[layout->sms[sm].ctas[i]].end);
    return (double)end;
}

// The mean cycles in each phase of the SMs that end after `from`. False if none has all its events.
static bool mean_phases(const ht_model *model, double from, double cycles[HT_TILE_PHASE_COUNT]) {
    const ht_layout *layout = &model->layout;
    double count = 0;
    for (uint32_t sm = 0; sm < layout->clocks.sm_count && !layout->launch->lost_records; sm++) {
        if (!layout->sms[sm].events || end_of(layout, sm) <= from)
            continue;
        ht_scene scene;
        if (!ht_scene_read(&scene, model, &sm, 1, false, NULL))
            return false;
        ht_tile_phases_add(&scene, scene.sms, cycles);
        ht_scene_free(&scene);
        count++;
    }
    for (int phase = 0; phase < HT_TILE_PHASE_COUNT; phase++)
        cycles[phase] /= count;
    return count > 0;
}

// "SMs 4-5, 17"
static const char *say_sms(const ht_outlier *outlier, ht_arena *arena) {
    const uint32_t *sms = outlier->sms;
    const char *text = "";
    size_t runs = 0;
    for (size_t first = 0, past = 1; first < outlier->sm_count; first = past++, runs++) {
        while (past < outlier->sm_count && sms[past] == sms[past - 1] + 1)
            past++;
        text = HT_SAY(arena, "%s%s%u", text, first ? ", " : "", sms[first]);
        text = past - first > 1 ? HT_SAY(arena, "%s-%u", text, sms[past - 1]) : text;
    }
    return runs > MOST_LISTED_RUNS
               ? HT_SAY(arena, "%zu SMs", outlier->sm_count)
               : HT_SAY(arena, "SM%s %s", ht_plural((double)outlier->sm_count), text);
}

static const char *blame_sms(ht_outlier *outlier, const ht_model *slow, const ht_model *usual,
                             ht_arena *arena) {
    static const char *const names[][2] = {
        {"main_loop", "main loop"}, {"epilogue", "epilogue"}, {"prologue", "prologue"}};
    double late = (double)(slow->layout.span + usual->layout.span) / 2;
    size_t used = 0;
    for (uint32_t sm = 0; sm < slow->layout.clocks.sm_count; sm++) {
        used += slow->layout.sms[sm].cta_count > 0;
        if (end_of(&slow->layout, sm) > late)
            *HT_PUSH(arena, outlier->sms, outlier->sm_count) = sm;
    }
    const char *where = outlier->sm_count == used ? "every SM" : say_sms(outlier, arena);
    double now[HT_TILE_PHASE_COUNT] = {0}, before[HT_TILE_PHASE_COUNT] = {0};
    if (!mean_phases(slow, late, now) ||
        !mean_phases(usual, LAST_TO_END * (double)usual->layout.span, before))
        return HT_SAY(arena, "%s ended late, in a phase that was not recorded", where);
    ht_tile_phase most = 0;
    for (ht_tile_phase phase = 0; phase < HT_PHASE_TAIL; phase++)
        most = now[phase] - before[phase] > now[most] - before[most] ? phase : most;
    outlier->phase = names[most][0];
    return HT_SAY(
        arena, "%s spent %s longer in the %s", where,
        ht_figure_time((now[most] - before[most]) / slow->layout.clocks.cycles_per_ns).text,
        names[most][1]);
}

static const char *find_cause(ht_outlier *outlier, const ht_model *slow, const ht_model *usual,
                              ht_arena *arena) {
    double excess_ns = (double)(outlier->launch->duration_ns - outlier->usual->duration_ns);
    double rate = slow->layout.clocks.cycles_per_ns,
           usual_rate = usual->layout.clocks.cycles_per_ns;
    double more_cycles_ns = (double)(slow->layout.span - usual->layout.span) / rate;
    double slower_clock_ns = (double)usual->layout.span * (1 / rate - 1 / usual_rate);
    double outside_ns = excess_ns - more_cycles_ns - slower_clock_ns;
    if (more_cycles_ns >= fmax(slower_clock_ns, outside_ns))
        return blame_sms(outlier, slow, usual, arena);
    outlier->phase = slower_clock_ns > outside_ns ? "clock" : "launch";
    return slower_clock_ns > outside_ns
               ? HT_SAY(arena, "the clock ran at %.2f GHz, not %.2f", rate, usual_rate)
               : "the time went before its first warp or after its last";
}

static void explain(ht_summary *summary, ht_outlier *outlier) {
    ht_arena scratch = {0}, *arena = &summary->arena;
    ht_model *models = HT_NEW(&scratch, ht_model, 2);
    bool is_read = ht_model_build(&models[0], summary->trace, outlier->launch, &scratch, NULL) &&
                   ht_model_build(&models[1], summary->trace, outlier->usual, &scratch, NULL);
    double usual_ns = (double)outlier->usual->duration_ns;
    outlier->sentence =
        HT_SAY(arena, "Launch %u of %s took %.2fx the usual %s: %s. %zu of %s %s slow.",
               outlier->launch->id, outlier->group->name,
               (double)outlier->launch->duration_ns / usual_ns, ht_figure_time(usual_ns).text,
               is_read ? find_cause(outlier, &models[0], &models[1], arena) : "it cannot be read",
               outlier->slow_count, ht_figure_count((double)outlier->alike_count).text,
               outlier->slow_count == 1 ? "was" : "were");
    ht_arena_free(&scratch);
}

static int by_excess(const void *left, const void *right) {
    const ht_outlier *a = left, *b = right;
    uint64_t first = a->launch->duration_ns - a->usual->duration_ns;
    uint64_t second = b->launch->duration_ns - b->usual->duration_ns;
    return first != second                 ? (first < second) - (first > second)
           : a->launch->id < b->launch->id ? -1
                                           : 1;
}

void ht_summary_find_outliers(ht_summary *summary) {
    for (size_t i = 0; i < summary->group_count; i++) {
        const ht_kernel_group *group = &summary->groups[i];
        ht_arena scratch = {0};
        const ht_traced_launch **left =
            HT_NEW(&scratch, const ht_traced_launch *, group->launch_count);
        for (size_t j = 0; j < group->launch_count; j++)
            left[j] = group->launches[j];
        // Launches whose shape is not known may differ in their work.
        for (size_t j = 0; j < group->launch_count; j++)
            if (left[j] && left[j]->identity && is_timed_alike(left[j], left[j]))
                add_slowest(summary, group, left, left[j], &scratch);
        ht_arena_free(&scratch);
    }
    if (summary->outliers)
        qsort(summary->outliers, summary->outlier_count, sizeof *summary->outliers, by_excess);
    summary->outlier_count = HT_MIN(summary->outlier_count, (size_t)MOST_EXPLAINED);
    for (size_t i = 0; summary->outliers && i < summary->outlier_count; i++)
        explain(summary, &summary->outliers[i]);
}
