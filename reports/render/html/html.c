// The page's index: the palette, the run and its launches. page/types.js calls it a Report.
#include "render/html/html.h"

#include <math.h>

#include "format/names.h"
#include "render/html/faults.h"
#include "render/html/launch.h"
#include "render/html/pack.h"
#include "render/html/plan.h"
#include "timeline/views.h"

enum {
    MOST_PROGRAM_BARS = 120000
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
    static const char *const certainties[] = {
        [HT_MEASURED] = "measured", [HT_INFERRED] = "inferred", [HT_MISSING] = "missing"};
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
        ht_json_string(json, "certainty", certainties[style->certainty]);
        ht_json_bool(json, "cause", ht_paint_is_cause(paint));
        ht_json_end(json);
    }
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

static void put_processes(ht_json *json, const ht_trace *trace) {
    ht_json_array(json, "processes");
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++) {
        ht_json_object(json, NULL);
        ht_json_uint(json, "pid", part->process.pid);
        ht_put_text(json, "host", part->process.host);
        ht_put_text(json, "command", part->process.command);
        ht_json_bool(json, "complete", part->complete);
        ht_json_end(json);
    }
    ht_json_end(json);
}

// `side` tells the two traces of a diff apart, and is otherwise empty.
static void put_key(ht_json *json, const char *key, const char *side,
                    const ht_traced_launch *launch) {
    char text[32];
    snprintf(text, sizeof text, "%s%u", side, launch->id);
    ht_json_string(json, key, text);
}

static void put_dimensions(ht_json *json, const char *key, const uint32_t sizes[3]) {
    ht_json_array(json, key);
    for (int i = 0; i < 3; i++)
        ht_json_uint(json, NULL, sizes[i]);
    ht_json_end(json);
}

static double ns_or_nan(uint64_t ns) {
    return ns ? (double)ns : NAN;
}

static void put_accounting(ht_json *json, const ht_analysis *analysis) {
    ht_json_array(json, "accounting");
    if (analysis) {
        ht_put_share(json, HT_PAINT_BUSY, analysis->tensor_busy_pct);
        for (uint32_t i = 0; i < analysis->finding_count; i++)
            ht_put_share(json, ht_paint_of_use(analysis->findings[i].cause),
                         analysis->findings[i].lost_pct);
    }
    ht_json_end(json);
}

static void put_launch(ht_json *json, ht_document *document, ht_trace *trace,
                       const ht_faults *faults, const ht_planned_launch *entry, const char *side) {
    const ht_traced_launch *launch = entry->launch;
    ht_error error = {""};
    ht_analysis *analysis = entry->room ? ht_analyse(trace, launch, &error) : NULL;
    uint32_t block =
        analysis ? ht_pack_launch(document, analysis, faults, entry->room, &error) : HT_NONE;
    double traced = ns_or_nan(launch->duration_ns),
           untraced = ns_or_nan(launch->untraced_median_ns);
    ht_json_object(json, NULL);
    put_key(json, "key", side, launch);
    put_key(json, "stand_in", side, entry->stand_in);
    ht_json_uint(json, "id", launch->id);
    ht_put_text(json, "name", entry->name);
    ht_json_uint(json, "pid", launch->part->process.pid);
    ht_put_text(json, "device", launch->device->name);
    ht_json_uint(json, "stream", launch->launch.stream);
    put_dimensions(json, "grid", launch->launch.grid);
    put_dimensions(json, "threads", launch->launch.block);
    put_dimensions(json, "cluster", launch->launch.cluster);
    ht_json_bool(json, "complete", launch->complete);
    ht_json_bool(json, "hung", launch->launch.flags & HT_LAUNCH_STUCK);
    ht_json_uint(json, "lost_records", launch->lost_records);
    ht_json_rounded(json, "duration_ns", analysis ? analysis->duration_ns : traced, 0);
    ht_json_rounded(json, "untraced_ns", untraced, 0);
    ht_json_uint(json, "untraced_count", launch->untraced_count);
    ht_json_uint(json, "untraced_min_ns", launch->untraced_min_ns);
    ht_json_uint(json, "untraced_max_ns", launch->untraced_max_ns);
    ht_json_rounded(json, "overhead_pct",
                    analysis ? analysis->overhead_pct : 100 * (traced / untraced - 1), 3);
    ht_json_rounded(json, "busy_pct", analysis ? analysis->tensor_busy_pct : NAN, 3);
    put_accounting(json, analysis);
    ht_json_string(json, "verdict", analysis ? analysis->verdict : NULL);
    ht_put_index(json, "block", block);
    ht_put_text(json, "error", entry->room && block == HT_NONE ? error.message : NULL);
    ht_json_end(json);
    if (analysis)
        ht_analysis_free(analysis);
}

