// Gathers the timeline's sums into rows.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "format/kin.h"
#include "format/read/selection.h"
#include "summary/parts.h"

enum {
    MOST_RARE_SHAPES = 8, // of one kernel, before they share a row
    STEPS_FOR_EACH_RARE_CALL = 4,
};
static const double RARE_SHARE = 0.01;

// A row while its figures are added up.
typedef struct tally {
    ht_summary_row row;
    uint64_t timed_calls, counted_calls, steps_with_it;
    double timed_ns, counted_ns, overlapped_ns;
    bool varies;
    double weight, largest_weight; // what its share is made of; the same of its largest shape
} tally;

typedef struct gatherer {
    ht_summary *summary;
    tally *tallies;
    size_t count;
    ht_map by_sum, by_key; // places in `tallies`
    uint64_t steps;
    ht_arena scratch;
} gatherer;

static tally *tally_of(gatherer *self, const ht_part *part, const char *symbol, uint64_t shape) {
    uint64_t key = ht_shape_key(part, symbol, shape);
    if (!ht_map_get(&self->by_key, key)) {
        ht_map_set(&self->by_key, key, self->count);
        HT_PUSH(&self->scratch, self->tallies, self->count)->row = (ht_summary_row){
            .symbol = symbol, .part = part, .shape = ht_part_shape(part, shape), .shape_count = 1};
    }
    return &self->tallies[ht_map_get(&self->by_key, key)->number];
}

static void add_groups(gatherer *self) {
    const ht_summary *summary = self->summary;
    for (size_t i = 0; i < summary->group_count; i++) {
        const ht_kernel_group *group = &summary->groups[i];
        const ht_traced_launch *launch = group->representative;
        for (size_t j = 0; j < group->sum_count; j++)
            ht_map_set(&self->by_sum, (uintptr_t)group->sums[j].sum, self->count);
        ht_map_set(&self->by_key,
                   ht_shape_key(launch->part, launch->kernel->name, launch->launch.shape),
                   self->count);
        HT_PUSH(&self->scratch, self->tallies, self->count)->row =
            (ht_summary_row){.symbol = launch->kernel->name,
                             .part = launch->part,
                             .shape = launch->shape,
                             .group = group,
                             .shape_count = 1,
                             .traced = group->launch_count};
    }
}

// A shape's record counts all its launches, also those that a sampled timeline has not.
static bool counts_by_records(const ht_part *part) {
    return part->process.timeline != HT_TIMELINE_FULL && !part->selected_range_count;
}

static void add_sum(gatherer *self, const ht_gpu_use *use, size_t index) {
    const ht_activity_sum *sum = &use->part->sums[index];
    const ht_counted_sum *counted = &use->sums[index];
    const ht_map_value *claimed = ht_map_get(&self->by_sum, (uintptr_t)sum);
    tally *to = claimed ? &self->tallies[claimed->number]
                        : tally_of(self, use->part, sum->name, sum->shape);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the maps hold only places that exist
    to->row.class = sum->kind != HT_ACTIVITY_KERNEL        ? HT_CLASS_COPY
                    : ht_sum_is_collective(use->part, sum) ? HT_CLASS_COLLECTIVE
                                                           : HT_CLASS_KERNEL;
    const ht_shape *shape = ht_part_shape(use->part, sum->shape);
    uint64_t calls =
        shape && counts_by_records(use->part) ? HT_MAX(shape->launches, sum->calls) : sum->calls;
    double total_ns = sum->ns * (double)calls / (double)sum->calls;
    to->row.calls += calls;
    to->row.total_ns += total_ns;
    to->row.total_is_estimated |= calls > sum->calls;
    to->row.bytes += sum->bytes;
    to->timed_calls += sum->calls;
    to->timed_ns += sum->ns;
    to->counted_calls += counted->calls;
    to->counted_ns += counted->ns;
    to->overlapped_ns += counted->overlapped_ns;
    to->steps_with_it += use->steps ? counted->steps : 0;
    to->weight += use->steps || !use->is_sampled ? counted->ns : total_ns;
    if (shape && shape->metric_count && !to->row.counted) {
        to->row.shape = to->row.counted = shape;
        to->row.part = use->part;
    }
}

static void add_records(gatherer *self, const ht_part *part) {
    ht_map timed = {0};
    for (size_t i = 0; i < part->sum_count; i++)
        if (part->sums[i].shape)
            ht_map_set(&timed, part->sums[i].shape, true);
    for (size_t i = 0; i < part->shape_count; i++) {
        const ht_shape *shape = &part->shapes[i];
        bool is_timed = ht_map_get(&timed, shape->id);
        if (!is_timed && (!shape->launches || ht_trace_selection(self->summary->trace).nvtx))
            continue;
        tally *to = tally_of(self, part, shape->name, shape->id);
        to->row.dropped += shape->dropped;
        to->row.calls += is_timed ? 0 : shape->launches;
    }
    ht_map_clear(&timed);
}

