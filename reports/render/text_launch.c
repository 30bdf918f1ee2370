#include "render/text_launch.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "diagnose/counters.h"
#include "render/lines.h"

#define COUNT(value) ht_figure_count(value).text
#define QUANTILE(histogram, quantile) COUNT(ht_histogram_quantile(histogram, quantile))

enum {
    MOST_FINDINGS = 5,
    MOST_BRIEF_FINDINGS = 3,
    MOST_RINGS = 3
};
static const double SMALLEST_SHOWN_PCT = 0.5;

static void write_heading(ht_page *page, const ht_analysis *analysis, const char *name) {
    const ht_traced_launch *launch = analysis->launch;
    bool fits =
        ht_page_text_width(name) + ht_page_text_width(analysis->headline) + 2 <= page->width;
    fprintf(page->out, "%s%s%s:%c", page->bold, ht_page_safe(page, name), page->plain,
            fits ? ' ' : '\n');
    const char *colour = analysis->verdict_finding ? page->bad
                         : analysis->verdict       ? page->good
                                                   : "";
    fprintf(page->out, "%s%s%s\n", colour, analysis->headline, page->plain);

    ht_page_item(page, "", "%s",
                 isnan(analysis->duration_ns) ? "Duration unknown"
                                              : ht_figure_time(analysis->duration_ns).text);
    if (launch->launch.flags & HT_LAUNCH_STUCK)
        ht_page_item(page, "", "recorded");
    else if (isnan(analysis->overhead_pct))
        ht_page_item(page, "", "(no untraced launch to compare with)");
    else if (fabs(analysis->overhead_pct) < analysis->noise_pct)
        ht_page_item(page, "", "(tracing added %.1f%%, within noise)", analysis->overhead_pct);
    else
        ht_page_item(page, "", "(tracing added %.1f%%)", analysis->overhead_pct);
    if (*analysis->shape)
        ht_page_item(page, ";", "%s", analysis->shape);
    ht_page_item(page, ";", "launch %u", launch->id);
    if (analysis->trace->part_count > 1)
        ht_page_item(page, "", "in process %u", launch->part->process.pid);
    ht_page_end_line(page);
}

static ht_figure gain_of(const ht_finding *finding) {
    ht_figure gain = ht_speedup_text(finding->predicted_speedup, finding->range);
    size_t length = strlen(gain.text);
    snprintf(gain.text + length, sizeof gain.text - length, "%s", finding->within_noise ? "~" : "");
    return gain;
}

static void write_finding(ht_page *page, const ht_kernel *kernel, const ht_finding *finding,
                          int gain_width, bool with_fix) {
    fputs(finding->alarm ? page->bold : "", page->out);
    page->column = page->indent =
        fprintf(page->out, "%6.1f%%  %-16s  %-*s ", finding->share_pct,
                ht_use_label(finding->cause), gain_width, gain_of(finding).text);
    if (finding->source)
        ht_page_item(page, "", "%s:", finding->source);
    else if (finding->site != HT_NONE)
        ht_page_item(page, "", "SASS 0x%04x:", kernel->sites[finding->site].offset);
    fputs(page->plain, page->out);
    ht_page_words(page, finding->evidence);
    if (with_fix) {
        fprintf(page->out, "\n%*s%s", page->column = page->indent, "", page->dim);
        ht_page_words(page, finding->fix);
        fputs(page->plain, page->out);
    }
    ht_page_end_line(page);
    if (with_fix)
        ht_lines_write_text(page, &finding->lines);
}

static bool is_shown(const ht_analysis *analysis, uint32_t index, bool brief) {
    const ht_finding *finding = &analysis->findings[index];
    return finding == analysis->verdict_finding ||
           (index < (brief ? MOST_BRIEF_FINDINGS : MOST_FINDINGS) &&
            finding->share_pct >= SMALLEST_SHOWN_PCT && !finding->probes_own);
}

static void write_findings(ht_page *page, const ht_analysis *analysis, bool brief) {
    fprintf(page->out,
            "Tensor cores busy %.1f%% of the time. Where the rest went, and what a fix is worth:\n",
            analysis->busy_share_pct);
    double rest = 0;
    uint32_t others = 0;
    bool noisy = false;
    int gain_width = (int)strlen("1.00x~");
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        if (is_shown(analysis, i, brief))
            gain_width = HT_MAX(gain_width, (int)strlen(gain_of(&analysis->findings[i]).text));
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        const ht_finding *finding = &analysis->findings[i];
        if (!is_shown(analysis, i, brief)) {
            rest += finding->share_pct;
            others++;
            continue;
        }
        write_finding(page, analysis->launch->kernel, finding, gain_width,
                      brief ? finding == analysis->verdict_finding : finding->alarm);
        noisy |= finding->within_noise;
    }
    if (rest >= 0.05)
        fprintf(page->out, "%6.1f%%  %u smaller cause%s\n", rest, others, ht_plural(others));
    if (noisy)
        fprintf(page->out, "%9s%s~ within noise: launches vary by %.1f%% either way%s\n", "",
                page->dim, analysis->noise_pct, page->plain);
}

