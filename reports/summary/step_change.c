#include "summary/step_change.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/map.h"
#include "format/read/selection.h"
#include "summary/say.h"
#include "summary/titles.h"

static void add_rows(ht_step_change *change, const ht_summary *summary, int side, ht_map *places,
                     ht_arena *arena) {
    for (size_t i = 0; i < summary->row_count; i++) {
        const ht_summary_row *row = &summary->rows[i];
        uint64_t key = ht_hash(row->symbol, strlen(row->symbol)) | 1;
        if (!(row->step_ns > 0))
            continue;
        if (!ht_map_get(places, key)) {
            ht_map_set(places, key, change->part_count);
            HT_PUSH(arena, change->parts, change->part_count)->name = row->symbol;
        }
        ht_step_part *part =
            (ht_step_part *)ht_must(change->parts) + ht_map_get(places, key)->number;
        part->ns[side] += row->step_ns;
        part->calls[side] += row->step_calls;
    }
}

static void shorten_names(ht_step_change *change, ht_arena *arena) {
    const char **symbols = HT_NEW(arena, const char *, change->part_count);
    const char **names = HT_NEW(arena, const char *, change->part_count);
    for (size_t i = 0; i < change->part_count; i++)
        symbols[i] = change->parts[i].name;
    ht_titles_of(symbols, change->part_count, arena, names);
    for (size_t i = 0; i < change->part_count; i++)
        change->parts[i].name = names[i];
}

static int by_change(const void *left, const void *right) {
    const ht_step_part *a = left, *b = right;
    double first = fabs(a->ns[1] - a->ns[0]), second = fabs(b->ns[1] - b->ns[0]);
    return first != second ? (first < second) - (first > second) : strcmp(a->name, b->name);
}

static bool has_own_step(const ht_summary *summary) {
    return summary->step_ns > 0 && !ht_trace_selection(summary->trace).kernel;
}

const ht_step_change *ht_step_change_of(const ht_summary *before, const ht_summary *after,
                                        ht_arena *arena) {
    if (!has_own_step(before) || !has_own_step(after) ||
        (before->is_one_kernel && after->is_one_kernel))
        return NULL;
    ht_step_change *change = HT_NEW(arena, ht_step_change, 1);
    ht_step_part idle = {"GPU idle", .calls = {NAN, NAN}};
    ht_map places = {0};
    for (int side = 0; side < 2; side++) {
        const ht_summary *summary = side ? after : before;
        change->step_ns[side] = summary->step_ns;
        change->busy_ns[side] = summary->step_ns * summary->busy_pct / 100;
        idle.ns[side] = change->step_ns[side] - change->busy_ns[side];
        add_rows(change, summary, side, &places, arena);
    }
    ht_map_clear(&places);
    shorten_names(change, arena);
    *HT_PUSH(arena, change->parts, change->part_count) = idle;
    qsort(change->parts, change->part_count, sizeof *change->parts, by_change);
    change->change_pct = 100 * (after->step_ns / before->step_ns - 1);
    change->within_noise = fabs(after->step_ns - before->step_ns) <=
                           before->gpu->step_spread_ns + after->gpu->step_spread_ns;
    change->headline =
        HT_SAY(arena, "A step took %s, and now takes %s: %+.1f%% (%.2fx)%s%s.",
               ht_figure_time(before->step_ns).text, ht_figure_time(after->step_ns).text,
               change->change_pct, before->step_ns / after->step_ns,
               change->within_noise ? ", within noise" : "",
               before->is_sampled || after->is_sampled ? ", from samples" : "");
    return change;
}
