// The rows of each view, on synthetic traces.
#include <math.h>
#include <unistd.h>

#include "pictures/fixture.h"

static const ht_sm_layout everything = {.warps = true, .links = true, .peers = 3};

static double share_of(const ht_row *row, ht_paint paint, double begin, double end) {
    float shares[HT_PAINT_COUNT];
    ht_bars_sample(&row->bars, begin, end, 1, shares);
    for (uint32_t i = 0; i < row->bars.paint_count; i++)
        if (row->bars.paints[i] == paint)
            return shares[i];
    return 0;
}

static void assert_well_formed(const ht_timeline *timeline) {
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        const ht_row *row = &timeline->rows[i];
        assert_true(row->parent == HT_NONE || row->parent < i);
        for (size_t bar = 0; bar < row->bars.count; bar++) {
            assert_true(row->bars.items[bar].begin < row->bars.items[bar].end);
            assert_true(row->bars.items[bar].begin >= (bar ? row->bars.items[bar - 1].end : 0));
            assert_true(row->bars.items[bar].end <= timeline->end);
        }
    }
}

static void an_sm_has_roles_warps_stages_and_its_peer(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    kernel.cluster = 2;
    ht_analysis *analysis = analyse_simulated(kernel);
    ht_timeline *sm = ht_must(ht_timeline_of_sm(analysis, 2, everything, NULL));
    assert_well_formed(sm);
    uint32_t consumer = row_named(sm, "Consumer 1");
    assert_string_equal(sm->rows[consumer].note, "warps 8–11");
    assert_true(sm->rows[consumer].flags & HT_ROW_FOLDED);
    assert_int_equal(sm->rows[row_named(sm, "Warp 11")].parent, consumer);
    assert_true(sm->rows[row_named(sm, "Tensor cores")].flags & HT_ROW_INFERRED);
    assert_true(sm->rows[row_named(sm, "SM 3")].flags & HT_ROW_PEER);

    const ht_bars *stage = &sm->rows[row_named(sm, "Stage 3")].bars;
    uint32_t uses = 0;
    for (size_t i = 0; i < stage->count; i++)
        uses += stage->items[i].paint == HT_PAINT_IN_USE;
    assert_int_equal(uses, kernel.tiles * kernel.steps / kernel.stages);
    ht_timeline_free(sm);
    free_simulated(analysis);
}

static void a_waits_arrows_lead_from_its_load_to_its_release(void **state) {
    (void)state;
    ht_analysis *analysis = analyse_simulated(sim_healthy());
    ht_timeline *sm = ht_must(ht_timeline_of_sm(analysis, 0, everything, NULL));
    uint32_t producer = row_named(sm, "Producer"), consumer = row_named(sm, "Consumer 0");
    const ht_bars *bars = &sm->rows[consumer].bars;
    const ht_bar *wait = &bars->items[bars->count / 3];
    while (wait->paint != HT_PAINT_FULL_WAIT)
        wait++;
    size_t count, loads = 0, own = 0, releases = 0;
    const ht_link *links = ht_timeline_chain(sm, wait->item, &count);
    for (size_t i = 0; i < count; i++) {
        assert_true(links[i].from.time <= links[i].to.time);
        loads += links[i].from.row == producer && links[i].to.row == consumer &&
                 links[i].to.time == wait->end;
        own += links[i].from.row == consumer && links[i].to.row == consumer;
        releases += links[i].to.row == producer;
    }
    assert_int_equal(loads, 1);
    assert_int_equal(own, 2); // wait to WGMMA, and WGMMA to release
    assert_true(releases >= 1);
    ht_timeline_free(sm);
    free_simulated(analysis);
}

static void lost_records_are_missing_and_never_idle(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    kernel.kept_events = 300;
    kernel.recorded_sms = 4;
    ht_analysis *analysis = analyse_simulated(kernel);
    double begin = 0.1 * (double)analysis->span, end = 0.3 * (double)analysis->span;
    ht_timeline *sm = ht_must(ht_timeline_of_sm(analysis, 0, everything, NULL));
    const char *rows[] = {"Tensor cores", "Producer", "Consumer 0", "Stage 0"};
    for (size_t i = 0; i < HT_COUNT(rows); i++)
        assert_float_equal(
            share_of(&sm->rows[row_named(sm, rows[i])], HT_PAINT_MISSING, begin, end), 1, 1e-4);
    ht_timeline *maps[] = {ht_timeline_of_map(analysis),
                           ht_must(ht_timeline_of_exact_map(analysis, NULL, NULL))};
    for (size_t i = 0; i < HT_COUNT(maps); i++) {
        assert_int_equal(maps[i]->row_count, kernel.recorded_sms);
        for (uint32_t row = 0; row < maps[i]->row_count; row++)
            assert_float_equal(share_of(&maps[i]->rows[row], HT_PAINT_MISSING, begin, end), 1,
                               1e-4);
        ht_timeline_free(maps[i]);
    }
    assert_in_range(ht_telling_instance(analysis).sm, 0, 3);
    ht_timeline_free(sm);
    free_simulated(analysis);
}

static void a_muted_warp_is_missing_but_its_role_is_not(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    kernel.muted = true;
    ht_analysis *analysis = analyse_simulated(kernel);
    ht_timeline *sm = ht_must(ht_timeline_of_sm(analysis, 0, everything, NULL));
    double end = (double)analysis->span;
    assert_true(share_of(&sm->rows[row_named(sm, "Warp 7")], HT_PAINT_MISSING, 0, end) > 0.9);
    assert_float_equal(share_of(&sm->rows[row_named(sm, "Consumer 0")], HT_PAINT_MISSING, 0, end),
                       0, 0);
    ht_timeline_free(sm);
    free_simulated(analysis);
}

