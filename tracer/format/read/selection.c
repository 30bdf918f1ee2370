#include "format/read/selection.h"

#include <stdlib.h>
#include <string.h>

#include "format/names.h"
#include "format/read/store.h"

static bool compile(const char *text, regex_t *pattern, ht_error *error) {
    int status = regcomp(pattern, text, REG_EXTENDED | REG_NOSUB);
    if (!status)
        return true;
    char cause[128];
    regerror(status, pattern, cause, sizeof cause);
    return HT_FAIL(error, "--kernel '%s' is not a regular expression: %s", text, cause);
}

bool ht_selection_check(ht_selection selection, ht_error *error) {
    regex_t pattern;
    if (selection.kernel && !compile(selection.kernel, &pattern, error))
        return false;
    if (selection.kernel)
        regfree(&pattern);
    return true;
}

ht_selection ht_trace_selection(const ht_trace *trace) {
    return trace->store->selection;
}

bool ht_trace_selects_kernel(const ht_trace *trace, const char *symbol) {
    const regex_t *pattern = &trace->store->kernel_pattern;
    if (!trace->store->selection.kernel || !regexec(pattern, symbol, 0, NULL, 0))
        return true;
    ht_arena arena = {0};
    bool matches = !regexec(pattern, ht_name_demangle(symbol, &arena), 0, NULL, 0);
    ht_arena_free(&arena);
    return matches;
}

static bool is_named(const ht_activity *range, const char *wanted) {
    size_t length = range->domain ? strlen(range->domain) : 0;
    return !strcmp(wanted, range->name) ||
           (range->domain && !strncmp(wanted, range->domain, length) && wanted[length] == '@' &&
            !strcmp(wanted + length + 1, range->name));
}

// Returns how many there are.
static size_t find_ranges(ht_trace *trace, ht_part *part, const char *wanted) {
    ht_stored_part *stored = ht_stored_part_of(trace, part);
    ht_activity *ranges = NULL;
    size_t count = 0;
    ht_buffer rows = {0};
    for (size_t i = 0; i < stored->extent_count; i++) {
        rows.size = 0;
        size_t read = ht_store_read_activities(trace, part, stored->extents[i].chunk, &rows);
        for (const ht_activity *row = (const ht_activity *)rows.data; read--; row++)
            if (row->kind == HT_ACTIVITY_RANGE && is_named(row, wanted))
                *HT_PUSH(&trace->store->arena, ranges, count) = *row;
    }
    ht_buffer_free(&rows);
    ht_activities_sort(ranges, count);
    part->selected_ranges = ranges;
    for (size_t i = 0; i < count; i++) {
        ht_activity *last =
            part->selected_range_count ? &ranges[part->selected_range_count - 1] : NULL;
        if (!last || ranges[i].start_ns >= last->end_ns) {
            ranges[part->selected_range_count++] = ranges[i];
            continue;
        }
        last->end_ns = HT_MAX(last->end_ns, ranges[i].end_ns);
        last->size_or_shape = HT_MAX(last->size_or_shape, ranges[i].size_or_shape);
    }
    stored->is_narrowed = true;
    ht_store_index_activities(trace, part, NULL);
    return count;
}

static bool has_selected_kernel(const ht_trace *trace) {
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++)
        for (const ht_activity_sum *sum = part->sums; sum < part->sums + part->sum_count; sum++)
            if (sum->kind == HT_ACTIVITY_KERNEL && ht_trace_selects_kernel(trace, sum->name))
                return true;
    return trace->launch_count;
}

static void drop_others(ht_trace *trace) {
    size_t kept = 0;
    for (size_t i = 0; i < trace->launch_count; i++) {
        const ht_traced_launch *launch = &trace->launches[i];
        ht_activity call = {.kind = HT_ACTIVITY_RANGE, .start_ns = launch->launch.host_ns};
        if (ht_store_is_selected(trace, launch->part, &call) &&
            ht_trace_selects_kernel(trace, launch->kernel->name))
            trace->launches[kept++] = *launch;
    }
    trace->launch_count = kept;
    for (ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++) {
        kept = 0;
        for (size_t i = 0; i < part->note_count; i++)
            if (!part->notes[i].subject || ht_trace_selects_kernel(trace, part->notes[i].subject))
                part->notes[kept++] = part->notes[i];
        part->note_count = kept;
    }
}

bool ht_trace_select(ht_trace *trace, ht_selection selection, ht_error *error) {
    if (!selection.kernel && !selection.nvtx)
        return true;
    if (selection.kernel && !compile(selection.kernel, &trace->store->kernel_pattern, error))
        return false;
    trace->store->selection = selection;
    size_t ranges = 0;
    for (size_t i = 0; selection.nvtx && i < trace->part_count; i++)
        ranges += find_ranges(trace, &trace->parts[i], selection.nvtx);
    if (selection.nvtx && !ranges)
        return HT_FAIL(error, "the trace has no NVTX range named '%s'; give a range's whole name",
                       selection.nvtx);
    drop_others(trace);
    if (has_selected_kernel(trace))
        return true;
    if (!selection.kernel)
        return HT_FAIL(error, "no kernel was launched in the NVTX range '%s'", selection.nvtx);
    return HT_FAIL(error, "no kernel%s matches '%s'; `hopper-trace report --all` lists them",
                   selection.nvtx ? " in that range" : "", selection.kernel);
}