static const char *title_of(const ht_trace *trace) {
    return trace->part_count && trace->parts[0].process.command ? trace->parts[0].process.command
                                                                : "Trace";
}

bool ht_html_write(FILE *out, ht_trace *trace, const ht_traced_launch *only, ht_error *error) {
    uint64_t origin_ns;
    ht_faults faults = {0};
    ht_timeline *program = ht_faults_find(&faults, trace, only, error)
                               ? ht_timeline_of_program(trace, &origin_ns, error)
                               : NULL;
    if (!program) {
        ht_faults_free(&faults);
        return false;
    }
    ht_arena arena = {0};
    const ht_planned_launch *plan = ht_plan_page(trace, only, &faults, &arena);
    ht_document document = ht_document_begin(out, title_of(trace));
    ht_draft index;
    ht_json *json = open_index(&index);
    int64_t focus = trace->launch_count ? (int64_t)(plan->launch->start_ns - origin_ns) : 0;
    ht_json_uint(json, "program", ht_pack_timeline(&document, program, MOST_PROGRAM_BARS, focus));
    ht_json_array(json, "launches");
    for (size_t i = 0; i < trace->launch_count; i++)
        put_launch(json, &document, trace, &faults, &plan[i], "");
    ht_json_end(json);
    ht_json_array(json, "notes");
    put_notes(json, trace, &arena);
    ht_json_end(json);
    put_processes(json, trace);
    ht_put_faults(json, &faults);
    ht_json_null(json, "diff");
    ht_document_end(&document, &index);
    ht_faults_free(&faults);
    ht_arena_free(&arena);
    return true;
}

static void put_side(ht_json *json, const char *name, const ht_compared_side *side) {
    ht_json_object(json, name);
    put_key(json, "launch", name, side->launch);
    ht_json_number(json, "median_ns", side->median_ns);
    ht_json_uint(json, "samples", side->samples);
    ht_json_bool(json, "untraced", side->untraced);
    ht_json_number(json, "cycles_per_ns", side->cycles_per_ns);
    ht_put_uses(json, "cycles", side->cycles);
    ht_json_end(json);
}

static void put_names(ht_json *json, const char *key, const char **names, size_t count) {
    ht_json_array(json, key);
    for (size_t i = 0; i < count; i++)
        ht_put_text(json, NULL, names[i]);
    ht_json_end(json);
}

static void put_comparison(ht_json *json, const ht_comparison *comparison) {
    ht_json_object(json, "diff");
    ht_json_array(json, "pairs");
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        const ht_compared_kernel *kernel = &comparison->kernels[i];
        ht_json_object(json, NULL);
        put_side(json, "before", &kernel->before);
        put_side(json, "after", &kernel->after);
        ht_json_number(json, "change_pct", kernel->change_pct);
        ht_json_bool(json, "within_noise", kernel->within_noise);
        ht_json_end(json);
    }
    ht_json_end(json);
    put_names(json, "only_before", comparison->only_before, comparison->only_before_count);
    put_names(json, "only_after", comparison->only_after, comparison->only_after_count);
    ht_json_end(json);
}

void ht_html_write_diff(FILE *out, ht_trace *before, ht_trace *after,
                        const ht_comparison *comparison) {
    ht_arena arena = {0};
    const ht_faults no_faults = {0};
    size_t count = 2 * comparison->kernel_count;
    ht_planned_launch *plan = HT_NEW(&arena, ht_planned_launch, count + 1);
    for (size_t i = 0; i < count; i++) {
        const ht_compared_kernel *kernel = &comparison->kernels[i / 2];
        const ht_compared_side *side = i % 2 ? &kernel->after : &kernel->before;
        plan[i] = (ht_planned_launch){
            .launch = side->launch, .stand_in = side->launch, .name = side->name};
    }
    ht_plan_share_room(plan, count, 2);

    ht_document document = ht_document_begin(out, "Diff");
    ht_draft index;
    ht_json *json = open_index(&index);
    ht_json_null(json, "program");
    ht_json_array(json, "launches");
    for (size_t i = 0; i < count; i++)
        put_launch(json, &document, i % 2 ? after : before, &no_faults, &plan[i],
                   i % 2 ? "after" : "before");
    ht_json_end(json);
    ht_json_array(json, "notes");
    put_notes(json, before, &arena);
    put_notes(json, after, &arena);
    ht_json_end(json);
    ht_json_raw(json, "processes", "[]");
    ht_put_faults(json, &no_faults);
    put_comparison(json, comparison);
    ht_document_end(&document, &index);
    ht_arena_free(&arena);
}
