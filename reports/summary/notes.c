// The summary's sentences on the whole program.
#include <math.h>

#include "format/read/selection.h"
#include "summary/parts.h"

#define TIME(ns) ht_figure_time(ns).text
#define COUNT(value) ht_figure_count((double)(value)).text

static const double EVEN_RANKS_PCT = 2, WORTH_A_WORD_PCT = 1;

static const char *percent(ht_arena *arena, double pct) {
    return HT_SAY(arena, "%.*f%%", pct < 9.95, pct);
}

const char *ht_headline_of(ht_summary *summary) {
    ht_arena *arena = &summary->arena;
    if (!summary->gpu)
        return "No kernel was timed.";
    ht_selection selection = ht_trace_selection(summary->trace);
    const char *diagnosed = selection.kernel || isnan(summary->diagnosed_pct)
                                ? ""
                                : HT_SAY(arena, ", and %.0f%% of that has a verdict",
                                         floor(summary->diagnosed_pct + 1e-6));
    const char *busy = percent(arena, summary->busy_pct),
               *about = summary->is_sampled ? "about " : "";
    if (isnan(summary->step_ns))
        return HT_SAY(arena, "The GPU is busy for %s of %s%s%s.", busy,
                      summary->is_sampled ? "a sample of " : "", TIME(summary->span_ns), diagnosed);
    return HT_SAY(arena, "%s takes %s%s. The GPU is busy for %s%s of it%s.",
                  selection.nvtx ? "The range" : "A step", about, TIME(summary->step_ns),
                  summary->is_host_bound ? "only " : "", busy, diagnosed);
}

static ht_summary_note *add_note(ht_summary *summary, const char *label, const char *text) {
    ht_summary_note *note = HT_PUSH(&summary->arena, summary->notes, summary->note_count);
    *note = (ht_summary_note){label, text, HT_NOTE_PLAIN};
    return note;
}

static bool uses_graphs(const ht_part *part) {
    for (size_t i = 0; i < part->batch_count; i++)
        if (part->batches[i].kind == HT_ACTIVITY_GRAPH)
            return true;
    return false;
}

static void note_host(ht_summary *summary) {
    const ht_gpu_use *use = summary->gpu;
    if (!summary->is_host_bound || !use->steps)
        return;
    double launches = (double)use->typical_launches;
    ht_summary_note *note = add_note(
        summary, "Host-bound",
        HT_SAY(&summary->arena,
               "The GPU has %s of work a step, in %s launch%s, and waits for the host for the "
               "rest. %s",
               TIME(use->busy_ns / (double)use->timed_steps), COUNT(launches),
               launches == 1 ? "" : "es",
               uses_graphs(use->part) || launches < 10
                   ? "Look for synchronisation and host work between the launches."
                   : "Capture the step in a CUDA graph, fuse its kernels, or use a larger batch."));
    note->weight = HT_NOTE_LEADS;
}

static void note_ranks(ht_summary *summary) {
    const ht_slowest_rank *slowest = &summary->slowest;
    ht_arena *arena = &summary->arena;
    if (!slowest->use)
        return;
    if (!(slowest->excess_pct >= EVEN_RANKS_PCT)) {
        add_note(summary, "Slowest",
                 HT_SAY(arena, "%s, by under %.0f%%.", slowest->name, EVEN_RANKS_PCT));
        return;
    }
    add_note(summary, "Slowest",
             HT_SAY(arena, "%s, by %s%s (%.0f%%); %s.", slowest->name, TIME(slowest->excess_ns),
                    slowest->by_step ? " a step" : "", slowest->excess_pct,
                    slowest->kernel ? HT_SAY(arena, "%s takes %s longer there", slowest->kernel,
                                             TIME(slowest->kernel_excess_ns))
                                    : "no one kernel accounts for that"));
}

static void note_collectives(ht_summary *summary) {
    if (summary->collective_pct > 0 && isfinite(summary->collective_overlap_pct))
        add_note(summary, "Collectives",
                 HT_SAY(&summary->arena,
                        "%s of the GPU's work; %.0f%% of that is hidden behind other work.",
                        percent(&summary->arena, summary->collective_pct),
                        summary->collective_overlap_pct));
}

