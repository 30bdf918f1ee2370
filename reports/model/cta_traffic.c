// Adds up the bytes that a CTA's warps ask for, at their sites and on the way between them.
#include "model/copy_groups.h"
#include "model/passes.h"

typedef struct counter {
    const ht_model *model;
    const ht_traced_launch *launch;
    uint32_t muted;
    ht_cta_traffic total;
} counter;

static void add_bytes(counter *count, uint32_t tensor, bool stored, uint64_t bytes) {
    *(stored ? &count->total.stored : &count->total.loaded) += bytes;
    if (tensor != HT_NONE) {
        ht_bytes *of_tensor = &count->total.of_tensor[tensor];
        *(stored ? &of_tensor->stored : &of_tensor->loaded) += bytes;
    }
}

static void add_route(counter *count, uint32_t from, uint32_t to, uint32_t warps, bool is_masked) {
    const ht_route *route = ht_route_between(&count->model->code, from, to);
    for (uint32_t i = 0; route && i < route->access_count; i++) {
        const ht_access *access = &route->accesses[i];
        if (!is_masked || access->kind != HT_WORK_ASYNC_COPY)
            add_bytes(count, ht_tensor_at(&count->launch->launch, access->parameter),
                      access->kind == HT_WORK_GLOBAL_STORE,
                      (uint64_t)access->bytes * HT_WARP_LANES * warps);
    }
}

// A loop that copies ahead has nothing to copy in its last turns, and predicates those copies off.
// They are the ones whose groups no math uses. Returns, by event, whether such copies lead to it.
static bool *find_masked_copies(const counter *count, const ht_event *events, uint32_t event_count,
                                ht_arena *arena) {
    const ht_kernel *kernel = count->launch->kernel;
    const ht_structure *structure = &count->model->structure;
    if (!structure->ring_count || !structure->rings->of_copies)
        return NULL;
    uint16_t *sites = HT_NEW(arena, uint16_t, event_count + 1);
    for (uint32_t i = 0; i < event_count; i++)
        sites[i] = events[i].site;
    ht_copy_fills fills = ht_copy_fills_find(kernel, structure, sites, event_count, arena);
    bool *is_masked = HT_NEW(arena, bool, event_count + 1), masked = false;
    for (uint32_t at = event_count, later = fills.count; fills.count && at--;) {
        while (later && fills.items[later - 1].first_commit > at)
            later--;
        const ht_site *site = &kernel->sites[sites[at]];
        if (site->flags & HT_SITE_COMMITS_LOADS)
            masked = later && at > fills.items[later - 1].last_commit &&
                     site->loop == kernel->sites[sites[fills.items[later - 1].first_batch]].loop &&
                     site->loop;
        is_masked[at] = masked;
    }
    return is_masked;
}

static void add_copy(counter *count, const ht_warp *warp, const ht_event *event, bool stores) {
    const ht_traffic *traffic = &count->model->traffic;
    const ht_site_traffic *site = &traffic->sites[event->site];
    uint64_t bytes = event->flags & HT_EVENT_HAS_VALUE ? event->value : site->bytes;
    uint32_t times = ht_traffic_repeats(traffic, event->site, warp->warp, count->muted);
    *(stores ? &count->total.tma_stores : &count->total.tma_loads) += times;
    add_bytes(count, site->tensor, stores, bytes * times);
    count->total.unknown += bytes ? 0 : times;
}

// A muted warp is taken to run the same code as the one below it.
static void add_warp(counter *count, const ht_warp *warp, const ht_event *events) {
    uint64_t muted_above = (uint64_t)count->muted >> (warp->warp % HT_WARP_LANES + 1);
    uint32_t copies = 1 + (uint32_t)__builtin_ctzll(~muted_above), from = HT_NONE;
    ht_arena scratch = {0};
    const bool *is_masked = find_masked_copies(count, events, warp->event_count, &scratch);
    for (uint32_t i = 0; i < warp->event_count; from = events[i++].site) {
        if (i || !warp->lost_records)
            add_route(count, from, events[i].site, copies, is_masked && is_masked[i]);
        ht_site_kind kind = count->launch->kernel->sites[events[i].site].kind;
        if (kind == HT_SITE_TMA_LOAD || kind == HT_SITE_TMA_STORE)
            add_copy(count, warp, &events[i], kind == HT_SITE_TMA_STORE);
    }
    if (from != HT_NONE && warp->flags & HT_WARP_EXITED)
        add_route(count, from, HT_NONE, copies, false);
    ht_arena_free(&scratch);
}

ht_cta_traffic ht_traffic_of_cta(const ht_model *model, const ht_cta_summary *cta,
                                 const ht_event *events, ht_arena *arena) {
    const ht_traced_launch *launch = model->layout.launch;
    const ht_warp *warp = model->layout.warps + cta->first_warp, *end = warp + cta->warp_count;
    counter count = {model, launch, ht_muted_warps(warp, cta->warp_count),
                     .total = {.of_tensor = HT_NEW(arena, ht_bytes, launch->launch.tensor_count),
                               .unknown = ht_model_is_outline(model)}};
    for (; !ht_model_is_outline(model) && warp < end; events += warp++->event_count)
        add_warp(&count, warp, events);
    return count.total;
}
