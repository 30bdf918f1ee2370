#include "faults/launch_check.h"

#include <stdlib.h>

#include "faults/gave_up.h"
#include "faults/names.h"
#include "faults/stores.h"
#include "format/names.h"
#include "model/scene.h"

// What one launch shows.
typedef struct inquiry {
    ht_faults *faults;
    ht_site_facts facts;
    const ht_model *model;
    bool may_have_given_up;
    ht_fault *found; // by kind
    ht_reason unknown_reason;
    uint64_t finished_ctas, stuck_ctas;
    uint64_t meeting_ctas; // stuck, and waiting for other CTAs as far as their records show
} inquiry;

const char *ht_launch_occasion(const ht_launch *launch, ht_arena *arena) {
    const ht_explainer *explainer = &(ht_explainer){.arena = arena};
    if (launch->graph_replay)
        return HT_TELL(explainer, "the %s replay of its graph",
                       ht_tell_ordinal(explainer, launch->graph_replay));
    return HT_TELL(explainer, "its %s launch", ht_tell_ordinal(explainer, launch->ordinal + 1));
}

ht_fault ht_fault_in(const ht_traced_launch *launch, const ht_warp *warp, ht_arena *arena) {
    ht_fault fault = {
        .launch = launch,
        .kernel = ht_name_short(launch->kernel->name, arena),
        .occasion = ht_launch_occasion(&launch->launch, arena),
        .cta = warp->cta,
        .sm = warp->sm,
        .warp = warp->warp,
        .clock = warp->entry_clock,
        .launch_count = 1,
    };
    ht_cta_index(&launch->launch, fault.cta, fault.cta_index);
    return fault;
}

static ht_fault describe(const ht_explainer *explainer, const ht_verdict *verdict) {
    const ht_cluster_warp *warp = verdict->at.warp;
    ht_fault fault =
        ht_fault_in(explainer->ledger->cluster->facts->launch, warp->traced, explainer->arena);
    fault.kind = ht_verdict_kind(verdict);
    fault.hung = explainer->chain;
    if (verdict->at.event || warp->end > warp->events)
        fault.clock = verdict->at.event ? verdict->at.event->begin : warp->end[-1].end;
    ht_explain(explainer, verdict, &fault);
    return fault;
}

static void add(inquiry *asking, const ht_ledger *ledger, const ht_chain *chain,
                const ht_verdict *verdict) {
    ht_fault *kept = &asking->found[ht_verdict_kind(verdict)];
    uint64_t ctas = kept->cta_count + ledger->cluster->size;
    // The reasons that settle nothing are listed from the most telling down.
    bool is_unknown = kept == &asking->found[HT_FAULT_UNKNOWN];
    if (!kept->launch || (chain && !kept->hung) ||
        (is_unknown && verdict->reason < asking->unknown_reason)) {
        *kept = describe(&(ht_explainer){ledger, chain, &asking->faults->arena}, verdict);
        asking->unknown_reason = is_unknown ? verdict->reason : asking->unknown_reason;
    }
    kept->cta_count = ctas;
}

static bool is_meeting(const ht_cluster *cluster, const ht_verdict *root) {
    return root->reason == HT_NO_RECORDS ||
           (root->reason == HT_OTHER_WAIT &&
            ht_cluster_site(cluster, root->at.event)->flags & HT_SITE_AWAITS_GRID);
}

static void examine(inquiry *asking, ht_cluster *cluster, bool is_stuck) {
    ht_ledger ledger = ht_ledger_replay(cluster);
    if (asking->facts.launch->launch.detail == HT_DETAIL_FULL) {
        asking->faults->checked_phases += ledger.exact_phases;
        asking->faults->unchecked_phases += ledger.other_phases;
        asking->faults->phases_of_hidden_bytes += ledger.phases_of_hidden_bytes;
    }
    ht_site_facts_learn(&asking->facts, cluster);
    ht_verdict reuse = ht_stores_check(cluster, &asking->faults->checked_stores);
    if (reuse.reason)
        add(asking, &ledger, NULL, &reuse);
    ht_chain chain = is_stuck || ledger.is_rewound ? ht_chain_follow(&ledger) : (ht_chain){0};
    asking->meeting_ctas += is_meeting(cluster, &chain.root) ? cluster->size : 0;
    if (chain.root.reason)
        add(asking, &ledger, &chain, &chain.root);
    else if (ledger.mistake.reason)
        add(asking, &ledger, NULL, &ledger.mistake);
    else if (ledger.refill.reason)
        add(asking, &ledger, NULL, &ledger.refill);
}

