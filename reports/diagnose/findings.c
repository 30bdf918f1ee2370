// The accounting, the findings and the verdict.
#include <math.h>
#include <stdlib.h>

#include "diagnose/accounts.h"
#include "diagnose/less_traffic.h"
#include "diagnose/parts.h"

// Sites on one source line count together, since an unrolled loop has many for each.
static uint32_t heaviest_site(const ht_kernel *kernel, const double *cycles) {
    enum {
        MOST_COMPARED = 256
    };
    uint32_t sites[MOST_COMPARED], count = 0, best = HT_NONE;
    const ht_frame *frames[MOST_COMPARED];
    for (uint32_t i = 0; i < kernel->site_count && count < MOST_COMPARED; i++) {
        if (cycles[i] > 0) {
            frames[count] = ht_site_user_frame(kernel, &kernel->sites[i]);
            sites[count++] = i;
        }
    }
    double most = 0;
    for (uint32_t i = 0; i < count; i++) {
        double line = 0;
        for (uint32_t j = 0; j < count; j++)
            if (i == j || (frames[i] && frames[j] && frames[i]->file == frames[j]->file &&
                           frames[i]->line == frames[j]->line))
                line += cycles[sites[j]];
        if (line > most || (line == most && cycles[sites[i]] > cycles[best])) {
            most = line;
            best = sites[i];
        }
    }
    return best;
}

static int by_share(const void *left, const void *right) {
    const ht_finding *a = left, *b = right;
    if (a->share_pct != b->share_pct)
        return a->share_pct > b->share_pct ? -1 : 1;
    return (int)a->cause - (int)b->cause;
}

static void add_finding(ht_analysis *analysis, const ht_accounts *accounts, ht_cause cause,
                        const ht_cause_tally *tally) {
    const ht_kernel *kernel = analysis->launch->kernel;
    double lost = ht_accounts_mean(accounts, cause);
    if (lost <= 1e-9)
        return;
    ht_finding *finding = HT_PUSH(&analysis->arena, analysis->findings, analysis->finding_count);
    finding->cause = cause;
    finding->lost_cycles = lost;
    double tracing = ht_accounts_tracing(accounts, cause);
    finding->tracing_cycles = ht_shares_are_untraced(analysis) ? tracing : NAN;
    finding->lost_pct = 100 * lost / (double)analysis->duration;
    finding->share_pct = 100 * (lost - tracing) / analysis->shared_cycles;
    finding->probes_own =
        accounts->inflation[cause] > HT_PROBES_OWN && finding->share_pct < HT_SURE_REMAINDER_PCT;
    finding->count = tally->count;
    finding->worst = tally->worst;
    finding->site = heaviest_site(kernel, tally->site_cycles);
    if (finding->site != HT_NONE)
        finding->source = ht_site_source(kernel, &kernel->sites[finding->site], &analysis->arena);
}

static void weigh_finding(ht_analysis *analysis, const ht_tally *tally, const ht_accounts *accounts,
                          ht_finding *finding) {
    finding->lines = ht_lines_of(analysis, tally, accounts, finding);
    finding->because = ht_because_find(analysis, tally, finding);
    ht_predict_finding(accounts, finding);
    if (finding->cause == HT_CAUSE_MEMORY_BOUND)
        analysis->multicast_speedup = ht_predict_multicast(analysis, tally, finding);
    finding->alarm = finding->predicted_speedup >= HT_ALARM_SPEEDUP && !finding->probes_own;
    finding->within_noise = (finding->predicted_speedup - 1) * 100 < analysis->noise_pct;
}

static double coverage_pct(const ht_accounts *accounts) {
    double resident = 0, missing = 0;
    for (uint32_t i = 0; i < accounts->analysis->sm_count; i++) {
        resident += accounts->sms[i].resident;
        missing += accounts->analysis->sms[i].cycles[HT_USE_MISSING];
    }
    return resident ? 100 * (1 - missing / resident) : 0;
}

