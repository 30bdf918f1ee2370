// The page's index: the palette, the run and its launches. page/types.js calls it a Report.
#include "render/html/html.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/names.h"
#include "panels/launch.h"
#include "panels/program.h"
#include "render/html/changes.h"
#include "render/html/faults.h"
#include "render/html/launch.h"
#include "render/html/pack.h"
#include "render/html/plan.h"
#include "timeline/briefs.h"
#include "timeline/views.h"

enum {
    MOST_PROGRAM_BARS = 120000,
    MOST_STEP_PARTS = 6,
};

static void put_colors(ht_json *json, const char *key, ht_color light, ht_color dark) {
    ht_color colors[] = {light, dark};
    ht_json_array(json, key);
    for (size_t i = 0; i < HT_COUNT(colors); i++) {
        char text[16];
        snprintf(text, sizeof text, "#%06x", colors[i]);
        ht_json_string(json, NULL, text);
    }
    ht_json_end(json);
}

static ht_json *open_index(ht_draft *index) {
    ht_json *json = ht_draft_open(index);
    ht_json_string(json, "version", HT_VERSION);
    ht_json_array(json, "paints");
    for (ht_paint paint = 0; paint < HT_PAINT_COUNT; paint++) {
        const ht_paint_style *style = &ht_paint_styles[paint];
        ht_color light = style->color[HT_THEME_LIGHT], dark = style->color[HT_THEME_DARK];
        ht_json_object(json, NULL);
        ht_json_string(json, "key", style->key);
        ht_json_string(json, "label", style->label);
        put_colors(json, "colors", light, dark);
        put_colors(json, "text", ht_color_for_text_on(light), ht_color_for_text_on(dark));
        ht_json_string(json, "certainty", ht_certainty_name(style->certainty));
        ht_json_bool(json, "cause", ht_paint_is_cause(paint));
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_array(json, "timings");
    for (ht_timing_kind timing = 0; timing < HT_TIMING_COUNT; timing++)
        ht_json_string(json, NULL, ht_timing_words[timing]);
    ht_json_end(json);
    ht_json_object(json, "inks");
    for (const ht_paint_style *ink = ht_ink_styles; ink < ht_ink_styles + HT_INK_COUNT; ink++)
        put_colors(json, ink->key, ink->color[HT_THEME_LIGHT], ink->color[HT_THEME_DARK]);
    ht_json_end(json);
    return json;
}

static void put_note(ht_json *json, const char *subject, const char *text, bool problem) {
    ht_json_object(json, NULL);
    ht_put_text(json, "subject", subject);
    ht_put_text(json, "text", text);
    ht_json_bool(json, "problem", problem);
    ht_json_end(json);
}

static void put_notes(ht_json *json, const ht_trace *trace, ht_arena *arena) {
    if (trace->damage)
        put_note(json, NULL, trace->damage, true);
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++)
        for (const ht_note *note = part->notes; note < part->notes + part->note_count; note++)
            put_note(json, note->subject ? ht_name_short(note->subject, arena) : NULL, note->text,
                     note->kind == HT_NOTE_PROBLEM || note->kind == HT_NOTE_GAP);
}

static void put_processes(ht_json *json, const ht_trace *trace, const char *side) {
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++) {
        ht_json_object(json, NULL);
        ht_json_uint(json, "pid", part->process.pid);
        ht_put_text(json, "host", part->process.host);
        ht_put_text(json, "command", part->process.command);
        ht_json_bool(json, "complete", part->complete);
        ht_json_string(json, "side", side);
        ht_json_end(json);
    }
}

// As a shell reads them from any directory, so that a command that names them can be pasted.
static void put_files(ht_json *json, const char *side, ht_page_source source, ht_voice voice) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+";
    ht_buffer words = {0};
    for (size_t i = 0; i < source.path_count; i++) {
        char *whole = realpath(source.paths[i], NULL);
        const char *path = whole ? whole : source.paths[i];
        const char *quote = path[strspn(path, plain)] ? "'" : "";
        ht_buffer_append(&words, " ", i > 0);
        ht_buffer_append(&words, quote, strlen(quote));
        for (const char *at = path; *at; at++)
            ht_buffer_append(&words, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
        ht_buffer_append(&words, quote, strlen(quote));
        free(whole);
    }
    ht_put_text(json, side,
                HT_WORDS(voice, "%.*s", (int)words.size, (const char *)ht_must(words.data)));
    ht_buffer_free(&words);
}