typedef struct member {
    uint32_t cluster, rank;
    size_t first_warp;
    bool is_running;
} member;

static int by_place(const void *left, const void *right) {
    const member *a = left, *b = right;
    if (a->cluster != b->cluster)
        return a->cluster < b->cluster ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

// The CTAs that have started and whose warps are all in the trace.
static member *list_members(inquiry *asking, const ht_warp *warps, ht_arena *arena, size_t *count) {
    const ht_traced_launch *launch = asking->facts.launch;
    const uint32_t *block = launch->launch.block;
    member *members = NULL;
    for (size_t first = 0, end = 0; first < launch->warp_count; first = end) {
        uint32_t some = 0, all = UINT32_MAX;
        for (; end < launch->warp_count && warps[end].cta == warps[first].cta; end++) {
            some |= warps[end].flags;
            all &= warps[end].flags;
        }
        if (!(some & HT_WARP_STARTED) || end - first != (block[0] * block[1] * block[2] + 31) / 32)
            continue;
        member *added = HT_PUSH(arena, members, *count);
        *added = (member){.first_warp = first, .is_running = !(all & HT_WARP_EXITED)};
        ht_layout_locate(&launch->launch, warps[first].cta, &added->cluster, &added->rank);
        *(added->is_running ? &asking->stuck_ctas : &asking->finished_ctas) += 1;
    }
    if (*count)
        qsort(members, *count, sizeof *members, by_place);
    return members;
}

// Each cluster is in one of these. The sound ones come first: they show who should have signalled
// in the others.
typedef enum pass {
    FINISHED,
    GAVE_UP,
    RUNNING,
} pass;

static bool examine_in_turn(inquiry *asking, ht_cluster *cluster, pass turn, ht_error *error) {
    const ht_traced_launch *launch = asking->facts.launch;
    uint64_t hung_at = 0;
    if (asking->may_have_given_up && !ht_gave_up_find(cluster, asking->model, &hung_at, error))
        return false;
    if ((turn == GAVE_UP) != (hung_at != 0))
        return true;
    if (turn == FINISHED && launch->launch.detail != HT_DETAIL_FULL) {
        ht_cluster_find_roles(cluster);
        ht_site_facts_learn(&asking->facts, cluster);
        return true;
    }
    if (hung_at)
        ht_cluster_rewind(cluster, hung_at);
    examine(asking, cluster,
            hung_at || (turn == RUNNING && launch->launch.flags & HT_LAUNCH_STUCK));
    return true;
}

static bool examine_clusters(inquiry *asking, ht_trace *trace, const member *members, size_t count,
                             pass turn, ht_error *error) {
    const ht_launch *launch = &asking->facts.launch->launch;
    uint64_t size = 1;
    for (int axis = 0; axis < 3; axis++)
        size *= HT_MIN(HT_MAX(launch->cluster[axis], 1), HT_MOST_RANKS + 1);
    bool ok = true;
    for (size_t first = 0, end = 0; ok && size <= HT_MOST_RANKS && first < count; first = end) {
        size_t first_warps[HT_MOST_RANKS];
        bool is_running = false;
        for (; end < count && members[end].cluster == members[first].cluster; end++) {
            first_warps[members[end].rank] = members[end].first_warp;
            is_running |= members[end].is_running;
        }
        if (end - first != size || is_running != (turn == RUNNING))
            continue;
        ht_cluster cluster;
        ok = ht_cluster_open(&cluster, &asking->facts, trace, first_warps, (uint32_t)size, error) &&
             examine_in_turn(asking, &cluster, turn, error);
        ht_cluster_close(&cluster);
    }
    return ok;
}

static bool examine_all(inquiry *asking, ht_trace *trace, ht_arena *arena, ht_error *error) {
    const ht_traced_launch *launch = asking->facts.launch;
    const ht_warp *warps = ht_trace_warps(trace, launch, error);
    size_t count = 0;
    const member *members = warps ? list_members(asking, warps, arena, &count) : NULL;
    return warps && examine_clusters(asking, trace, members, count, FINISHED, error) &&
           (!asking->may_have_given_up ||
            examine_clusters(asking, trace, members, count, GAVE_UP, error)) &&
           examine_clusters(asking, trace, members, count, RUNNING, error);
}

// Every CTA on the GPU waits for other CTAs, and some of those cannot start until one ends.
static void check_residence(inquiry *asking) {
    const ht_explainer explainer = {.arena = &asking->faults->arena};
    ht_fault *spin = &asking->found[HT_FAULT_UNKNOWN],
             *fault = &asking->found[HT_FAULT_NOT_RESIDENT];
    const ht_traced_launch *launch = asking->facts.launch;
    uint64_t ctas = ht_launch_ctas(&launch->launch), resident = asking->stuck_ctas;
    if (!spin->launch || asking->unknown_reason != HT_OTHER_WAIT || !launch->complete ||
        asking->meeting_ctas != resident || resident + asking->finished_ctas >= ctas)
        return;
    *fault = *spin;
    spin->launch = NULL;
    fault->kind = HT_FAULT_NOT_RESIDENT;
    fault->explanation = HT_TELL(
        &explainer,
        "%s The grid has %s CTAs and the GPU holds %s of them. Those wait for other CTAs, and the "
        "%s that have not started cannot until one ends.",
        fault->explanation, ht_tell_number(&explainer, ctas), ht_tell_number(&explainer, resident),
        ht_tell_number(&explainer, ctas - resident - asking->finished_ctas));
    fault->advice = "Launch no more CTAs than can be resident, and loop over the rest of the work. "
                    "A cooperative launch refuses a grid that is too large.";
}

static const char *tell_extent(const inquiry *asking, const ht_fault *fault) {
    const ht_explainer explainer = {.arena = &asking->faults->arena};
    const ht_traced_launch *launch = fault->launch;
    const uint32_t *cluster = launch->launch.cluster;
    uint64_t ctas = ht_launch_ctas(&launch->launch), size = 1;
    for (int axis = 0; axis < 3; axis++)
        size *= HT_MAX(cluster[axis], 1);
    const char *text =
        HT_TELL(&explainer, "In %s of %s %s.", ht_tell_number(&explainer, fault->cta_count / size),
                ht_tell_number(&explainer, ctas / size), size > 1 ? "clusters" : "CTAs");
    if (!(launch->launch.flags & HT_LAUNCH_STUCK))
        return fault->hung
                   ? HT_TELL(&explainer, "%s The waits gave up, and the launch ended.", text)
                   : text;
    uint64_t waiting = ctas - asking->stuck_ctas - asking->finished_ctas;
    if (asking->stuck_ctas <= fault->cta_count && !waiting && fault->cta_count < ctas)
        text = HT_TELL(&explainer, "%s The rest finished.", text);
    else if (fault->cta_count < ctas)
        text = HT_TELL(&explainer, "%s CTAs stuck: %s; finished: %s%s%s.", text,
                       ht_tell_number(&explainer, asking->stuck_ctas),
                       ht_tell_number(&explainer, asking->finished_ctas),
                       waiting ? "; not started: " : "",
                       waiting ? ht_tell_number(&explainer, waiting) : "");
    if (launch->launch.flags & HT_LAUNCH_FAILED)
        return HT_TELL(&explainer, "%s The launch then failed, as it does when a wait traps.",
                       text);
    return launch->duration_ns ? HT_TELL(&explainer, "%s The launch ended by itself after %.1f s.",
                                         text, (double)launch->duration_ns / 1e9)
                               : text;
}

static bool is_worth_telling(const inquiry *asking, const ht_fault *fault) {
    bool follows =
        fault->kind == HT_FAULT_UNKNOWN || (fault->kind == HT_FAULT_EARLY_REFILL && !fault->hung);
    for (int kind = 0; follows && kind < HT_FAULT_EARLY_REFILL; kind++)
        if (asking->found[kind].launch && (asking->found[kind].hung || !fault->hung))
            return false;
    // It was in no wait, and it ended: it was slow.
    return fault->kind != HT_FAULT_UNKNOWN || asking->unknown_reason < HT_NOT_WAITING ||
           !(fault->launch->duration_ns || fault->launch->launch.flags & HT_LAUNCH_FAILED);
}

bool ht_launch_check(ht_faults *faults, ht_trace *trace, const ht_traced_launch *launch,
                     ht_launch_faults *found, ht_error *error) {
    ht_arena arena = {0};
    ht_model model = {0};
    inquiry asking = {faults, ht_site_facts_read(launch, &model.structure, &arena), &model,
                      ht_may_have_given_up(trace, launch), .found = found->of_kind};
    bool ok = ht_model_build(&model, trace, launch, &arena, error) &&
              examine_all(&asking, trace, &arena, error);
    check_residence(&asking);
    faults->replayed_launches += launch->launch.detail == HT_DETAIL_FULL;
    for (ht_fault *fault = asking.found; fault <= &asking.found[HT_FAULT_UNKNOWN]; fault++) {
        if (fault->launch && is_worth_telling(&asking, fault))
            fault->extent = tell_extent(&asking, fault);
        else
            fault->launch = NULL;
    }
    ht_arena_free(&arena);
    return ok;
}
