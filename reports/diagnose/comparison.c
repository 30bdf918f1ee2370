#include "diagnose/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/standstill.h"

typedef struct side {
    ht_trace *trace;
    ht_kernel_group *groups;
    size_t count;
    bool *matched;
} side;

static side list_side(ht_trace *trace, ht_arena *arena) {
    side listed = {.trace = trace};
    listed.groups = ht_kernel_groups(trace, arena, &listed.count);
    listed.matched = HT_NEW(arena, bool, listed.count);
    return listed;
}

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
                            .hung = analysis->hung,
                            .samples = !analysis->hung,
                            .cycles_per_ns = analysis->cycles_per_ns,
                            .tensor_busy_pct = analysis->tensor_busy_pct};
    one.median_ns = one.min_ns = one.max_ns = analysis->hung ? NAN : analysis->duration_ns;
    for (unsigned use = 0; use < HT_USE_MISSING && !analysis->verdict; use++)
        one.cycles[use] = NAN;
    one.cycles[HT_USE_BUSY] = analysis->tensor_busy_cycles;
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        one.cycles[analysis->findings[i].cause] = analysis->findings[i].lost_cycles;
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

ht_compared_kernel ht_compare_sides(ht_compared_side before, ht_compared_side after) {
    if (before.launch->untraced_count && after.launch->untraced_count && !before.hung &&
        !after.hung) {
        take_untraced_durations(&before);
        take_untraced_durations(&after);
    }
    return (ht_compared_kernel){before, after,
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
static bool describe(ht_compared_side *out, ht_trace *trace, const ht_kernel_group *group,
                     ht_error *error) {
    const ht_traced_launch *launch = ht_telling_launch(trace, group);
    ht_analysis *analysis = ht_analyse(trace, launch, error);
    if (!analysis)
        return false;
    *out = ht_side_of_launch(analysis, group->name);
    ht_analysis_free(analysis);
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

static bool pair_up(ht_comparison *comparison, side *before, size_t i, side *after, size_t j,
                    ht_error *error) {
    before->matched[i] = after->matched[j] = true;
    ht_compared_side first, second;
    if (!describe(&first, before->trace, &before->groups[i], error) ||
        !describe(&second, after->trace, &after->groups[j], error))
        return false;
    *HT_PUSH(&comparison->arena, comparison->kernels, comparison->kernel_count) =
        ht_compare_sides(first, second);
    return true;
}

// From the strictest way to match to the loosest. A short name survives a change of parameters.
typedef enum likeness {
    SAME_GRID,
    SAME_SYMBOL,
    SAME_SHORT_NAME,
    LIKENESS_COUNT
} likeness;

static bool are_alike(const ht_kernel_group *a, const ht_kernel_group *b, likeness how) {
    const ht_traced_launch *first = a->representative, *second = b->representative;
    if (how == SAME_SHORT_NAME)
        return !strcmp(a->name, b->name);
    return !strcmp(first->kernel->name, second->kernel->name) &&
           (how == SAME_SYMBOL ||
            !memcmp(first->launch.grid, second->launch.grid, sizeof first->launch.grid));
}

static bool match(ht_comparison *comparison, side *before, side *after, ht_error *error) {
    if (before->count == 1 && after->count == 1)
        return pair_up(comparison, before, 0, after, 0, error);
    for (likeness how = 0; how < LIKENESS_COUNT; how++)
        for (size_t i = 0; i < before->count; i++)
            for (size_t j = 0; j < after->count && !before->matched[i]; j++)
                if (!after->matched[j] && are_alike(&before->groups[i], &after->groups[j], how) &&
                    !pair_up(comparison, before, i, after, j, error))
                    return false;
    if (!before->count || !after->count)
        return HT_FAIL(error,
                       "the %s trace has no traced launch; `hopper-trace report` on it says why",
                       before->count ? "second" : "first");
    return comparison->kernel_count ||
           HT_FAIL(error, "the two traces have no kernel name in common; record each with -k so "
                          "that it holds one kernel, and those two are compared");
}

static const char **list_unmatched(const side *from, ht_arena *arena, size_t *count) {
    const char **names = NULL;
    for (size_t i = 0; i < from->count; i++)
        if (!from->matched[i])
            *HT_PUSH(arena, names, *count) = from->groups[i].name;
    return names;
}

static int longest_first(const void *left, const void *right) {
    const ht_compared_kernel *a = left, *b = right;
    if (!ht_compared_hang(a) != !ht_compared_hang(b))
        return ht_compared_hang(a) ? -1 : 1;
    double first = fmax(a->before.median_ns, 0), second = fmax(b->before.median_ns, 0);
    if (first != second)
        return first > second ? -1 : 1;
    return a->before.launch->id < b->before.launch->id ? -1 : 1;
}

ht_comparison *ht_compare(ht_trace *before_trace, ht_trace *after_trace, ht_error *error) {
    ht_comparison *comparison = ht_must(calloc(1, sizeof *comparison));
    ht_arena *arena = &comparison->arena;
    side before = list_side(before_trace, arena), after = list_side(after_trace, arena);
    if (!match(comparison, &before, &after, error)) {
        ht_comparison_free(comparison);
        return NULL;
    }
    qsort(comparison->kernels, comparison->kernel_count, sizeof *comparison->kernels,
          longest_first);
    comparison->only_before = list_unmatched(&before, arena, &comparison->only_before_count);
    comparison->only_after = list_unmatched(&after, arena, &comparison->only_after_count);
    return comparison;
}

void ht_comparison_free(ht_comparison *comparison) {
    if (comparison)
        ht_arena_free(&comparison->arena);
    free(comparison);
}
