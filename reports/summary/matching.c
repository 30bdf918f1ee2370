#include "summary/matching.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/names.h"
#include "summary/say.h"

typedef struct candidate {
    ht_compared_side side;
    ht_told_origin origin;
    const char *family; // its short name, which survives a change of parameters
    bool is_matched;
} candidate;

typedef struct candidates {
    candidate *items;
    size_t count;
} candidates;

static bool list_candidates(const ht_summary *summary, candidates *out, ht_arena *arena,
                            ht_error *error) {
    *out = (candidates){HT_NEW(arena, candidate, summary->group_count), summary->group_count};
    for (size_t i = 0; i < out->count; i++) {
        candidate *one = &out->items[i];
        if (!ht_side_of_group(&one->side, summary->trace, &summary->groups[i], error))
            return false;
        one->origin = ht_origin_of_launch(one->side.launch, arena);
        one->family = ht_name_short(one->side.launch->kernel->name, arena);
    }
    return true;
}

enum {
    SYMBOL = 1 << 0,
    FAMILY = 1 << 1,
    CONFIGURATION = 1 << 2,
    GRID = 1 << 3,
    IDENTITY = 1 << 4,
    PROBLEM = 1 << 5, // their tensors show it to be the same
    WORK = 1 << 6,    // nothing shows it to differ
    ALONE = 1 << 7,   // no other of the family is left on either side
};

// From the strictest way to match to the loosest.
static const unsigned WAYS[] = {
    SYMBOL | IDENTITY | WORK,
    SYMBOL | CONFIGURATION | PROBLEM,
    SYMBOL | CONFIGURATION | GRID | WORK,
    FAMILY | CONFIGURATION | PROBLEM,
    FAMILY | CONFIGURATION | WORK,
    FAMILY | PROBLEM,
    FAMILY | WORK,
    PROBLEM,
    FAMILY | ALONE,
};

static bool is_alone(const candidate *one, candidates all) {
    for (const candidate *other = all.items; other < all.items + all.count; other++)
        if (other != one && !other->is_matched && !strcmp(other->family, one->family))
            return false;
    return true;
}

static bool same_text(const char *a, const char *b) {
    return a && b ? !strcmp(a, b) : a == b;
}

static bool are_alike(const candidate *a, const candidate *b, unsigned way) {
    const ht_traced_launch *first = a->side.launch, *second = b->side.launch;
    return (!(way & SYMBOL) || same_text(first->kernel->name, second->kernel->name)) &&
           (!(way & FAMILY) || same_text(a->family, b->family)) &&
           (!(way & CONFIGURATION) ||
            same_text(a->origin.configuration, b->origin.configuration)) &&
           (!(way & GRID) ||
            !memcmp(first->launch.grid, second->launch.grid, sizeof first->launch.grid)) &&
           (!(way & IDENTITY) || (first->identity && first->identity == second->identity)) &&
           (!(way & PROBLEM) || ht_same_problem(&a->origin, &b->origin)) &&
           (!(way & WORK) || !ht_work_differs(&a->side, &b->side));
}

static void pair_up(ht_comparison *comparison, candidate *before, candidate *after) {
    before->is_matched = after->is_matched = true;
    *HT_PUSH(&comparison->arena, comparison->kernels, comparison->kernel_count) =
        ht_compare_sides(before->side, after->side);
}

static void match(ht_comparison *comparison, candidates before, candidates after) {
    if (before.count == 1 && after.count == 1)
        pair_up(comparison, before.items, after.items);
    for (const unsigned *way = WAYS; way < WAYS + HT_COUNT(WAYS); way++)
        for (candidate *a = before.items; a < before.items + before.count; a++)
            for (candidate *b = after.items; b < after.items + after.count && !a->is_matched; b++)
                if (!b->is_matched && are_alike(a, b, *way) &&
                    (!(*way & ALONE) || (is_alone(a, before) && is_alone(b, after))))
                    pair_up(comparison, a, b);
}

// A kernel that has other shapes too is named with its own.
static const char **list_unmatched(candidates all, ht_arena *arena, size_t *count) {
    const char **names = NULL;
    for (const candidate *one = all.items; one < all.items + all.count; one++) {
        size_t namesakes = 0;
        for (size_t i = 0; i < all.count && !one->is_matched; i++)
            namesakes += !strcmp(all.items[i].side.name, one->side.name);
        if (!one->is_matched)
            *HT_PUSH(arena, names, *count) =
                namesakes > 1 ? HT_SAY(arena, "%s at %s", one->side.name, one->origin.problem)
                              : one->side.name;
    }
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

static bool explain_no_match(candidates before, candidates after, ht_error *error) {
    if (!before.count || !after.count)
        return HT_FAIL(error,
                       "the %s trace has no traced launch; `hopper-trace report` on it says why",
                       before.count ? "second" : "first");
    return HT_FAIL(error, "the two traces have no kernel name in common at one shape; choose one "
                          "kernel of each with -k BEFORE -k AFTER, and those two are compared");
}

static bool compare(ht_comparison *comparison, bool steps_suffice, ht_error *error) {
    ht_arena *arena = &comparison->arena;
    candidates before, after;
    if (!list_candidates(comparison->summaries[0], &before, arena, error) ||
        !list_candidates(comparison->summaries[1], &after, arena, error))
        return false;
    match(comparison, before, after);
    if (comparison->kernels)
        qsort(comparison->kernels, comparison->kernel_count, sizeof *comparison->kernels,
              longest_first);
    comparison->only_before = list_unmatched(before, arena, &comparison->only_before_count);
    comparison->only_after = list_unmatched(after, arena, &comparison->only_after_count);
    comparison->step = ht_step_change_of(comparison->summaries[0], comparison->summaries[1], arena);
    return comparison->kernel_count || (comparison->step && steps_suffice) ||
           explain_no_match(before, after, error);
}

ht_comparison *ht_compare(ht_trace *before_trace, ht_trace *after_trace, bool steps_suffice,
                          ht_error *error) {
    ht_comparison *comparison = ht_must(calloc(1, sizeof *comparison));
    comparison->summaries[0] = ht_summary_measure(before_trace);
    comparison->summaries[1] = ht_summary_measure(after_trace);
    if (compare(comparison, steps_suffice, error))
        return comparison;
    ht_comparison_free(comparison);
    return NULL;
}

void ht_comparison_free(ht_comparison *comparison) {
    if (!comparison)
        return;
    ht_summary_free(comparison->summaries[0]);
    ht_summary_free(comparison->summaries[1]);
    ht_arena_free(&comparison->arena);
    free(comparison);
}
