// hopper-trace-report: the `report`, `diff` and `export` commands. It needs no GPU and no CUDA.
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "command/destination.h"
#include "options.h"
#include "render/diff.h"
#include "render/export/export.h"
#include "render/html/html.h"
#include "render/json.h"
#include "render/svg.h"
#include "render/text.h"

enum {
    SUCCESS,
    FAILURE,
    BAD_USAGE
};

static bool wants(const ht_report_options *options, const char *format) {
    return !strcmp(options->format, format);
}

// Text and JSON say for themselves that a trace is incomplete.
static ht_trace *open_trace(const ht_report_options *options, const char *const *paths,
                            size_t count, ht_selection selection, ht_error *error) {
    ht_trace *trace = ht_trace_open(paths, count, error);
    if (trace && !ht_trace_select(trace, selection, error)) {
        ht_trace_close(trace);
        return NULL;
    }
    if (trace)
        ht_source_dirs_search(&options->source_dirs, trace);
    if (trace && (!options->launch || wants(options, "json")))
        ht_trace_verify(trace);
    bool says_so = options->command == HT_COMMAND_REPORT && wants(options, "text");
    if (trace && trace->damage && !says_so)
        ht_say("%s", trace->damage);
    return trace;
}

static bool find_launch(const ht_trace *trace, uint32_t id, const ht_traced_launch **launch,
                        ht_error *error) {
    *launch = NULL;
    for (size_t i = 0; i < trace->launch_count; i++)
        if (trace->launches[i].id == id)
            *launch = &trace->launches[i];
    if (*launch || !id)
        return true;
    if (ht_trace_selection(trace).kernel || ht_trace_selection(trace).nvtx)
        return HT_FAIL(error, "launch %u is not among those selected", id);
    if (!trace->launch_count)
        return HT_FAIL(error, "there is no launch %u: the trace has no traced launch", id);
    return HT_FAIL(error, "there is no launch %u: the ids go from 1 to %zu", id,
                   trace->launch_count);
}

static bool write_svg(FILE *out, ht_trace *trace, const ht_traced_launch *launch, ht_error *error) {
    if (!trace->launch_count)
        return HT_FAIL(error, "the trace has no traced launch to draw; the text report says why");
    ht_analysis *analysis = ht_analyse(trace, launch ? launch : ht_first_launch(trace), error);
    bool ok = analysis && ht_svg_write(out, analysis, error);
    ht_analysis_free(analysis);
    return ok;
}

static ht_export_options export_options(const ht_report_options *options,
                                        const ht_traced_launch *only) {
    return (ht_export_options){options->format, only, options->sms, options->warps};
}

static bool write_trace(FILE *out, const ht_report_options *options, ht_trace *trace,
                        const ht_traced_launch *only, ht_error *error) {
    if (options->command == HT_COMMAND_EXPORT) {
        ht_export_options exported = export_options(options, only);
        return ht_export_write(out, trace, &exported, error);
    }
    if (wants(options, "json"))
        return ht_json_report_write(out, trace, only, error);
    if (wants(options, "html"))
        return ht_html_write(out, (ht_page_source){trace, options->traces, options->trace_count},
                             only, error);
    if (wants(options, "svg"))
        return write_svg(out, trace, only, error);
    return ht_text_report_write(out, trace, &(ht_text_options){only, options->brief, options->all},
                                error);
}

static bool finish_output(const ht_report_options *options, ht_destination *to, bool ok,
                          ht_error *error) {
    if (ok && wants(options, "text"))
        ht_destination_sign(to);
    return ht_destination_close(to, ok, error);
}

static bool run_on_trace(const ht_report_options *options, ht_error *error) {
    ht_trace *trace =
        open_trace(options, options->traces, options->trace_count, options->selections[0], error);
    if (!trace)
        return false;
    const ht_traced_launch *only;
    ht_destination to;
    bool ok = find_launch(trace, options->launch, &only, error) &&
              ht_destination_open(&to, options->output, error) &&
              finish_output(options, &to, write_trace(to.out, options, trace, only, error), error);
    ht_trace_close(trace);
    return ok;
}

