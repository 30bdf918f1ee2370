// A launch's findings, figures and statistics, as the page's JSON.
#include "diagnose/counters.h"
#include "panels/launch.h"
#include "panels/statistics.h"
#include "render/html/launch.h"
#include "render/html/roofline.h"
#include "render/html/sources.h"
#include "timeline/views.h"

static void put_worst(ht_json *json, const ht_analysis *analysis, ht_instance worst) {
    if (!ht_analysis_sm(analysis, worst.sm) || worst.begin == worst.end) {
        ht_json_null(json, "worst");
        return;
    }
    double begin, end;
    ht_frame_instance(analysis, worst, &begin, &end);
    ht_json_object(json, "worst");
    ht_json_uint(json, "sm", worst.sm);
    ht_json_array(json, "frame");
    ht_json_rounded(json, NULL, begin, 0);
    ht_json_rounded(json, NULL, end, 0);
    ht_json_end(json);
    ht_json_end(json);
}

static void put_findings(ht_json *json, const ht_analysis *analysis, ht_voice voice) {
    ht_json_array(json, "findings");
    for (uint32_t i = 0; i < ht_listed_findings(analysis); i++) {
        const ht_finding *finding = &analysis->findings[i];
        ht_json_object(json, NULL);
        ht_json_uint(json, "paint", ht_paint_of_use(finding->cause));
        ht_json_string(json, "lost", ht_format_percent(finding->share_pct).text);
        ht_json_string(json, "gain", ht_say_gain(voice, finding));
        ht_json_bool(json, "alarm", finding->alarm);
        ht_json_bool(json, "leads", finding == analysis->verdict_finding);
        ht_json_bool(json, "within_noise", finding->within_noise);
        ht_put_index(json, "site", finding->site);
        ht_put_text(json, "source", finding->source);
        ht_put_text(json, "evidence", finding->evidence);
        ht_put_text(json, "fix", finding->fix);
        put_worst(json, analysis, finding->worst);
        ht_put_annotation(json, ht_annotation_of(voice, analysis->launch->kernel, finding));
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void put_facts(ht_json *json, ht_facts facts) {
    ht_json_array(json, "facts");
    for (const ht_fact *fact = facts.items; fact < facts.items + facts.count; fact++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "label", fact->label);
        ht_put_text(json, "value", fact->value);
        ht_put_text(json, "note", fact->note);
        ht_json_string(json, "certainty", ht_certainty_name(fact->certainty));
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void put_counters(ht_json *json, const ht_analysis *analysis, ht_voice voice) {
    ht_counters counters = ht_counters_read(analysis, voice.arena);
    ht_json_array(json, "counters");
    for (size_t i = 0; i < counters.reading_count; i++) {
        ht_json_array(json, NULL);
        ht_put_text(json, NULL, counters.readings[i].label);
        ht_put_text(json, NULL, counters.readings[i].text);
        ht_json_end(json);
    }
    ht_json_end(json);
    const char *note = counters.launch ? NULL : counters.unavailable;
    if (counters.launch && counters.launch != analysis->launch)
        note = HT_WORDS(voice, "counted on launch %u, of the same kernel", counters.launch->id);
    ht_put_text(json, "counters_note", note);
}

static void put_distribution(ht_json *json, const ht_distribution *distribution) {
    const ht_histogram *cycles = distribution->cycles;
    ht_json_object(json, NULL);
    ht_json_string(json, "group", distribution->group);
    ht_json_string(json, "title", distribution->title);
    ht_json_uint(json, "paint", distribution->paint);
    ht_json_string(json, "median", distribution->median);
    ht_json_string(json, "spread", distribution->spread);
    ht_json_rounded(json, "middle", ht_histogram_quantile(cycles, 0.5), 1);
    ht_json_int(json, "max", cycles->max);
    ht_json_array(json, "buckets");
    for (unsigned i = 0; i < HT_HISTOGRAM_BUCKETS; i++) {
        if (!cycles->counts[i])
            continue;
        int64_t from = HT_MAX(ht_histogram_edge(i), cycles->min);
        ht_json_array(json, NULL);
        ht_json_int(json, NULL, from);
        ht_json_int(json, NULL, HT_MAX(HT_MIN(ht_histogram_edge(i + 1), cycles->max), from + 1));
        ht_json_uint(json, NULL, cycles->counts[i]);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}

static void put_bars(ht_json *json, const char *key, const ht_shares *bars, size_t count) {
    ht_json_array(json, key);
    for (size_t i = 0; i < count; i++)
        ht_put_shares(json, NULL, bars[i]);
    ht_json_end(json);
}

// All that depends on the unit.
static void put_panels(ht_json *json, const ht_analysis *analysis, ht_voice voice) {
    ht_statistics statistics = ht_statistics_of(voice, analysis);
    ht_json_object(json, voice.in_ns ? "ns" : "cycles");
    put_facts(json, ht_facts_of(voice, analysis));
    ht_put_shares(json, "accounting", ht_accounting_of(voice, analysis));
    ht_json_string(json, "accounting_basis", ht_say_accounting_basis(voice, analysis));
    put_bars(json, "roles", statistics.roles, statistics.role_count);
    ht_json_string(json, "roles_note", statistics.roles_note);
    put_bars(json, "rings", statistics.rings, statistics.ring_count);
    ht_json_string(json, "rings_note", statistics.rings_note);
    ht_json_array(json, "histograms");
    for (size_t i = 0; i < statistics.distribution_count; i++)
        put_distribution(json, &statistics.distributions[i]);
    ht_json_end(json);
    ht_json_end(json);
}

void ht_put_figures(ht_json *json, const ht_analysis *analysis) {
    ht_arena arena = {0};
    ht_voice in_cycles = {&arena, false}, in_ns = {&arena, true};
    ht_put_text(json, "shape", analysis->shape);
    ht_put_text(json, "headline", analysis->headline);
    ht_put_text(json, "advice", analysis->advice);
    ht_put_text(json, "floor", ht_say_floor(in_ns, analysis));
    ht_put_roofline(json, ht_roofline_of(in_ns, analysis));
    ht_put_text(json, "grid", ht_say_grid(in_cycles, &analysis->launch->launch));
    ht_json_number(json, "cycles_per_ns", analysis->cycles_per_ns);
    put_findings(json, analysis, in_cycles);
    ht_json_array(json, "caveats");
    for (uint32_t i = 0; i < analysis->caveat_count; i++)
        ht_put_text(json, NULL, analysis->caveats[i]);
    ht_json_end(json);
    put_counters(json, analysis, in_cycles);
    put_panels(json, analysis, in_cycles);
    put_panels(json, analysis, in_ns);
    ht_put_sources(json, analysis->launch->kernel);
    ht_arena_free(&arena);
}