static void write_stage_predictions(ht_page *page, const ht_analysis *analysis, bool brief) {
    uint32_t count = analysis->stage_prediction_count;
    bool gains = false;
    for (uint32_t i = 0; i < count; i++)
        gains |= analysis->stage_predictions[i].predicted_speedup >= HT_ALARM_SPEEDUP;
    if (!count || (brief && (!gains || analysis->floor.at_bandwidth)))
        return;
    ht_page_label(page, "Stages");
    for (uint32_t i = 0; i < count; i++) {
        const ht_stage_prediction *depth = &analysis->stage_predictions[i];
        ht_page_item(page, ",", "%s with %u",
                     ht_speedup_text(depth->predicted_speedup, depth->range).text, depth->stages);
        if (depth->resident_ctas != analysis->occupancy.resident_ctas)
            ht_page_item(page, "", "(%u CTA%s an SM)", depth->resident_ctas,
                         ht_plural(depth->resident_ctas));
    }
    ht_page_end_line(page);
}

static void write_period(ht_page *page, const char *label, const ht_histogram *cycles,
                         double ideal) {
    ht_page_label(page, label);
    ht_page_item(page, "", "%s cycles (p99 %s) against an ideal of %s", QUANTILE(cycles, 0.5),
                 QUANTILE(cycles, 0.99), COUNT(ideal));
}

static void write_pace(ht_page *page, const ht_analysis *analysis) {
    if (analysis->step_cycles.count) {
        write_period(page, "Step", &analysis->step_cycles, analysis->ideal_step_cycles);
        ht_page_end_line(page);
    }
    if (analysis->tile_cycles.count) {
        write_period(page, "Tile", &analysis->tile_cycles, analysis->ideal_tile_cycles);
        bool is_thinned = analysis->thinned_by > 1,
             is_known = is_thinned || analysis->coverage_pct == 100;
        if (is_known)
            ht_page_item(page, ";", "%s%s tiles", is_thinned ? "about " : "",
                         COUNT((double)ht_whole_count(analysis, analysis->tiles)));
        if (is_known && !isnan(analysis->steps_per_tile))
            ht_page_item(page, "", "of %s steps", COUNT(analysis->steps_per_tile));
        ht_page_end_line(page);
    }
}

static void write_ring(ht_page *page, const ht_ring *ring, const char *label) {
    ht_page_label(page, label);
    const double *mean = ring->mean_stages;
    bool measured = ring->latency.count > ring->latency_bound.count;
    ht_page_item(page, "", "%u stage%s:", ring->stages, ht_plural(ring->stages));
    if (measured)
        ht_page_item(page, "", "%.1f loading, %.1f full", mean[HT_STAGE_LOADING],
                     mean[HT_STAGE_FULL]);
    else
        ht_page_item(page, "", "%.1f loading or full",
                     mean[HT_STAGE_LOADING] + mean[HT_STAGE_FULL]);
    ht_page_item(page, ",", "%.1f in use", mean[HT_STAGE_IN_USE]);
    if (measured)
        ht_page_item(page, ";", "latency %s cycles", QUANTILE(&ring->latency, 0.5));
    else if (ring->latency_bound.count)
        ht_page_item(page, ";", "latency at most %s cycles", QUANTILE(&ring->latency_bound, 0.5));
    if (ring->hold.count)
        ht_page_item(page, ";", "held %s", QUANTILE(&ring->hold, 0.5));
    ht_page_end_line(page);
}

