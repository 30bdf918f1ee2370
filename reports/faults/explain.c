// Puts the replay's verdicts into words, and lists a stuck cluster's waits.
#include "faults/names.h"

static const char RELEASE_LATER[] = "Release a stage only after the wgmma.wait_group that covers "
                                    "its WGMMAs, and wait for that release before refilling it.";

static const char AWAIT_EVERY_READER[] =
    "Have every warpgroup that reads a stage release it once its reads are done, count them all in "
    "the stage's empty barrier, and wait for that barrier before each refill.";

static const ht_site *site_of(const ht_explainer *explainer, ht_warp_event done) {
    return done.event ? ht_cluster_site(explainer->ledger->cluster, done.event) : NULL;
}

static const char *tell_subject(const ht_explainer *explainer, ht_warp_event done) {
    return HT_TELL(explainer, "%s, %s", ht_tell_cta(explainer, done.warp),
                   ht_tell_warps(explainer, done.warp, 1));
}

static void explain_bytes(const ht_explainer *explainer, const ht_verdict *verdict,
                          ht_fault *fault) {
    const ht_phase *phase = &verdict->account.open;
    const char *where = HT_TELL(explainer, "%s, %s%s", ht_tell_cta(explainer, verdict->at.warp),
                                fault->barrier, ht_tell_phase(explainer, &verdict->account));
    const char *expected = phase->expectation.event
                               ? HT_TELL(explainer, "the expect_tx at %s asks for %s bytes",
                                         ht_tell_line(explainer, verdict->at.event),
                                         ht_tell_number(explainer, phase->expected))
                               : "no expect_tx announces any bytes";
    fault->explanation =
        HT_TELL(explainer,
                "%s: %s, but the loads deliver %s, which is %s more. The phase can end before the "
                "data has landed, or never.",
                where, expected, ht_tell_number(explainer, phase->delivered),
                ht_tell_number(explainer, phase->delivered - phase->expected));
    fault->advice = "Expect the sum of every load that signals this barrier, with those that a "
                    "peer multicasts. A tensor load counts its whole box, even past the edge.";
}

static void explain_overflow(const ht_explainer *explainer, const ht_verdict *verdict,
                             ht_fault *fault) {
    const ht_account *account = &verdict->account;
    fault->cause_site = site_of(explainer, account->init);
    fault->explanation = HT_TELL(
        explainer,
        "%s arrives at %s on %s, which makes %s arrivals for one %s. The init at %s counts %s, so "
        "a phase ends before all have arrived, and the rest count towards the next.",
        tell_subject(explainer, verdict->at), ht_tell_line(explainer, verdict->at.event),
        fault->barrier, ht_tell_number(explainer, verdict->amount),
        verdict->reason == HT_ROUND_OVERFLOWS ? "use of the stage" : "phase",
        ht_tell_line(explainer, account->init.event), ht_tell_number(explainer, account->count));
    fault->advice = "Make the count equal the threads that arrive, in every CTA that does; or let "
                    "fewer arrive, such as one elected thread.";
}

static void explain_parity(const ht_explainer *explainer, const ht_verdict *verdict,
                           ht_fault *fault) {
    const char *consequence = "It read the stage before its data was there.";
    if (verdict->account.barrier && !verdict->account.barrier->takes_bytes)
        consequence = "It then refilled the stage, which had not been released.";
    else if (verdict->reason == HT_EARLY_WAIT && verdict->other.event)
        consequence = HT_TELL(explainer, "It did not wait for the load announced at %s.",
                              ht_tell_line(explainer, verdict->other.event));
    fault->explanation = HT_TELL(
        explainer, "%s passed %s at %s without waiting. In its %s it asked for parity %u, %s. %s",
        tell_subject(explainer, verdict->at), fault->barrier,
        ht_tell_line(explainer, verdict->at.event), ht_tell_wait(explainer, verdict->at),
        verdict->at.event->value & 1,
        verdict->reason == HT_EARLY_WAIT
            ? "which a new barrier grants at once"
            : "as in its previous wait on this barrier, so the same phase let it through again",
        consequence);
    fault->advice = verdict->reason == HT_EARLY_WAIT
                        ? "Start a full barrier's waits at parity 0. Only the producer's waits on "
                          "empty barriers start at 1."
                        : "Flip the parity each time the ring wraps, and carry the stage and the "
                          "parity from one tile to the next: the barriers do not start again.";
}

