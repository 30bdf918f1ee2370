#include "render/diff.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/numbers.h"
#include "format/names.h"
#include "render/json.h"
#include "render/text_style.h"

enum {
    MOST_IN_FULL = 2,
    MOST_ROWS = 16,
    MOST_NAMES = 6,
    ROW_WITHOUT_NAME = 60
};

static double ns_of(const ht_compared_side *side, unsigned use) {
    return side->cycles[use] / side->cycles_per_ns;
}

static const char *with_sign(ht_page *page, double value, ht_figure figure) {
    return ht_must(ht_arena_printf(&page->arena, "%s%s", value >= 0.5 ? "+" : "", figure.text));
}

static const char *colour_of(const ht_page *page, const ht_compared_kernel *pair) {
    return pair->within_noise ? "" : pair->change_pct < 0 ? page->good : page->bad;
}

static void write_side(ht_page *page, const char *label, const ht_compared_side *side) {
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
    ht_page_end_line(page);
}

static void write_in_full(ht_page *page, const ht_compared_kernel *pair) {
    fprintf(page->out, "%s%s", page->bold, ht_page_safe(page, pair->before.name));
    if (strcmp(pair->before.name, pair->after.name) != 0)
        fprintf(page->out, " -> %s", ht_page_safe(page, pair->after.name));
    if (ht_compared_hang(pair))
        fprintf(page->out, "%s: %s%s%s\n", page->plain, page->bad, ht_compared_hang(pair),
                page->plain);
    else
        fprintf(page->out, "%s: %s%+.1f%% time (%.2fx)%s%s\n", page->plain, colour_of(page, pair),
                pair->change_pct, pair->before.median_ns / pair->after.median_ns,
                pair->within_noise ? ", within noise" : "", page->plain);
    write_side(page, "Before", &pair->before);
    write_side(page, "After", &pair->after);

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

static void write_row(ht_page *page, const ht_compared_kernel *pair) {
    unsigned uses[HT_USE_COUNT];
    size_t count = ht_compared_uses(pair, false, uses);
    char change[32] = "-";
    if (!isnan(pair->change_pct))
        snprintf(change, sizeof change, "%+.1f%%", pair->change_pct);
    const char *remark = pair->within_noise ? "within noise" : count ? ht_use_label(uses[0]) : "";
    fprintf(page->out, "%s  %9s  %9s  %s%8s%s  %s\n",
            ht_page_cell(page, pair->after.name, HT_MAX(page->width - ROW_WITHOUT_NAME, 20)),
            ht_figure_time(pair->before.median_ns).text, ht_figure_time(pair->after.median_ns).text,
            colour_of(page, pair), change, page->plain,
            ht_compared_hang(pair) ? ht_compared_hang(pair) : remark);
}

// A kernel that hung, or else the one that changed most, comes first, in full.
static void write_table(ht_page *page, const ht_comparison *comparison) {
    const ht_compared_kernel *kernels = comparison->kernels, *most = kernels;
    size_t count = comparison->kernel_count;
    for (const ht_compared_kernel *pair = kernels; pair < kernels + count; pair++)
        if (fabs(pair->after.median_ns - pair->before.median_ns) >
            fabs(most->after.median_ns - most->before.median_ns))
            most = pair;
    write_in_full(page, most);
    fprintf(page->out, "\n%s%-*s  %9s  %9s  %8s  %s%s\n", page->dim,
            HT_MAX(page->width - ROW_WITHOUT_NAME, 20), "kernel", "before", "after", "change",
            "mostly in", page->plain);
    for (size_t i = 0; i < count && i < MOST_ROWS; i++)
        write_row(page, &kernels[i]);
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

void ht_diff_write_text(FILE *out, const ht_comparison *comparison, bool all) {
    ht_page page = ht_page_over(out);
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

void ht_diff_write_json(FILE *out, const ht_comparison *comparison, double fail_over_pct) {
    ht_arena arena = {0};
    ht_json json = {.out = out, .line_depth = 4};
    bool failed = false;
    ht_json_object(&json, NULL);
    ht_json_int(&json, "schema", HT_JSON_SCHEMA);
    ht_json_array(&json, "kernels");
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        const ht_compared_kernel *pair = &comparison->kernels[i];
        ht_json_object(&json, NULL);
        ht_json_string(&json, "name", pair->after.name);
        ht_json_rounded(&json, "change_pct", pair->change_pct, 2);
        ht_json_bool(&json, "within_noise", pair->within_noise);
        ht_json_string(&json, "hang", ht_compared_hang(pair));
        put_side(&json, "before", &pair->before, &arena);
        put_side(&json, "after", &pair->after, &arena);
        put_causes(&json, pair);
        ht_json_end(&json);
        failed |= !isnan(fail_over_pct) && !(pair->change_pct <= fail_over_pct);
    }
    ht_json_end(&json);
    put_names(&json, "only_before", comparison->only_before, comparison->only_before_count);
    put_names(&json, "only_after", comparison->only_after, comparison->only_after_count);
    ht_json_number(&json, "fail_over_pct", fail_over_pct);
    ht_json_bool(&json, "failed", failed);
    ht_json_end(&json);
    ht_arena_free(&arena);
}
