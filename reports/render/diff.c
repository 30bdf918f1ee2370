#include "render/diff.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/numbers.h"
#include "format/names.h"
#include "render/json.h"
#include "render/text_style.h"
#include "summary/say.h"
#include "timeline/briefs.h"

enum {
    MOST_IN_FULL = 2,
    MOST_ROWS = 16,
    MOST_NAMES = 6,
    MOST_STEP_PARTS = 6,
    ROW_WITHOUT_NAME = 70,
    SHAPE_WIDTH = 17,
};

static double ns_of(const ht_compared_side *side, unsigned use) {
    return side->cycles[use] / side->cycles_per_ns;
}

static const char *with_sign(ht_page *page, double value, ht_figure figure) {
    return ht_must(ht_arena_printf(&page->arena, "%s%s", value >= 0.5 ? "+" : "", figure.text));
}

static const char *colour_of(const ht_page *page, const ht_compared_kernel *pair) {
    return pair->within_noise || pair->work_differs ? ""
           : pair->change_pct < 0                   ? page->good
                                                    : page->bad;
}

static void write_side(ht_page *page, const char *label, const ht_compared_side *side,
                       bool with_design) {
    ht_page_label(page, label);
    if (side->hung) {
        ht_page_item(page, "", "launch %u hung; `hopper-trace report` on its trace says why",
                     side->launch->id);
        ht_page_end_line(page);
        return;
    }
    ht_page_item(page, "", "%s", ht_figure_time(side->median_ns).text);
    const char *kind = side->untraced ? "untraced" : "traced";
    if (side->samples > 1)
        ht_page_item(page, "", "(%s to %s, %u %s launches)", ht_figure_time(side->min_ns).text,
                     ht_figure_time(side->max_ns).text, side->samples, kind);
    else
        ht_page_item(page, "", "(one %s launch)", kind);
    ht_page_item(page, ";", "%.2f GHz", side->cycles_per_ns);
    if (side->verdict)
        ht_page_item(page, ";", "%.1f%% busy", side->tensor_busy_pct);
    if (with_design && side->verdict)
        ht_page_item(page, ";", "%s", side->verdict_label);
    if (with_design && *side->design)
        ht_page_item(page, ";", "%s", side->design);
    ht_page_end_line(page);
}

static void write_in_full(ht_page *page, const ht_compared_kernel *pair) {
    fprintf(page->out, "%s%s", page->bold, ht_page_safe(page, pair->before.name));
    if (strcmp(pair->before.name, pair->after.name) != 0)
        fprintf(page->out, " -> %s", ht_page_safe(page, pair->after.name));
    ht_told_origin origin = ht_origin_of_launch(pair->after.launch, &page->arena);
    if (origin.shape_count && !pair->work_differs)
        fprintf(page->out, " at %s", origin.problem);
    if (ht_compared_hang(pair))
        fprintf(page->out, "%s: %s%s%s\n", page->plain, page->bad, ht_compared_hang(pair),
                page->plain);
    else
        fprintf(page->out, "%s: %s%+.1f%% time (%.2fx)%s%s\n", page->plain, colour_of(page, pair),
                pair->change_pct, pair->before.median_ns / pair->after.median_ns,
                pair->within_noise ? ", within noise" : "", page->plain);
    if (pair->work_differs)
        ht_page_sentence(
            page, "Warning",
            HT_SAY(&page->arena, "The work differs: %s.", ht_compared_work(pair, &page->arena)));
    bool with_design = strcmp(pair->before.design, pair->after.design) != 0 ||
                       strcmp(pair->before.name, pair->after.name) != 0;
    write_side(page, "Before", &pair->before, with_design);
    write_side(page, "After", &pair->after, with_design);

    unsigned uses[HT_USE_COUNT];
    size_t count = ht_compared_uses(pair, false, uses);
    if (count)
        fprintf(page->out, "%s%-20s %9s %9s %9s %10s%s\n", page->dim, "Cycles of each SM", "before",
                "after", "change", "in time", page->plain);
    double smallest = 0.001 * pair->before.median_ns * pair->before.cycles_per_ns;
    for (const unsigned *use = uses; use < uses + count; use++) {
        double before = pair->before.cycles[*use], after = pair->after.cycles[*use];
        double ns = ns_of(&pair->after, *use) - ns_of(&pair->before, *use);
        if (fmax(before, after) >= smallest)
            fprintf(page->out, "  %-18s %9s %9s %9s %10s\n", ht_use_label(*use),
                    ht_figure_count(before).text, ht_figure_count(after).text,
                    with_sign(page, after - before, ht_figure_count(after - before)),
                    with_sign(page, ns, ht_figure_time(ns)));
    }
}

static int name_width(const ht_page *page) {
    return HT_MAX(page->width - ROW_WITHOUT_NAME, 20);
}

