#include "faults/warned.h"

#include <string.h>

#include "format/warnings.h"

// Generated kernels share a name, and each process and detail has a record of its own.
static bool has_same_warnings(const ht_kernel *a, const ht_kernel *b) {
    bool is_same = a->warning_count == b->warning_count && !strcmp(a->name, b->name);
    for (uint32_t i = 0; is_same && i < a->warning_count; i++)
        is_same = a->warnings[i].at.offset == b->warnings[i].at.offset &&
                  !strcmp(a->warnings[i].text, b->warnings[i].text);
    return is_same;
}

void ht_warned_add(ht_faults *faults, const ht_traced_launch *launch) {
    const ht_kernel *kernel = launch->kernel;
    *(kernel->is_checked ? &faults->checked_codes : &faults->unchecked_codes) += 1;
    bool is_new = kernel->warning_count;
    for (size_t i = 0; is_new && i < faults->warned_count; i++)
        is_new = !has_same_warnings(faults->warned[i]->kernel, kernel);
    if (is_new)
        *HT_PUSH(&faults->arena, faults->warned, faults->warned_count) = launch;
}

static const ht_warning *fence_warning(const ht_kernel *kernel, const ht_site *site) {
    for (uint32_t i = 0; i < kernel->warning_count; i++)
        if (kernel->warnings[i].kind == HT_WARNING_MISSING_FENCE &&
            kernel->warnings[i].at.offset == site->offset)
            return &kernel->warnings[i];
    return NULL;
}

// A warning's text leaves out the line that it is about.
static const char *tell_warning(const ht_kernel *kernel, const ht_warning *warning,
                                ht_arena *arena) {
    return ht_must(
        ht_arena_printf(arena, "%s: %s", ht_place_name(kernel, warning->at, arena), warning->text));
}

static void look_through(const ht_traced_launch *launch, const ht_warp *warp,
                         const ht_event *events, ht_fault *fault, ht_arena *arena) {
    for (const ht_event *event = events; event < events + warp->event_count; event++) {
        const ht_site *site = &launch->kernel->sites[event->site];
        const ht_warning *warning = fence_warning(launch->kernel, site);
        if (!warning)
            continue;
        *fault = ht_fault_in(launch, warp, arena);
        fault->kind = HT_FAULT_MISSING_FENCE;
        fault->clock = event->begin;
        fault->site = site;
        fault->warning = warning;
        fault->explanation = tell_warning(launch->kernel, warning, arena);
        fault->advice = warning->advice;
        fault->extent = "In every CTA that runs this code. The output may be right by luck.";
        fault->cta_count = ht_launch_ctas(&launch->launch);
        return;
    }
}

bool ht_warned_confirm(ht_trace *trace, const ht_traced_launch *launch, ht_launch_faults *found,
                       ht_arena *arena, ht_error *error) {
    ht_fault *fault = &found->of_kind[HT_FAULT_MISSING_FENCE];
    const ht_warp *warps = ht_trace_warps(trace, launch, error);
    bool ok = warps;
    for (size_t i = 0; ok && !fault->launch && i < launch->warp_count; i++) {
        ht_arena scratch = {0};
        ht_event *events = HT_NEW(&scratch, ht_event, warps[i].event_count + (size_t)1);
        ok = ht_trace_events(trace, launch, i, 1, events, error);
        if (ok)
            look_through(launch, &warps[i], events, fault, arena);
        ht_arena_free(&scratch);
    }
    return ok;
}

void ht_warned_explain_failure(const ht_traced_launch *launch, ht_launch_faults *found,
                               ht_arena *arena) {
    const ht_warning *warning = ht_warning_find(launch->kernel, HT_WARNING_PEER_EXIT);
    if (!warning || !(launch->launch.flags & HT_LAUNCH_FAILED))
        return;
    for (size_t kind = 0; kind < HT_COUNT(found->of_kind); kind++)
        if (found->of_kind[kind].launch && found->of_kind[kind].hung)
            return;
    ht_fault *fault = &found->of_kind[HT_FAULT_PEER_EXITED];
    *fault = ht_fault_in(launch, &(ht_warp){0}, arena);
    fault->kind = HT_FAULT_PEER_EXITED;
    fault->warning = warning;
    fault->explanation = tell_warning(launch->kernel, warning, arena);
    fault->advice = warning->advice;
    fault->extent = "The launch did fail, and took its records with it: the CTA is not known, and "
                    "another error is not ruled out.";
}
