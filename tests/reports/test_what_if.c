// The what-if on synthetic pipelines, where the changed kernel can be run and timed exactly.
#include "diagnose/analysis.h"
#include "diagnose/what_if.h"
#include "format/check.h"
#include "reports/simulator.h"

static const char PATH[] = HT_BINARY_DIR "/tests/reports-what-if.htrace";

// When the kernel's first SM would end without the causes.
static double end_without(sim_kernel kernel, ht_cause_set causes) {
    const char *path = PATH;
    assert_true(sim_write(path, &kernel, 1, 1, NULL));
    ht_trace *trace = ht_trace_open(&path, 1, NULL);
    ht_analysis *analysis = ht_analyse(trace, trace->launches, NULL);
    ht_scene scene;
    assert_true(ht_scene_read(&scene, analysis->model, &analysis->sms->sm, 1, false, NULL));
    ht_time gain;
    ht_what_if_run(ht_what_if_prepare(&scene), (ht_change){.without = causes}, &gain);
    double end = (double)(analysis->sms->end - gain);
    ht_scene_free(&scene);
    ht_analysis_free(analysis);
    ht_trace_close(trace);
    return end;
}

static void two_causes_are_removed_together(void **state) {
    (void)state;
    const ht_cause_set epilogue = HT_CAUSE_BIT(HT_CAUSE_EXPOSED_EPILOGUE),
                       producer = HT_CAUSE_BIT(HT_CAUSE_SLOW_PRODUCER);
    sim_kernel fixed = sim_healthy(), slow = fixed;
    fixed.epilogue = 0;
    slow.epilogue = 30000;
    slow.producer_delay = 1500;
    double truth = end_without(fixed, 0);
    assert_float_equal(end_without(slow, epilogue | producer) / truth, 1, 0.03);
    assert_true(end_without(slow, epilogue) > 1.2 * truth);
    assert_true(end_without(slow, producer) > 1.2 * truth);
}

static void every_cause_has_words_that_fit_any_kernel(void **state) {
    (void)state;
    for (const ht_cause_row *row = ht_causes; row < ht_causes + HT_CAUSE_COUNT; row++) {
        assert_true(row->name && row->label && row->headline);
        const ht_phrase *lists[] = {row->evidence, row->advice};
        for (size_t i = 0; i < HT_COUNT(lists); i++) {
            const ht_phrase *last = lists[i] + HT_MOST_PHRASES - 1;
            while (last > lists[i] && !last->text)
                last--;
            assert_true(last->text && !last->traits);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_causes_are_removed_together),
        cmocka_unit_test(every_cause_has_words_that_fit_any_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