static void both_maps_have_every_sm_and_agree_with_the_analysis(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    kernel.sms = 132;
    kernel.ctas = 128;
    kernel.tiles = 1;
    kernel.epilogue = 9000;
    ht_analysis *analysis = analyse_simulated(kernel);
    ht_timeline *maps[] = {ht_timeline_of_map(analysis),
                           ht_must(ht_timeline_of_exact_map(analysis, NULL, NULL))};
    for (size_t i = 0; i < HT_COUNT(maps); i++) {
        assert_int_equal(maps[i]->row_count, 132);
        for (const ht_row *row = maps[i]->rows; row < maps[i]->rows + 132; row++)
            for (unsigned use = 0; use < HT_USE_COUNT; use++)
                assert_float_equal(
                    share_of(row, ht_paint_of_use(use), 0, (double)analysis->span),
                    ht_analysis_sm(analysis, row->sm)->cycles[use] / (double)analysis->span, 0.005);
        assert_string_equal(maps[i]->rows[0].note, "GPC A");
        assert_string_equal(maps[i]->rows[131].note, "Unused");
        ht_timeline_free(maps[i]);
    }
    _Atomic bool cancel = true;
    assert_null(ht_timeline_of_exact_map(analysis, &cancel, NULL));
    free_simulated(analysis);
}

static void the_typical_step_shows_a_shallow_rings_bubble(void **state) {
    (void)state;
    sim_kernel kernel = sim_healthy();
    kernel.stages = 2;
    kernel.latency = 1500;
    ht_analysis *analysis = analyse_simulated(kernel);
    ht_timeline *step = ht_must(ht_timeline_of_step(analysis, NULL));
    assert_well_formed(step);
    double period = ht_histogram_quantile(&analysis->step_cycles, 0.5), end = (double)step->end;
    assert_float_equal(end / period, 2, 0.05);
    const ht_row *tensor = &step->rows[row_named(step, "Tensor cores")];
    assert_float_equal(share_of(tensor, HT_PAINT_BUSY, 0, end), 2.0 * kernel.batch_cycles / period,
                       0.03);
    assert_true(share_of(&step->rows[row_named(step, "Consumer 0")], HT_PAINT_FULL_WAIT, 0, end) >
                0.5);
    assert_true(share_of(&step->rows[row_named(step, "Stage k+1")], HT_PAINT_LOADING, 0, end) >
                0.25);
    double widest = 0;
    for (uint32_t i = 0; i < step->whisker_count; i++)
        widest = fmax(widest, step->whiskers[i].p90 - step->whiskers[i].p10);
    assert_in_range(widest, kernel.jitter / 2, 4 * kernel.jitter);
    ht_timeline_free(step);
    free_simulated(analysis);
}

static void overlapping_kernels_and_nested_ranges_all_show(void **state) {
    (void)state;
    const ht_activity activities[] = {
        {.kind = HT_ACTIVITY_RANGE, .name = "outer\x1b", .start_ns = 1000, .end_ns = 9000},
        {.kind = HT_ACTIVITY_RANGE, .name = "inner", .start_ns = 1000, .end_ns = 4000, .depth = 1},
        {.kind = HT_ACTIVITY_KERNEL,
         .name = "_Z5firstv",
         .start_ns = 2000,
         .end_ns = 5000,
         .stream = 7},
        {.kind = HT_ACTIVITY_KERNEL,
         .name = "second",
         .start_ns = 4000,
         .end_ns = 8000,
         .stream = 7},
        {.kind = HT_ACTIVITY_COPY,
         .name = "DtoH",
         .start_ns = 8000,
         .end_ns = 8500,
         .stream = 9,
         .size_or_shape = 2048},
    };
    temporary_file file = new_temporary_file();
    ht_writer *writer =
        ht_must(ht_writer_open(file.path, &(ht_process){.pid = 5, .rank = -1}, NULL));
    ht_writer_activities(writer, activities, HT_COUNT(activities));
    assert_true(ht_writer_close(writer, NULL));
    ht_trace *trace = ht_must(ht_trace_open((const char *[]){file.path}, 1, NULL));
    unlink(file.path);

    uint64_t origin_ns;
    ht_timeline *program = ht_must(ht_timeline_of_program(trace, NULL, &origin_ns));
    assert_well_formed(program);
    assert_int_equal(origin_ns, 1000);
    const char *labels[] = {"outer\\x1b", "inner", "first", "second", "DtoH 2.00 KiB"};
    assert_int_equal(program->row_count, 1 + HT_COUNT(labels));
    for (size_t i = 0; i < HT_COUNT(labels); i++) {
        const ht_bar *bar = program->rows[1 + i].bars.items;
        assert_string_equal(program->labels[bar->label], labels[i]);
        assert_int_equal(bar->end - bar->begin, activities[i].end_ns - activities[i].start_ns);
    }
    ht_timeline_free(program);
    ht_trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_sm_has_roles_warps_stages_and_its_peer),
        cmocka_unit_test(a_waits_arrows_lead_from_its_load_to_its_release),
        cmocka_unit_test(lost_records_are_missing_and_never_idle),
        cmocka_unit_test(a_muted_warp_is_missing_but_its_role_is_not),
        cmocka_unit_test(both_maps_have_every_sm_and_agree_with_the_analysis),
        cmocka_unit_test(the_typical_step_shows_a_shallow_rings_bubble),
        cmocka_unit_test(overlapping_kernels_and_nested_ranges_all_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