typedef struct page {
    ht_document document;
    ht_draft index;
    ht_json *json;
    ht_arena arena;
    ht_compared_side *analysed;
    size_t analysed_count;
    ht_summary *summary; // NULL in a diff
} page;

// A cell of the table of launches: what it reads, and what it is sorted by.
static void put_cell(ht_json *json, const char *key, const char *text, double value) {
    ht_json_object(json, key);
    ht_json_string(json, "text", text);
    ht_json_rounded(json, "value", value, 3);
    ht_json_end(json);
}

static void put_line(ht_json *json, const ht_traced_launch *launch, const ht_analysis *analysis) {
    ht_arena arena = {0};
    ht_voice voice = {&arena, false};
    ht_launch_line line = ht_launch_line_of(launch, analysis);
    const uint32_t *grid = launch->launch.grid;
    put_cell(json, "grid", ht_say_dimensions(voice, grid), (double)grid[0] * grid[1] * grid[2]);
    put_cell(json, "duration", ht_say_duration(voice, &line), line.duration_ns);
    put_cell(json, "untraced", ht_format_ns(line.untraced_ns).text, line.untraced_ns);
    put_cell(json, "overhead", ht_voice_change(voice, line.overhead_pct), line.overhead_pct);
    put_cell(json, "lost", ht_format_count((double)launch->lost_records).text,
             (double)launch->lost_records);
    put_cell(json, "busy", ht_format_percent(line.busy_pct).text, line.busy_pct);
    ht_json_bool(json, "hung", line.hung);
    ht_json_string(json, "verdict", line.verdict);
    ht_put_index(json, "paint", line.paint == HT_PAINT_COUNT ? HT_NONE : line.paint);
    ht_put_shares(json, "accounting",
                  analysis ? ht_accounting_of(voice, analysis) : (ht_shares){0});
    ht_arena_free(&arena);
}

static void put_launch(page *self, ht_trace *trace, const ht_faults *faults,
                       const ht_planned_launch *entry, const char *side) {
    const ht_traced_launch *launch = entry->launch;
    ht_json *json = self->json;
    ht_error error = {""};
    ht_analysis *analysis = !entry->room    ? NULL
                            : self->summary ? ht_summary_analyse(self->summary, launch, &error)
                                            : ht_analyse(trace, launch, &error);
    uint32_t block =
        analysis ? ht_pack_launch(&self->document, analysis, faults, entry->room, &error) : HT_NONE;
    ht_json_object(json, NULL);
    ht_json_string(json, "key", ht_launch_key(side, launch).text);
    ht_json_string(json, "stand_in", ht_launch_key(side, entry->stand_in).text);
    ht_json_string(json, "side", side);
    ht_json_uint(json, "id", launch->id);
    ht_put_text(json, "name", entry->name);
    ht_put_text(json, "brief", entry->brief);
    ht_json_uint(json, "pid", launch->part->process.pid);
    ht_json_uint(json, "stream", launch->launch.stream);
    ht_json_bool(json, "complete", launch->complete);
    put_line(json, launch, analysis);
    ht_put_index(json, "block", block);
    ht_put_text(json, "error", entry->room && block == HT_NONE ? error.message : NULL);
    ht_json_end(json);
    if (block != HT_NONE)
        *HT_PUSH(&self->arena, self->analysed, self->analysed_count) =
            ht_side_of_launch(analysis, entry->name);
    ht_analysis_free(analysis);
}

static void put_kernel_line(ht_json *json, const ht_kernel_line *line) {
    const char *const texts[][2] = {
        {"name", line->name},       {"brief", line->brief}, {"share", line->share},
        {"calls", line->calls},     {"time", line->time},   {"shape", line->shape},
        {"from", line->from},       {"best", line->best},   {"worth", line->worth},
        {"verdict", line->verdict}, {"story", line->story}};
    ht_json_object(json, NULL);
    for (size_t i = 0; i < HT_COUNT(texts); i++)
        ht_put_text(json, texts[i][0], texts[i][1]);
    ht_json_rounded(json, "share_pct", line->share_pct, 1);
    ht_json_bool(json, "has_verdict", line->has_verdict);
    ht_put_index(json, "paint", line->paint == HT_PAINT_COUNT ? HT_NONE : line->paint);
    ht_json_string(json, "launch", line->launch ? ht_launch_key("", line->launch).text : NULL);
    ht_json_end(json);
}

