// Puts the verdicts on stuck warps into words.
#include "faults/names.h"

enum {
    WARP_THREADS = 32,
};

typedef struct story {
    const ht_explainer *explainer;
    const ht_cluster *cluster;
    const ht_cluster_warp *waiter;
    const ht_account *account; // with no barrier for other waits
    ht_fault *fault;
} story;

#define ADD(told, ...)                                                                             \
    ((told)->fault->explanation = HT_TELL((told)->explainer, "%s %s", (told)->fault->explanation,  \
                                          HT_TELL((told)->explainer, __VA_ARGS__)))

static const char *number(const story *told, uint64_t value) {
    return ht_tell_number(told->explainer, value);
}

static const char *line(const story *told, ht_warp_event done) {
    return ht_tell_line(told->explainer, done.event);
}

static bool is_full_detail(const story *told) {
    return told->cluster->facts->launch->launch.detail == HT_DETAIL_FULL;
}

static void blame(const story *told, ht_warp_event done) {
    told->fault->cause_site = done.event ? ht_cluster_site(told->cluster, done.event) : NULL;
}

static void add_counts(const story *told) {
    const ht_account *account = told->account;
    const ht_phase *open = &account->open;
    const char *arrivals = HT_TELL(told->explainer, "%s of %s arrivals",
                                   number(told, open->arrivals), number(told, account->count));
    if (told->cluster->size > 1 && open->arrivals && open->arrivals < account->count &&
        !open->remote_arrivals && !account->barrier->takes_bytes)
        arrivals = HT_TELL(told->explainer, "%s, none from %s", arrivals,
                           told->cluster->size == 2 ? "the peer" : "a peer");
    if (!open->expected && !open->delivered)
        ADD(told, "%s.", arrivals);
    else if (open->expected == open->delivered)
        ADD(told, "The %s bytes match, %s.", number(told, open->expected), arrivals);
    else
        ADD(told, "%s; %s of %s bytes.", arrivals, number(told, open->delivered),
            number(told, open->expected));
}

static const ht_cluster_warp *find_skipper(const story *told) {
    const ht_explainer *explainer = told->explainer;
    HT_EACH_WARP (warp, told->cluster)
        if (ht_chain_can_signal(explainer->chain, warp, told->waiter) &&
            ht_chain_has_skipped(explainer->ledger, warp,
                                 ht_chain_awaited(explainer->ledger, told->waiter)))
            return warp;
    return NULL;
}

// Returns whether there are any.
static bool add_signallers(const story *told) {
    const ht_explainer *explainer = told->explainer;
    const char *signallers = ht_tell_signallers(explainer, told->waiter, true);
    if (signallers)
        ADD(told, "It waits for %s.", signallers);
    const ht_cluster_warp *skipper = told->account->barrier ? find_skipper(told) : NULL;
    if (!skipper)
        return signallers;
    const ht_warp_barrier *usage = ht_ledger_usage(
        explainer->ledger, skipper, ht_chain_awaited(explainer->ledger, told->waiter));
    bool is_load = usage->load && (!usage->arrival || usage->arrived_in == told->account->phase);
    ht_warp_event usual = {skipper, is_load ? usage->load : usage->arrival};
    ADD(told, "Warp %u went on to later stages without its %s%s%s.", skipper->traced->warp,
        is_load ? "load" : "arrival", usual.event ? " at " : "",
        usual.event ? line(told, usual) : "");
    blame(told, usual);
    return true;
}

static void tell_bytes(const story *told) {
    const ht_phase *open = &told->account->open;
    add_counts(told);
    blame(told, open->expectation);
    ADD(told, "The expect_tx at %s asks for %s bytes more than its loads deliver.",
        line(told, open->expectation), number(told, open->expected - open->delivered));
    add_signallers(told);
    told->fault->advice = "Expect exactly the bytes of the loads that signal this barrier. Check "
                          "the tensor map's box and element size, and that no load is skipped.";
}

static void tell_skipped_load(const story *told) {
    ht_warp_event expectation = told->account->open.expectation;
    ht_warp_event load = {expectation.warp, ht_chain_skipped_load(told->cluster, told->account)};
    blame(told, load);
    ADD(told,
        "Warp %u announced its bytes at %s, and went on without the load at %s, which it "
        "had issued for the fills before.",
        load.warp->traced->warp, line(told, expectation), line(told, load));
    told->fault->advice = "Issue that load for every fill, or leave its bytes out of the expect_tx "
                          "when it is skipped.";
}

