#include "model/survey.h"

#include <stdlib.h>
#include <string.h>

#include "format/makers.h"

enum {
    ARRAY_BYTES = 256, // of one ring's barriers, at most
    MOST_SLICES = 32,
    MOST_SOURCES = 64,
    MOST_FILLS = 1 << 16,
};

// What one warp has done with one barrier.
typedef struct visit {
    uint32_t fills, armed_fills;    // that it loaded; that it announced and then waited for itself
    uint32_t filled_at, guarded_at; // the warp's `pauses` and `waits` then
    uint32_t read_by;               // the WGMMA groups up to its last fill's math
    bool is_armed, is_refilled;     // since it was last waited on
} visit;

typedef struct walker {
    ht_survey *seen;
    uint32_t warp;
    uint32_t muted;
    bool math;
    visit *visits;
    uint32_t pauses, waits; // of any kind; on mbarriers
    uint32_t waited;        // the last barrier waited on since the last batch
    bool has_loaded;        // since then
    uint32_t copied_bytes;  // since the last arrival
    uint32_t wgmma_groups, retired_groups;
    // The full barriers that the sum in progress has needed, and from `pending` the next batch.
    uint32_t slices[MOST_SLICES], slice_count, pending;
} walker;

static uint32_t barrier_index(ht_survey *seen, uint32_t operand) {
    uint16_t *index = &seen->structure->barrier_at[ht_barrier_slot(operand)];
    if (!*index && seen->barrier_count < HT_MOST_BARRIERS) {
        *index = seen->barrier_count++;
        seen->barriers[*index] =
            (ht_barrier_use){.offset = HT_BARRIER_OFFSET(operand), .set = *index};
    }
    return *index;
}

uint32_t ht_survey_set(const ht_survey *seen, uint32_t barrier) {
    while (seen->barriers[barrier].set != barrier)
        barrier = seen->barriers[barrier].set;
    return barrier;
}

void ht_survey_unite(ht_survey *seen, uint32_t a, uint32_t b) {
    a = ht_survey_set(seen, a);
    b = ht_survey_set(seen, b);
    seen->barriers[HT_MAX(a, b)].set = HT_MIN(a, b);
}

static void share_site(ht_survey *seen, uint32_t site, uint32_t index) {
    if (!seen->barrier_of_site[site])
        seen->barrier_of_site[site] = index;
    else if (index)
        ht_survey_unite(seen, seen->barrier_of_site[site], index);
}

// A stage may take turns among several full barriers, one of which has instructions of its own.
static void share_empty(ht_survey *seen, uint32_t empty, uint32_t full) {
    uint32_t other = seen->barriers[empty].first_feeds;
    int64_t distance = (int64_t)seen->barriers[other].offset - seen->barriers[full].offset;
    if (other && llabs(distance) <= ARRAY_BYTES)
        ht_survey_unite(seen, other, full);
    seen->barriers[empty].first_feeds = full;
}

// A parameter may lead to several tensors' maps in memory. Their loads are told apart by line.
static bool load_the_same(const ht_site *a, const ht_site *b) {
    return a->parameter == b->parameter &&
           (a->flags & HT_SITE_MAP_IN_PARAMETER || ht_sites_share_line(a, b));
}

void ht_survey_begin(ht_survey *seen) {
    const ht_kernel *kernel = seen->launch->kernel;
    seen->barrier_count = 1;
    seen->is_triton = ht_language_of(kernel, &seen->launch->launch) == HT_LANGUAGE_TRITON;
    seen->barrier_of_site = HT_NEW(seen->arena, uint32_t, kernel->site_count);
    seen->source_of_site = HT_NEW(seen->arena, uint64_t, kernel->site_count);
    const ht_site *sources[MOST_SOURCES];
    for (uint32_t i = 0, count = 0; i < kernel->site_count; i++) {
        const ht_site *site = &kernel->sites[i];
        if (site->kind != HT_SITE_TMA_LOAD ||
            !(site->flags & HT_SITE_MAP_IN_PARAMETER || site->frame_count))
            continue;
        uint32_t source = 0;
        while (source < count && !load_the_same(sources[source], site))
            source++;
        if (source == count && count < MOST_SOURCES)
            sources[count++] = site;
        seen->source_of_site[i] = source < count ? 1ULL << source : 0;
    }
}

