#include "panels/launch.h"

#include <math.h>

static double measured(uint64_t ns) {
    return ns ? (double)ns : NAN;
}

ht_launch_line ht_launch_line_of(const ht_traced_launch *launch, const ht_analysis *analysis) {
    ht_launch_line line = {
        .duration_ns = analysis ? analysis->duration_ns : measured(launch->duration_ns),
        .untraced_ns = measured(launch->untraced_median_ns),
        .busy_pct = analysis ? analysis->busy_share_pct : NAN,
        .paint = HT_PAINT_COUNT,
        .hung = analysis ? analysis->hung : (launch->launch.flags & HT_LAUNCH_STUCK) != 0};
    if (line.hung) {
        line.duration_ns = NAN;
        line.verdict = "hung";
        line.paint = HT_PAINT_STUCK;
    } else if (analysis && analysis->verdict) {
        const ht_finding *finding = analysis->verdict_finding;
        line.verdict = analysis->verdict_label;
        line.paint = finding                        ? ht_paint_of_use(finding->cause)
                     : analysis->floor.at_bandwidth ? HT_PAINT_FULL
                                                    : HT_PAINT_BUSY;
    } else if (analysis) {
        line.verdict = analysis->coverage_pct > 0 ? "no WGMMA" : "no events";
    }
    line.overhead_pct =
        analysis ? analysis->overhead_pct : 100 * (line.duration_ns / line.untraced_ns - 1);
    return line;
}

const char *ht_say_duration(ht_voice voice, const ht_launch_line *line) {
    return line->hung ? "hung" : ht_voice_figure(voice, ht_format_ns(line->duration_ns));
}

const char *ht_say_dimensions(ht_voice voice, const uint32_t sizes[3]) {
    if (sizes[2] > 1)
        return HT_WORDS(voice, "%u×%u×%u", sizes[0], sizes[1], sizes[2]);
    return sizes[1] > 1 ? HT_WORDS(voice, "%u×%u", sizes[0], sizes[1])
                        : HT_WORDS(voice, "%u", sizes[0]);
}

const char *ht_say_grid(ht_voice voice, const ht_launch *launch) {
    const uint32_t *grid = launch->grid, *cluster = launch->cluster;
    bool clustered = cluster[0] > 1 || cluster[1] > 1 || cluster[2] > 1;
    return HT_WORDS(voice, "%s CTA%s of %s threads%s%s", ht_say_dimensions(voice, grid),
                    ht_plural((double)grid[0] * grid[1] * grid[2]),
                    ht_say_dimensions(voice, launch->block), clustered ? ", clusters of " : "",
                    clustered ? ht_say_dimensions(voice, cluster) : "");
}

uint32_t ht_listed_findings(const ht_analysis *analysis) {
    uint32_t count = 0;
    while (count < analysis->finding_count &&
           analysis->findings[count].share_pct >= HT_LEAST_SHOWN_PCT)
        count++;
    return count;
}

const char *ht_say_gain(ht_voice voice, const ht_finding *finding) {
    if (isnan(finding->predicted_speedup))
        return NULL;
    bool doubtful = finding->within_noise && finding->predicted_speedup >= 1.005;
    return HT_WORDS(
        voice, "%s%s", doubtful ? "~" : "",
        ht_voice_typeset(voice, ht_speedup_text(finding->predicted_speedup, finding->range).text));
}

const char *ht_say_floor(ht_voice voice, const ht_analysis *analysis) {
    return analysis->hung || isnan(analysis->floor.ns)
               ? NULL
               : HT_WORDS(voice, "Floor: %s.", ht_voice_typeset(voice, analysis->floor_text));
}

static ht_portion share_of_use(ht_voice voice, const ht_analysis *analysis, unsigned use,
                               double percent) {
    double cycles = analysis->shared_cycles * percent / 100;
    return (ht_portion){ht_paint_of_use(use), percent,
                        ht_voice_figure(voice, ht_format_percent(percent)),
                        ht_voice_length(voice, cycles, analysis->cycles_per_ns)};
}

ht_shares ht_accounting_of(ht_voice voice, const ht_analysis *analysis) {
    ht_shares shares = {.label = "The average SM"};
    if (!analysis->verdict)
        return shares;
    *HT_PUSH(voice.arena, shares.items, shares.count) =
        share_of_use(voice, analysis, HT_USE_BUSY, analysis->busy_share_pct);
    for (const ht_finding *finding = analysis->findings;
         finding < analysis->findings + ht_listed_findings(analysis); finding++)
        *HT_PUSH(voice.arena, shares.items, shares.count) =
            share_of_use(voice, analysis, finding->cause, finding->share_pct);
    return shares;
}

const char *ht_say_accounting_basis(ht_voice voice, const ht_analysis *analysis) {
    const char *text = "Of the whole launch, as in the bar above.";
    if (analysis->duration > analysis->span)
        text = HT_WORDS(voice, "%s Its prologue includes %s before and after this axis.", text,
                        ht_voice_length(voice, (double)(analysis->duration - analysis->span),
                                        analysis->cycles_per_ns));
    double added = (double)analysis->duration - analysis->shared_cycles;
    if (added > 0)
        text = HT_WORDS(voice, "%s The %s that tracing added are left out.", text,
                        ht_voice_length(voice, added, analysis->cycles_per_ns));
    if (analysis->reassigned_tail_pct >= HT_LEAST_SHOWN_PCT)
        text =
            HT_WORDS(voice, "%s %s is drawn as tail, and counted under what delayed the last SM.",
                     text, ht_format_percent(analysis->reassigned_tail_pct).text);
    if (analysis->coverage_pct < 100 - HT_LEAST_SHOWN_PCT)
        text = HT_WORDS(voice, "%s What was not recorded is taken to be like the rest.", text);
    return text;
}

