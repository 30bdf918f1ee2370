// Units work side by side, so lines overlap, and their own times add up to more than the whole. A
// line therefore gets what leaving it out would save: first the one that would save most, and then
// each of the others with those before it gone. Only a line's exposed part counts.
#include "lines/shares.h"

#include <math.h>
#include <stdlib.h>

#include "lines/fit.h"
#include "lines/knock_on.h"

enum {
    MOST_STRETCHES = 96,
    MOST_LINES = 64, // of a stretch; its last takes the rest
    BARE_LOOP = 12,  // instructions
};

static const double NEGLIGIBLE = 0.0005;
static const double NEARLY_ALL = 0.9;

typedef struct line {
    ht_frame frame;
    uint32_t index;
    double saving, weight;
} line;

typedef struct sharer {
    const ht_flow_graph *graph;
    ht_code_shares *shares;
    ht_frame *frames; // by work: its user's line, once it is known
    bool *has_frame;
    ht_fit fit;
    line lines[MOST_LINES];
    uint32_t line_count;
} sharer;

static const ht_work *work_of(const ht_flow_graph *graph, const ht_step *step) {
    return &graph->kernel->blocks[step->block].work[step->work - graph->first_work[step->block]];
}

static ht_frame frame_of(sharer *share, const ht_step *step) {
    if (!share->has_frame[step->work]) {
        const ht_work *work = work_of(share->graph, step);
        const ht_frame *frame =
            ht_user_frame(share->graph->kernel, work->frames, work->frame_count);
        // With no lines, each kind of work stands for one.
        share->frames[step->work] = frame ? *frame : (ht_frame){HT_NONE, work->kind};
        share->has_frame[step->work] = true;
    }
    return share->frames[step->work];
}

static void number_lines(sharer *share) {
    share->line_count = 0;
    for (uint32_t i = 0; i < share->fit.steps.count; i++) {
        ht_step *step = &share->fit.steps.items[i];
        ht_frame frame = frame_of(share, step);
        uint32_t at = 0;
        while (at < share->line_count && !ht_frames_same(&share->lines[at].frame, 1, &frame, 1))
            at++;
        if (at == share->line_count && at < MOST_LINES)
            share->lines[share->line_count++] = (line){.frame = frame, .index = at};
        step->line = step->goes_with = HT_MIN(at, MOST_LINES - 1U);
    }
}

// With its body gone, the compiler drops a loop's counting too.
static void tie_loops_to_bodies(const sharer *share) {
    const ht_block *blocks = share->graph->kernel->blocks;
    ht_step *end = share->fit.steps.items + share->fit.steps.count, *after;
    for (ht_step *first = share->fit.steps.items; first < end; first = after) {
        uint32_t counts[MOST_LINES] = {0}, body = first->line;
        for (after = first; after < end && blocks[after->block].loop == blocks[first->block].loop;
             after++)
            body = ++counts[after->line] > counts[body] ? after->line : body;
        if (first->in_loop && counts[body] >= NEARLY_ALL * (double)(after - first))
            for (ht_step *step = first; step < after; step++)
                step->goes_with = body;
    }
}