static void put_summary(page *self, const ht_summary *summary, bool comes_first) {
    ht_json *json = self->json;
    ht_program_panel panel = ht_program_panel_of((ht_voice){&self->arena, true}, summary, true);
    ht_json_object(json, "summary");
    ht_json_bool(json, "comes_first", comes_first);
    ht_put_text(json, "headline", panel.headline);
    ht_put_text(json, "advice", panel.advice);
    ht_json_string(json, "worth_title", panel.worth_title);
    ht_json_string(json, "remainder", panel.remainder);
    ht_json_array(json, "kernels");
    for (size_t i = 0; i < panel.line_count; i++)
        put_kernel_line(json, &panel.lines[i]);
    ht_json_end(json);
    ht_json_array(json, "told");
    for (size_t i = 0; i < HT_COUNT(panel.told); i++)
        if (panel.told[i])
            ht_json_int(json, NULL, panel.told[i] - panel.lines);
    ht_json_end(json);
    ht_json_array(json, "notes");
    for (size_t i = 0; i < panel.note_count; i++) {
        ht_json_array(json, NULL);
        ht_json_string(json, NULL, panel.notes[i].label);
        ht_put_text(json, NULL, panel.notes[i].text);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}

static void put_program(page *self, ht_timeline *program, int64_t focus) {
    if (program->opening_end > program->opening_begin)
        focus = program->opening_begin + (program->opening_end - program->opening_begin) / 2;
    ht_json_uint(self->json, "program",
                 ht_pack_timeline(&self->document, program, MOST_PROGRAM_BARS, focus));
}

static const char *title_of(const ht_trace *trace) {
    return trace->part_count && trace->parts[0].process.command ? trace->parts[0].process.command
                                                                : "Trace";
}

bool ht_html_write(FILE *out, ht_page_source source, const ht_traced_launch *only,
                   ht_error *error) {
    ht_trace *trace = source.trace;
    uint64_t origin_ns;
    ht_faults faults = {0};
    if (!ht_faults_find(&faults, trace, only, error)) {
        ht_faults_free(&faults);
        return false;
    }
    ht_summary *summary = ht_summarise(trace);
    ht_timeline *program = ht_timeline_of_program(trace, summary, &origin_ns);
    page self = {.document = ht_document_begin(out, title_of(trace)), .summary = summary};
    const ht_planned_launch *plan = ht_plan_page(summary, only, &faults, &self.arena);
    ht_json *json = self.json = open_index(&self.index);
    put_summary(&self, summary,
                !summary->is_one_kernel && !only && !(trace->launch_count && plan->has_fault));
    put_program(&self, program,
                trace->launch_count ? (int64_t)(plan->launch->start_ns - origin_ns) : 0);
    ht_json_array(json, "launches");
    for (size_t i = 0; i < trace->launch_count; i++)
        put_launch(&self, trace, &faults, &plan[i], "");
    ht_json_end(json);
    ht_put_all_pairs(json, &self.document, self.analysed, self.analysed_count);
    ht_json_array(json, "notes");
    put_notes(json, trace, &self.arena);
    ht_json_end(json);
    ht_json_array(json, "processes");
    put_processes(json, trace, "");
    ht_json_end(json);
    ht_json_object(json, "files");
    put_files(json, "", source, (ht_voice){&self.arena, false});
    ht_json_end(json);
    ht_json_array(json, "faults");
    ht_put_faults(json, &faults, "");
    ht_json_end(json);
    ht_json_null(json, "diff");
    ht_document_end(&self.document, &self.index);
    ht_summary_free(summary);
    ht_faults_free(&faults);
    ht_arena_free(&self.arena);
    return true;
}

static const char *const sides[] = {"before", "after"};

static void put_names(ht_json *json, const char *key, const char **names, size_t count) {
    ht_json_array(json, key);
    for (size_t i = 0; i < count; i++)
        ht_put_text(json, NULL, names[i]);
    ht_json_end(json);
}

static void put_step_change(ht_json *json, const ht_step_change *step, ht_voice voice) {
    if (!step) {
        ht_json_null(json, "step");
        return;
    }
    ht_json_object(json, "step");
    ht_json_string(json, "headline", ht_voice_typeset(voice, step->headline));
    const char **briefs = ht_briefs_of_parts(step, HT_BRIEF_WIDTH, voice.arena);
    ht_json_array(json, "parts");
    for (size_t i = 0; i < HT_MIN(step->part_count, (size_t)MOST_STEP_PARTS); i++) {
        double change = step->parts[i].ns[1] - step->parts[i].ns[0];
        ht_json_array(json, NULL);
        ht_put_text(json, NULL, step->parts[i].name);
        ht_put_text(json, NULL, briefs[i]);
        ht_json_string(
            json, NULL,
            HT_WORDS(voice, "%s%s", change < 0 ? "−" : "+", ht_format_ns(fabs(change)).text));
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}

static void put_comparison(ht_json *json, const ht_comparison *comparison, ht_voice voice) {
    ht_json_object(json, "diff");
    put_step_change(json, comparison->step, voice);
    ht_json_array(json, "pairs");
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        const ht_compared_kernel *pair = &comparison->kernels[i];
        ht_put_pair(json, pair, ht_launch_key(sides[0], pair->before.launch).text,
                    ht_launch_key(sides[1], pair->after.launch).text);
    }
    ht_json_end(json);
    put_names(json, "only_before", comparison->only_before, comparison->only_before_count);
    put_names(json, "only_after", comparison->only_after, comparison->only_after_count);
    ht_json_end(json);
}

// Before and after, for each pair in turn.
static ht_planned_launch *plan_diff(const ht_comparison *comparison, ht_arena *arena) {
    size_t count = 2 * comparison->kernel_count;
    ht_planned_launch *plan = HT_NEW(arena, ht_planned_launch, count + 1);
    const char **names = HT_NEW(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const ht_compared_kernel *kernel = &comparison->kernels[i / 2];
        const ht_compared_side *side = i % 2 ? &kernel->after : &kernel->before;
        names[i] = side->name;
        plan[i] = (ht_planned_launch){side->launch, side->launch, side->name, NULL, side->hung, 0};
    }
    const char **briefs = ht_briefs_of(names, count, HT_BRIEF_WIDTH, arena);
    for (size_t i = 0; i < count; i++)
        plan[i].brief = briefs[i];
    ht_plan_share_room(plan, count, 2);
    return plan;
}

void ht_html_write_diff(FILE *out, const ht_page_source sources[2],
                        const ht_comparison *comparison) {
    page self = {.document = ht_document_begin(out, "Diff")};
    size_t count = 2 * comparison->kernel_count;
    const ht_planned_launch *plan = plan_diff(comparison, &self.arena);
    ht_faults *faults = HT_NEW(&self.arena, ht_faults, count + 1);
    ht_json *json = self.json = open_index(&self.index);
    ht_json_array(json, "faults");
    for (size_t i = 0; i < count; i++)
        if (plan[i].has_fault &&
            ht_faults_find(&faults[i], sources[i % 2].trace, plan[i].launch, NULL))
            ht_put_faults(json, &faults[i], sides[i % 2]);
    ht_json_end(json);
    ht_json_array(json, "launches");
    for (size_t i = 0; i < count; i++) {
        put_launch(&self, sources[i % 2].trace, &faults[i], &plan[i], sides[i % 2]);
        ht_faults_free(&faults[i]);
    }
    ht_json_end(json);
    ht_json_array(json, "notes");
    for (size_t i = 0; i < HT_COUNT(sides); i++)
        put_notes(json, sources[i].trace, &self.arena);
    ht_json_end(json);
    ht_json_object(json, "files");
    for (size_t i = 0; i < HT_COUNT(sides); i++)
        put_files(json, sides[i], sources[i], (ht_voice){&self.arena, false});
    ht_json_end(json);
    ht_json_array(json, "processes");
    for (size_t i = 0; i < HT_COUNT(sides); i++)
        put_processes(json, sources[i].trace, sides[i]);
    ht_json_end(json);
    ht_json_null(json, "program");
    ht_json_null(json, "summary");
    ht_json_raw(json, "comparisons", "{}");
    put_comparison(json, comparison, (ht_voice){&self.arena, true});
    ht_document_end(&self.document, &self.index);
    ht_arena_free(&self.arena);
}
