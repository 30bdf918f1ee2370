#include "render/text.h"

#include "base/numbers.h"
#include "diagnose/kernel_groups.h"
#include "format/read/selection.h"
#include "render/faults.h"
#include "render/text_launch.h"
#include "render/text_summary.h"
#include "render/warnings.h"

enum {
    MOST_BLOCKS = 2,
    MOST_ROWS = 12,
    MOST_NOTES = 3,
};

typedef struct report {
    ht_page page;
    ht_trace *trace;
    const ht_text_options *options;
    ht_error *error;
    bool counters_shown;
    ht_summary *summary; // or NULL
} report;

static bool write_block(report *text, const ht_traced_launch *launch, const char *name,
                        bool brief) {
    ht_analysis *analysis = text->summary ? ht_summary_analyse(text->summary, launch, text->error)
                                          : ht_analyse(text->trace, launch, text->error);
    if (!analysis)
        return false;
    ht_text_launch(&text->page, analysis, name ? name : analysis->name, brief);
    text->counters_shown |= !brief;
    ht_analysis_free(analysis);
    ht_trace_release(text->trace, launch);
    return true;
}

static void write_origin(ht_page *page, const ht_traced_launch *launch) {
    ht_told_origin origin = ht_origin_of_launch(launch, &page->arena);
    if (origin.python_count || origin.configuration)
        ht_page_sentence(page, "From", ht_origin_sentence(&origin, &page->arena));
}

static bool write_launch(report *text, const ht_traced_launch *launch, const char *name) {
    bool ok = write_block(text, launch, name, text->options->brief);
    if (ok)
        write_origin(&text->page, launch);
    return ok;
}

static bool write_row(report *text, const ht_summary *summary, const ht_summary_row *row,
                      bool brief) {
    ht_page *page = &text->page;
    fputc('\n', page->out);
    if (!row->group) {
        ht_text_untraced_row(page, summary, row);
        return true;
    }
    if (!write_block(text, row->group->representative, row->name, brief))
        return false;
    ht_text_row_context(page, summary, row);
    return true;
}

// With many kernels, only the one whose fix would save most is diagnosed, in brief, if that
// matters.
static bool write_program(report *text, ht_summary *summary) {
    const ht_text_options *options = text->options;
    ht_summary_diagnose(summary, NULL, NULL);
    ht_text_summary(&text->page, summary, options->all);
    size_t most = options->brief ? MOST_BLOCKS + 1 : MOST_BLOCKS;
    bool every_traced = options->all || summary->group_count <= most;
    bool are_all_wanted = ht_trace_selection(text->trace).kernel || !summary->group_count;
    bool every_row = options->all || (are_all_wanted && summary->row_count <= most);
    const ht_summary_row *lead = summary->small_fixes ? NULL : summary->lead;
    for (const ht_summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++) {
        bool is_shown = every_row || (row->group && every_traced) || row == lead ||
                        row == summary->untraced_lead;
        if (is_shown && !write_row(text, summary, row, options->brief || !every_traced))
            return false;
    }
    return true;
}

static bool write_one_kernel(report *text, ht_summary *summary) {
    if (!write_launch(text, summary->groups->representative, summary->groups->name))
        return false;
    ht_summary_find_outliers(summary);
    ht_text_outliers(&text->page, summary, text->options->all);
    return true;
}

static bool write_kernels(report *text) {
    ht_summary *summary = text->summary = ht_summary_measure(text->trace);
    bool ok = true;
    if (!summary->is_one_kernel)
        ok = write_program(text, summary);
    else if (summary->group_count)
        ok = write_one_kernel(text, summary);
    bool has_verdicts = summary->row_count && summary->rows->shape;
    if (!summary->group_count && !has_verdicts && !ht_trace_selection(text->trace).kernel)
        fputs("The trace has no traced launch. By default only kernels that use TMA or tensor "
              "cores are traced.\n",
              text->page.out);
    ht_summary_free(summary);
    return ok;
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
    report text = {ht_page_over(out), trace, options, error, false, NULL};
    ht_faults faults;
    bool ok = ht_faults_find(&faults, trace, options->only, error);
    bool has_text = ok && ht_faults_write_text(&text.page, &faults, options->all);
    // Where a kernel hangs, that is the whole diagnosis.
    bool only_faults = options->brief && faults.count && faults.items->hung;
    if (has_text && !only_faults)
        fputc('\n', out);
    // The times of a program that died are beside the point.
    if (ok && !only_faults && !options->all && !options->only && ht_faults_explain_failure(&faults))
        write_note(&text.page, "Left out", NULL, "The kernels' times; --all shows them.");
    else if (ok && !only_faults)
        ok = options->only ? write_launch(&text, options->only, NULL) : write_kernels(&text);
    if (ok && !only_faults) {
        write_notes(&text);
        ht_warnings_write_slow_loops(&text.page, &faults, options->all);
    }
    ht_faults_free(&faults);
    ht_arena_free(&text.page.arena);
    return ok;
}
