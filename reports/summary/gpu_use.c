#include "summary/gpu_use.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "summary/median.h"
#include "summary/steps.h"

enum {
    SAMPLES = 6,
    SAMPLE_ACTIVITIES = HT_MOST_READ_ACTIVITIES / SAMPLES,
    FEWEST_TIMED_STEPS = 2,
    // A pause, as for a checkpoint, is this long, and this many steps; and one step in so many has
    // one.
    PAUSE_NS = 20000000,
    PAUSE_STEPS = 3,
    STEPS_FOR_EACH_PAUSE = 20,
};

// A step or, where there are none, the time from one launch to the next.
typedef struct piece {
    uint64_t start_ns, end_ns; // the end of its work
    double length_ns, busy_ns, waiting_ns;
    uint32_t launches;
    bool is_whole, is_traced, is_stalled;
} piece;

typedef struct account {
    piece *pieces;
    size_t count;
    ht_counted_sum *sums;
    size_t work_count; // of the excerpts that it has pieces of
} account;

typedef struct meter {
    ht_trace *trace;
    ht_gpu_use *use;
    bool *collective; // by sum
    account steps, launches, loop;
    ht_arena arena;
} meter;

bool ht_sum_is_collective(const ht_part *part, const ht_activity_sum *sum) {
    const ht_shape *shape = ht_part_shape(part, sum->shape);
    return shape && shape->library &&
           (strstr(shape->library, "nccl") || strstr(shape->library, "nvshmem"));
}

uint64_t ht_time_after_activities(const ht_part *part, uint64_t count) {
    for (size_t i = 0; i < part->batch_count; i++) {
        if (count < part->batches[i].count)
            return part->batches[i].start_ns;
        count -= part->batches[i].count;
    }
    return UINT64_MAX;
}

// In order and apart.
typedef struct periods {
    ht_period *items;
    size_t count;
} periods;

static void cover(periods *all, const ht_activity *work) {
    if (!all->count || work->start_ns > all->items[all->count - 1].end_ns)
        all->items[all->count++].start_ns = work->start_ns;
    all->items[all->count - 1].end_ns = HT_MAX(all->items[all->count - 1].end_ns, work->end_ns);
}

static double overlap_with(periods all, uint64_t start, uint64_t end) {
    size_t low = 0;
    for (size_t high = all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all.items[middle].end_ns <= start)
            low = middle + 1;
        else
            high = middle;
    }
    double total = 0;
    for (; low < all.count && all.items[low].start_ns < end; low++)
        total +=
            (double)(HT_MIN(all.items[low].end_ns, end) - HT_MAX(all.items[low].start_ns, start));
    return total;
}

typedef struct sorted_work {
    size_t *sums;         // of each of the excerpt's work
    periods busy, useful; // when anything ran, and anything but a collective
} sorted_work;

static sorted_work sort_work(const meter *self, const ht_excerpt *excerpt, ht_arena *arena) {
    const ht_part *part = self->use->part;
    sorted_work sorted = {HT_NEW(arena, size_t, excerpt->work_count),
                          {HT_NEW(arena, ht_period, excerpt->work_count), 0},
                          {HT_NEW(arena, ht_period, excerpt->work_count), 0}};
    for (size_t i = 0; i < excerpt->work_count; i++) {
        const ht_activity_sum *sum = ht_trace_sum_of(self->trace, part, excerpt->work[i]);
        sorted.sums[i] = sum ? (size_t)(sum - part->sums) : part->sum_count;
        cover(&sorted.busy, excerpt->work[i]);
        if (!self->collective[sorted.sums[i]])
            cover(&sorted.useful, excerpt->work[i]);
    }
    return sorted;
}

static void add_work(meter *self, account *to, const sorted_work *sorted, const ht_activity *work,
                     size_t place) {
    piece *own = &to->pieces[to->count - 1];
    ht_counted_sum *sum = &to->sums[place];
    double ns = (double)(work->end_ns - work->start_ns);
    sum->calls++;
    sum->ns += ns;
    sum->steps += sum->last_step != to->count;
    sum->last_step = to->count;
    if (self->collective[place]) {
        double beside = overlap_with(sorted->useful, work->start_ns, work->end_ns);
        sum->overlapped_ns += beside;
        own->waiting_ns += ns - beside;
    }
    own->launches += work->kind == HT_ACTIVITY_KERNEL;
    own->is_traced |= (work->flags & (HT_ACTIVITY_TRACED | HT_ACTIVITY_COUNTED)) != 0;
    own->end_ns = HT_MAX(own->end_ns, work->end_ns);
}