static bool is_rare(const gatherer *self, const tally *one, double all) {
    if (one->row.class == HT_CLASS_COLLECTIVE)
        return true;
    return self->steps
               ? one->steps_with_it && one->steps_with_it * STEPS_FOR_EACH_RARE_CALL < self->steps
               : one->weight < RARE_SHARE * all;
}

// The largest traced shape speaks for them all.
static void merge(tally *into, const tally *from) {
    bool speaks = !from->row.group != !into->row.group ? from->row.group != NULL
                                                       : from->weight > into->largest_weight;
    if (speaks) {
        into->row.group = from->row.group;
        into->row.shape = from->row.shape;
        into->row.counted = from->row.counted;
        into->row.part = from->row.part;
        into->largest_weight = from->weight;
    }
    into->row.calls += from->row.calls;
    into->row.traced += from->row.traced;
    into->row.dropped += from->row.dropped;
    into->row.total_ns += from->row.total_ns;
    into->row.total_is_estimated |= from->row.total_is_estimated;
    into->timed_calls += from->timed_calls;
    into->timed_ns += from->timed_ns;
    into->counted_calls += from->counted_calls;
    into->counted_ns += from->counted_ns;
    into->overlapped_ns += from->overlapped_ns;
    into->steps_with_it += from->steps_with_it;
    into->weight += from->weight;
}

static bool is_plain_kernel(const tally *one) {
    return one->row.class == HT_CLASS_KERNEL && one->row.shape && one->timed_calls &&
           !(one->row.shape->flags & (HT_SHAPE_HAS_PIPELINE | HT_SHAPE_MIXED)) && !one->row.group;
}

static bool do_same_work(const tally *a, const tally *b) {
    return ht_shapes_are_kin(a->row.shape, b->row.shape) &&
           ht_times_are_alike(a->timed_ns / (double)a->timed_calls,
                              b->timed_ns / (double)b->timed_calls);
}

static const ht_python_frame *innermost(const ht_launch_origin *origin, bool of_user) {
    for (uint32_t i = 0; i < origin->python_count; i++)
        if (origin->python[i].is_users || !of_user)
            return &origin->python[i];
    return NULL;
}

static bool is_same_line(const ht_python_frame *a, const ht_python_frame *b) {
    return a && b ? a->line == b->line && !strcmp(a->file, b->file) : a == b;
}

static bool are_from_one_line(const ht_launch_origin *a, const ht_launch_origin *b) {
    return is_same_line(innermost(a, false), innermost(b, false)) &&
           is_same_line(innermost(a, true), innermost(b, true));
}

// Plain kernels that do the same work share their counters, and a row if one line launches them.
static void join_kin(gatherer *self) {
    ht_map newest = {0}; // by kernel: the place of the last that was kept, plus one
    size_t *earlier = HT_NEW(&self->scratch, size_t, self->count), kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        tally one = self->tallies[i], *same = NULL;
        uint64_t key = ht_shape_key(one.row.part, one.row.symbol, 0);
        const ht_map_value *last = is_plain_kernel(&one) ? ht_map_get(&newest, key) : NULL;
        one.largest_weight = one.weight;
        for (size_t at = last ? last->number : 0; at; at = earlier[at - 1]) {
            tally *other = &self->tallies[at - 1];
            if (!do_same_work(&one, other))
                continue;
            one.row.counted = one.row.counted ? one.row.counted : other->row.counted;
            other->row.counted = other->row.counted ? other->row.counted : one.row.counted;
            if (are_from_one_line(&one.row.shape->origin, &other->row.shape->origin))
                same = other;
        }
        if (same) {
            same->varies |=
                memcmp(one.row.shape->grid, same->row.shape->grid, sizeof one.row.shape->grid) != 0;
            merge(same, &one);
            continue;
        }
        earlier[kept] = last ? last->number : 0;
        self->tallies[kept++] = one;
        if (is_plain_kernel(&one))
            ht_map_set(&newest, key, kept);
    }
    self->count = kept;
    ht_map_clear(&newest);
}

// Shapes that never repeat would hide a kernel that matters in many rows that do not.
static void fold_rare_shapes(gatherer *self, double all) {
    ht_map rare = {0}, folded = {0};
    uint64_t *keys = HT_NEW(&self->scratch, uint64_t, self->count);
    for (size_t i = 0; i < self->count; i++) {
        const tally *one = &self->tallies[i];
        if (!is_rare(self, one, all))
            continue;
        keys[i] = ht_shape_key(one->row.part, one->row.symbol, 0);
        const ht_map_value *known = ht_map_get(&rare, keys[i]);
        ht_map_set(&rare, keys[i], known ? known->number + 1 : 1);
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        tally one = self->tallies[i];
        one.largest_weight = one.weight;
        bool folds = keys[i] && (one.row.class == HT_CLASS_COLLECTIVE ||
                                 ht_map_get(&rare, keys[i])->number > MOST_RARE_SHAPES);
        const ht_map_value *first = folds ? ht_map_get(&folded, keys[i]) : NULL;
        if (first) {
            merge(&self->tallies[first->number], &one);
            self->tallies[first->number].row.shape_count++;
            continue;
        }
        if (folds)
            ht_map_set(&folded, keys[i], kept);
        self->tallies[kept++] = one;
    }
    self->count = kept;
    ht_map_clear(&rare);
    ht_map_clear(&folded);
}