ht_shares ht_shares_of_sm(ht_voice voice, const ht_sm_summary *sm) {
    double cycles[HT_PAINT_COUNT] = {0};
    for (unsigned use = 0; use < HT_USE_COUNT; use++)
        cycles[ht_paint_of_use(use)] = sm->cycles[use];
    return ht_shares_of(voice, "Tensor cores", cycles);
}

typedef struct fact_list {
    ht_voice voice;
    const ht_analysis *analysis;
    ht_facts facts;
} fact_list;

static ht_fact *add(fact_list *list, const char *label, const char *value, const char *note) {
    ht_fact *fact = HT_PUSH(list->voice.arena, list->facts.items, list->facts.count);
    *fact = (ht_fact){label, value, note, HT_MEASURED};
    return fact;
}

static void add_pace(fact_list *list, const char *label, const ht_histogram *cycles, double ideal) {
    ht_voice voice = list->voice;
    double rate = list->analysis->cycles_per_ns;
    if (cycles->count)
        add(list, label, ht_voice_length(voice, ht_histogram_quantile(cycles, 0.5), rate),
            ideal > 0 ? HT_WORDS(voice, "median; ideal %s", ht_voice_number(voice, ideal, rate))
                      : "median");
}

static void add_speed(fact_list *list) {
    const ht_analysis *analysis = list->analysis;
    ht_voice voice = list->voice;
    if (!isnan(analysis->untraced_duration_ns))
        add(list, "Untraced", ht_voice_figure(voice, ht_format_ns(analysis->untraced_duration_ns)),
            NULL);
    if (analysis->tflops > 0)
        add(list, "Throughput",
            HT_WORDS(voice, "%.*f TFLOP/s", analysis->tflops < 100, analysis->tflops), "as traced");
    add_pace(list, "Step", &analysis->step_cycles, analysis->ideal_step_cycles);
    add_pace(list, "Tile", &analysis->tile_cycles, analysis->ideal_tile_cycles);
    double steps = round(analysis->steps_per_tile);
    if (analysis->tiles)
        add(list, "Tiles",
            ht_voice_figure(voice,
                            ht_format_count((double)ht_whole_count(analysis, analysis->tiles))),
            steps > 0 ? HT_WORDS(voice, "of %s step%s each", ht_format_count(steps).text,
                                 ht_plural(steps))
                      : NULL);
}

static void add_limits(fact_list *list) {
    const ht_analysis *analysis = list->analysis;
    const ht_bytes_moved *bytes = &analysis->bytes;
    add(list, "Floor", ht_voice_typeset(list->voice, analysis->floor_text), NULL)->certainty =
        isnan(analysis->floor.ns)   ? HT_MISSING
        : analysis->floor.estimated ? HT_INFERRED
                                    : HT_MEASURED;
    add(list, "Bytes", analysis->bytes_text, NULL)->certainty =
        isnan(bytes->loaded) && !bytes->dram_measured ? HT_MISSING : HT_MEASURED;
}

static void add_occupancy(fact_list *list) {
    const ht_traced_launch *launch = list->analysis->launch;
    const ht_occupancy *occupancy = &list->analysis->occupancy;
    ht_voice voice = list->voice;
    add(list, "Grid", ht_say_grid(voice, &launch->launch), NULL);
    add(list, "SMs used",
        HT_WORDS(voice, "%s%u of %u", launch->complete ? "" : "at least ", occupancy->sms_used,
                 list->analysis->sm_count),
        NULL);
    add(list, "On an SM",
        HT_WORDS(voice, "%u CTA%s, %u warp%s", occupancy->resident_ctas,
                 ht_plural(occupancy->resident_ctas), occupancy->resident_warps,
                 ht_plural(occupancy->resident_warps)),
        occupancy->limited_by ? HT_WORDS(voice, "limited by %s", occupancy->limited_by) : NULL);
    add(list, "Shared memory",
        HT_WORDS(voice, "%s a CTA", ht_format_bytes(occupancy->shared_bytes).text), NULL);
    uint32_t spills = launch->kernel->spill_instructions;
    add(list, "Registers", HT_WORDS(voice, "%u a thread", launch->kernel->registers),
        spills ? HT_WORDS(voice, "%u spill instruction%s", spills, ht_plural(spills)) : NULL);
}

ht_facts ht_facts_of(ht_voice voice, const ht_analysis *analysis) {
    const ht_traced_launch *launch = analysis->launch;
    fact_list list = {voice, analysis, {0}};
    add_speed(&list);
    if (!analysis->hung)
        add_limits(&list);
    add_occupancy(&list);
    add(&list, "Device", launch->device->name ? launch->device->name : "GPU", NULL);
    add(&list, "SM clock", HT_WORDS(voice, "%.2f GHz", analysis->cycles_per_ns), NULL);
    add(&list, "Events", ht_voice_figure(voice, ht_format_count((double)launch->records)),
        launch->lost_records
            ? HT_WORDS(voice, "%s lost", ht_format_count((double)launch->lost_records).text)
            : NULL);
    return list.facts;
}