// Takes the barriers from `first` to `end` off the list, as ones that a product needed together.
static void close_slices(walker *walk, uint32_t first, uint32_t end) {
    ht_barrier_use *barriers = walk->seen->barriers;
    for (uint32_t i = first; i < end; i++) {
        ht_barrier_use *slice = &barriers[walk->slices[i]];
        const ht_barrier_use *lowest = slice;
        for (uint32_t other = first; other < end && slice->source; other++) {
            const ht_barrier_use *lower = &barriers[walk->slices[other]];
            if (lower->source == slice->source && lower->offset < lowest->offset)
                lowest = lower;
        }
        ht_vote_cast(&slice->first_slice, lowest - barriers);
    }
    memmove(walk->slices + first, walk->slices + end,
            (walk->slice_count - end) * sizeof *walk->slices);
    walk->slice_count -= end - first;
}

// A sum that ends within the step, such as attention's scores, may wait for its data bit by bit.
static void note_batch(walker *walk, uint32_t site_index) {
    const ht_kernel *kernel = walk->seen->launch->kernel;
    const ht_site *site = &kernel->sites[site_index];
    if (walk->waited) {
        ht_barrier_use *barrier = &walk->seen->barriers[walk->waited];
        barrier->waits_before_math++;
        barrier->waits_before_scores += kernel->block_count && !site->accumulators;
        ht_vote_cast(&barrier->batch_site, site_index);
        ht_feed *feed = &walk->seen->structure->feeds[site_index];
        feed->barrier = barrier->loads ? walk->waited : feed->barrier;
        feed->groups |= barrier->loads ? 1U << walk->warp / HT_WARPGROUP_WARPS : 0;
        walk->waited = 0;
    }
    for (uint32_t i = walk->pending; i < walk->slice_count; i++) {
        visit *own = &walk->visits[walk->slices[i]];
        walk->seen->barriers[walk->slices[i]].early_fills += own->is_refilled;
        own->read_by = walk->wgmma_groups + 1;
    }
    if (site->accumulators || !kernel->block_count)
        close_slices(walk, walk->pending, walk->slice_count);
    else if (site->flags & HT_SITE_STARTS_SUM)
        close_slices(walk, 0, walk->pending);
    walk->pending = walk->slice_count;
}

static void note_wait(walker *walk, const ht_event *event, uint32_t index) {
    ht_barrier_use *barrier = &walk->seen->barriers[index];
    if (walk->math && barrier->loads && index != walk->waited && walk->slice_count < MOST_SLICES)
        walk->slices[walk->slice_count++] = index;
    barrier->waits++;
    barrier->math_waits += walk->math;
    barrier->loader_waits += (walk->seen->does[walk->warp] & HT_DOES_LOADS) != 0;
    barrier->waiting_groups |= walk->math ? 1ULL << walk->warp / HT_WARPGROUP_WARPS : 0;
    ht_vote_cast(&barrier->wait_site, event->site);
    share_site(walk->seen, event->site, index);
    walk->visits[index].armed_fills += walk->visits[index].is_armed;
    walk->visits[index].is_armed = false;
    walk->visits[index].read_by = 0;
    walk->visits[index].is_refilled = false;
    walk->waits++;
    walk->waited = index;
    walk->has_loaded = false;
}

// What a warp puts on a barrier with no pause in between is one fill.
static void note_filling(walker *walk, const ht_event *event, uint32_t index) {
    ht_survey *seen = walk->seen;
    ht_barrier_use *barrier = &seen->barriers[index];
    visit *own = &walk->visits[index];
    if (own->filled_at == walk->pauses)
        return;
    own->filled_at = walk->pauses;
    own->fills++;
    own->is_refilled = true;
    barrier->early_fills += own->read_by > walk->retired_groups;
    barrier->guarded_fills +=
        walk->waited && walk->waited != index && own->guarded_at != walk->waits;
    own->guarded_at = walk->waits;
    if (seen->fill_count < MOST_FILLS)
        *HT_PUSH(seen->arena, seen->fills, seen->fill_count) = (ht_stamp){
            (ht_time)(event->begin >> 1), .actor = seen->cta_count, .channel = (uint16_t)index};
}

