// Puts the replay's verdicts into words, and lists a stuck cluster's waits.
#include "faults/names.h"

static const char RELEASE_LATER[] = "Release a stage only after the wgmma.wait_group that covers "
                                    "its WGMMAs, and wait for that release before refilling it.";

static const ht_site *site_of(const ht_teller *teller, ht_deed deed) {
    return deed.event ? ht_cluster_site(teller->ledger->cluster, deed.event) : NULL;
}

static const char *tell_subject(const ht_teller *teller, ht_deed deed) {
    return HT_TELL(teller, "%s, %s", ht_tell_cta(teller, deed.player),
                   ht_tell_warps(teller, deed.player, 1));
}

static void explain_bytes(const ht_teller *teller, const ht_verdict *verdict, ht_fault *fault) {
    const ht_phase *phase = &verdict->account.open;
    const char *where = HT_TELL(teller, "%s, %s%s", ht_tell_cta(teller, verdict->at.player),
                                fault->barrier, ht_tell_phase(teller, &verdict->account));
    const char *expected = phase->expectation.event
                               ? HT_TELL(teller, "the expect_tx at %s asks for %s bytes",
                                         ht_tell_line(teller, verdict->at.event),
                                         ht_tell_number(teller, phase->expected))
                               : "no expect_tx announces any bytes";
    fault->explanation =
        HT_TELL(teller,
                "%s: %s, but the loads deliver %s, which is %s more. The phase can end before the "
                "data has landed, or never.",
                where, expected, ht_tell_number(teller, phase->delivered),
                ht_tell_number(teller, phase->delivered - phase->expected));
    fault->advice = "Expect the sum of every load that signals this barrier, with those that a "
                    "peer multicasts. A tensor load counts its whole box, even past the edge.";
}

static void explain_overflow(const ht_teller *teller, const ht_verdict *verdict, ht_fault *fault) {
    const ht_account *account = &verdict->account;
    fault->cause_site = site_of(teller, account->init);
    fault->explanation = HT_TELL(
        teller,
        "%s arrives at %s on %s, which makes %s arrivals for one %s. The init at %s counts %s, so "
        "a phase ends before all have arrived, and the rest count towards the next.",
        tell_subject(teller, verdict->at), ht_tell_line(teller, verdict->at.event), fault->barrier,
        ht_tell_number(teller, verdict->amount),
        verdict->reason == HT_ROUND_OVERFLOWS ? "use of the stage" : "phase",
        ht_tell_line(teller, account->init.event), ht_tell_number(teller, account->count));
    fault->advice = "Make the count equal the threads that arrive, in every CTA that does; or let "
                    "fewer arrive, such as one elected thread.";
}