static void explain_release(const ht_explainer *explainer, const ht_verdict *verdict,
                            ht_fault *fault) {
    fault->explanation = HT_TELL(
        explainer,
        "%s releases the stage of %s at %s before it has waited for the WGMMAs that read it, so a "
        "refill can overwrite their operands.",
        tell_subject(explainer, verdict->at), fault->barrier,
        ht_tell_line(explainer, verdict->at.event));
    if (ht_cluster_kind(explainer->ledger->cluster, verdict->other.event) == HT_SITE_TMA_LOAD)
        fault->explanation =
            HT_TELL(explainer, "%s The load at %s came before that wait.", fault->explanation,
                    ht_tell_line(explainer, verdict->other.event));
    fault->advice = RELEASE_LATER;
}

static void explain_refill(const ht_explainer *explainer, const ht_verdict *verdict,
                           ht_fault *fault) {
    const char *start = HT_TELL(explainer, "%s refills the stage of %s%s at %s",
                                tell_subject(explainer, verdict->at), fault->barrier,
                                ht_tell_phase(explainer, &verdict->account),
                                ht_tell_line(explainer, verdict->at.event));
    fault->advice = "Wait for the stage's empty barrier before each refill.";
    if (verdict->reason == HT_REFILL_UNSEEN) {
        fault->explanation =
            HT_TELL(explainer, "%s before any warp has waited for its last contents.", start);
        return;
    }
    bool is_math = verdict->reason == HT_REFILL_UNDER_WGMMA;
    fault->cause_site = site_of(explainer, verdict->other);
    fault->explanation =
        HT_TELL(explainer, "%s while it is in use: %s took the stage at %s, and has %s.", start,
                ht_tell_warp(explainer, verdict->other.warp, verdict->at.warp),
                ht_tell_line(explainer, verdict->other.event),
                is_math ? "not finished the WGMMAs that read it" : "not released it");
    if (is_math)
        fault->advice = AWAIT_EVERY_READER;
}

static void explain_lapping(const ht_explainer *explainer, const ht_verdict *verdict,
                            ht_fault *fault) {
    const ht_account *account = &verdict->account;
    fault->cause_site = site_of(explainer, verdict->other);
    fault->explanation = HT_TELL(
        explainer,
        "%s refills the stage of %s at %s without waiting for %s, and has lapped it. The stage was "
        "filled %s times, and that warp waits at %s for the %s fill, which has been overwritten.",
        tell_subject(explainer, verdict->at), fault->barrier,
        ht_tell_line(explainer, verdict->at.event),
        ht_tell_warp(explainer, verdict->other.warp, verdict->at.warp),
        ht_tell_number(explainer, account->phase - account->first_phase),
        ht_tell_line(explainer, verdict->other.event),
        ht_tell_ordinal(explainer, verdict->amount + 1));
    fault->advice = AWAIT_EVERY_READER;
}

static void explain_store(const ht_explainer *explainer, const ht_verdict *verdict,
                          ht_fault *fault) {
    const char *other = ht_tell_line(explainer, verdict->other.event);
    const char *why = "It has not waited for that store.";
    if (verdict->reason == HT_STORE_WAIT_TOO_LAX) {
        fault->cause_site = site_of(explainer, verdict->other);
        why = HT_TELL(
            explainer, "The wait at %s lets %u group%s stay in flight, and that store is in one.",
            other, fault->cause_site->argument, fault->cause_site->argument == 1 ? "" : "s");
    }
    fault->explanation = HT_TELL(
        explainer,
        "%s stores at %s from a buffer (shared address 0x%x) that was refilled while its last TMA "
        "store may still have been reading it. %s",
        tell_subject(explainer, verdict->at), ht_tell_line(explainer, verdict->at.event),
        HT_BARRIER_OFFSET(verdict->at.event->operand), why);
    fault->advice = "Commit each store. Before a buffer is written again, have the storing thread "
                    "run cp.async.bulk.wait_group.read N, with N less than the number of buffers, "
                    "and then pass a barrier with the writers.";
}

