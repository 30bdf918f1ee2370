#include "model/layout.h"

#include <stdlib.h>

typedef struct keyed {
    int64_t key;
    uint32_t index;
} keyed;

static int by_key(const void *left, const void *right) {
    const keyed *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void ht_layout_locate(const ht_launch *launch, uint32_t cta, uint32_t *cluster, uint32_t *rank) {
    uint32_t cluster_stride = 1, rank_stride = 1;
    *cluster = *rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t grid = HT_MAX(launch->grid[axis], 1U), size = HT_MAX(launch->cluster[axis], 1U);
        uint32_t position = cta % grid;
        cta /= grid;
        *cluster += position / size * cluster_stride;
        *rank += position % size * rank_stride;
        cluster_stride *= (grid - 1) / size + 1;
        rank_stride *= size;
    }
}

uint32_t ht_layout_rank(const ht_layout *layout, const ht_cta_summary *cta) {
    uint32_t cluster, rank;
    ht_layout_locate(&layout->launch->launch, cta->cta, &cluster, &rank);
    return rank;
}

uint64_t ht_layout_event_count(const ht_layout *layout, const ht_cta_summary *cta) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < cta->warp_count; i++)
        count += layout->warps[cta->first_warp + i].event_count;
    return count;
}

const ht_event *ht_layout_events(const ht_layout *layout, const ht_cta_summary *cta,
                                 ht_buffer *scratch, ht_error *error) {
    uint64_t count = ht_layout_event_count(layout, cta);
    scratch->size = 0;
    ht_event *events = ht_must(ht_buffer_extend(scratch, (count + 1) * sizeof *events));
    if (count && !ht_trace_events(layout->trace, layout->launch, cta->first_warp, cta->warp_count,
                                  events, error))
        return NULL;
    return events;
}

// Describes the CTA whose warps start at `first`. False if none of them started.
static bool describe_cta(const ht_layout *layout, size_t first, ht_cta_summary *cta) {
    const ht_warp *warps = layout->warps;
    *cta = (ht_cta_summary){.cta = warps[first].cta, .first_warp = first, .exited = true};
    bool started = false;
    for (size_t i = first; i < layout->launch->warp_count && warps[i].cta == cta->cta; i++) {
        cta->warp_count++;
        cta->exited &= (warps[i].flags & HT_WARP_EXITED) != 0;
        if (!(warps[i].flags & HT_WARP_STARTED))
            continue;
        if (!started)
            cta->sm = warps[i].sm;
        const ht_clock *clock = &layout->clocks.sms[cta->sm];
        ht_time entry = ht_clock_time(clock, warps[i].entry_clock);
        cta->begin = started ? HT_MIN(cta->begin, entry) : entry;
        cta->end = HT_MAX(cta->end, entry);
        if (warps[i].flags & HT_WARP_EXITED)
            cta->end = HT_MAX(cta->end, ht_clock_time(clock, warps[i].exit_clock));
        started = true;
    }
    uint32_t rank;
    ht_layout_locate(&layout->launch->launch, cta->cta, &cta->cluster, &rank);
    cta->known_from = cta->begin;
    return started;
}

static void list_ctas(ht_layout *layout, ht_arena *arena) {
    size_t most = 0;
    for (size_t i = 0; i < layout->launch->warp_count; i++)
        most += !i || layout->warps[i].cta != layout->warps[i - 1].cta;
    layout->ctas = HT_NEW(arena, ht_cta_summary, most);
    for (size_t first = 0; first < layout->launch->warp_count;) {
        ht_cta_summary cta;
        if (describe_cta(layout, first, &cta))
            layout->ctas[layout->cta_count++] = cta;
        first += cta.warp_count;
    }
}

