#include "summary/steps.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "summary/median.h"
#include "summary/repeats.h"

enum {
    FEWEST_STEPS = 3,
    KERNELS_OF_A_MODEL = 5, // a benchmark's loop has fewer different ones
    LONE_KERNELS_TOGETHER = 8,
    MOST_FAMILIES_TRIED = 6,
    BACK_TO_BACK_NS = 20000,
};
static const double SOME = 0.25, NEARLY_ALL = 0.9;
static const double WARMING_UP = 1.5; // of the median step

static double length_of(const ht_activity *activity) {
    return (double)(activity->end_ns - activity->start_ns);
}

static double kernel_time(const ht_excerpt *excerpt, uint64_t start_ns, uint64_t end_ns) {
    double total = 0;
    for (size_t i = 0; i < excerpt->work_count; i++) {
        const ht_activity *work = excerpt->work[i];
        if (work->kind == HT_ACTIVITY_KERNEL && work->start_ns >= start_ns &&
            work->start_ns < end_ns)
            total += length_of(work);
    }
    return total;
}

static double time_in_steps(const ht_excerpt *excerpt, ht_program_steps steps) {
    return kernel_time(excerpt, steps.items->start_ns, steps.items[steps.count - 1].end_ns);
}

// The first step loads, compiles and allocates, and a few more may still be slow.
static ht_program_steps without_start_up(ht_program_steps steps, ht_arena *arena) {
    if (steps.count < FEWEST_STEPS)
        return steps;
    double *lengths = HT_NEW(arena, double, steps.count);
    for (size_t i = 0; i < steps.count; i++)
        lengths[i] = (double)(steps.items[i].end_ns - steps.items[i].start_ns);
    double longest = WARMING_UP * ht_median(lengths, steps.count);
    size_t first = 1;
    while (first < steps.count / 2 &&
           (double)(steps.items[first].end_ns - steps.items[first].start_ns) > longest)
        first++;
    steps.items += first;
    steps.count -= first;
    return steps;
}

static const ht_activity **busiest_stream(const ht_excerpt *excerpt, ht_arena *arena,
                                          size_t *count) {
    ht_map launches = {0};
    uint64_t busiest = 0, most = 0;
    for (size_t i = 0; i < excerpt->work_count; i++) {
        uint64_t key = (uint64_t)excerpt->work[i]->stream + 1;
        const ht_map_value *known = ht_map_get(&launches, key);
        uint64_t with =
            (known ? known->number : 0) + (excerpt->work[i]->kind == HT_ACTIVITY_KERNEL);
        ht_map_set(&launches, key, with);
        busiest = with > most ? key - 1 : busiest;
        most = HT_MAX(most, with);
    }
    ht_map_clear(&launches);
    const ht_activity **kernels = HT_NEW(arena, const ht_activity *, most);
    *count = 0;
    for (size_t i = 0; i < excerpt->work_count; i++)
        if (excerpt->work[i]->kind == HT_ACTIVITY_KERNEL && excerpt->work[i]->stream == busiest)
            kernels[(*count)++] = excerpt->work[i];
    return kernels;
}

static uint64_t label_of(const ht_activity *kernel, bool by_shape) {
    return (uintptr_t)kernel->name + (by_shape ? kernel->size_or_shape * 0x9e3779b97f4a7c15U : 0);
}

