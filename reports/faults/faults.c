// Checks each launch that needs it, and folds what is found by kernel and kind.
#include "faults/faults.h"

#include <stdlib.h>
#include <string.h>

#include "faults/gave_up.h"
#include "faults/launch_check.h"
#include "faults/names.h"
#include "faults/warned.h"
#include "format/warnings.h"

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
    [HT_FAULT_NOT_RESIDENT] = {"not_resident", "the grid is not resident"},
    [HT_FAULT_STORE_REUSE] = {"store_reuse", "buffer reused under its TMA store"},
    [HT_FAULT_MISSING_FENCE] = {"missing_fence", "missing proxy fence"},
    [HT_FAULT_PEER_EXITED] = {"peer_exited", "a peer may have exited"},
    [HT_FAULT_UNKNOWN] = {"unknown", "cause not settled"},
};

const char *ht_fault_kind_name(ht_fault_kind kind) {
    return KINDS[kind].name;
}

const char *ht_fault_kind_label(ht_fault_kind kind) {
    return KINDS[kind].label;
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
    return launch->flags & HT_LAUNCH_UNFINISHED
               ? launch->flags & HT_LAUNCH_STUCK
               : launch->detail == HT_DETAIL_FULL && !(launch->flags & HT_LAUNCH_FAILED);
}

static bool check(ht_faults *faults, ht_trace *trace, const ht_traced_launch *launch, bool releases,
                  ht_error *error) {
    ht_launch_faults found = {0};
    ht_warned_add(faults, launch);
    if (!faults->failed && launch->launch.flags & HT_LAUNCH_FAILED)
        faults->failed = launch;
    bool replays = can_tell(&launch->launch) || ht_may_have_given_up(trace, launch);
    bool is_warned = ht_warning_find(launch->kernel, HT_WARNING_MISSING_FENCE);
    if ((replays && !ht_launch_check(faults, trace, launch, &found, error)) ||
        (is_warned && !ht_warned_confirm(trace, launch, &found, &faults->arena, error)))
        return false;
    ht_warned_explain_failure(launch, &found, &faults->arena);
    for (size_t kind = 0; kind < HT_COUNT(found.of_kind); kind++)
        if (found.of_kind[kind].launch)
            fold(faults, found.of_kind[kind]);
    if (releases)
        ht_trace_release(trace, launch);
    return true;
}

bool ht_faults_find(ht_faults *faults, ht_trace *trace, const ht_traced_launch *only,
                    ht_error *error) {
    *faults = (ht_faults){0};
    for (const ht_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        if ((!only || launch == only) && !check(faults, trace, launch, !only, error))
            return false;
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

bool ht_faults_explain_failure(const ht_faults *faults) {
    for (size_t i = 0; i < faults->count; i++)
        if (faults->items[i].launch->launch.flags & HT_LAUNCH_FAILED)
            return true;
    return false;
}

void ht_faults_free(ht_faults *faults) {
    ht_arena_free(&faults->arena);
    *faults = (ht_faults){0};
}