static void write_row(ht_page *page, const ht_compared_kernel *pair, const char *brief) {
    unsigned uses[HT_USE_COUNT];
    size_t count = ht_compared_uses(pair, false, uses);
    char change[32] = "-";
    if (!isnan(pair->change_pct))
        snprintf(change, sizeof change, "%+.1f%%", pair->change_pct);
    const char *remark = pair->work_differs   ? "the work differs"
                         : pair->within_noise ? "within noise"
                         : count              ? ht_use_label(uses[0])
                                              : "";
    fprintf(page->out, "%s  %s  %9s  %9s  %s%8s%s  %s\n",
            ht_page_cell(page, brief, name_width(page)),
            ht_page_cell(page, ht_origin_of_launch(pair->after.launch, &page->arena).problem,
                         SHAPE_WIDTH),
            ht_figure_time(pair->before.median_ns).text, ht_figure_time(pair->after.median_ns).text,
            colour_of(page, pair), change, page->plain,
            ht_compared_hang(pair) ? ht_compared_hang(pair) : remark);
}

static double change_of(const ht_compared_kernel *pair) {
    return pair->work_differs ? 0 : fabs(pair->after.median_ns - pair->before.median_ns);
}

// A kernel that hung, or else the one that changed most, comes first, in full.
static void write_table(ht_page *page, const ht_comparison *comparison) {
    const ht_compared_kernel *kernels = comparison->kernels, *most = kernels;
    size_t count = comparison->kernel_count;
    for (const ht_compared_kernel *pair = kernels; pair < kernels + count; pair++)
        if (change_of(pair) > change_of(most))
            most = pair;
    write_in_full(page, most);
    fprintf(page->out, "\n%s%-*s  %-*s  %9s  %9s  %8s  %s%s\n", page->dim, name_width(page),
            "kernel", SHAPE_WIDTH, "shape", "before", "after", "change", "mostly in", page->plain);
    const char *names[MOST_ROWS];
    size_t shown = HT_MIN(count, (size_t)MOST_ROWS);
    for (size_t i = 0; i < shown; i++)
        names[i] = kernels[i].after.name;
    const char **briefs = ht_briefs_of(names, shown, name_width(page), &page->arena);
    for (size_t i = 0; i < shown; i++)
        write_row(page, &kernels[i], briefs[i]);
    if (count > MOST_ROWS)
        fprintf(page->out, "and %zu shorter kernels; --all shows every one.\n", count - MOST_ROWS);
}

static void write_names(ht_page *page, const char *label, const char *const *names, size_t count,
                        bool all) {
    if (!count)
        return;
    ht_page_label(page, label);
    for (size_t i = 0; i < count && (all || i < MOST_NAMES); i++)
        ht_page_item(page, ",", "%s", names[i]);
    if (!all && count > MOST_NAMES)
        ht_page_item(page, "", "and %zu more", count - MOST_NAMES);
    ht_page_end_line(page);
}

static void write_step(ht_page *page, const ht_step_change *step, bool all) {
    fprintf(page->out, "%s%s%s\n", page->bold, step->headline, page->plain);
    int width = name_width(page) + SHAPE_WIDTH + 2;
    fprintf(page->out, "%s%-*s  %9s  %9s  %10s  calls%s\n", page->dim, width, "time in a step",
            "before", "after", "change", page->plain);
    size_t shown = all ? step->part_count : HT_MIN(step->part_count, (size_t)MOST_STEP_PARTS);
    const char **briefs = ht_briefs_of_parts(step, width, &page->arena);
    for (const ht_step_part *part = step->parts; part < step->parts + shown; part++) {
        double change = part->ns[1] - part->ns[0];
        fprintf(page->out, "%s  %9s  %9s  %10s",
                ht_page_cell(page, briefs[part - step->parts], width),
                ht_figure_time(part->ns[0]).text, ht_figure_time(part->ns[1]).text,
                with_sign(page, change, ht_figure_time(change)));
        if (!isnan(part->calls[0]))
            fprintf(page->out, "  %s", ht_figure_count(part->calls[0]).text);
        if (fabs(part->calls[1] - part->calls[0]) >= 0.5)
            fprintf(page->out, " -> %s", ht_figure_count(part->calls[1]).text);
        fputc('\n', page->out);
    }
}

void ht_diff_write_text(FILE *out, const ht_comparison *comparison, bool all) {
    ht_page page = ht_page_over(out);
    if (comparison->step)
        write_step(&page, comparison->step, all);
    if (comparison->step && comparison->kernel_count)
        fputc('\n', out);
    bool in_full = all || comparison->kernel_count <= MOST_IN_FULL;
    for (size_t i = 0; in_full && i < comparison->kernel_count; i++) {
        fputs(i ? "\n" : "", out);
        write_in_full(&page, &comparison->kernels[i]);
    }
    if (!in_full)
        write_table(&page, comparison);
    write_names(&page, "Only before", comparison->only_before, comparison->only_before_count, all);
    write_names(&page, "Only after", comparison->only_after, comparison->only_after_count, all);
    ht_arena_free(&page.arena);
}