static int by_saving(const void *left, const void *right) {
    const line *a = left, *b = right;
    if (a->saving != b->saving)
        return a->saving > b->saving ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

// No more than `most` can be saved in all.
static void find_savings(sharer *share, double cycles, double most) {
    const ht_fit *fit = &share->fit;
    bool left_out[MOST_LINES] = {0};
    line order[MOST_LINES];
    for (uint32_t i = 0; i < share->line_count; i++) {
        left_out[i] = true;
        order[i] = (line){.index = i,
                          .saving = cycles - ht_steps_run(fit->steps, fit->pace, left_out, NULL)};
        left_out[i] = false;
    }
    qsort(order, share->line_count, sizeof *order, by_saving);
    double least = cycles - most;
    for (uint32_t i = 0; i < share->line_count; i++) {
        left_out[order[i].index] = true;
        double rest = fmax(ht_steps_run(fit->steps, fit->pace, left_out, NULL), least);
        share->lines[order[i].index].saving = HT_MAX(cycles - rest, 0.0);
        cycles = HT_MIN(cycles, rest);
    }
}

// The mean exposure of the parts that a step lasts through.
static double exposure_at(const ht_stretch *stretch, double begin, double end) {
    int first = (int)HT_MIN(begin * HT_STRETCH_PARTS, HT_STRETCH_PARTS - 1.0);
    int last = (int)HT_MIN(end * HT_STRETCH_PARTS, HT_STRETCH_PARTS - 1.0);
    double sum = 0;
    for (int part = first; part <= last; part++)
        sum += (double)stretch->exposed_in[part];
    return sum / (last - first + 1);
}

// Turns each step's weight into its part of the exposed cycles, in no unit. Returns their sum.
static double weigh_steps(sharer *share, const ht_stretch *stretch, ht_step_time *times) {
    ht_steps steps = share->fit.steps;
    double cycles = ht_steps_run(steps, share->fit.pace, NULL, times), sum = 0;
    // A producer need only be shorter by as much as it is late.
    double late = (double)stretch->exposed / HT_PARTS_OF_A_CYCLE / (double)stretch->cycles;
    find_savings(share, cycles, stretch->cause == HT_CAUSE_SLOW_PRODUCER ? late * cycles : cycles);
    for (uint32_t i = 0; i < steps.count; i++)
        share->lines[steps.items[i].line].weight += times[i].weight;
    for (uint32_t i = 0; i < steps.count; i++) {
        line *own = &share->lines[steps.items[i].line];
        ht_step_time *time = &times[i];
        time->weight *=
            own->saving / own->weight *
            exposure_at(stretch, time->issue / cycles, (time->issue + time->weight) / cycles);
        sum += time->weight;
    }
    return sum;
}

static bool is_spinning(const ht_flow_graph *graph, const ht_step *step) {
    ht_work_kind kind = work_of(graph, step)->kind;
    return step->in_loop && graph->kernel->blocks[step->block].instructions < BARE_LOOP &&
           kind == HT_WORK_INTEGER;
}

// The line that the stamps at the two ends have measured, or HT_NONE. Marks cannot part lines that
// the compiler has mixed, so a piece may also have a little of others, if none of that can be slow.
static uint32_t measured_line(const sharer *share, const ht_stretch *stretch,
                              const ht_step_time *times, double sum) {
    const ht_kernel *kernel = share->graph->kernel;
    if (!ht_is_mark(kernel, stretch->from) && !ht_is_mark(kernel, stretch->to))
        return share->line_count == 1 ? 0 : HT_NONE;
    const ht_steps *steps = &share->fit.steps;
    double weights[MOST_LINES] = {0};
    uint32_t most = 0;
    for (uint32_t i = 0; i < steps->count; i++) {
        uint32_t own = steps->items[i].line;
        weights[own] += times[i].weight;
        most = weights[own] > weights[most] ? own : most;
    }
    for (const ht_step *step = steps->items; step < steps->items + steps->count; step++)
        if (step->line != most && step->doubt)
            return HT_NONE;
    return weights[most] >= NEARLY_ALL * sum ? most : HT_NONE;
}

static void share_stretch(sharer *share, const ht_stretch *stretch, double part, ht_arena *arena) {
    const ht_fit *fit = &share->fit;
    ht_step_time *times = HT_NEW(arena, ht_step_time, fit->steps.count);
    number_lines(share);
    if (fit->steps.count)
        tie_loops_to_bodies(share);
    double sum = fit->steps.count ? weigh_steps(share, stretch, times) : 0;
    uint32_t measured = measured_line(share, stretch, times, sum);
    share->shares->unexplained += sum > 0 ? part * (1 - fit->explained) : part;
    for (uint32_t i = 0; sum > 0 && i < fit->steps.count; i++) {
        const ht_step *step = &fit->steps.items[i];
        ht_code_share *own = &share->shares->of_work[step->work];
        double cycles = part * fit->explained * times[i].weight / sum;
        own->all += cycles;
        own->measured += step->line == measured ? cycles : 0;
        if (fit->pace.doubt == HT_DOUBT_SHARED && step->doubt == HT_DOUBT_SHARED)
            own->conflicting += cycles;
        own->spinning += is_spinning(share->graph, step) ? cycles : 0;
    }
}

static int by_exposure(const void *left, const void *right) {
    const ht_stretch *a = *(const ht_stretch *const *)left, *b = *(const ht_stretch *const *)right;
    if (a->exposed != b->exposed)
        return a->exposed > b->exposed ? -1 : 1;
    return a->key < b->key ? -1 : 1;
}

ht_code_shares ht_code_shares_of(const ht_flow_graph *graph, const ht_exposure *exposure,
                                 ht_cause cause, ht_evidence evidence, ht_arena *arena) {
    uint32_t work_count = graph->first_work[graph->kernel->block_count], count = 0;
    ht_code_shares shares = {HT_NEW(arena, ht_code_share, work_count),
                             HT_NEW(arena, double, graph->kernel->site_count), 0};
    sharer share = {graph, &shares, HT_NEW(arena, ht_frame, work_count),
                    .has_frame = HT_NEW(arena, bool, work_count)};
    const ht_stretch **stretches = HT_NEW(arena, const ht_stretch *, exposure->count);
    double total = (double)exposure->totals[cause];
    for (uint32_t i = 0; i < exposure->count; i++) {
        const ht_stretch *stretch = &exposure->stretches[i];
        if (stretch->cause == cause && stretch->is_span)
            shares.of_span[stretch->to] = (double)stretch->exposed / total;
        else if (stretch->cause == cause && (double)stretch->exposed > NEGLIGIBLE * total)
            stretches[count++] = stretch;
    }
    qsort(stretches, count, sizeof(const ht_stretch *), by_exposure);
    for (uint32_t i = 0; i < HT_MIN(count, (uint32_t)MOST_STRETCHES); i++) {
        ht_arena scratch = {0};
        share.fit = ht_fit_stretch(graph, stretches[i], evidence.banks_conflict, &scratch);
        share_stretch(&share, stretches[i], (double)stretches[i]->exposed / total, &scratch);
        ht_arena_free(&scratch);
    }
    if (evidence.banks_conflict)
        ht_share_queueing(graph, &shares);
    ht_share_slower_sms(graph, &shares, evidence.slower_share);
    return shares;
}
