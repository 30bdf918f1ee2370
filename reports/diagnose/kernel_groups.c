#include "diagnose/kernel_groups.h"

#include <stdlib.h>
#include <string.h>

#include "diagnose/analysis.h"
#include "format/names.h"

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_kinds(const ht_traced_launch *a, const ht_traced_launch *b) {
    int order = a->kernel == b->kernel ? 0 : strcmp(a->kernel->name, b->kernel->name);
    for (int axis = 0; !order && axis < 3; axis++) {
        order = compare_numbers(a->launch.grid[axis], b->launch.grid[axis]);
        order = order ? order : compare_numbers(a->launch.block[axis], b->launch.block[axis]);
    }
    return order ? order
                 : compare_numbers(a->launch.dynamic_shared_bytes, b->launch.dynamic_shared_bytes);
}

bool ht_launches_alike(const ht_traced_launch *a, const ht_traced_launch *b) {
    return !compare_kinds(a, b);
}

static int by_kind(const void *left, const void *right) {
    const ht_traced_launch *a = *(const ht_traced_launch *const *)left;
    const ht_traced_launch *b = *(const ht_traced_launch *const *)right;
    int order = compare_kinds(a, b);
    return order ? order : compare_numbers(a->id, b->id);
}

// Lower is better.
static unsigned flaws(const ht_traced_launch *launch) {
    uint32_t flags = launch->launch.flags;
    return (!launch->complete || !launch->event_count || flags & HT_LAUNCH_UNFINISHED) << 3 |
           !!(flags & HT_LAUNCH_COLD) << 2 | !!launch->lost_records << 1 |
           !!(flags & HT_LAUNCH_COUNTED);
}

static int by_merit(const void *left, const void *right) {
    const ht_traced_launch *a = *(const ht_traced_launch *const *)left;
    const ht_traced_launch *b = *(const ht_traced_launch *const *)right;
    int order = compare_numbers(flaws(a), flaws(b));
    order = order ? order : compare_numbers(a->duration_ns, b->duration_ns);
    return order ? order : compare_numbers(a->id, b->id);
}

static const ht_traced_launch *pick(const ht_traced_launch *const *alike, size_t count) {
    const ht_traced_launch **ranked = ht_must(malloc(count * sizeof *ranked));
    memcpy(ranked, alike, count * sizeof *ranked);
    qsort(ranked, count, sizeof *ranked, by_merit);
    size_t best = 1;
    while (best < count && flaws(ranked[best]) == flaws(ranked[0]))
        best++;
    const ht_traced_launch *median = ranked[(best - 1) / 2];
    free(ranked);
    return median;
}

const ht_traced_launch *ht_representative_launch(const ht_trace *trace,
                                                 const ht_traced_launch *launch) {
    ht_arena arena = {0};
    const ht_traced_launch **alike = NULL;
    size_t count = 0;
    *HT_PUSH(&arena, alike, count) = launch;
    for (size_t i = 0; i < trace->launch_count; i++)
        if (&trace->launches[i] != launch && !compare_kinds(&trace->launches[i], launch))
            *HT_PUSH(&arena, alike, count) = &trace->launches[i];
    launch = pick(alike, count);
    ht_arena_free(&arena);
    return launch;
}

static int name_against_group(const void *name, const void *group) {
    return strcmp(name, ((const ht_kernel_group *)group)->launches[0]->kernel->name);
}

// The groups are still in the order of their symbols. A part whose timeline is damaged adds
// nothing.
static void add_program_time(ht_trace *trace, ht_kernel_group *groups, size_t count) {
    for (size_t part = 0; part < trace->part_count; part++) {
        const ht_activity *activities;
        size_t activity_count;
        if (!ht_trace_activities(trace, &trace->parts[part], &activities, &activity_count, NULL))
            continue;
        for (const ht_activity *at = activities; at < activities + activity_count; at++) {
            ht_kernel_group *group =
                at->kind == HT_ACTIVITY_KERNEL && at->name
                    ? bsearch(at->name, groups, count, sizeof *groups, name_against_group)
                    : NULL;
            while (group && group > groups && !name_against_group(at->name, group - 1))
                group--;
            for (; group && group < groups + count && !name_against_group(at->name, group);
                 group++) {
                group->program_launches++;
                group->program_ns += (double)(at->end_ns - at->start_ns);
            }
        }
    }
}

