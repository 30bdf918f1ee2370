#include "panels/program.h"

#include <math.h>
#include <string.h>

#include "timeline/briefs.h"

enum {
    MOST_LINES = 200
};

static const char *say_speedup(ht_voice voice, double speedup, bool estimated) {
    return isfinite(speedup)
               ? HT_WORDS(voice, "%s%.*f×", estimated ? "~" : "", speedup < 9.995 ? 2 : 0, speedup)
               : "";
}

static ht_kernel_line measured_line(ht_voice voice, const ht_summary_row *row) {
    return (ht_kernel_line){
        .name = row->name,
        .share = ht_voice_figure(voice, ht_format_percent(row->share_pct)),
        .calls = ht_voice_figure(voice, ht_format_brief((double)row->calls)),
        .time = ht_voice_figure(voice, ht_format_ns(row->mean_ns)),
        .shape = ht_voice_typeset(voice, row->problem),
        .from = row->from,
        .verdict = "…",
        .best = "",
        .worth = "",
        .story = "",
        .share_pct = fmax(row->share_pct, 0),
        .paint = HT_PAINT_COUNT,
        .launch = row->group ? row->group->representative : NULL,
    };
}

static void add_diagnosis(ht_voice voice, const ht_summary *summary, const ht_summary_row *row,
                          ht_kernel_line *line) {
    const ht_row_diagnosis *diagnosis = &row->diagnosis;
    line->verdict = diagnosis->label;
    line->has_verdict = diagnosis->verdict;
    line->alarm = diagnosis->alarm;
    line->best = say_speedup(voice, diagnosis->max_speedup, diagnosis->floor_is_estimated);
    line->worth = diagnosis->alarm ? say_speedup(voice, diagnosis->step_speedup, false) : "";
    if (diagnosis->use != HT_USE_MISSING)
        line->paint = ht_paint_of_use(diagnosis->use);
    else if (diagnosis->verdict)
        line->paint = row->class == HT_CLASS_COPY                      ? HT_PAINT_COPY
                      : !strcmp(diagnosis->verdict, "bandwidth_bound") ? HT_PAINT_FULL
                                                                       : HT_PAINT_KERNEL;
    const char *worth = ht_row_worth(summary, row, voice.arena);
    const char *origin = ht_origin_sentence(&row->origin, voice.arena);
    const char *figures = HT_WORDS(voice, "%s%s%s", ht_row_sentence(row, voice.arena),
                                   worth ? " " : "", worth ? worth : "");
    line->story = HT_WORDS(voice, "%s%s%s%s", ht_voice_typeset(voice, figures),
                           origin ? " From " : "", origin ? origin : "", origin ? "." : "");
}

static void add_lines(ht_voice voice, const ht_summary *summary, bool diagnosed,
                      ht_program_panel *panel) {
    size_t count = panel->line_count = HT_MIN(summary->row_count, (size_t)MOST_LINES);
    panel->lines = HT_NEW(voice.arena, ht_kernel_line, count);
    const char **names = HT_NEW(voice.arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = summary->rows[i].name;
    const char **briefs = ht_briefs_of(names, count, HT_BRIEF_WIDTH, voice.arena);
    for (size_t i = 0; i < count; i++) {
        const ht_summary_row *row = &summary->rows[i];
        panel->lines[i] = measured_line(voice, row);
        panel->lines[i].brief = briefs[i];
        if (!diagnosed)
            continue;
        add_diagnosis(voice, summary, row, &panel->lines[i]);
        if ((row == summary->lead && !summary->small_fixes) || row == summary->untraced_lead)
            panel->told[panel->told[0] != NULL] = &panel->lines[i];
    }
    if (count < summary->row_count)
        panel->remainder =
            HT_WORDS(voice, "%s smaller ones: `hopper-trace report --all` lists them.",
                     ht_format_count((double)(summary->row_count - count)).text);
}

static void add_note(ht_voice voice, ht_program_panel *panel, const char *label, const char *text) {
    if (text)
        *HT_PUSH(voice.arena, panel->notes, panel->note_count) =
            (ht_summary_note){.label = label, .text = text};
}

ht_program_panel ht_program_panel_of(ht_voice voice, const ht_summary *summary, bool diagnosed) {
    ht_program_panel panel = {
        .headline = diagnosed ? ht_voice_typeset(voice, summary->headline) : "Analysing…",
        .worth_title = isnan(summary->step_ns) ? "All if fixed" : "Step if fixed"};
    add_lines(voice, summary, diagnosed, &panel);
    if (diagnosed) {
        add_note(voice, &panel, "Fixes", summary->small_fixes);
        add_note(voice, &panel, "No verdict", summary->undiagnosed);
    }
    for (const ht_summary_note *note = summary->notes; note < summary->notes + summary->note_count;
         note++) {
        const char *text = ht_voice_typeset(voice, note->text);
        if (note->weight == HT_NOTE_LEADS)
            panel.advice = HT_WORDS(voice, "%s. %s", note->label, text);
        else
            add_note(voice, &panel, note->label, text);
    }
    for (size_t i = 0; diagnosed && i < summary->outlier_count; i++)
        add_note(voice, &panel, "Outlier", ht_voice_typeset(voice, summary->outliers[i].sentence));
    return panel;
}