static void tell_arrivals(const story *told) {
    const ht_account *account = told->account;
    const ht_phase *open = &account->open;
    add_counts(told);
    told->fault->advice = "Make every thread that the count includes arrive once in each phase, on "
                          "every path through the loop.";
    if (add_signallers(told))
        return;
    if (open->expectation.event && !open->arrivals) {
        blame(told, open->expectation);
        ADD(told, "The expect_tx at %s announces bytes, but is no arrival.",
            line(told, open->expectation));
        told->fault->advice = "Use mbarrier.arrive.expect_tx, or arrive as well.";
    } else if (!open->arrivals) {
        ADD(told, "No warp has arrived on it.");
    } else if (account->phase > account->first_phase) {
        blame(told, open->arrival);
        ADD(told, "Every warp that used to arrive has, the last at %s, but with fewer threads.",
            line(told, open->arrival));
    } else {
        blame(told, account->init);
        ADD(told, "The init at %s counts more than arrive at %s.", line(told, account->init),
            line(told, open->arrival));
        told->fault->advice =
            told->cluster->size > 1 && !open->remote_arrivals
                ? "Arrive on the peer's barrier too (mapa), or count only this CTA's arrivals."
                : "Make the count equal the threads that arrive.";
    }
}

// The stages of the waiter's ring that a CTA's busiest warp has filled, or with `taken` waited for.
static uint64_t count_steps(const story *told, uint32_t rank, bool taken) {
    const ht_ledger *ledger = told->explainer->ledger;
    const ht_cluster_barrier *barrier = told->account->barrier,
                             *ring = (barrier->full ? barrier->full : barrier)->ring;
    uint64_t most = 0;
    HT_EACH_WARP (warp, told->cluster) {
        uint64_t steps = 0;
        for (uint32_t i = 0; warp->rank == rank && i < told->cluster->barrier_count; i++) {
            const ht_cluster_barrier *stage = &told->cluster->barriers[i];
            const ht_warp_barrier *usage =
                ht_ledger_usage(ledger, warp, ht_ledger_account(ledger, rank, stage));
            steps += stage->ring != ring ? 0 : taken ? usage->waits : usage->arrivals;
        }
        most = HT_MAX(most, steps);
    }
    return most;
}

static void add_steps(const story *told, const ht_cluster_warp *gone) {
    const ht_explainer *explainer = told->explainer;
    uint32_t rank = told->waiter->rank;
    const char *filled = number(told, count_steps(told, rank, false));
    if (gone->rank != rank)
        ADD(told,
            "The two CTAs run different numbers of steps: %s stopped after %s, and %s has "
            "begun %s.",
            ht_tell_cta(explainer, gone), number(told, count_steps(told, gone->rank, false)),
            ht_tell_cta(explainer, told->waiter), filled);
    else if (told->account->barrier->takes_bytes)
        ADD(told, "%s stages were filled in all, and this is the warp's %s.", filled,
            ht_tell_wait(explainer, (ht_warp_event){told->waiter, told->waiter->stuck}));
    else if (told->account->barrier->full)
        ADD(told, "%s stages were filled, and a consumer took at most %s.", filled,
            number(told, count_steps(told, rank, true)));
}

static bool is_go_ahead(const story *told) {
    const ht_account *account = told->account;
    return account->phase == account->first_phase && !ht_phase_is_touched(&account->open) &&
           !account->barrier->takes_bytes && !told->waiter->loads && !told->cluster->has_lost;
}

static void tell_go_ahead(const story *told) {
    const ht_site *signal = told->account->barrier->arrivers.site;
    told->fault->cause_site = signal;
    if (signal)
        ADD(told, "In other CTAs the signal comes from %s.", ht_tell_site(told->explainer, signal));
    told->fault->advice = "Give the signal on every path out of that role, or skip the wait under "
                          "the same condition, such as a CTA that has no tile.";
}

static void tell_partner(const story *told) {
    if (told->account->is_exact)
        add_counts(told);
    if (!add_signallers(told))
        ADD(told, "Every other warp has exited without signalling it.");
    if (is_go_ahead(told)) {
        tell_go_ahead(told);
        return;
    }
    HT_EACH_WARP (warp, told->cluster)
        if (!told->cluster->has_lost &&
            ht_chain_can_signal(told->explainer->chain, warp, told->waiter)) {
            add_steps(told, warp);
            break;
        }
    told->fault->advice = "Give all who share a ring the same number of steps, with the peers of a "
                          "cluster. A CTA with no tile left must still load and release its share.";
}

