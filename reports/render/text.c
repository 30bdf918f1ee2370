#include "render/text.h"

#include <math.h>

#include "base/numbers.h"
#include "diagnose/kernel_groups.h"
#include "render/faults.h"
#include "render/text_launch.h"
#include "render/warnings.h"

enum {
    MOST_BLOCKS = 2,
    MOST_ROWS = 12,
    MOST_NOTES = 3,
    ROW_WITHOUT_NAME = 56
};

typedef struct report {
    ht_page page;
    ht_trace *trace;
    const ht_text_options *options;
    ht_error *error;
    bool counters_shown;
} report;

static bool write_block(report *text, const ht_traced_launch *launch, const char *name,
                        bool brief) {
    ht_analysis *analysis = ht_analyse(text->trace, launch, text->error);
    if (!analysis)
        return false;
    ht_text_launch(&text->page, analysis, name ? name : analysis->name, brief);
    text->counters_shown |= !brief;
    ht_analysis_free(analysis);
    ht_trace_release(text->trace, launch);
    return true;
}

static void write_row(ht_page *page, const ht_kernel_group *group, const ht_analysis *analysis,
                      int name_width) {
    const ht_finding *top = analysis->verdict_finding;
    char busy[16] = "-";
    if (analysis->verdict)
        snprintf(busy, sizeof busy, "%.0f%%", analysis->busy_share_pct);
    fprintf(page->out, "%6u  %s  %5s  %9s  %4s  ", analysis->launch->id,
            ht_page_cell(page, group->name, name_width),
            ht_figure_count(group->program_launches ? (double)group->program_launches : NAN).text,
            ht_figure_time(analysis->duration_ns).text, busy);
    if (top && top->alarm)
        fprintf(page->out, "%s%-16s%s %s\n", page->bad, ht_use_label(top->cause), page->plain,
                ht_speedup_text(top->predicted_speedup, top->range).text);
    else if (analysis->verdict)
        fprintf(page->out, "%s%s%s\n", top ? "" : page->good, analysis->verdict_label, page->plain);
    else
        fputs(analysis->hung ? "hung\n" : "no WGMMA\n", page->out);
}

// The kernel whose fix would save the program most comes first, in brief, and then the table.
static bool write_table(report *text, const ht_kernel_group *groups, size_t count) {
    ht_page *page = &text->page;
    size_t shown = HT_MIN(count, (size_t)MOST_ROWS), analysed = 0, best = 0;
    ht_analysis *analyses[MOST_ROWS];
    double most_saved = 0;
    int name_width = (int)sizeof "kernel";
    for (; analysed < shown; analysed++) {
        const ht_kernel_group *group = &groups[analysed];
        ht_analysis *analysis = ht_analyse(text->trace, group->representative, text->error);
        if (!(analyses[analysed] = analysis))
            break;
        name_width = HT_MAX(name_width, ht_page_text_width(ht_page_safe(page, group->name)));
        double saved = analysis->verdict_finding && analysis->verdict_finding->alarm
                           ? fmax(group->program_ns, analysis->duration_ns) *
                                 (1 - 1 / analysis->verdict_finding->predicted_speedup)
                           : 0;
        best = saved > most_saved ? analysed : best;
        most_saved = fmax(most_saved, saved);
    }
    if (analysed == shown) {
        name_width = HT_MIN(name_width, HT_MAX(page->width - ROW_WITHOUT_NAME, 20));
        ht_text_launch(page, analyses[best], groups[best].name, true);
        fprintf(page->out, "\n%slaunch  %-*s  calls       time  busy  verdict          a fix%s\n",
                page->dim, name_width, "kernel", page->plain);
        for (size_t i = 0; i < shown; i++)
            write_row(page, &groups[i], analyses[i], name_width);
        if (count > shown)
            fprintf(page->out, "and %zu more that took less time. ", count - shown);
        fputs("For more: hopper-trace report --launch ID, or --all.\n", page->out);
    }
    for (size_t i = 0; i < analysed; i++)
        ht_analysis_free(analyses[i]);
    return analysed == shown;
}

