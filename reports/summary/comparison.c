#include "summary/comparison.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/standstill.h"
#include "summary/origin.h"
#include "summary/say.h"

// Another tile can cover this much more of a causal mask, or of a tensor's edge.
static const double SAME_MATH = 1.15;

// Only reading a launch's events tells whether its waits gave up, so that is left to one that took
// far longer than the representative.
const ht_traced_launch *ht_telling_launch(ht_trace *trace, const ht_kernel_group *group) {
    const ht_traced_launch *typical = group->representative, *longest = typical;
    for (size_t i = 0; i < group->launch_count; i++) {
        const ht_traced_launch *launch = group->launches[i];
        if (launch->launch.flags & HT_LAUNCH_STUCK)
            return launch;
        longest = launch->duration_ns > longest->duration_ns ? launch : longest;
    }
    if (longest->duration_ns - typical->duration_ns < HT_LEAST_STANDSTILL / 2) // at 2 GHz
        return typical;
    ht_analysis *analysis = ht_analyse(trace, longest, NULL);
    bool hung = analysis && analysis->hung;
    ht_analysis_free(analysis);
    return hung ? longest : typical;
}

const ht_traced_launch *ht_first_launch(ht_trace *trace) {
    for (size_t i = 0; i < trace->launch_count; i++)
        if (trace->launches[i].launch.flags & HT_LAUNCH_STUCK)
            return &trace->launches[i];
    ht_arena arena = {0};
    size_t count;
    const ht_traced_launch *launch =
        ht_telling_launch(trace, ht_kernel_groups(trace, &arena, &count));
    ht_arena_free(&arena);
    return launch;
}

ht_compared_side ht_side_of_launch(const ht_analysis *analysis, const char *name) {
    ht_compared_side one = {.launch = analysis->launch,
                            .name = name,
                            .verdict = analysis->verdict,
                            .verdict_label = analysis->verdict_label,
                            .flops = analysis->roofline.flops *
                                     (1 - fmax(analysis->padding_pct, 0) / 100),
                            .hung = analysis->hung,
                            .samples = !analysis->hung,
                            .cycles_per_ns = analysis->cycles_per_ns,
                            .tensor_busy_pct = analysis->tensor_busy_pct};
    snprintf(one.design, sizeof one.design, "%s", analysis->shape);
    one.median_ns = one.min_ns = one.max_ns = analysis->hung ? NAN : analysis->duration_ns;
    for (unsigned use = 0; use < HT_USE_MISSING && !analysis->verdict; use++)
        one.cycles[use] = NAN;
    one.cycles[HT_USE_BUSY] = analysis->tensor_busy_cycles;
    one.share_pct[HT_USE_BUSY] = analysis->busy_share_pct;
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        one.cycles[analysis->findings[i].cause] = analysis->findings[i].lost_cycles;
        one.share_pct[analysis->findings[i].cause] = analysis->findings[i].share_pct;
    }
    return one;
}

static void take_untraced_durations(ht_compared_side *one) {
    one->untraced = true;
    one->median_ns = (double)one->launch->untraced_median_ns;
    one->min_ns = (double)one->launch->untraced_min_ns;
    one->max_ns = (double)one->launch->untraced_max_ns;
    one->samples = one->launch->untraced_count;
}

static double spread_of(const ht_compared_side *one) {
    return fmax(ht_spread_ns(one->min_ns, one->median_ns, one->max_ns, one->samples), 0);
}

bool ht_work_differs(const ht_compared_side *a, const ht_compared_side *b) {
    ht_arena arena = {0};
    ht_told_origin first = ht_origin_of_launch(a->launch, &arena);
    ht_told_origin second = ht_origin_of_launch(b->launch, &arena);
    bool differs = !a->hung && !b->hung && !ht_same_problem(&first, &second) &&
                   ((first.product[0] && second.product[0]) || a->flops > SAME_MATH * b->flops ||
                    b->flops > SAME_MATH * a->flops);
    ht_arena_free(&arena);
    return differs;
}

const char *ht_compared_work(const ht_compared_kernel *pair, ht_arena *arena) {
    if (!pair->work_differs)
        return NULL;
    ht_told_origin before = ht_origin_of_launch(pair->before.launch, arena);
    ht_told_origin after = ht_origin_of_launch(pair->after.launch, arena);
    if (before.shape_count && after.shape_count && strcmp(before.problem, after.problem) != 0)
        return HT_SAY(arena, "%s against %s", before.problem, after.problem);
    return HT_SAY(arena, "%s against %s FLOP", ht_figure_count(pair->before.flops).text,
                  ht_figure_count(pair->after.flops).text);
}

ht_compared_kernel ht_compare_sides(ht_compared_side before, ht_compared_side after) {
    if (before.launch->untraced_count && after.launch->untraced_count && !before.hung &&
        !after.hung) {
        take_untraced_durations(&before);
        take_untraced_durations(&after);
    }
    return (ht_compared_kernel){before, after, .work_differs = ht_work_differs(&before, &after),
                                .change_pct = 100 * (after.median_ns / before.median_ns - 1),
                                .within_noise = fabs(after.median_ns - before.median_ns) <=
                                                spread_of(&before) + spread_of(&after)};
}

const char *ht_compared_hang(const ht_compared_kernel *pair) {
    if (pair->after.hung)
        return pair->before.hung ? "Both hung" : "After hung";
    return pair->before.hung ? "Before hung" : NULL;
}

static double change_of(const ht_compared_kernel *pair, unsigned use, bool in_ns) {
    return pair->after.cycles[use] / (in_ns ? pair->after.cycles_per_ns : 1) -
           pair->before.cycles[use] / (in_ns ? pair->before.cycles_per_ns : 1);
}

size_t ht_compared_uses(const ht_compared_kernel *pair, bool in_ns, unsigned uses[HT_USE_COUNT]) {
    size_t count = 0;
    for (unsigned use = 0; use < HT_USE_MISSING && pair->before.verdict && pair->after.verdict;
         use++) {
        if (!(pair->before.cycles[use] > 0 || pair->after.cycles[use] > 0))
            continue;
        size_t at = count++;
        for (; at && fabs(change_of(pair, uses[at - 1], in_ns)) < fabs(change_of(pair, use, in_ns));
             at--)
            uses[at] = uses[at - 1];
        uses[at] = use;
    }
    return count;
}

// With no untraced launch to go by, the warm traced ones have to do.
bool ht_side_of_group(ht_compared_side *out, ht_trace *trace, const ht_kernel_group *group,
                      ht_error *error) {
    const ht_traced_launch *launch = ht_telling_launch(trace, group);
    ht_analysis *analysis = ht_analyse(trace, launch, error);
    if (!analysis)
        return false;
    *out = ht_side_of_launch(analysis, group->name);
    ht_analysis_free(analysis);
    ht_trace_release(trace, launch);
    for (size_t i = 0; i < group->launch_count && !out->hung; i++) {
        const ht_traced_launch *other = group->launches[i];
        if (other == launch || !other->duration_ns || other->launch.flags != launch->launch.flags)
            continue;
        out->min_ns = fmin(out->min_ns, (double)other->duration_ns);
        out->max_ns = fmax(out->max_ns, (double)other->duration_ns);
        out->samples++;
    }
    return true;
}