static ht_summary_row finish_row(gatherer *self, const tally *one, double all) {
    ht_arena *arena = &self->summary->arena;
    ht_summary_row row = one->row;
    double steps = self->steps ? (double)self->steps : NAN;
    row.calls = HT_MAX(row.calls, row.traced);
    row.total_ns = one->timed_calls ? row.total_ns : NAN;
    row.mean_ns = one->counted_calls ? one->counted_ns / (double)one->counted_calls
                                     : one->timed_ns / (double)one->timed_calls;
    row.bytes = row.class == HT_CLASS_COPY ? row.bytes / (double)one->timed_calls : NAN;
    row.share_pct = one->timed_calls ? 100 * one->weight / all : NAN;
    row.step_calls = (double)one->counted_calls / steps;
    row.step_ns = one->counted_ns / steps;
    row.overlap_pct =
        row.class == HT_CLASS_COLLECTIVE ? 100 * one->overlapped_ns / one->counted_ns : NAN;
    if (row.shape)
        row.origin = ht_origin_of_shape(row.shape, arena);
    else if (row.group)
        row.origin = ht_origin_of_launch(row.group->representative, arena);
    row.problem = row.class == HT_CLASS_COLLECTIVE ? ""
                  : row.shape_count > 1
                      ? HT_SAY(arena, "%s shapes", ht_figure_count((double)row.shape_count).text)
                  : row.shape && row.shape->flags & HT_SHAPE_MIXED ? "other shapes"
                  : one->varies || (row.shape && row.shape->flags & HT_SHAPE_VARIES)
                      ? HT_SAY(arena, "~%s", row.origin.problem)
                  : row.origin.problem ? row.origin.problem
                                       : "";
    return row;
}

static int by_share(const void *left, const void *right) {
    const ht_summary_row *a = left, *b = right;
    double figures[][2] = {{a->share_pct, b->share_pct}, {a->total_ns, b->total_ns}};
    for (size_t i = 0; i < HT_COUNT(figures); i++) {
        double first = fmax(figures[i][0], -1), second = fmax(figures[i][1], -1);
        if (first != second)
            return first > second ? -1 : 1;
    }
    int order = strcmp(a->symbol, b->symbol);
    return order ? order : strcmp(a->problem, b->problem);
}

static void add_up_classes(gatherer *self, double all) {
    ht_summary *summary = self->summary;
    double collective = 0, counted = 0, overlapped = 0, timed = 0;
    for (size_t i = 0; i < self->count; i++) {
        const tally *one = &self->tallies[i];
        timed += one->row.class == HT_CLASS_COPY ? one->counted_ns : one->timed_ns;
        if (one->row.class != HT_CLASS_COLLECTIVE)
            continue;
        collective += one->weight;
        counted += one->counted_ns;
        overlapped += one->overlapped_ns;
    }
    summary->collective_pct = 100 * collective / all;
    summary->collective_overlap_pct = 100 * overlapped / counted;
    summary->left_out_pct = self->steps && !summary->is_sampled ? 100 * (1 - all / timed) : NAN;
}

void ht_rows_list(ht_summary *summary) {
    const ht_trace *trace = summary->trace;
    gatherer self = {.summary = summary};
    add_groups(&self);
    for (const ht_gpu_use *use = summary->gpus; use < summary->gpus + summary->gpu_count; use++) {
        self.steps += use->steps;
        for (size_t i = 0; i < use->part->sum_count; i++)
            if (use->part->sums[i].device == use->device)
                add_sum(&self, use, i);
    }
    for (size_t i = 0; i < trace->part_count; i++)
        add_records(&self, &trace->parts[i]);
    double all = 0;
    for (size_t i = 0; i < self.count; i++)
        all += self.tallies[i].weight;
    add_up_classes(&self, all);
    join_kin(&self);
    fold_rare_shapes(&self, all);

    summary->rows = HT_NEW(&summary->arena, ht_summary_row, self.count);
    for (size_t i = 0; i < self.count; i++) {
        const ht_summary_row *row = &self.tallies[i].row;
        if (row->class == HT_CLASS_COPY ? !ht_trace_selection(trace).kernel
                                        : ht_trace_selects_kernel(trace, row->symbol))
            summary->rows[summary->row_count++] = finish_row(&self, &self.tallies[i], all);
    }
    qsort(summary->rows, summary->row_count, sizeof *summary->rows, by_share);
    ht_map_clear(&self.by_sum);
    ht_map_clear(&self.by_key);
    ht_arena_free(&self.scratch);
}