static void write_role(ht_page *page, const ht_analysis *analysis, const ht_role *role) {
    double total = 0, left[HT_STATE_COUNT];
    for (ht_state state = 0; state < HT_STATE_COUNT; state++)
        total += left[state] = role->state_cycles[state];
    if (!total || role->kind == HT_ROLE_OTHER)
        return;
    char label[32];
    snprintf(label, sizeof label, "%c%s", *role->label - 'a' + 'A', role->label + 1);
    ht_page_label(page, label);
    for (;;) {
        ht_state most = 0;
        for (ht_state state = 0; state < HT_STATE_COUNT; state++)
            most = left[state] > left[most] ? state : most;
        if (left[most] < total * 0.015)
            break;
        bool is_mma_sync = most == HT_STATE_WGMMA_ISSUE && analysis->traits & HT_TRAIT(MMA_SYNC);
        ht_page_item(page, ",", "%.0f%% %s", 100 * left[most] / total,
                     is_mma_sync ? "mma.sync issue" : ht_state_label(most));
        left[most] = 0;
    }
    ht_page_end_line(page);
}

static void write_resources(ht_page *page, const ht_analysis *analysis) {
    const ht_occupancy *occupancy = &analysis->occupancy;
    const ht_traced_launch *launch = analysis->launch;
    ht_page_label(page, "Occupancy");
    ht_page_item(page, "", "%u of %u SMs", occupancy->sms_used, analysis->sm_count);
    ht_page_item(page, ";", "%u CTA%s and %u warps each, limited by %s", occupancy->resident_ctas,
                 ht_plural(occupancy->resident_ctas), occupancy->resident_warps,
                 occupancy->limited_by);
    ht_page_item(page, ";", "%.0f KB shared", occupancy->shared_bytes / 1024.0);
    ht_page_item(page, ",", "%u registers", launch->kernel->registers);
    if (launch->kernel->spill_instructions)
        ht_page_item(page, ",", "%u spill instructions", launch->kernel->spill_instructions);
    else
        ht_page_item(page, ",", "no spills");
    ht_page_end_line(page);

    ht_page_label(page, "Run");
    if (!isnan(analysis->tflops))
        ht_page_item(page, "", "%.0f TFLOP/s", analysis->tflops);
    ht_page_item(page, ";", "%s at %.2f GHz", launch->device->name ? launch->device->name : "GPU",
                 analysis->cycles_per_ns);
    ht_page_item(page, ";", "%s events, %s lost", COUNT((double)launch->records),
                 COUNT((double)launch->lost_records));
    ht_page_end_line(page);
}

static void write_counters(ht_page *page, const ht_analysis *analysis) {
    ht_counters counters = ht_counters_read(analysis, &page->arena);
    ht_page_label(page, "Counters");
    if (!counters.launch)
        ht_page_words(page, counters.unavailable);
    for (size_t i = 0; i < counters.reading_count; i++)
        ht_page_item(page, ";", "%s %s", counters.readings[i].label, counters.readings[i].text);
    if (counters.launch && counters.launch != analysis->launch)
        ht_page_item(page, "", "(from launch %u)", counters.launch->id);
    ht_page_end_line(page);
}

static void write_figures(ht_page *page, const ht_analysis *analysis) {
    if (!analysis->hung) {
        ht_page_sentence(page, "Floor", analysis->floor_text);
        ht_page_sentence(page, "Bytes", analysis->bytes_text);
    }
    write_pace(page, analysis);
    bool several = analysis->ring_count > 1 && !analysis->rings[1].loaded_once;
    for (uint32_t i = 0; i < HT_MIN(analysis->ring_count, (uint32_t)MOST_RINGS); i++) {
        char label[16];
        snprintf(label, sizeof label, several ? "Ring %u" : "Ring", i);
        if (!analysis->rings[i].loaded_once)
            write_ring(page, &analysis->rings[i], label);
    }
    write_stage_predictions(page, analysis, false);
    bool has_states = analysis->launch->launch.detail != HT_DETAIL_OUTLINE;
    for (uint32_t i = 0; has_states && i < analysis->role_count; i++)
        write_role(page, analysis, &analysis->roles[i]);
    write_resources(page, analysis);
    write_counters(page, analysis);
}

void ht_text_launch(ht_page *page, const ht_analysis *analysis, const char *name, bool brief) {
    write_heading(page, analysis, name);
    if (analysis->advice) {
        ht_page_words(page, analysis->advice);
        ht_page_end_line(page);
    }
    if (!brief)
        fputc('\n', page->out);
    if (analysis->verdict)
        write_findings(page, analysis, brief);
    if (analysis->verdict && !brief)
        fputc('\n', page->out);
    if (brief)
        write_stage_predictions(page, analysis, true);
    else if (analysis->cta_count)
        write_figures(page, analysis);
    for (uint32_t i = 0; i < analysis->caveat_count; i++)
        ht_page_sentence(page, i ? "" : "Note", analysis->caveats[i]);
}