// A CTA that has not exited lasts to the end of the span, which its events may extend.
static bool measure_span(ht_layout *layout, ht_error *error) {
    ht_buffer scratch = {0};
    bool ok = true;
    layout->span = 1;
    for (uint32_t i = 0; ok && i < layout->cta_count; i++) {
        const ht_cta_summary *cta = &layout->ctas[i];
        layout->span = HT_MAX(layout->span, cta->end);
        if (cta->exited)
            continue;
        const ht_event *events = ht_layout_events(layout, cta, &scratch, error);
        ok = events != NULL;
        for (uint64_t left = ok ? ht_layout_event_count(layout, cta) : 0; left--;) {
            ht_time end = ht_clock_time(&layout->clocks.sms[cta->sm], events[left].end);
            layout->span = HT_MAX(layout->span, end);
        }
    }
    if (layout->launch->launch.flags & HT_LAUNCH_STUCK)
        layout->span += layout->span / 10; // room to show the waits that never end
    for (uint32_t i = 0; i < layout->cta_count; i++)
        if (!layout->ctas[i].exited)
            layout->ctas[i].end = layout->span;
    ht_buffer_free(&scratch);
    return ok;
}

static void assign_slots(ht_layout *layout, ht_placement *sm) {
    enum {
        MOST_SLOTS = 64
    };
    ht_time free_from[MOST_SLOTS] = {0};
    for (uint32_t i = 0; i < sm->cta_count; i++) {
        ht_cta_summary *cta = &layout->ctas[sm->ctas[i]];
        uint32_t slot = 0;
        while (slot < sm->slot_count && slot < MOST_SLOTS - 1 && free_from[slot] > cta->begin)
            slot++;
        sm->slot_count = HT_MAX(sm->slot_count, slot + 1);
        free_from[slot] = cta->end;
        cta->slot = slot;
    }
}

static void place_ctas(ht_layout *layout, keyed *order, ht_arena *arena) {
    for (uint32_t i = 0; i < layout->cta_count; i++)
        order[i] = (keyed){layout->ctas[i].begin, i};
    qsort(order, layout->cta_count, sizeof *order, by_key);
    layout->sms = HT_NEW(arena, ht_placement, layout->clocks.sm_count);
    for (uint32_t i = 0; i < layout->cta_count; i++) {
        const ht_cta_summary *cta = &layout->ctas[order[i].index];
        ht_placement *sm = &layout->sms[cta->sm];
        *HT_PUSH(arena, sm->ctas, sm->cta_count) = order[i].index;
        sm->events += ht_layout_event_count(layout, cta);
    }
    for (uint32_t sm = 0; sm < layout->clocks.sm_count; sm++)
        assign_slots(layout, &layout->sms[sm]);
}

static void join_clusters(ht_layout *layout, keyed *order, ht_arena *arena) {
    enum {
        LARGEST_CLUSTER = 16
    };
    for (uint32_t i = 0; i < layout->cta_count; i++)
        order[i] = (keyed){layout->ctas[i].cluster, i};
    qsort(order, layout->cta_count, sizeof *order, by_key);
    layout->next_in_cluster = HT_NEW(arena, uint32_t, layout->cta_count);
    layout->cluster_size = 1;
    for (uint32_t i = 0, first = 0; i < layout->cta_count; i++) {
        uint32_t size = i - first + 1;
        bool last = i + 1 == layout->cta_count || order[i + 1].key != order[i].key ||
                    size == LARGEST_CLUSTER;
        layout->next_in_cluster[order[i].index] = order[last ? first : i + 1].index;
        layout->cluster_size = HT_MAX(layout->cluster_size, size);
        if (last)
            first = i + 1;
    }
}

bool ht_layout_build(ht_layout *layout, ht_trace *trace, const ht_traced_launch *launch,
                     ht_arena *arena, ht_error *error) {
    *layout = (ht_layout){.trace = trace, .launch = launch};
    if (launch->warp_count && !(layout->warps = ht_trace_warps(trace, launch, error)))
        return false;
    ht_clocks_fit(&layout->clocks, layout->warps, launch->warp_count, launch->device, arena);
    list_ctas(layout, arena);
    if (!measure_span(layout, error))
        return false;
    keyed *order = HT_NEW(arena, keyed, layout->cta_count);
    place_ctas(layout, order, arena);
    join_clusters(layout, order, arena);
    return true;
}