// How many waits lie between each warp and the root; UINT32_MAX for one that is not behind it.
static uint32_t *distances(const ht_explainer *explainer, const ht_cluster_warp *root) {
    ht_cluster *cluster = explainer->ledger->cluster;
    uint32_t *distance = HT_NEW(&cluster->arena, uint32_t, cluster->warp_count);
    const ht_cluster_warp **queue =
        HT_NEW(&cluster->arena, const ht_cluster_warp *, cluster->warp_count);
    const ht_cluster_warp *first = ht_run_start(cluster, root);
    uint32_t queued = 0, length = ht_run_length(cluster, first);
    HT_EACH_WARP (warp, cluster) {
        bool is_root = warp >= first && warp < first + length;
        distance[warp - cluster->warps] = is_root ? 0 : UINT32_MAX;
        if (is_root)
            queue[queued++] = warp;
    }
    for (uint32_t next = 0; next < queued; next++)
        HT_EACH_WARP (waiter, cluster)
            if (distance[waiter - cluster->warps] == UINT32_MAX &&
                ht_chain_can_signal(explainer->chain, queue[next], waiter)) {
                distance[waiter - cluster->warps] = distance[queue[next] - cluster->warps] + 1;
                queue[queued++] = waiter;
            }
    return distance;
}

static ht_stuck describe_run(const ht_explainer *explainer, const ht_cluster_warp *first,
                             uint32_t count) {
    const char *signallers = ht_tell_signallers(explainer, first, false);
    return (ht_stuck){
        .cta = first->traced->cta,
        .sm = first->traced->sm,
        .first_warp = first->traced->warp,
        .warp_count = (uint16_t)count,
        .site = site_of(explainer, (ht_warp_event){first, first->stuck}),
        .text =
            HT_TELL(explainer, "%s, %s %s%s%s", ht_tell_cta(explainer, first),
                    ht_tell_warps(explainer, first, count), ht_tell_state(explainer, first, count),
                    signallers ? ", for " : "", signallers ? signallers : ""),
    };
}

static void list_stuck(const ht_explainer *explainer, const ht_verdict *verdict, ht_fault *fault) {
    ht_cluster *cluster = explainer->ledger->cluster;
    const uint32_t *distance = distances(explainer, verdict->at.warp);
    uint32_t *order = HT_NEW(&cluster->arena, uint32_t, cluster->warp_count);
    fault->stuck = HT_NEW(explainer->arena, ht_stuck, cluster->warp_count);
    for (uint32_t i = 0, count; i < cluster->warp_count; i += count) {
        count = ht_run_length(cluster, &cluster->warps[i]);
        if (!cluster->warps[i].is_alive)
            continue;
        uint32_t at = fault->stuck_count++;
        for (; at && order[at - 1] > distance[i]; at--) {
            order[at] = order[at - 1];
            fault->stuck[at] = fault->stuck[at - 1];
        }
        order[at] = distance[i];
        fault->stuck[at] = describe_run(explainer, &cluster->warps[i], count);
        fault->stuck[at].is_root = !distance[i] && verdict->at.event == verdict->at.warp->stuck;
    }
}

void ht_explain(const ht_explainer *explainer, const ht_verdict *verdict, ht_fault *fault) {
    fault->site = site_of(explainer, verdict->at);
    fault->barrier =
        verdict->account.barrier ? ht_tell_barrier(explainer, verdict->account.barrier) : NULL;
    switch (verdict->reason) {
    case HT_TOO_MANY_BYTES: explain_bytes(explainer, verdict, fault); break;
    case HT_ARRIVAL_OVERFLOWS:
    case HT_ROUND_OVERFLOWS: explain_overflow(explainer, verdict, fault); break;
    case HT_STALE_WAIT:
    case HT_EARLY_WAIT: explain_parity(explainer, verdict, fault); break;
    case HT_RELEASE_UNDER_WGMMA: explain_release(explainer, verdict, fault); break;
    case HT_REFILL_UNDER_WGMMA:
    case HT_REFILL_UNRELEASED:
    case HT_REFILL_UNSEEN: explain_refill(explainer, verdict, fault); break;
    case HT_REFILL_LAPS_READER: explain_lapping(explainer, verdict, fault); break;
    case HT_STORE_NOT_AWAITED:
    case HT_STORE_WAIT_TOO_LAX: explain_store(explainer, verdict, fault); break;
    default: ht_explain_wait(explainer, verdict, fault);
    }
    if (explainer->chain)
        list_stuck(explainer, verdict, fault);
}