static bool write_kernels(report *text) {
    size_t count;
    const ht_kernel_group *groups = ht_kernel_groups(text->trace, &text->page.arena, &count);
    if (!count)
        fputs("The trace has no traced launch. By default only kernels that use TMA or WGMMA are "
              "traced.\n",
              text->page.out);
    if (count > (text->options->brief ? MOST_BLOCKS + 1 : MOST_BLOCKS) && !text->options->all)
        return write_table(text, groups, count);
    for (size_t i = 0; i < count; i++) {
        if (i)
            fputc('\n', text->page.out);
        if (!write_block(text, groups[i].representative, groups[i].name, text->options->brief))
            return false;
    }
    return true;
}

static void write_note(ht_page *page, const char *label, const char *subject, const char *words) {
    ht_page_label(page, label);
    if (subject)
        ht_page_item(page, "", "%s:", subject);
    ht_page_words(page, words);
    ht_page_end_line(page);
}

static void write_remainder(ht_page *page, size_t left) {
    ht_page_label(page, "");
    ht_page_item(page, "", "and %zu more; --all lists them", left);
    ht_page_end_line(page);
}

static void write_processes(ht_page *page, const ht_trace *trace) {
    size_t partial = 0;
    for (size_t i = 0; i < trace->part_count; i++)
        partial += !trace->parts[i].complete;
    if (trace->part_count > 1) {
        ht_page_label(page, "Processes");
        ht_page_item(page, "", "%zu", trace->part_count);
        for (size_t i = 0, listed = 0; i < trace->part_count && listed < MOST_ROWS; i++)
            if (!trace->parts[i].complete)
                ht_page_item(page, listed++ ? "," : ";", "%u is partial",
                             trace->parts[i].process.pid);
        ht_page_end_line(page);
    }
    if (trace->damage || (partial && trace->part_count == 1))
        write_note(page, "Incomplete", NULL,
                   trace->damage ? trace->damage : "The process ended before it closed its trace.");
}

static void write_notes(report *text) {
    ht_page *page = &text->page;
    size_t most = text->options->all ? SIZE_MAX : MOST_NOTES, count, listed = 0;
    write_processes(page, text->trace);
    const ht_untraced *untraced = ht_untraced_kernels(text->trace, &page->arena, &count);
    for (size_t i = 0; i < count && i < most; i++)
        write_note(page, "Not traced", untraced[i].name, untraced[i].reason);
    if (count > most)
        write_remainder(page, count - most);

    const ht_note **notes = ht_distinct_notes(text->trace, &page->arena, &count);
    for (size_t i = 0; i < count; i++) {
        bool counters = notes[i]->kind == HT_NOTE_METRICS_UNAVAILABLE;
        if (counters && text->counters_shown)
            continue;
        if (listed++ < most)
            write_note(page, counters ? "Counters" : "Note", counters ? "unavailable" : NULL,
                       notes[i]->text);
    }
    if (listed > most)
        write_remainder(page, listed - most);
}

bool ht_text_report_write(FILE *out, ht_trace *trace, const ht_text_options *options,
                          ht_error *error) {
    report text = {ht_page_over(out), trace, options, error, false};
    ht_faults faults;
    bool ok = ht_faults_find(&faults, trace, options->only, error);
    bool has_text = ok && ht_faults_write_text(&text.page, &faults, options->all);
    // Where a kernel hangs, that is the whole diagnosis.
    bool only_faults = options->brief && faults.count && faults.items->hung;
    if (has_text && !only_faults)
        fputc('\n', out);
    if (ok && !only_faults)
        ok = options->only ? write_block(&text, options->only, NULL, options->brief)
                           : write_kernels(&text);
    if (ok && !only_faults) {
        write_notes(&text);
        ht_warnings_write_slow_loops(&text.page, &faults, options->all);
    }
    ht_faults_free(&faults);
    ht_arena_free(&text.page.arena);
    return ok;
}
