#include "diagnose/kernel_groups.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/map.h"
#include "diagnose/analysis.h"
#include "format/names.h"

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_kinds(const ht_traced_launch *a, const ht_traced_launch *b) {
    int order = a->kernel == b->kernel ? 0 : strcmp(a->kernel->name, b->kernel->name);
    order = order ? order : compare_numbers(a->identity, b->identity);
    order = order ? order : compare_numbers(!a->shape, !b->shape);
    if (a->shape)
        return order;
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
    return (!launch->complete || !launch->event_count || flags & HT_LAUNCH_UNFINISHED) << 5 |
           !!(flags & HT_LAUNCH_JITTERED) << 4 | (launch->launch.detail == HT_DETAIL_OUTLINE) << 3 |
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

uint64_t ht_shape_key(const ht_part *part, const char *symbol, uint64_t shape) {
    const ht_shape *record = ht_part_shape(part, shape);
    uint64_t both[] = {ht_hash(symbol, strlen(symbol)), record ? record->identity : shape};
    return ht_hash(both, sizeof both) | 1;
}

// A kernel's only group, if its shapes are noise, has all of the kernel's launches.
static bool has_every_shape(const ht_kernel_group *groups, size_t count, size_t index) {
    const char *symbol = groups[index].representative->kernel->name;
    return !groups[index].representative->identity &&
           (!index || strcmp(groups[index - 1].representative->kernel->name, symbol) != 0) &&
           (index + 1 == count ||
            strcmp(groups[index + 1].representative->kernel->name, symbol) != 0);
}

// The groups are still in the order of their symbols.
static void claim_sums(const ht_trace *trace, ht_kernel_group *groups, size_t count,
                       ht_arena *arena) {
    ht_map owners = {0};
    for (size_t i = 0; i < count; i++) {
        const char *symbol = groups[i].representative->kernel->name;
        for (size_t j = 0; j < groups[i].launch_count; j++) {
            const ht_traced_launch *launch = groups[i].launches[j];
            ht_map_set(&owners, ht_shape_key(launch->part, symbol, launch->launch.shape), i);
        }
        if (has_every_shape(groups, count, i))
            ht_map_set(&owners, ht_shape_key(trace->parts, symbol, UINT64_MAX), i);
    }
    for (const ht_part *part = trace->parts; count && part < trace->parts + trace->part_count;
         part++) {
        for (size_t i = 0; i < part->sum_count; i++) {
            const ht_activity_sum *sum = &part->sums[i];
            const ht_map_value *owner =
                ht_map_get(&owners, ht_shape_key(part, sum->name, sum->shape));
            owner = owner ? owner : ht_map_get(&owners, ht_shape_key(part, sum->name, UINT64_MAX));
            if (!owner || sum->kind != HT_ACTIVITY_KERNEL)
                continue;
            ht_kernel_group *group = &groups[owner->number];
            *HT_PUSH(arena, group->sums, group->sum_count) = (ht_placed_sum){part, sum};
            group->program_ns += sum->ns;
        }
    }
    ht_map_clear(&owners);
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
    claim_sums(trace, groups, *count, arena);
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
