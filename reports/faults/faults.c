// Replays each cluster that needs it, and folds what is found by kernel and kind.
#include "faults/faults.h"

#include <stdlib.h>
#include <string.h>

#include "faults/names.h"
#include "format/names.h"
#include "model/layout.h"

static const struct {
    const char *name, *label;
} KINDS[] = {
    [HT_FAULT_MISSING_ARRIVAL] = {"missing_arrival", "missing arrival"},
    [HT_FAULT_EXCESS_ARRIVAL] = {"excess_arrival", "too many arrivals"},
    [HT_FAULT_MISSING_BYTES] = {"missing_bytes", "missing bytes"},
    [HT_FAULT_EXCESS_BYTES] = {"excess_bytes", "too few bytes expected"},
    [HT_FAULT_WRONG_PARITY] = {"wrong_parity", "wrong parity"},
    [HT_FAULT_PARTNER_EXITED] = {"partner_exited", "a partner has finished"},
    [HT_FAULT_NAMED_BARRIER] = {"named_barrier", "named barrier"},
    [HT_FAULT_REGISTER_BUDGET] = {"register_budget", "register budget"},
    [HT_FAULT_EARLY_REFILL] = {"early_refill", "stage refilled while in use"},
    [HT_FAULT_UNKNOWN] = {"unknown", "cause not settled"},
};

const char *ht_fault_kind_name(ht_fault_kind kind) {
    return KINDS[kind].name;
}

const char *ht_fault_kind_label(ht_fault_kind kind) {
    return KINDS[kind].label;
}

// What one launch shows.
typedef struct inquiry {
    ht_faults *faults;
    ht_site_facts facts;
    ht_fault found[HT_COUNT(KINDS)];
    ht_reason unknown_reason;
    uint64_t finished_ctas, stuck_ctas;
} inquiry;

static const char *tell_occasion(const ht_explainer *explainer, const ht_launch *launch) {
    if (launch->graph_replay)
        return HT_TELL(explainer, "the %s replay of its graph",
                       ht_tell_ordinal(explainer, launch->graph_replay));
    return HT_TELL(explainer, "its %s launch", ht_tell_ordinal(explainer, launch->ordinal + 1));
}