static uint32_t bytes_of(const ht_survey *seen, const ht_event *event) {
    return event->flags & HT_EVENT_HAS_VALUE ? event->value
                                             : seen->traffic->sites[event->site].bytes;
}

static void note_load(walker *walk, const ht_event *event, uint32_t index) {
    ht_survey *seen = walk->seen;
    ht_barrier_use *barrier = &seen->barriers[index];
    uint64_t times = ht_traffic_repeats(seen->traffic, event->site, walk->warp, walk->muted);
    barrier->issued += times;
    barrier->known_bytes +=
        times * bytes_of(seen, event) *
        ht_load_receivers(&seen->launch->launch, &seen->launch->kernel->sites[event->site]);
    barrier->unknown_loads += bytes_of(seen, event) ? 0 : times;
    share_site(seen, event->site, index);
    if (!walk->math && walk->waited && index && !walk->has_loaded)
        share_empty(seen, walk->waited, index);
    walk->has_loaded = true;
    if (walk->waited && walk->waited != index)
        seen->barriers[walk->waited].feeds = index;
}

static void note_signal(walker *walk, const ht_event *event, const ht_site *site, uint32_t index) {
    ht_barrier_use *barrier = &walk->seen->barriers[index];
    bool loads = site->kind == HT_SITE_TMA_LOAD;
    if (site->flags & HT_SITE_EXPECTS_TX || site->kind == HT_SITE_MBARRIER_EXPECT) {
        barrier->announced_bytes += bytes_of(walk->seen, event);
        walk->visits[index].is_armed = true;
    }
    if (site->kind == HT_SITE_MBARRIER_EXPECT)
        return;
    if (loads) {
        note_load(walk, event, index);
    } else if (walk->math) {
        barrier->math_arrivals++;
        return;
    } else {
        barrier->other_arrivers |= 1ULL << walk->warp;
        barrier->announced_bytes += walk->copied_bytes;
        walk->copied_bytes = 0;
    }
    note_filling(walk, event, index);
    if (loads || !barrier->loads)
        ht_vote_cast(&barrier->load_site, event->site);
    if (walk->waited && walk->waited != index)
        ht_vote_cast(&barrier->empty, walk->waited);
}

static void walk_warp(walker *walk, const ht_event *events, uint32_t count) {
    ht_survey *seen = walk->seen;
    for (const ht_event *event = events; event < events + count; event++) {
        const ht_site *site = &seen->launch->kernel->sites[event->site];
        if (!walk->math)
            walk->copied_bytes +=
                ht_copied_bytes(seen->code, event > events ? event[-1].site : HT_NONE, event->site);
        if (ht_site_is_batch(site))
            note_batch(walk, event->site);
        switch (site->kind) {
        case HT_SITE_MBARRIER_WAIT:
            note_wait(walk, event, barrier_index(seen, event->operand));
            walk->pauses++;
            break;
        case HT_SITE_TMA_LOAD:
        case HT_SITE_MBARRIER_ARRIVE:
        case HT_SITE_MBARRIER_EXPECT:
            note_signal(walk, event, site, barrier_index(seen, event->operand));
            break;
        case HT_SITE_BARRIER_SYNC: // it, and no earlier wait, guards the loads that follow
            walk->waited = walk->has_loaded && !walk->math ? 0 : walk->waited;
            break;
        case HT_SITE_WGMMA_COMMIT: walk->wgmma_groups++; break;
        case HT_SITE_WGMMA_WAIT:
            walk->retired_groups = walk->wgmma_groups - HT_MIN(site->argument, walk->wgmma_groups);
            walk->pauses++;
            break;
        default: break;
        }
    }
    close_slices(walk, 0, walk->slice_count);
}

