#include "model/traffic.h"

#include <stdlib.h>

enum {
    GROUP_WARPS = 4,
};

uint32_t ht_tensor_at(const ht_launch *launch, uint32_t parameter) {
    for (uint32_t i = 0; parameter && i < launch->tensor_count; i++)
        if (launch->tensors[i].parameter == parameter)
            return i;
    return HT_NONE;
}

static ht_site_traffic site_traffic(const ht_launch *launch, const ht_site *site) {
    ht_site_traffic found = {site->bytes, .tensor = ht_tensor_at(launch, site->parameter)};
    for (uint32_t i = 0; site->size_parameter && i < launch->size_count; i++)
        if (launch->sizes[i].parameter == site->size_parameter)
            found.bytes = launch->sizes[i].value;
    if (site->flags & HT_SITE_MAP_IN_PARAMETER && found.tensor != HT_NONE)
        found.bytes = launch->tensors[found.tensor].box_bytes;
    else if (site->flags & (HT_SITE_TILED_MAP | HT_SITE_IM2COL_MAP))
        found.tensor = HT_NONE; // the parameter leads to the map, and not to its tensor
    return found;
}

uint32_t ht_muted_warps(const ht_warp *warps, uint32_t count) {
    uint32_t muted = 0;
    for (const ht_warp *warp = warps; warp < warps + count; warp++)
        muted |= warp->flags & HT_WARP_MUTED ? 1U << warp->warp % HT_WARP_LANES : 0;
    return muted;
}

static void note_issuer(ht_trace *trace, const ht_traced_launch *launch, const ht_warp *warps,
                        size_t index, ht_traffic *traffic) {
    uint32_t count = warps[index].event_count;
    ht_event *events = ht_must(malloc((count + (size_t)1) * sizeof *events));
    bool is_read = count && ht_trace_events(trace, launch, index, 1, events, NULL);
    for (uint32_t i = 0; is_read && i < count; i++)
        traffic->sites[events[i].site].warps |= 1U << warps[index].warp % HT_WARP_LANES;
    free(events);
}

// From the CTA with the busiest warp. If it cannot be read, muted warps are taken to copy nothing.
static void find_issuing_warps(ht_trace *trace, const ht_traced_launch *launch,
                               ht_traffic *traffic) {
    const ht_traced_launch *first = trace->launches;
    while (first->kernel != launch->kernel)
        first++;
    const ht_warp *warps = first->warp_count ? ht_trace_warps(trace, first, NULL) : NULL;
    const ht_warp *busiest = warps;
    for (size_t i = 0; warps && i < first->warp_count; i++)
        busiest = warps[i].event_count > busiest->event_count ? &warps[i] : busiest;
    for (size_t i = 0; warps && i < first->warp_count; i++)
        if (warps[i].cta == busiest->cta)
            note_issuer(trace, first, warps, i, traffic);
}

ht_traffic ht_traffic_of_sites(const ht_layout *layout, ht_arena *arena) {
    const ht_traced_launch *launch = layout->launch;
    ht_traffic traffic = {HT_NEW(arena, ht_site_traffic, launch->kernel->site_count + 1)};
    for (uint32_t i = 0; i < launch->kernel->site_count; i++)
        traffic.sites[i] = site_traffic(&launch->launch, &launch->kernel->sites[i]);
    if (ht_muted_warps(layout->warps, (uint32_t)launch->warp_count))
        find_issuing_warps(layout->trace, launch, &traffic);
    return traffic;
}

uint32_t ht_traffic_repeats(const ht_traffic *traffic, uint32_t site, uint32_t warp,
                            uint32_t muted) {
    warp %= HT_WARP_LANES;
    uint32_t issuers = traffic->sites[site].warps & 0xfU << warp / GROUP_WARPS * GROUP_WARPS;
    bool is_lowest = (issuers & -issuers) == 1U << warp;
    return 1 + (is_lowest ? (uint32_t)__builtin_popcount(issuers & muted) : 0);
}

uint32_t ht_copied_bytes(const ht_code *code, uint32_t from, uint32_t to) {
    const ht_route *route = ht_route_between(code, from, to);
    uint32_t bytes = 0;
    for (uint32_t i = 0; route && i < route->access_count; i++)
        if (route->accesses[i].kind == HT_WORK_ASYNC_COPY)
            bytes += route->accesses[i].bytes * HT_WARP_LANES;
    return bytes;
}