static void put_side(ht_json *json, const char *key, const ht_compared_side *side,
                     ht_arena *arena) {
    ht_json_object(json, key);
    ht_json_string(json, "kernel", ht_name_demangle(side->launch->kernel->name, arena));
    ht_json_uint(json, "launch", side->launch->id);
    ht_json_string(json, "shape", ht_origin_of_launch(side->launch, arena).problem);
    ht_json_rounded(json, "flops", side->flops, 0);
    ht_json_bool(json, "hung", side->hung);
    ht_json_number(json, "median_ns", side->median_ns);
    ht_json_number(json, "min_ns", side->min_ns);
    ht_json_number(json, "max_ns", side->max_ns);
    ht_json_uint(json, "samples", side->samples);
    ht_json_bool(json, "untraced", side->untraced);
    ht_json_rounded(json, "clock_ghz", side->cycles_per_ns, 4);
    ht_json_rounded(json, "tensor_busy_pct", side->tensor_busy_pct, 2);
    ht_json_string(json, "verdict", side->verdict);
    ht_json_end(json);
}

static void put_causes(ht_json *json, const ht_compared_kernel *pair) {
    unsigned uses[HT_USE_COUNT];
    size_t count = ht_compared_uses(pair, false, uses);
    ht_json_array(json, "causes");
    for (const unsigned *use = uses; use < uses + count; use++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "cause", ht_use_name(*use));
        ht_json_rounded(json, "before_cycles", pair->before.cycles[*use], 0);
        ht_json_rounded(json, "after_cycles", pair->after.cycles[*use], 0);
        ht_json_rounded(json, "before_ns", ns_of(&pair->before, *use), 0);
        ht_json_rounded(json, "after_ns", ns_of(&pair->after, *use), 0);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void put_names(ht_json *json, const char *key, const char *const *names, size_t count) {
    ht_json_array(json, key);
    for (size_t i = 0; i < count; i++)
        ht_json_string(json, NULL, names[i]);
    ht_json_end(json);
}

static void put_step(ht_json *json, const ht_step_change *step) {
    if (!step) {
        ht_json_null(json, "step");
        return;
    }
    ht_json_object(json, "step");
    ht_json_rounded(json, "before_ns", step->step_ns[0], 0);
    ht_json_rounded(json, "after_ns", step->step_ns[1], 0);
    ht_json_rounded(json, "change_pct", step->change_pct, 2);
    ht_json_bool(json, "within_noise", step->within_noise);
    ht_json_array(json, "parts");
    for (const ht_step_part *part = step->parts; part < step->parts + step->part_count; part++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "name", part->name);
        ht_json_rounded(json, "before_ns", part->ns[0], 0);
        ht_json_rounded(json, "after_ns", part->ns[1], 0);
        ht_json_rounded(json, "before_calls", part->calls[0], 2);
        ht_json_rounded(json, "after_calls", part->calls[1], 2);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}

void ht_diff_write_json(FILE *out, const ht_comparison *comparison, double fail_over_pct) {
    ht_arena arena = {0};
    ht_json json = {.out = out, .line_depth = 4};
    bool failed = false, any_comparable = false;
    ht_json_object(&json, NULL);
    ht_json_int(&json, "schema", HT_JSON_SCHEMA);
    put_step(&json, comparison->step);
    ht_json_array(&json, "kernels");
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        const ht_compared_kernel *pair = &comparison->kernels[i];
        ht_json_object(&json, NULL);
        ht_json_string(&json, "name", pair->after.name);
        ht_json_rounded(&json, "change_pct", pair->change_pct, 2);
        ht_json_bool(&json, "within_noise", pair->within_noise);
        ht_json_bool(&json, "work_differs", pair->work_differs);
        ht_json_string(&json, "hang", ht_compared_hang(pair));
        put_side(&json, "before", &pair->before, &arena);
        put_side(&json, "after", &pair->after, &arena);
        put_causes(&json, pair);
        ht_json_end(&json);
        failed |= !pair->work_differs && !(pair->change_pct <= fail_over_pct);
        any_comparable |= !pair->work_differs;
    }
    ht_json_end(&json);
    put_names(&json, "only_before", comparison->only_before, comparison->only_before_count);
    put_names(&json, "only_after", comparison->only_after, comparison->only_after_count);
    ht_json_number(&json, "fail_over_pct", fail_over_pct);
    ht_json_bool(&json, "failed", !isnan(fail_over_pct) && (failed || !any_comparable));
    ht_json_end(&json);
    ht_arena_free(&arena);
}