static void survey_copies(ht_survey *seen, const ht_event *events, uint32_t count) {
    const ht_kernel *kernel = seen->launch->kernel;
    ht_arena scratch = {0};
    uint16_t *sites = HT_NEW(&scratch, uint16_t, count);
    uint32_t *bytes = HT_NEW(&scratch, uint32_t, count); // of each commit
    for (uint32_t i = 0, copied = 0; i < count; i++) {
        sites[i] = events[i].site;
        copied += ht_copied_bytes(seen->code, i ? sites[i - 1] : HT_NONE, sites[i]);
        bytes[i] = kernel->sites[sites[i]].flags & HT_SITE_COMMITS_LOADS ? copied : 0;
        copied -= bytes[i];
    }
    ht_copy_fills fills = ht_copy_fills_find(kernel, seen->structure, sites, count, &scratch);
    for (const ht_copy_fill *fill = fills.items; fill < fills.items + fills.count; fill++) {
        ht_copy_use *use = &seen->copies[fill->kind];
        uint32_t sum = 0;
        for (uint32_t i = fill->first_commit; i <= fill->last_commit; i++)
            sum += bytes[i];
        use->waits++;
        // Triton keeps one buffer more than it loads ahead, whether or not its math still needs
        // that.
        use->depths[seen->is_triton ? fill->ahead + 1 : fill->depth]++;
        ht_vote_cast(&use->commit_site, sites[fill->last_commit]);
        ht_vote_cast(&use->wait_site, sites[fill->wait]);
        ht_vote_cast(&use->warp_bytes, sum);
    }
    ht_arena_free(&scratch);
}

static void note_deeds(ht_survey *seen, const ht_warp *traced, const ht_event *events) {
    uint32_t warp = traced->warp % HT_MOST_WARPS;
    bool in_group = false;
    if (warp && traced->flags & HT_WARP_MUTED)
        seen->does[warp] |= seen->does[warp - 1] & (HT_DOES_MATH | HT_DOES_COPIES);
    for (const ht_event *event = events; event < events + traced->event_count; event++) {
        const ht_site *site = &seen->launch->kernel->sites[event->site];
        seen->does[warp] |= (ht_site_is_batch(site) ? HT_DOES_MATH : 0) |
                            (site->kind == HT_SITE_TMA_STORE ? HT_DOES_STORES : 0) |
                            (site->flags & HT_SITE_COMMITS_LOADS ? HT_DOES_COPIES : 0);
        *(site->kind == HT_SITE_MMA_RUN ? &seen->run_cycles : &seen->wgmma_cycles) +=
            site->tensor_cycles;
        in_group |= site->mma_count && site->kind != HT_SITE_MMA_RUN;
        if (site->kind != HT_SITE_TMA_LOAD)
            continue;
        ht_barrier_use *barrier = &seen->barriers[barrier_index(seen, event->operand)];
        seen->does[warp] |= HT_DOES_LOADS;
        barrier->loads++;
        barrier->source |= seen->source_of_site[event->site];
    }
    for (uint32_t i = 0; in_group && i < HT_WARPGROUP_WARPS; i++)
        seen->does[warp - warp % HT_WARPGROUP_WARPS + i] |= HT_DOES_MATH;
}

void ht_survey_cta(ht_survey *seen, const ht_warp *warps, uint32_t count, const ht_event *events) {
    const ht_event *at = events;
    for (const ht_warp *warp = warps; warp < warps + count; at += warp++->event_count)
        note_deeds(seen, warp, at);
    uint32_t first_fill = seen->fill_count, fills[HT_MOST_BARRIERS] = {0};
    for (const ht_warp *warp = warps; warp < warps + count; events += warp++->event_count) {
        visit visits[HT_MOST_BARRIERS] = {0};
        uint32_t id = warp->warp % HT_MOST_WARPS;
        walker walk = {
            seen,   id,         ht_muted_warps(warps, count), seen->does[id] & HT_DOES_MATH,
            visits, .pauses = 1};
        walk_warp(&walk, events, warp->event_count);
        if (walk.math && seen->does[id] & HT_DOES_COPIES)
            survey_copies(seen, events, warp->event_count);
        // Several warps may share each fill, or take over from each other.
        for (uint32_t i = 0; i < seen->barrier_count; i++)
            fills[i] = HT_MAX(fills[i], HT_MAX(visits[i].fills, visits[i].armed_fills));
    }
    for (uint32_t i = 0; i < seen->barrier_count; i++)
        seen->barriers[i].fills += fills[i];
    uint32_t added = seen->fill_count - first_fill;
    if (added)
        ht_stamps_sort(seen->fills + first_fill, added, HT_NEW(seen->arena, ht_stamp, added));
    seen->cta_count++;
}