// The largest finding that is an alarm, or has no known fix and is not small. With neither, and the
// tensor cores often idle, the causes hide each other, and the largest stands for them.
static const ht_finding *leading_finding(const ht_analysis *analysis) {
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        const ht_finding *finding = &analysis->findings[i];
        if (finding->alarm ||
            (isnan(finding->predicted_speedup) && finding->share_pct >= HT_UNEXPLAINED_PCT))
            return finding;
    }
    bool by_math =
        analysis->busy_share_pct >= HT_TENSOR_BOUND_PCT &&
        (analysis->floor.limit == HT_LIMIT_BY_TENSOR || analysis->floor.limit == HT_LIMIT_BY_DRAM);
    return by_math || !analysis->finding_count ? NULL : analysis->findings;
}

// Its loads queue for bytes that it must move, and nothing else is worth much.
static bool only_streams(const ht_analysis *analysis) {
    bool queues = false;
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        const ht_finding *finding = &analysis->findings[i];
        if (finding->predicted_speedup >= HT_NEAR_REACH)
            return false;
        queues |=
            finding->cause == HT_CAUSE_MEMORY_BOUND && finding->share_pct >= 100 * HT_QUEUED_SHARE;
    }
    return queues && ht_has_no_bytes_to_shed(analysis) &&
           analysis->floor.max_speedup <= HT_WITHIN_SIGHT;
}

static void give_verdict(ht_analysis *analysis) {
    if (analysis->finding_count)
        qsort(analysis->findings, analysis->finding_count, sizeof *analysis->findings, by_share);
    bool streams = analysis->floor.at_bandwidth |= only_streams(analysis);
    const ht_finding *top = analysis->verdict_finding = streams ? NULL : leading_finding(analysis);
    analysis->verdict = top       ? ht_use_name(top->cause)
                        : streams ? "bandwidth_bound"
                                  : "tensor_bound";
    analysis->verdict_label = top       ? ht_use_label(top->cause)
                              : streams ? "bandwidth bound"
                                        : "tensor bound";
}

static void measure_math(ht_analysis *analysis, const ht_tally *tally,
                         const ht_accounts *accounts) {
    double busy = ht_accounts_mean(accounts, HT_USE_BUSY), duration = (double)analysis->duration;
    analysis->tensor_busy_cycles = busy;
    analysis->tensor_busy_pct = 100 * busy / duration;
    analysis->shared_cycles = ht_accounts_untraced(accounts);
    analysis->busy_share_pct = 100 * busy / analysis->shared_cycles;
    analysis->reassigned_tail_pct =
        -100 * accounts->borrowed[HT_CAUSE_TAIL] / analysis->sm_count / duration;
    double flops = busy * analysis->sm_count * tally->flops / tally->tensor_cycles;
    analysis->tflops = flops / analysis->duration_ns / 1e3;
}

void ht_findings_derive(ht_analysis *analysis, const ht_tally *tally, const ht_sm_account *by_sm) {
    ht_accounts accounts = ht_accounts_close(analysis, tally, by_sm, &analysis->arena);
    analysis->coverage_pct = coverage_pct(&accounts);
    analysis->tensor_busy_pct = analysis->tensor_busy_cycles = analysis->tflops = NAN;
    analysis->busy_share_pct = analysis->shared_cycles = analysis->multicast_speedup = NAN;
    bool has_math = tally->tensor_cycles && accounts.recorded_resident && !analysis->hung &&
                    !ht_is_jittered(analysis);
    if (has_math)
        measure_math(analysis, tally, &accounts);
    ht_floor_find(analysis, tally, &accounts);
    analysis->traits = ht_traits_find(analysis, tally);
    if (!has_math) {
        analysis->stage_prediction_count = 0;
        return;
    }
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++)
        ht_predict_depth(&accounts, i);
    for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
        add_finding(analysis, &accounts, cause, &tally->causes[cause]);
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        weigh_finding(analysis, tally, &accounts, &analysis->findings[i]);
    give_verdict(analysis);
}