static int by_importance(const void *left, const void *right) {
    const ht_kernel_group *a = left, *b = right;
    if (a->program_ns != b->program_ns)
        return a->program_ns > b->program_ns ? -1 : 1;
    int order = compare_numbers(b->representative->duration_ns, a->representative->duration_ns);
    return order ? order : compare_numbers(a->representative->id, b->representative->id);
}

ht_kernel_group *ht_kernel_groups(ht_trace *trace, ht_arena *arena, size_t *count) {
    const ht_traced_launch **sorted = HT_NEW(arena, const ht_traced_launch *, trace->launch_count);
    for (size_t i = 0; i < trace->launch_count; i++)
        sorted[i] = &trace->launches[i];
    qsort(sorted, trace->launch_count, sizeof *sorted, by_kind);
    ht_kernel_group *groups = HT_NEW(arena, ht_kernel_group, trace->launch_count);
    const char **symbols = HT_NEW(arena, const char *, trace->launch_count);
    const char **names = HT_NEW(arena, const char *, trace->launch_count);
    *count = 0;
    for (size_t i = 0; i < trace->launch_count; i++) {
        if (!i || compare_kinds(sorted[i - 1], sorted[i])) {
            symbols[*count] = sorted[i]->kernel->name;
            groups[(*count)++].launches = &sorted[i];
        }
        groups[*count - 1].launch_count++;
    }
    ht_names_short(symbols, *count, arena, names);
    for (size_t i = 0; i < *count; i++) {
        groups[i].name = names[i];
        groups[i].representative = pick(groups[i].launches, groups[i].launch_count);
    }
    add_program_time(trace, groups, *count);
    qsort(groups, *count, sizeof *groups, by_importance);
    return groups;
}

static int by_content(const void *left, const void *right) {
    const ht_note *a = *(const ht_note *const *)left, *b = *(const ht_note *const *)right;
    int order = compare_numbers(a->kind, b->kind);
    order = order ? order : strcmp(a->subject ? a->subject : "", b->subject ? b->subject : "");
    return order ? order : strcmp(a->text, b->text);
}

static const ht_note **list_notes(const ht_trace *trace, bool untraced, ht_arena *arena,
                                  size_t *count) {
    const ht_note **notes = NULL;
    size_t all = 0;
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++)
        for (size_t i = 0; i < part->note_count; i++)
            if (part->notes[i].text && (part->notes[i].kind == HT_NOTE_UNTRACED) == untraced)
                *HT_PUSH(arena, notes, all) = &part->notes[i];
    if (all)
        qsort(notes, all, sizeof *notes, by_content);
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (!i || by_content(&notes[*count - 1], &notes[i]))
            notes[(*count)++] = notes[i];
    return notes;
}

ht_untraced *ht_untraced_kernels(const ht_trace *trace, ht_arena *arena, size_t *count) {
    const ht_note **notes = list_notes(trace, true, arena, count);
    ht_untraced *kernels = HT_NEW(arena, ht_untraced, *count);
    for (size_t i = 0; i < *count; i++) {
        const char *symbol = notes[i]->subject ? notes[i]->subject : "";
        kernels[i] = (ht_untraced){symbol, ht_name_short(symbol, arena), notes[i]->text};
    }
    return kernels;
}

const ht_note **ht_distinct_notes(const ht_trace *trace, ht_arena *arena, size_t *count) {
    return list_notes(trace, false, arena, count);
}