static void tell_missed_phase(const story *told, bool is_lapped) {
    ADD(told, "In its %s it asks for parity %u, but %s.",
        ht_tell_wait(told->explainer, (ht_warp_event){told->waiter, told->waiter->stuck}),
        told->waiter->stuck->value & 1,
        is_lapped
            ? "the barrier has ended two phases since its last, and the second undid the first"
            : "the phase that ended for it has the other, so it waits for the one after");
    told->fault->advice =
        is_lapped ? "Nothing may end a phase before the last one's waiters have passed. Check the "
                    "count against the arrivals, and that a stage is refilled only once released."
                  : "Flip the parity each time the ring wraps, and carry the stage and the parity "
                    "from one tile to the next. Waits on full barriers start at 0.";
}

static void tell_unprimed(const story *told) {
    add_counts(told);
    ADD(told, "This wait comes before its first load and asks for parity 0, but nothing can "
              "release a stage that was never filled.");
    told->fault->advice = "Start the producer at parity 1, which a new barrier grants at once, or "
                          "prime the empty barriers with one round of arrivals.";
}

static const char *how_to_learn_more(const story *told) {
    if (!is_full_detail(told))
        return "Rerun with --detail full, which records counts, parities, bytes and every wait.";
    if (told->cluster->has_lost || !told->cluster->is_whole)
        return "The buffer kept too little of its history. Rerun with a larger --buffer.";
    return "Its counts cannot be replayed: something that is not recorded signals it, such as "
           "st.async or cp.async, or a size was not known. Check these by hand.";
}

static void tell_unsettled(const story *told) {
    const ht_phase *open = &told->account->open;
    if (open->load.event)
        ADD(told, "A load for this phase was issued at %s.", line(told, open->load));
    else if (open->arrival.event)
        ADD(told, "The last arrival for this phase was at %s.", line(told, open->arrival));
    if (!add_signallers(told))
        ADD(told, ht_phase_is_touched(open)
                      ? "Every warp that signals it has done so, which leaves a wrong count of "
                        "arrivals or bytes, or a wrong parity."
                      : "No warp was seen to signal it.");
    told->fault->advice = how_to_learn_more(told);
}

static void tell_named(const story *told) {
    const ht_cluster *cluster = told->cluster;
    const ht_site *site = ht_cluster_site(cluster, told->waiter->stuck);
    uint32_t wanted = site->threads, waiting = 0, alive = 0;
    HT_EACH_WARP (warp, cluster) {
        waiting += WARP_THREADS * ht_named_is_shared(cluster, warp, told->waiter);
        alive += WARP_THREADS * (warp->rank == told->waiter->rank && warp->is_alive);
    }
    if (wanted == HT_NO_ARGUMENT || site->argument == HT_NO_ARGUMENT)
        ADD(told, "Its number or its count is computed, so neither is known.");
    else
        ADD(told, "%u of %u threads wait there.", waiting, wanted ? wanted : alive);
    if (!add_signallers(told))
        ADD(told, "No other warp has used this barrier.");
    told->fault->advice =
        wanted ? "Make the count equal the threads that sync or arrive, and have each do so on "
                 "every path. Do not use one barrier number for two purposes."
               : "__syncthreads waits for every warp of the CTA. Inside a role's branch, use a "
                 "named barrier with that role's thread count.";
}

// What a warp last asked setmaxnreg for. Pipeline detail does not record giving registers back.
static uint32_t registers_of(const story *told, const ht_cluster_warp *warp, uint32_t at_launch) {
    const ht_kernel *kernel = told->cluster->facts->launch->kernel;
    for (const ht_event *event = warp->end + !!warp->stuck; event-- > warp->events;)
        if (ht_cluster_kind(told->cluster, event) == HT_SITE_SET_REGISTERS)
            return ht_cluster_site(told->cluster, event)->argument;
    bool is_recorded = is_full_detail(told) && !warp->traced->lost_records;
    for (uint32_t i = 0; !is_recorded && i < kernel->site_count; i++)
        if (kernel->sites[i].flags & HT_SITE_RELEASES)
            return kernel->sites[i].argument;
    return at_launch;
}

