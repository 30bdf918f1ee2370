// The model's parts, and what it finds in small simulated pipelines whose every figure is known.
#include <math.h>

#include "base/numbers.h"
#include "diagnose/detail.h"
#include "format/check.h"
#include "model/stamps.h"
#include "reports/pipeline.h"

static const char PATH[] = HT_BINARY_DIR "/tests/reports-model.htrace";

static ht_analysis *analyse(const sim_kernel *kernel) {
    const char *path = PATH;
    assert_true(sim_write(path, kernel, 1, 1, NULL));
    ht_trace *trace = ht_trace_open(&path, 1, NULL);
    assert_non_null(trace);
    ht_analysis *analysis = ht_analyse(trace, trace->launches, NULL);
    assert_non_null(analysis);
    return analysis;
}

static void finish(ht_analysis *analysis) {
    ht_trace *trace = analysis->trace;
    ht_analysis_free(analysis);
    ht_trace_close(trace);
}

static void histogram_buckets_tile_the_numbers(void **state) {
    (void)state;
    for (unsigned bucket = 0; bucket + 1 < HT_HISTOGRAM_BUCKETS; bucket++) {
        ht_histogram histogram = {0};
        ht_histogram_add(&histogram, ht_histogram_edge(bucket));
        ht_histogram_add(&histogram, ht_histogram_edge(bucket + 1) - 1);
        assert_int_equal(histogram.counts[bucket], 2);
    }
    ht_histogram histogram = {0};
    assert_true(isnan(ht_histogram_quantile(&histogram, 0.5)));
    for (int i = 0; i < 100; i++)
        ht_histogram_add(&histogram, i < 98 ? 1030 : 90000);
    assert_true(ht_histogram_quantile(&histogram, 0.5) == 1030);
    assert_true(ht_histogram_quantile(&histogram, 0.99) == 90000);
}

static void stamps_sort_stably(void **state) {
    (void)state;
    for (uint32_t count = 0; count < 70; count++) {
        ht_stamp stamps[70], scratch[70];
        for (uint32_t i = 0; i < count; i++)
            stamps[i] = (ht_stamp){.time = i * 7 % 11, .op = i};
        ht_stamps_sort(stamps, count, scratch);
        for (const ht_stamp *at = stamps + 1; at < stamps + count; at++)
            assert_true(at[-1].time < at->time || (at[-1].time == at->time && at[-1].op < at->op));
    }
}

static void figures_round_at_their_limits(void **state) {
    (void)state;
    assert_string_equal(ht_figure_count(999.6).text, "1,000");
    assert_string_equal(ht_figure_count(-11840).text, "-11.8k");
    assert_string_equal(ht_figure_count(999700).text, "1.00M");
    assert_string_equal(ht_figure_count(NAN).text, "-");
    assert_string_equal(ht_figure_time(209400).text, "209.4 us");
    assert_string_equal(ht_figure_time(999990).text, "1.00 ms");
}

static void unaligned_counters_share_one_axis(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    kernel.sms = kernel.ctas = 48;
    ht_analysis *analysis = analyse(&kernel);
    assert_true(fabs(analysis->cycles_per_ns - 1.7) < 0.001);
    for (uint32_t sm = 0; sm < kernel.sms; sm++) {
        assert_int_equal(analysis->sms[sm].begin, 0);
        assert_int_equal(analysis->sms[sm].clock_group, sm / 16);
    }
    finish(analysis);
}

// The clock runs at 2 GHz for 100 us, and then at 1 GHz for as long.
static void an_sm_that_ends_early_does_not_set_the_rate(void **state) {
    (void)state;
    const uint32_t flags = HT_WARP_STARTED | HT_WARP_EXITED;
    const ht_warp warps[] = {{.sm = 0, .flags = flags, .exit_clock = 200000, .exit_timer = 100000},
                             {.sm = 1, .flags = flags, .exit_clock = 300000, .exit_timer = 200000}};
    ht_arena arena = {0};
    ht_clocks clocks;
    ht_clocks_fit(&clocks, warps, HT_COUNT(warps), &(ht_device){0}, &arena);
    assert_true(clocks.cycles_per_ns == 1.5 && clocks.sms[0].scale == 1);
    ht_arena_free(&arena);
}

