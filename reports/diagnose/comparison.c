#include "diagnose/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/kernel_groups.h"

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

// With no untraced launch to go by, the warm traced ones have to do.
static void take_durations(ht_compared_side *out, const ht_kernel_group *group,
                           const ht_analysis *analysis, bool untraced) {
    const ht_traced_launch *launch = group->representative;
    out->untraced = untraced;
    if (untraced) {
        out->median_ns = (double)launch->untraced_median_ns;
        out->min_ns = (double)launch->untraced_min_ns;
        out->max_ns = (double)launch->untraced_max_ns;
        out->samples = launch->untraced_count;
        return;
    }
    out->median_ns = out->min_ns = out->max_ns = analysis->duration_ns;
    out->samples = 1;
    for (size_t i = 0; i < group->launch_count; i++) {
        const ht_traced_launch *other = group->launches[i];
        if (other == launch || !other->duration_ns || other->launch.flags != launch->launch.flags)
            continue;
        out->min_ns = fmin(out->min_ns, (double)other->duration_ns);
        out->max_ns = fmax(out->max_ns, (double)other->duration_ns);
        out->samples++;
    }
}

static bool describe(ht_compared_side *out, ht_trace *trace, const ht_kernel_group *group,
                     bool untraced, ht_error *error) {
    ht_analysis *analysis = ht_analyse(trace, group->representative, error);
    if (!analysis)
        return false;
    out->launch = group->representative;
    out->name = group->name;
    out->verdict = analysis->verdict;
    out->cycles_per_ns = analysis->cycles_per_ns;
    out->tensor_busy_pct = analysis->tensor_busy_pct;
    for (unsigned use = 0; use < HT_USE_MISSING && !analysis->verdict; use++)
        out->cycles[use] = NAN;
    out->cycles[HT_USE_BUSY] = analysis->tensor_busy_cycles;
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        out->cycles[analysis->findings[i].cause] = analysis->findings[i].lost_cycles;
    take_durations(out, group, analysis, untraced);
    ht_analysis_free(analysis);
    return true;
}

static double spread_of(const ht_compared_side *one) {
    return fmax(ht_spread_ns(one->min_ns, one->median_ns, one->max_ns, one->samples), 0);
}

static bool pair_up(ht_comparison *comparison, side *before, size_t i, side *after, size_t j,
                    ht_error *error) {
    before->matched[i] = after->matched[j] = true;
    ht_compared_kernel *pair =
        HT_PUSH(&comparison->arena, comparison->kernels, comparison->kernel_count);
    bool untraced = before->groups[i].representative->untraced_count &&
                    after->groups[j].representative->untraced_count;
    if (!describe(&pair->before, before->trace, &before->groups[i], untraced, error) ||
        !describe(&pair->after, after->trace, &after->groups[j], untraced, error))
        return false;
    pair->change_pct = 100 * (pair->after.median_ns / pair->before.median_ns - 1);
    pair->within_noise = fabs(pair->after.median_ns - pair->before.median_ns) <=
                         spread_of(&pair->before) + spread_of(&pair->after);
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