static void add_pieces(meter *self, account *to, const ht_excerpt *excerpt,
                       const sorted_work *sorted, ht_program_steps steps) {
    const ht_part *part = self->use->part;
    size_t next = 0;
    to->work_count += excerpt->work_count;
    for (const ht_program_step *step = steps.items; step < steps.items + steps.count; step++) {
        piece *own = HT_PUSH(&self->arena, to->pieces, to->count);
        *own = (piece){step->start_ns, step->start_ns, .is_whole = step->is_whole};
        for (; next < excerpt->work_count && excerpt->work[next]->start_ns < step->end_ns; next++)
            if (excerpt->work[next]->start_ns >= step->start_ns)
                add_work(self, to, sorted, excerpt->work[next], sorted->sums[next]);
        own->busy_ns = overlap_with(sorted->busy, step->start_ns, step->end_ns);
        double stalled =
            overlap_with((periods){part->stalls, part->stall_count}, step->start_ns, step->end_ns);
        own->length_ns = (double)(step->end_ns - step->start_ns) - stalled;
        own->is_stalled = stalled > 0;
        // A trace with no record of stalls has them before its traced launches, and after.
        if (!part->shape_count)
            own->is_stalled = own->is_traced || (next < excerpt->work_count &&
                                                 excerpt->work[next]->flags & HT_ACTIVITY_TRACED);
    }
}

static ht_program_steps each_launch(const ht_excerpt *excerpt, ht_arena *arena) {
    ht_program_steps steps = {HT_NEW(arena, ht_program_step, excerpt->work_count), .count = 0};
    uint64_t end_ns = 0;
    for (size_t i = 0; i < excerpt->work_count; i++) {
        const ht_activity *work = excerpt->work[i];
        if (work->kind != HT_ACTIVITY_KERNEL)
            continue;
        if (steps.count)
            steps.items[steps.count - 1].end_ns = work->start_ns;
        end_ns = HT_MAX(end_ns, HT_MAX(work->end_ns, work->start_ns + 1));
        steps.items[steps.count++] = (ht_program_step){work->start_ns, end_ns, true};
    }
    return steps;
}

// Of the selected ranges that began within the excerpt.
static ht_program_steps selected_steps(const ht_part *part, ht_excerpt excerpt, ht_arena *arena) {
    const ht_activity **selected = NULL;
    size_t count = 0;
    for (size_t i = 0; i < part->selected_range_count && excerpt.range_count; i++) {
        const ht_activity *range = &part->selected_ranges[i];
        if (range->start_ns >= excerpt.ranges[0]->start_ns &&
            range->start_ns <= excerpt.ranges[excerpt.range_count - 1]->start_ns)
            *HT_PUSH(arena, selected, count) = range;
    }
    excerpt.ranges = selected;
    excerpt.range_count = count;
    return ht_steps_of_ranges(&excerpt, arena);
}

static void measure_excerpt(meter *self, ht_excerpt excerpt) {
    const ht_part *part = self->use->part;
    ht_arena arena = {0};
    sorted_work sorted = sort_work(self, &excerpt, &arena);
    ht_program_steps steps = part->selected_range_count ? selected_steps(part, excerpt, &arena)
                                                        : ht_steps_find(&excerpt, &arena);
    if (steps.stand_for_program)
        self->use->range = steps.range;
    if (steps.count)
        add_pieces(self, steps.stand_for_program ? &self->steps : &self->loop, &excerpt, &sorted,
                   steps);
    add_pieces(self, &self->launches, &excerpt, &sorted, each_launch(&excerpt, &arena));
    ht_arena_free(&arena);
}

// A launch runs a little after the window in which it was made, but before the next.
static void measure_stretch(meter *self, uint64_t start_ns, uint64_t end_ns) {
    const ht_part *part = self->use->part;
    size_t count, next = 0, window = 0;
    ht_activity *all = ht_trace_excerpt(self->trace, part, start_ns, end_ns, &count);
    const ht_activity **work = ht_must(calloc(2 * count + 1, sizeof *work));
    while (next < count) {
        while (window < part->window_count && part->windows[window].start_ns <= all[next].start_ns)
            window++;
        uint64_t until = window < part->window_count ? part->windows[window].start_ns : UINT64_MAX;
        uint64_t timed_until = window ? part->windows[window - 1].end_ns : UINT64_MAX;
        ht_excerpt excerpt = {work, 0, work + count, 0, window || end_ns != UINT64_MAX};
        for (; next < count && all[next].start_ns <= until - (until != UINT64_MAX); next++) {
            const ht_activity *at = &all[next];
            if (at->start_ns < start_ns)
                continue;
            if (at->kind == HT_ACTIVITY_RANGE && at->start_ns < timed_until)
                excerpt.ranges[excerpt.range_count++] = at;
            else if (ht_activity_is_work(at) && at->device == self->use->device)
                excerpt.work[excerpt.work_count++] = at;
        }
        if (excerpt.work_count)
            measure_excerpt(self, excerpt);
    }
    free(work);
    free(all);
}

static double idle_of(const piece *one) {
    return fmax(one->length_ns - one->busy_ns, 0);
}