static ht_fault describe(const ht_explainer *explainer, const ht_verdict *verdict) {
    const ht_traced_launch *launch = explainer->ledger->cluster->facts->launch;
    const ht_cluster_warp *warp = verdict->at.warp;
    ht_fault fault = {
        .kind = ht_verdict_kind(verdict),
        .hung = explainer->chain,
        .launch = launch,
        .kernel = ht_name_short(launch->kernel->name, explainer->arena),
        .occasion = tell_occasion(explainer, &launch->launch),
        .cta = warp->traced->cta,
        .sm = warp->traced->sm,
        .warp = warp->traced->warp,
        .clock = verdict->at.event          ? verdict->at.event->begin
                 : warp->end > warp->events ? warp->end[-1].end
                                            : warp->traced->entry_clock,
        .launch_count = 1,
    };
    ht_cta_index(&launch->launch, fault.cta, fault.cta_index);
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

static void examine(inquiry *asking, ht_cluster *cluster, bool is_stuck) {
    ht_ledger ledger = ht_ledger_replay(cluster);
    asking->faults->checked_phases += ledger.exact_phases;
    asking->faults->unchecked_phases += ledger.other_phases;
    ht_chain chain = is_stuck || ledger.is_rewound ? ht_chain_follow(&ledger) : (ht_chain){0};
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

static bool examine_all(inquiry *asking, ht_trace *trace, ht_arena *arena, ht_error *error) {
    const ht_launch *launch = &asking->facts.launch->launch;
    const ht_warp *warps = ht_trace_warps(trace, asking->facts.launch, error);
    uint64_t size = 1;
    for (int axis = 0; axis < 3; axis++)
        size *= HT_MIN(HT_MAX(launch->cluster[axis], 1), HT_MOST_RANKS + 1);
    size_t count = 0;
    const member *members = warps ? list_members(asking, warps, arena, &count) : NULL;
    bool ok = warps;
    for (size_t first = 0, end = 0; ok && size <= HT_MOST_RANKS && first < count; first = end) {
        size_t first_warps[HT_MOST_RANKS];
        bool is_running = false;
        for (; end < count && members[end].cluster == members[first].cluster; end++) {
            first_warps[members[end].rank] = members[end].first_warp;
            is_running |= members[end].is_running;
        }
        if (end - first != size || (!is_running && launch->detail != HT_DETAIL_FULL))
            continue;
        ht_cluster cluster;
        ok = ht_cluster_open(&cluster, &asking->facts, trace, first_warps, (uint32_t)size, error);
        if (ok)
            examine(asking, &cluster, is_running && (launch->flags & HT_LAUNCH_STUCK));
        ht_cluster_close(&cluster);
    }
    return ok;
}

static const char *tell_extent(const inquiry *asking, const ht_fault *fault) {
    const ht_explainer explainer = {.arena = &asking->faults->arena};
    const ht_traced_launch *launch = fault->launch;
    const uint32_t *grid = launch->launch.grid, *cluster = launch->launch.cluster;
    uint64_t ctas = (uint64_t)grid[0] * grid[1] * grid[2], size = 1;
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
    return launch->duration_ns ? HT_TELL(&explainer, "%s The launch ended by itself after %.1f s.",
                                         text, (double)launch->duration_ns / 1e9)
                               : text;
}

// Two mistakes of one kind differ in the line to change, or in what to do there.
static bool is_same_mistake(const ht_fault *a, const ht_fault *b) {
    const ht_kernel *ours = a->launch->kernel, *theirs = b->launch->kernel;
    const ht_frame *first = a->cause_site ? ht_site_user_frame(ours, a->cause_site) : NULL;
    const ht_frame *second = b->cause_site ? ht_site_user_frame(theirs, b->cause_site) : NULL;
    return a->kind == b->kind && !strcmp(ours->name, theirs->name) &&
           (a->hung != b->hung || ((first ? first->line : 0) == (second ? second->line : 0) &&
                                   !strcmp(a->advice, b->advice)));
}

// A kernel's mistake is told once, from a launch that hung if there is one.
static void fold(ht_faults *faults, ht_fault fault) {
    for (ht_fault *kept = faults->items; kept < faults->items + faults->count; kept++) {
        if (!is_same_mistake(kept, &fault))
            continue;
        fault.launch_count = ++kept->launch_count;
        *kept = fault.hung && !kept->hung ? fault : *kept;
        return;
    }
    *HT_PUSH(&faults->arena, faults->items, faults->count) = fault;
}

static bool is_worth_telling(const inquiry *asking, const ht_fault *fault) {
    bool follows =
        fault->kind == HT_FAULT_UNKNOWN || (fault->kind == HT_FAULT_EARLY_REFILL && !fault->hung);
    for (int kind = 0; follows && kind < HT_FAULT_EARLY_REFILL; kind++)
        if (asking->found[kind].launch && (asking->found[kind].hung || !fault->hung))
            return false;
    // It was in no wait, and it ended: it was slow.
    return fault->kind != HT_FAULT_UNKNOWN || asking->unknown_reason < HT_NOT_WAITING ||
           !fault->launch->duration_ns;
}

static bool inquire(ht_faults *faults, ht_trace *trace, const ht_traced_launch *launch,
                    ht_error *error) {
    ht_arena arena = {0};
    inquiry asking = {faults, .facts = ht_site_facts_read(launch, &arena)};
    bool ok = examine_all(&asking, trace, &arena, error);
    faults->replayed_launches += launch->launch.detail == HT_DETAIL_FULL;
    for (ht_fault *fault = asking.found; fault < asking.found + HT_COUNT(KINDS); fault++) {
        if (!fault->launch || !is_worth_telling(&asking, fault))
            continue;
        fault->extent = tell_extent(&asking, fault);
        fold(faults, *fault);
    }
    ht_arena_free(&arena);
    return ok;
}

static int by_urgency(const void *left, const void *right) {
    const ht_fault *a = left, *b = right;
    if (a->hung != b->hung)
        return a->hung ? -1 : 1;
    if (a->launch != b->launch)
        return a->launch->id < b->launch->id ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

// A launch that was read while it moved is no picture of one moment.
static bool can_tell(const ht_launch *launch) {
    return launch->flags & HT_LAUNCH_UNFINISHED ? launch->flags & HT_LAUNCH_STUCK
                                                : launch->detail == HT_DETAIL_FULL;
}

bool ht_faults_find(ht_faults *faults, ht_trace *trace, const ht_traced_launch *only,
                    ht_error *error) {
    *faults = (ht_faults){0};
    for (const ht_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        if ((only && launch != only) || !can_tell(&launch->launch))
            continue;
        if (!inquire(faults, trace, launch, error))
            return false;
        if (!only)
            ht_trace_release(trace, launch);
    }
    const ht_explainer explainer = {.arena = &faults->arena};
    for (ht_fault *fault = faults->items; fault < faults->items + faults->count; fault++)
        if (fault->launch_count > 1)
            fault->extent = HT_TELL(&explainer, "%s %s traced launches have this fault.",
                                    fault->extent, ht_tell_number(&explainer, fault->launch_count));
    if (faults->count)
        qsort(faults->items, faults->count, sizeof *faults->items, by_urgency);
    return true;
}

void ht_faults_free(ht_faults *faults) {
    ht_arena_free(&faults->arena);
    *faults = (ht_faults){0};
}