static void tell_registers(const story *told) {
    const ht_cluster *cluster = told->cluster;
    uint32_t at_launch = (cluster->facts->launch->kernel->registers + 7) / 8 * 8;
    uint64_t asked = 0, groups = 0;
    const char *sum = "";
    for (uint32_t warp = 0; warp < cluster->warps_per_cta; warp += HT_WARPGROUP_WARPS, groups++) {
        const ht_cluster_warp *first =
            &cluster->warps[told->waiter->rank * cluster->warps_per_cta + warp];
        uint32_t registers = registers_of(told, first, at_launch);
        sum = HT_TELL(told->explainer, "%s%s%u", sum, warp ? " + " : "", registers);
        asked += registers;
    }
    ADD(told,
        "The warpgroups ask for %s = %s registers a thread, and %u threads launched with %u each "
        "have %s to share.",
        sum, number(told, asked), cluster->warps_per_cta * WARP_THREADS, at_launch,
        number(told, groups * at_launch));
    told->fault->advice =
        asked > groups * at_launch
            ? HT_TELL(told->explainer,
                      "Lower the setmaxnreg counts until they add up to at most %s.",
                      number(told, groups * at_launch))
            : "All four warps of the warpgroup that gives registers back must reach its "
              "setmaxnreg.";
}

static void tell_other_wait(const story *told) {
    add_signallers(told);
    switch (ht_cluster_kind(told->cluster, told->waiter->stuck)) {
    case HT_SITE_SPIN_WAIT:
        told->fault->advice = "No barrier is at fault. Find who should write that memory: a CTA "
                              "that has not started, another kernel or the host.";
        break;
    case HT_SITE_GRID_WAIT: told->fault->advice = "The cause is in the kernel before."; break;
    case HT_SITE_CLUSTER_WAIT:
        told->fault->advice = "Every thread of the cluster must arrive once for each wait.";
        break;
    default: told->fault->advice = how_to_learn_more(told);
    }
}

static const char *tell_opening(const story *told) {
    const ht_explainer *explainer = told->explainer;
    const ht_cluster_warp *first = ht_run_start(told->cluster, told->waiter);
    uint32_t count = ht_run_length(told->cluster, first);
    return HT_TELL(explainer, "%s, %s %s%s.", ht_tell_cta(explainer, first),
                   ht_tell_warps(explainer, first, count), ht_tell_state(explainer, first, count),
                   told->account->barrier ? ht_tell_phase(explainer, told->account) : "");
}

void ht_explain_wait(const ht_explainer *explainer, const ht_verdict *verdict, ht_fault *fault) {
    story told = {explainer, explainer->ledger->cluster, verdict->at.warp, &verdict->account,
                  fault};
    fault->explanation = tell_opening(&told);
    switch (verdict->reason) {
    case HT_SHORT_OF_BYTES: tell_bytes(&told); break;
    case HT_LOAD_SKIPPED: tell_skipped_load(&told); break;
    case HT_SHORT_OF_ARRIVALS: tell_arrivals(&told); break;
    case HT_PARTNER_GONE: tell_partner(&told); break;
    case HT_PHASE_MISSED: tell_missed_phase(&told, false); break;
    case HT_LAPPED: tell_missed_phase(&told, true); break;
    case HT_NEVER_PRIMED: tell_unprimed(&told); break;
    case HT_UNSETTLED: tell_unsettled(&told); break;
    case HT_NAMED_BARRIER: tell_named(&told); break;
    case HT_REGISTERS: tell_registers(&told); break;
    case HT_OTHER_WAIT: tell_other_wait(&told); break;
    case HT_NEAR_BARRIER:
        ADD(&told, "A named or cluster barrier follows, and a wait there leaves no record at this "
                   "detail.");
        fault->advice = how_to_learn_more(&told);
        break;
    case HT_NOT_WAITING:
        ADD(&told, "It may be in a long computation or an endless loop%s.",
            is_full_detail(&told) ? "" : ", or at a named or cluster barrier");
        fault->advice = is_full_detail(&told) ? "If the kernel is only slow, raise --hang-timeout."
                                              : how_to_learn_more(&told);
        break;
    default:
        fault->explanation = HT_TELL(explainer, "%s has not ended, and has no records.",
                                     ht_tell_cta(explainer, told.waiter));
        fault->advice = "Rerun with --hang-timeout, --detail full and a larger --buffer, and "
                        "without --sms.";
    }
}
