// The counters' range includes time on the host, so only counts are used, never their "percent of
// elapsed". Rates come from the launch's untraced duration.
#include "diagnose/counters.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "diagnose/kernel_groups.h"

enum {
    TENSOR_CORES_PER_SM = 4
};

typedef struct reader {
    ht_counters *counters;
    const ht_analysis *analysis;
    ht_arena *arena;
    bool *taken; // by metric
} reader;

// A counter's sum over the device, however it was rolled up; NAN if it was not collected.
static double take_sum(reader *read, const char *counter) {
    const ht_traced_launch *launch = read->counters->launch;
    size_t length = strlen(counter);
    for (size_t i = 0; i < launch->metric_count; i++) {
        const char *name = launch->metrics[i].name;
        if (strncmp(name, counter, length) != 0)
            continue;
        bool per_sm = !strcmp(name + length, ".avg") && !strncmp(name, "sm__", 4);
        if (per_sm || !strcmp(name + length, ".sum")) {
            read->taken[i] = true;
            return launch->metrics[i].value * (per_sm ? launch->device->sm_count : 1);
        }
    }
    return NAN;
}

#define ADD(read, name, ...)                                                                       \
    (*HT_PUSH((read)->arena, (read)->counters->readings, (read)->counters->reading_count) =        \
         (ht_counter_reading){name, ht_must(ht_arena_printf((read)->arena, __VA_ARGS__))})

static void read_sms(reader *read) {
    const ht_analysis *analysis = read->analysis;
    double busy =
        take_sum(read, "sm__pipe_tensor_cycles_active") / TENSOR_CORES_PER_SM / analysis->sm_count;
    read->counters->tensor_busy_cycles = busy;
    if (!isnan(busy))
        ADD(read, "tensor busy", "%s cycles an SM (trace: %s)", ht_figure_count(busy).text,
            ht_figure_count(analysis->tensor_busy_cycles).text);
    double active = take_sum(read, "sm__cycles_active");
    take_sum(read, "sm__cycles_elapsed");
    double warps = take_sum(read, "sm__warps_active") / active;
    double instructions = take_sum(read, "sm__inst_executed");
    if (isfinite(warps))
        ADD(read, "active warps", "%.1f of %u", warps, analysis->launch->device->warps_per_sm);
    if (isfinite(instructions / active))
        ADD(read, "instructions", "%.2f a cycle", instructions / active);
}

double ht_dram_bytes_per_ns(const ht_device *device) {
    double peak = 2e-6 * device->memory_clock_khz * device->memory_bus_bits / 8;
    return peak > 0 ? peak : NAN;
}

static void read_memory(reader *read) {
    const ht_device *device = read->analysis->launch->device;
    double ns = read->analysis->roofline.ns;
    double dram = take_sum(read, "dram__bytes_read") + take_sum(read, "dram__bytes_write");
    double peak = ht_dram_bytes_per_ns(device);
    read->counters->dram_bytes = dram;
    if (!isnan(dram) && peak > 0)
        ADD(read, "DRAM", "%.1f MB, %.0f GB/s (%.0f%% of peak)", dram / 1e6, dram / ns,
            100 * dram / ns / peak);
    else if (!isnan(dram))
        ADD(read, "DRAM", "%.1f MB, %.0f GB/s", dram / 1e6, dram / ns);
    double l2 = take_sum(read, "lts__t_bytes");
    if (!isnan(l2))
        ADD(read, "L2", "%.1f MB, %.0f GB/s", l2 / 1e6, l2 / ns);
    double conflicts = take_sum(read, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared");
    read->counters->bank_conflicts = conflicts;
    if (!isnan(conflicts))
        ADD(read, "bank conflicts", "%s", ht_figure_count(conflicts).text);
}

static const ht_traced_launch *nearest_counted(const ht_analysis *analysis) {
    const ht_traced_launch *launch = analysis->launch, *first = analysis->trace->launches;
    size_t at = launch - first, count = analysis->trace->launch_count;
    for (size_t distance = 0; distance < count; distance++) {
        size_t sides[] = {at - distance, at + distance};
        for (size_t i = 0; i < HT_COUNT(sides); i++)
            if (sides[i] < count && first[sides[i]].metric_count &&
                ht_launches_alike(&first[sides[i]], launch))
                return &first[sides[i]];
    }
    return NULL;
}

ht_counters ht_counters_read(const ht_analysis *analysis, ht_arena *arena) {
    ht_counters counters = {.launch = nearest_counted(analysis),
                            .tensor_busy_cycles = NAN,
                            .dram_bytes = NAN,
                            .bank_conflicts = NAN};
    if (!counters.launch) {
        const ht_part *part = analysis->launch->part;
        counters.unavailable = "not collected; record with --metrics";
        for (size_t i = 0; i < part->note_count; i++)
            if (part->notes[i].kind == HT_NOTE_METRICS_UNAVAILABLE)
                counters.unavailable =
                    ht_must(ht_arena_printf(arena, "unavailable: %s", part->notes[i].text));
        return counters;
    }
    reader read = {&counters, analysis, arena, HT_NEW(arena, bool, counters.launch->metric_count)};
    read_sms(&read);
    read_memory(&read);
    // A persistent kernel has one geometry for every problem.
    counters.same_work =
        counters.launch == analysis->launch ||
        fabs(counters.tensor_busy_cycles / analysis->tensor_busy_cycles - 1) < HT_SAME_WORK;
    for (size_t i = 0; i < counters.launch->metric_count; i++)
        if (!read.taken[i])
            ADD(&read, counters.launch->metrics[i].name, "%.6g", counters.launch->metrics[i].value);
    return counters;
}