static void note_basis(ht_summary *summary) {
    const ht_gpu_use *use = summary->gpu;
    ht_arena *arena = &summary->arena;
    const char *stalls = summary->stall_ns > 0
                             ? HT_SAY(arena, "%s of the tracer's stalls", TIME(summary->stall_ns))
                             : NULL;
    if (!use->steps) {
        if (stalls)
            add_note(summary, "Left out", HT_SAY(arena, "%s.", stalls));
        return;
    }
    const char *rest = summary->left_out_pct >= WORTH_A_WORD_PCT
                           ? HT_SAY(arena, "start-up and other work (%.0f%% of the run's GPU time)",
                                    summary->left_out_pct)
                           : "start-up";
    add_note(summary, "Steps",
             HT_SAY(arena, "%s%s, %s.%s Left out: %s%s%s.", COUNT(use->steps),
                    use->is_sampled ? " in the samples" : "",
                    use->range ? HT_SAY(arena, "from NVTX ranges such as \"%s\"", use->range)
                               : "from the order of the launches",
                    use->is_disturbed
                        ? " The tracer touched nearly all, so a plain run may be faster."
                        : "",
                    rest, stalls ? ", and " : "", stalls ? stalls : ""));
}

static void note_sampling(ht_summary *summary) {
    const ht_part *part = summary->gpu->part;
    if (part->process.timeline != HT_TIMELINE_FULL)
        add_note(summary, "Sampled",
                 HT_SAY(&summary->arena,
                        "Times and shares are estimates, from launches in %s window%s.",
                        COUNT(part->window_count), ht_plural((double)part->window_count)));
    else if (summary->is_sampled)
        add_note(summary, "Sampled",
                 HT_SAY(&summary->arena, "%s from about %s of the timeline's %s items.",
                        summary->gpu->steps ? "The step and the shares are" : "Busy time is",
                        COUNT(HT_MOST_READ_ACTIVITIES), COUNT(part->activity_count)));
}

static void note_dropped(ht_summary *summary) {
    uint64_t dropped = 0, traced = 0;
    double missed_pct = 0; // of the rows that it left with no traced launch
    const ht_summary_row *most = NULL;
    for (size_t i = 0; i < summary->row_count; i++) {
        const ht_summary_row *row = &summary->rows[i];
        dropped += row->dropped;
        traced += row->traced;
        missed_pct += row->dropped && !row->traced ? row->share_pct : 0;
        most = row->dropped > (most ? most->dropped : 0) ? row : most;
    }
    const char *why = most && most->shape ? most->shape->not_traced : NULL;
    if (!dropped)
        return;
    ht_summary_note *note = add_note(
        summary, "Dropped",
        HT_SAY(&summary->arena, "%s of the %s launches chosen for tracing ran untraced%s%s.",
               COUNT(dropped), COUNT(dropped + traced), why ? ", as when " : "", why ? why : ""));
    if (!isnan(summary->step_ns) && missed_pct < WORTH_A_WORD_PCT &&
        !ht_trace_selection(summary->trace).kernel)
        note->weight = HT_NOTE_MINOR;
}

static bool may_matter(const ht_row_diagnosis *diagnosis) {
    return diagnosis->alarm && !(diagnosis->best_step_speedup < 1 + WORTH_A_WORD_PCT / 100);
}

const char *ht_small_fixes(ht_summary *summary) {
    const ht_summary_row *lead = summary->lead;
    if (!lead || !lead->diagnosis.alarm || isnan(summary->step_ns) ||
        ht_trace_selection(summary->trace).kernel)
        return NULL;
    for (size_t i = 0; i < summary->row_count; i++)
        if (summary->rows[i].group && may_matter(&summary->rows[i].diagnosis))
            return NULL;
    return HT_SAY(
        &summary->arena,
        "No traced kernel's fix is worth %.0f%% of the step. Launch %u's comes nearest (%s).",
        WORTH_A_WORD_PCT, lead->group->representative->id, lead->diagnosis.label);
}

void ht_notes_write(ht_summary *summary) {
    if (summary->gpu) {
        note_host(summary);
        note_ranks(summary);
        note_collectives(summary);
        note_basis(summary);
        note_sampling(summary);
    }
    note_dropped(summary);
}