static void explain_parity(const ht_teller *teller, const ht_verdict *verdict, ht_fault *fault) {
    const char *consequence = "It read the stage before its data was there.";
    if (verdict->account.gate && !verdict->account.gate->takes_bytes)
        consequence = "It then refilled the stage, which had not been released.";
    else if (verdict->reason == HT_EARLY_WAIT && verdict->other.event)
        consequence = HT_TELL(teller, "It did not wait for the load announced at %s.",
                              ht_tell_line(teller, verdict->other.event));
    fault->explanation = HT_TELL(
        teller, "%s passed %s at %s without waiting. In its %s it asked for parity %u, %s. %s",
        tell_subject(teller, verdict->at), fault->barrier, ht_tell_line(teller, verdict->at.event),
        ht_tell_wait(teller, verdict->at), verdict->at.event->value & 1,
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

static void explain_release(const ht_teller *teller, const ht_verdict *verdict, ht_fault *fault) {
    fault->explanation = HT_TELL(
        teller,
        "%s releases the stage of %s at %s before it has waited for the WGMMAs that read it, so a "
        "refill can overwrite their operands.",
        tell_subject(teller, verdict->at), fault->barrier, ht_tell_line(teller, verdict->at.event));
    fault->advice = RELEASE_LATER;
}

static void explain_refill(const ht_teller *teller, const ht_verdict *verdict, ht_fault *fault) {
    const char *start =
        HT_TELL(teller, "%s refills the stage of %s%s at %s", tell_subject(teller, verdict->at),
                fault->barrier, ht_tell_phase(teller, &verdict->account),
                ht_tell_line(teller, verdict->at.event));
    fault->advice = "Wait for the stage's empty barrier before each refill.";
    if (verdict->reason == HT_REFILL_UNSEEN) {
        fault->explanation =
            HT_TELL(teller, "%s before any warp has waited for its last contents.", start);
        return;
    }
    bool is_math = verdict->reason == HT_REFILL_UNDER_WGMMA;
    fault->cause_site = site_of(teller, verdict->other);
    fault->explanation =
        HT_TELL(teller, "%s while it is in use: %s took the stage at %s, and has %s.", start,
                ht_tell_player(teller, verdict->other.player, verdict->at.player),
                ht_tell_line(teller, verdict->other.event),
                is_math ? "not yet waited for the WGMMAs that read it" : "not released it");
    if (is_math)
        fault->advice = RELEASE_LATER;
}

// How many waits lie between each warp and the root; UINT32_MAX for one that is not behind it.
static uint32_t *distances(const ht_teller *teller, const ht_player *root) {
    ht_cluster *cluster = teller->ledger->cluster;
    uint32_t *distance = HT_NEW(&cluster->arena, uint32_t, cluster->player_count);
    const ht_player **queue = HT_NEW(&cluster->arena, const ht_player *, cluster->player_count);
    const ht_player *first = ht_run_start(cluster, root);
    uint32_t queued = 0, length = ht_run_length(cluster, first);
    HT_EACH_PLAYER (player, cluster) {
        bool is_root = player >= first && player < first + length;
        distance[player - cluster->players] = is_root ? 0 : UINT32_MAX;
        if (is_root)
            queue[queued++] = player;
    }
    for (uint32_t next = 0; next < queued; next++)
        HT_EACH_PLAYER (waiter, cluster)
            if (distance[waiter - cluster->players] == UINT32_MAX &&
                ht_chain_owes(teller->chain, queue[next], waiter)) {
                distance[waiter - cluster->players] = distance[queue[next] - cluster->players] + 1;
                queue[queued++] = waiter;
            }
    return distance;
}

static ht_stuck describe_run(const ht_teller *teller, const ht_player *first, uint32_t count) {
    const char *debtors = ht_tell_debtors(teller, first, false);
    return (ht_stuck){
        .cta = first->warp->cta,
        .sm = first->warp->sm,
        .first_warp = first->warp->warp,
        .warp_count = (uint16_t)count,
        .site = site_of(teller, (ht_deed){first, first->stuck}),
        .text = HT_TELL(teller, "%s, %s %s%s%s", ht_tell_cta(teller, first),
                        ht_tell_warps(teller, first, count), ht_tell_state(teller, first, count),
                        debtors ? ", for " : "", debtors ? debtors : ""),
    };
}

static void list_stuck(const ht_teller *teller, const ht_verdict *verdict, ht_fault *fault) {
    ht_cluster *cluster = teller->ledger->cluster;
    const uint32_t *distance = distances(teller, verdict->at.player);
    uint32_t *order = HT_NEW(&cluster->arena, uint32_t, cluster->player_count);
    fault->stuck = HT_NEW(teller->arena, ht_stuck, cluster->player_count);
    for (uint32_t i = 0, count; i < cluster->player_count; i += count) {
        count = ht_run_length(cluster, &cluster->players[i]);
        if (!cluster->players[i].is_alive)
            continue;
        uint32_t at = fault->stuck_count++;
        for (; at && order[at - 1] > distance[i]; at--) {
            order[at] = order[at - 1];
            fault->stuck[at] = fault->stuck[at - 1];
        }
        order[at] = distance[i];
        fault->stuck[at] = describe_run(teller, &cluster->players[i], count);
        fault->stuck[at].is_root = !distance[i] && verdict->at.event == verdict->at.player->stuck;
    }
}

void ht_explain(const ht_teller *teller, const ht_verdict *verdict, ht_fault *fault) {
    fault->site = site_of(teller, verdict->at);
    fault->barrier = verdict->account.gate ? ht_tell_barrier(teller, verdict->account.gate) : NULL;
    switch (verdict->reason) {
    case HT_TOO_MANY_BYTES: explain_bytes(teller, verdict, fault); break;
    case HT_ARRIVAL_OVERFLOWS:
    case HT_ROUND_OVERFLOWS: explain_overflow(teller, verdict, fault); break;
    case HT_STALE_WAIT:
    case HT_EARLY_WAIT: explain_parity(teller, verdict, fault); break;
    case HT_RELEASE_UNDER_WGMMA: explain_release(teller, verdict, fault); break;
    case HT_REFILL_UNDER_WGMMA:
    case HT_REFILL_UNRELEASED:
    case HT_REFILL_UNSEEN: explain_refill(teller, verdict, fault); break;
    default: ht_explain_wait(teller, verdict, fault);
    }
    if (teller->chain)
        list_stuck(teller, verdict, fault);
}