static void counts_match_the_tile_arithmetic(void **state) {
    (void)state;
    for (int variant = 0; variant < 16; variant++) {
        sim_kernel kernel = sim_healthy();
        kernel.tma_store = variant & 1;
        kernel.in_flight = variant >> 1 & 1;
        kernel.lead_only = variant >> 2 & 1;
        kernel.muted = variant >> 3 & 1;
        ht_analysis *analysis = analyse(&kernel);
        uint32_t steps = kernel.ctas * kernel.tiles * kernel.steps;
        assert_int_equal(analysis->tiles, kernel.ctas * kernel.tiles);
        assert_true(analysis->steps_per_tile == kernel.steps);
        assert_int_equal(analysis->tma_load_count, steps);
        assert_int_equal(analysis->rings[0].fills, steps);
        assert_int_equal(analysis->wgmma_count, steps * kernel.consumers * SIM_WGMMAS_PER_BATCH);
        assert_true(analysis->tensor_busy_cycles == kernel.tiles * kernel.steps * 1024);
        assert_in_range(ht_histogram_quantile(&analysis->step_cycles, 0.5), 1024, 1026);
        assert_int_equal(analysis->role_count, 4);
        assert_int_equal(analysis->roles[0].warps, 0x1);
        assert_int_equal(analysis->roles[3].warps, 0xf00);
        finish(analysis);
    }
}

static void latency_is_measured_only_when_a_consumer_blocks(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    ht_analysis *healthy = analyse(&kernel);
    assert_true(healthy->rings[0].latency_bound.count > 10 * healthy->rings[0].latency.count);
    assert_true(healthy->rings[0].latency_bound.min >= kernel.latency);
    finish(healthy);
    kernel.latency = 6000;
    kernel.jitter = 0;
    ht_analysis *starved = analyse(&kernel);
    assert_in_range(ht_histogram_quantile(&starved->rings[0].latency, 0.5), 6000, 6100);
    finish(starved);
}

static void edges_cross_the_cluster(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    kernel.cluster = 2;
    kernel.peer_delay = 1500;
    ht_analysis *analysis = analyse(&kernel);
    ht_sm_detail *detail = ht_sm_detail_read(analysis, 0, NULL);
    assert_int_equal(detail->peer_count, 1);
    assert_int_equal(detail->peers[0], 1);
    const ht_fill *fill = &detail->fills[40];
    unsigned kinds[4] = {0};
    for (const ht_edge *edge = &detail->edges[fill->first_edge];
         edge < &detail->edges[fill->first_edge + fill->edge_count]; edge++) {
        kinds[edge->kind]++;
        assert_true(edge->from.time <= edge->to.time);
        if (edge->kind == HT_EDGE_RELEASE_TO_LOAD)
            assert_int_equal(analysis->ctas[edge->from.cta].sm, 1);
    }
    assert_memory_equal(kinds, ((unsigned[]){2, 2, 2, 1}), sizeof kinds);
    ht_sm_detail_free(detail);
    finish(analysis);
}

static void lost_time_is_missing_and_not_idle(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    kernel.kept_events = 300;
    ht_analysis *analysis = analyse(&kernel);
    ht_sm_detail *detail = ht_sm_detail_read(analysis, 0, NULL);
    assert_int_equal(detail->tensor[0].use, HT_USE_MISSING);
    assert_int_equal(detail->tensor[0].end, analysis->ctas[0].known_from);
    assert_in_range(analysis->coverage_pct, 25, 32);
    assert_true(analysis->tensor_busy_pct > 97);
    assert_contains(analysis->caveats[0], "--buffer");
    ht_sm_detail_free(detail);
    finish(analysis);
}

static void typical_step_adds_up_to_the_period(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    ht_analysis *analysis = analyse(&kernel);
    for (uint32_t i = 2; i < analysis->role_count; i++) {
        const ht_role *role = &analysis->roles[i];
        const ht_step_phase *last = &role->phases[role->phase_count - 1];
        assert_int_equal(role->phases[0].state, HT_STATE_FULL_WAIT);
        assert_true(last->begin + last->p50 == 1024);
    }
    finish(analysis);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(histogram_buckets_tile_the_numbers),
        cmocka_unit_test(stamps_sort_stably),
        cmocka_unit_test(figures_round_at_their_limits),
        cmocka_unit_test(unaligned_counters_share_one_axis),
        cmocka_unit_test(an_sm_that_ends_early_does_not_set_the_rate),
        cmocka_unit_test(counts_match_the_tile_arithmetic),
        cmocka_unit_test(latency_is_measured_only_when_a_consumer_blocks),
        cmocka_unit_test(edges_cross_the_cluster),
        cmocka_unit_test(lost_time_is_missing_and_not_idle),
        cmocka_unit_test(typical_step_adds_up_to_the_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