// The most idle time that a piece can have and not be a pause.
static double pause_threshold(const piece *pieces, size_t count, double *figures) {
    for (size_t i = 0; i < count; i++)
        figures[i] = pieces[i].length_ns;
    double usual = ht_median(figures, count);
    for (size_t i = 0; i < count; i++)
        figures[i] = idle_of(&pieces[i]);
    ht_median(figures, count);
    size_t most = (count + STEPS_FOR_EACH_PAUSE - 1) / STEPS_FOR_EACH_PAUSE;
    return fmax(fmax(PAUSE_STEPS * usual, PAUSE_NS), figures[count - HT_MIN(most + 1, count)]);
}

static void add_time(ht_gpu_use *use, const piece *one, double length_ns) {
    use->span_ns += fmax(length_ns, one->busy_ns);
    use->busy_ns += one->busy_ns;
    use->waiting_ns += fmin(one->waiting_ns, one->busy_ns);
}

static void time_launches(meter *self) {
    const account *all = &self->launches;
    if (!all->count)
        return;
    double longest =
        pause_threshold(all->pieces, all->count, HT_NEW(&self->arena, double, all->count));
    for (const piece *one = all->pieces; one < all->pieces + all->count; one++) {
        bool has_unknown_stall = one->is_stalled && !self->use->part->shape_count;
        add_time(self->use, one, idle_of(one) > longest || has_unknown_stall ? 0 : one->length_ns);
    }
}

static bool is_left_alone(const piece *step) {
    return step->is_whole && !step->is_traced && !step->is_stalled;
}

static int by_length(const void *left, const void *right) {
    const piece *a = left, *b = right;
    if (a->length_ns != b->length_ns)
        return a->length_ns < b->length_ns ? -1 : 1;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

// Leaves the steps to be timed at the front, the shortest first, and returns their number.
static size_t choose_steps(meter *self, account *from) {
    size_t alone = 0, whole = 0, kept = 0;
    for (const piece *step = from->pieces; step < from->pieces + from->count; step++) {
        alone += is_left_alone(step);
        whole += step->is_whole;
    }
    bool enough = alone && alone >= HT_MIN(whole, (size_t)FEWEST_TIMED_STEPS);
    self->use->is_disturbed = !enough;
    for (const piece *step = from->pieces; step < from->pieces + from->count; step++)
        if (enough ? is_left_alone(step) : step->is_whole || !whole)
            from->pieces[kept++] = *step;
    double longest = pause_threshold(from->pieces, kept, HT_NEW(&self->arena, double, kept));
    size_t count = 0;
    for (size_t i = 0; i < kept; i++)
        if (idle_of(&from->pieces[i]) <= longest)
            from->pieces[count++] = from->pieces[i];
    qsort(from->pieces, count, sizeof *from->pieces, by_length);
    const piece *median = &from->pieces[(count - 1) / 2];
    self->use->typical = (ht_period){.start_ns = median->start_ns, .end_ns = median->end_ns};
    self->use->typical_launches = median->launches;
    return count;
}

static void time_steps(meter *self) {
    ht_gpu_use *use = self->use;
    const piece *steps = self->steps.pieces;
    use->steps = self->steps.count;
    size_t count = use->timed_steps = choose_steps(self, &self->steps);
    for (size_t i = 0; i < count; i++)
        add_time(use, &steps[i], steps[i].length_ns);
    use->step_spread_ns = (steps[count - 1 - count / 4].length_ns - steps[count / 4].length_ns) / 2;
}

ht_gpu_use ht_gpu_use_measure(ht_trace *trace, const ht_part *part, uint32_t device,
                              ht_arena *arena) {
    bool is_long = part->activity_count > HT_MOST_READ_ACTIVITIES;
    ht_gpu_use use = {part, device, is_long || part->process.timeline != HT_TIMELINE_FULL,
                      .step_spread_ns = NAN};
    meter self = {trace, &use, .arena = {0}};
    // One more, for work whose sum is not known because the file has changed.
    size_t sums = part->sum_count + 1;
    self.collective = HT_NEW(&self.arena, bool, sums);
    for (size_t i = 0; i < part->sum_count; i++)
        self.collective[i] = ht_sum_is_collective(part, &part->sums[i]);
    self.steps.sums = HT_NEW(arena, ht_counted_sum, sums);
    self.launches.sums = HT_NEW(arena, ht_counted_sum, sums);
    self.loop.sums = HT_NEW(&self.arena, ht_counted_sum, sums);

    if (!is_long)
        measure_stretch(&self, 0, UINT64_MAX);
    for (uint64_t i = 1; is_long && i <= SAMPLES; i++) {
        uint64_t past = part->activity_count * i / SAMPLES;
        measure_stretch(&self, ht_time_after_activities(part, past - SAMPLE_ACTIVITIES),
                        ht_time_after_activities(part, past));
    }
    if (self.steps.count && 3 * self.steps.work_count >= self.launches.work_count) {
        use.sums = self.steps.sums;
        time_steps(&self);
    } else {
        use.sums = self.launches.sums;
        use.range = NULL;
        if (self.loop.count)
            choose_steps(&self, &self.loop);
        use.is_disturbed = false;
        time_launches(&self);
    }
    ht_arena_free(&self.arena);
    return use;
}