// Shapes tell more, as of layers that differ only in size, but they may change from step to step.
static ht_repeat repeat_among(const ht_activity **kernels, size_t count, ht_arena *arena) {
    uint64_t *labels = HT_NEW(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = label_of(kernels[i], false);
    ht_repeat by_name = ht_repeat_find(labels, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = label_of(kernels[i], true);
    ht_repeat by_shape = ht_repeat_find(labels, count);
    size_t length = by_shape.past - by_shape.first;
    return length >= FEWEST_STEPS * by_shape.period &&
                   (double)length >= NEARLY_ALL * (double)(by_name.past - by_name.first)
               ? by_shape
               : by_name;
}

static bool is_a_model(const ht_activity **step, size_t count) {
    const char *names[KERNELS_OF_A_MODEL];
    size_t different = 0;
    for (size_t i = 0; i < count && different < KERNELS_OF_A_MODEL; i++) {
        size_t known = 0;
        while (known < different && names[known] != step[i]->name)
            known++;
        if (known == different)
            names[different++] = step[i]->name;
    }
    return different == KERNELS_OF_A_MODEL;
}

// A step starts after the longest gap.
static size_t first_start(const ht_activity **kernels, ht_repeat run) {
    size_t start = run.past - run.period;
    for (size_t i = start; i < run.past; i++)
        if ((int64_t)(kernels[i]->start_ns - kernels[i - 1]->end_ns) >
            (int64_t)(kernels[start]->start_ns - kernels[start - 1]->end_ns))
            start = i;
    return run.first + (start - run.first) % run.period;
}

static ht_program_steps steps_of_sequence(const ht_excerpt *excerpt, ht_arena *arena) {
    ht_program_steps steps = {0};
    size_t count;
    const ht_activity **kernels = busiest_stream(excerpt, arena, &count);
    ht_repeat run = repeat_among(kernels, count, arena);
    if (!run.period || run.past - run.first < count / 3)
        return steps;
    size_t length = run.period > 1 ? run.period : LONE_KERNELS_TOGETHER;
    for (size_t start = first_start(kernels, run); start + length <= run.past; start += length) {
        bool is_whole = start + length < run.past;
        const ht_activity *last = kernels[start + length - 1];
        *HT_PUSH(arena, steps.items, steps.count) = (ht_program_step){
            kernels[start]->start_ns,
            is_whole ? kernels[start + length]->start_ns : HT_MAX(last->end_ns, last->start_ns + 1),
            is_whole};
    }
    steps.stand_for_program =
        run.period > 1 && steps.count >= FEWEST_STEPS &&
        (is_a_model(kernels + run.first, run.period) ||
         time_in_steps(excerpt, steps) >= NEARLY_ALL * kernel_time(excerpt, 0, UINT64_MAX));
    // The last may lack its part of other streams' work.
    steps.count -= steps.count > FEWEST_STEPS && !steps.items[steps.count - 1].is_whole;
    return steps;
}

static bool knows_its_launches(const ht_activity *range) {
    return range->size_or_shape;
}

// Ranges are the host's, and the GPU may run their work much later. So where the trace tells which
// launches a range made, its step is from the first of those to the last. Others make no step.
static ht_program_steps project(const ht_excerpt *excerpt, const ht_activity **ranges, size_t count,
                                ht_arena *arena) {
    ht_program_steps steps = {HT_NEW(arena, ht_program_step, count), .range = ranges[0]->name};
    bool by_launch = knows_its_launches(ranges[count - 1]);
    for (size_t i = 0; i < excerpt->work_count; i++) {
        const ht_activity *work = excerpt->work[i];
        size_t low = 0, high = count;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (by_launch ? ranges[middle]->correlation < work->correlation
                          : ranges[middle]->start_ns <= work->start_ns)
                low = middle + 1;
            else
                high = middle;
        }
        if (!low || (by_launch ? work->correlation > ranges[low - 1]->size_or_shape
                               : work->start_ns >= ranges[low - 1]->end_ns))
            continue;
        ht_program_step *step = &steps.items[low - 1];
        step->start_ns = step->end_ns ? step->start_ns : work->start_ns;
        step->end_ns = HT_MAX(step->end_ns, HT_MAX(work->end_ns, work->start_ns + 1));
    }
    for (size_t i = 0; i < count; i++) {
        ht_program_step *last = steps.count ? &steps.items[steps.count - 1] : NULL;
        if (!steps.items[i].end_ns || (last && steps.items[i].start_ns <= last->start_ns))
            continue;
        if (last)
            last->end_ns = HT_MIN(last->end_ns, steps.items[i].start_ns);
        steps.items[steps.count++] = steps.items[i];
    }
    steps.count -= excerpt->is_cut && steps.count;
    return steps;
}

ht_program_steps ht_steps_of_ranges(const ht_excerpt *excerpt, ht_arena *arena) {
    if (!excerpt->range_count)
        return (ht_program_steps){0};
    ht_program_steps steps = project(excerpt, excerpt->ranges, excerpt->range_count, arena);
    for (size_t i = 0; i < steps.count; i++)
        steps.items[i].is_whole = true;
    steps.stand_for_program = steps.count;
    return without_start_up(steps, arena);
}

// The ranges of one thread and depth whose names differ only in their digits.
typedef struct family {
    const ht_activity **ranges;
    size_t count;
    double ns;
    bool is_called_a_step;
} family;

static uint64_t family_key(const ht_activity *range) {
    uint64_t key = (uintptr_t)range->domain ^ (uint64_t)range->stream << 32 ^ range->depth;
    for (const char *at = range->name; *at; at++)
        key = isdigit((unsigned char)*at) ? key : (key ^ (unsigned char)*at) * 0x100000001b3U;
    return key | 1;
}

static int by_promise(const void *left, const void *right) {
    const family *a = left, *b = right;
    if ((a->count >= FEWEST_STEPS) != (b->count >= FEWEST_STEPS))
        return a->count >= FEWEST_STEPS ? -1 : 1;
    if (a->is_called_a_step != b->is_called_a_step)
        return a->is_called_a_step ? -1 : 1;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static family *list_families(const ht_excerpt *excerpt, ht_arena *arena, size_t *count) {
    family *families = NULL;
    ht_map places = {0};
    *count = 0;
    for (size_t i = 0; i < excerpt->range_count; i++) {
        const ht_activity *range = excerpt->ranges[i];
        uint64_t key = family_key(range);
        if (!ht_map_get(&places, key)) {
            ht_map_set(&places, key, *count);
            HT_PUSH(arena, families, *count)->is_called_a_step =
                strcasestr(range->name, "step") || strcasestr(range->name, "iter");
        }
        family *own = (family *)ht_must(families) + ht_map_get(&places, key)->number;
        *HT_PUSH(arena, own->ranges, own->count) = range;
        own->ns += length_of(range);
    }
    ht_map_clear(&places);
    if (families)
        qsort(families, *count, sizeof *families, by_promise);
    return families;
}

// Of the kernels' time after the first step, the share of those that run in most steps.
static double steady_share(const ht_excerpt *excerpt, ht_program_steps steps, bool by_shape,
                           ht_arena *arena) {
    struct presence {
        double ns;
        size_t steps, last_step; // the second from 1
    } *kernels = NULL;
    size_t count = 0, step = 0;
    ht_map places = {0};
    for (size_t i = 0; i < excerpt->work_count; i++) {
        const ht_activity *work = excerpt->work[i];
        while (step < steps.count && work->start_ns >= steps.items[step].start_ns)
            step++;
        if (work->kind != HT_ACTIVITY_KERNEL || !step ||
            work->start_ns >= steps.items[step - 1].end_ns)
            continue;
        uint64_t key = label_of(work, by_shape);
        if (!ht_map_get(&places, key)) {
            ht_map_set(&places, key, count);
            HT_PUSH(arena, kernels, count)->ns = 0;
        }
        struct presence *own =
            (struct presence *)ht_must(kernels) + ht_map_get(&places, key)->number;
        own->ns += step > 1 ? length_of(work) : 0;
        own->steps += own->last_step != step;
        own->last_step = step;
    }
    ht_map_clear(&places);
    double all = 0, steady = 0;
    for (size_t i = 0; i < count; i++) {
        all += kernels[i].ns;
        steady += 3 * kernels[i].steps > 2 * steps.count ? kernels[i].ns : 0;
    }
    return steady / all;
}

// Ranges that are not called steps may be a sweep over sizes or configurations.
static bool are_alike(const ht_excerpt *excerpt, ht_program_steps steps, const family *ranges,
                      ht_arena *arena) {
    return ranges->is_called_a_step ? steady_share(excerpt, steps, false, arena) >= SOME
                                    : steady_share(excerpt, steps, true, arena) >= NEARLY_ALL;
}

// The GPU was still at work more than a step after the last range had ended.
static bool host_ran_ahead(const ht_excerpt *excerpt, ht_program_steps steps) {
    uint64_t end = steps.items[steps.count - 1].end_ns, until = end;
    for (size_t i = 0; i < excerpt->work_count; i++)
        if (excerpt->work[i]->start_ns <= until + BACK_TO_BACK_NS)
            until = HT_MAX(until, excerpt->work[i]->end_ns);
    return until - end > (end - steps.items->start_ns) / steps.count;
}

static ht_program_steps steps_of_family(const ht_excerpt *excerpt, const family *ranges,
                                        ht_arena *arena) {
    ht_program_steps steps = project(excerpt, ranges->ranges, ranges->count, arena);
    if (steps.count < FEWEST_STEPS)
        return steps;
    // What the program does between two ranges is part of its step too.
    for (size_t i = 0; i + 1 < steps.count; i++)
        steps.items[i] =
            (ht_program_step){steps.items[i].start_ns, steps.items[i + 1].start_ns, true};
    double later = kernel_time(excerpt, steps.items[steps.count - 1].end_ns, UINT64_MAX);
    steps.stand_for_program =
        later < time_in_steps(excerpt, steps) && are_alike(excerpt, steps, ranges, arena) &&
        (excerpt->is_cut || knows_its_launches(ranges->ranges[ranges->count - 1]) ||
         !host_ran_ahead(excerpt, steps));
    return steps;
}

ht_program_steps ht_steps_find(const ht_excerpt *excerpt, ht_arena *arena) {
    ht_program_steps sequence = steps_of_sequence(excerpt, arena);
    size_t count;
    const family *families = list_families(excerpt, arena, &count);
    for (size_t i = 0; i < HT_MIN(count, (size_t)MOST_FAMILIES_TRIED); i++) {
        ht_program_steps marked = steps_of_family(excerpt, &families[i], arena);
        // Ranges that come several times in each round of the launches are a step's layers.
        bool are_layers = !families[i].is_called_a_step && sequence.stand_for_program &&
                          marked.count >= 2 * sequence.count;
        if (marked.stand_for_program && !are_layers)
            return without_start_up(marked, arena);
    }
    return without_start_up(sequence, arena);
}