static bool is_within_threshold(const ht_comparison *comparison, double limit_pct,
                                ht_error *error) {
    const ht_compared_kernel *worst = NULL;
    size_t over = 0, traced_only = 0, unlike = 0;
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        const ht_compared_kernel *pair = &comparison->kernels[i];
        if (ht_compared_hang(pair))
            return HT_FAIL(error, "%s: %s; `hopper-trace report` on that trace says why",
                           ht_compared_hang(pair), pair->after.name);
        unlike += pair->work_differs;
        if (pair->work_differs)
            continue;
        if (!isfinite(pair->change_pct))
            return HT_FAIL(error, "%s has no duration in one of the traces; record it again",
                           pair->after.name);
        traced_only += !pair->before.untraced;
        over += pair->change_pct > limit_pct;
        if (!worst || pair->change_pct > worst->change_pct)
            worst = pair;
    }
    if (!worst)
        return HT_FAIL(error, "no kernel does the same work in both traces, so there is nothing to "
                              "hold to --fail-over; record both on one problem");
    if (unlike)
        ht_say("%zu kernel%s did different work in the two traces, and --fail-over left that out",
               unlike, ht_plural((double)unlike));
    if (traced_only)
        ht_say("%zu kernel%s had no untraced launch, so traced times were compared; launch a "
               "kernel several times for a steadier figure",
               traced_only, ht_plural((double)traced_only));
    return !over ||
           HT_FAIL(error, "%zu kernel%s slowed down by more than %g%%; the worst is %s, by %.1f%%",
                   over, ht_plural((double)over), limit_pct, worst->after.name, worst->change_pct);
}

static bool write_comparison(const ht_report_options *options, ht_trace *before, ht_trace *after,
                             const ht_comparison *comparison, ht_error *error) {
    ht_destination to;
    if (!ht_destination_open(&to, options->output, error))
        return false;
    if (wants(options, "json"))
        ht_diff_write_json(to.out, comparison, options->fail_over_pct);
    else if (wants(options, "html"))
        ht_html_write_diff(
            to.out,
            (ht_page_source[]){{before, options->traces, 1}, {after, options->traces + 1, 1}},
            comparison);
    else
        ht_diff_write_text(to.out, comparison, options->all);
    return finish_output(options, &to, true, error);
}

static bool run_diff(const ht_report_options *options, ht_error *error) {
    ht_trace *before = open_trace(options, &options->traces[0], 1, options->selections[0], error);
    ht_trace *after =
        before ? open_trace(options, &options->traces[1], 1, options->selections[1], error) : NULL;
    ht_comparison *comparison =
        after ? ht_compare(before, after, !wants(options, "html"), error) : NULL;
    bool ok = comparison && write_comparison(options, before, after, comparison, error) &&
              (isnan(options->fail_over_pct) ||
               is_within_threshold(comparison, options->fail_over_pct, error));
    ht_comparison_free(comparison);
    if (after)
        ht_trace_close(after);
    if (before)
        ht_trace_close(before);
    return ok;
}

static bool check_output(const ht_report_options *options, ht_error *error) {
    bool for_reading = wants(options, "text") || wants(options, "json") || wants(options, "csv");
    if (!for_reading && !options->output && isatty(STDOUT_FILENO))
        return HT_FAIL(error, "%s is not for a terminal; name a file with -o", options->format);
    ht_export_options exported = export_options(options, NULL);
    return options->command != HT_COMMAND_EXPORT || ht_export_check(&exported, error);
}

int main(int argc, char **argv) {
    ht_report_options options;
    ht_error error;
    if (!ht_report_options_parse(&options, argc, argv, &error) ||
        (!options.help && !check_output(&options, &error))) {
        ht_say("%s; see `hopper-trace %s --help`", error.message,
               options.name ? options.name : "report");
        return BAD_USAGE;
    }
    if (options.help) {
        fputs(ht_report_usage(options.command), stdout);
        return SUCCESS;
    }
    if (options.command == HT_COMMAND_DIFF ? run_diff(&options, &error)
                                           : run_on_trace(&options, &error))
        return SUCCESS;
    ht_say("%s", error.message);
    return FAILURE;
}
