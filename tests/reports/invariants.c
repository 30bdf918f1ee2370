#include "reports/invariants.h"

#include <math.h>

#include "diagnose/detail.h"
#include "diagnose/what_if.h"
#include "format/check.h"

enum {
    SMS_IN_DETAIL = 3
};

static void check_accounting(const ht_analysis *analysis) {
    double total = analysis->tensor_busy_pct, shown = analysis->busy_share_pct;
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        const ht_finding *finding = &analysis->findings[i];
        total += finding->lost_pct;
        shown += finding->share_pct;
        assert_true(finding->lost_pct > 0 && finding->share_pct > 0);
        assert_true(!i || finding->share_pct <= finding[-1].share_pct);
        assert_true(!ht_causes[finding->cause].edits || finding->predicted_speedup >= 1);
        double most = fmax(finding->predicted_speedup, finding->range.most);
        assert_false(most > analysis->floor.max_speedup);
        assert_true(finding->worst.begin >= 0 && finding->worst.end <= analysis->span);
    }
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++)
        assert_false(analysis->stage_predictions[i].predicted_speedup >
                     analysis->floor.max_speedup);
    assert_true(analysis->verdict ? fabs(total - 100) < 1e-6 : isnan(total));
    assert_true(analysis->verdict ? fabs(shown - 100) < 1e-6 : isnan(shown));
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        double cycles = 0;
        for (unsigned use = 0; use < HT_USE_COUNT; use++)
            cycles += analysis->sms[i].cycles[use];
        assert_true(cycles == (double)analysis->span);
    }
}

static void check_tracks(const ht_sm_detail *detail) {
    for (const ht_track *track = detail->tracks; track < detail->tracks + detail->track_count;
         track++) {
        for (size_t i = 0; i < track->span_count; i++) {
            const ht_span *span = &track->spans[i];
            assert_true(span->begin <= span->end && (!i || span->begin == span[-1].end));
            assert_true(span->fill == HT_NONE || span->fill < detail->fill_count);
        }
    }
    for (const ht_fill *fill = detail->fills; fill < detail->fills + detail->fill_count; fill++) {
        assert_true(fill->issue <= fill->ready && fill->ready <= fill->used);
        assert_true(fill->used <= fill->released);
        assert_true(fill->first_edge + fill->edge_count <= detail->edge_count);
    }
}

// The detail, read by itself, tells the same story as the summary.
static void check_detail(const ht_analysis *analysis, const ht_sm_summary *sm) {
    ht_error error;
    ht_sm_detail *detail = ht_sm_detail_read(analysis, sm->sm, &error);
    assert_non_null(detail);
    double cycles[HT_USE_COUNT] = {0};
    ht_time now = 0;
    for (size_t i = 0; i < detail->tensor_count; now = detail->tensor[i++].end) {
        const ht_tensor_span *span = &detail->tensor[i];
        assert_true(span->begin == now && span->end > now);
        assert_true(span->track == HT_NONE || span->track < detail->track_count);
        cycles[span->use] += (double)(span->end - span->begin);
    }
    assert_int_equal(now, analysis->span);
    assert_true(cycles[HT_USE_BUSY] == sm->cycles[HT_USE_BUSY]);
    // A peer's tensor cores are not modelled in the detail, which can move a cycle between causes.
    for (unsigned use = 0; use < HT_USE_COUNT; use++)
        assert_true(fabs(cycles[use] - sm->cycles[use]) <=
                    (detail->peer_count ? 0.002 * (double)analysis->span : 0));
    check_tracks(detail);
    ht_sm_detail_free(detail);
}

static void check_change_of_nothing(const ht_analysis *analysis, const ht_sm_summary *sm) {
    ht_scene scene;
    ht_error error;
    assert_true(ht_scene_read(&scene, analysis->model, &sm->sm, 1, false, &error));
    ht_time gain;
    ht_what_if_run(ht_what_if_prepare(&scene), (ht_change){0}, &gain);
    if (scene.cta_count == sm->cta_count) // otherwise its peers are outside the scene
        assert_int_equal(gain, 0);
    ht_scene_free(&scene);
}

void check_invariants(const char *path, bool causal) {
    ht_error error;
    ht_trace *trace = ht_trace_open(&path, 1, &error);
    if (!trace) {
        fail_msg("%s", error.message);
        return;
    }
    for (size_t i = 0; i < trace->launch_count; i++) {
        ht_analysis *analysis = ht_analyse(trace, &trace->launches[i], &error);
        assert_non_null(analysis);
        check_accounting(analysis);
        for (uint32_t sm = 0; sm < analysis->sm_count && sm < SMS_IN_DETAIL; sm++) {
            check_detail(analysis, &analysis->sms[sm]);
            if (causal)
                check_change_of_nothing(analysis, &analysis->sms[sm]);
        }
        ht_analysis_free(analysis);
    }
    ht_trace_close(trace);
}
