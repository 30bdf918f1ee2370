// Reads one launch's warps, leaving out the CTAs that a cut or damage has touched.
#include "format/read/store.h"

#include <stdlib.h>
#include <string.h>

static ht_stored_launch *stored_launch(const ht_trace *trace, const ht_traced_launch *launch) {
    return &trace->store->launches[launch->id - 1];
}

static bool belongs(const ht_stored_launch *stored, const ht_chunk *chunk, ht_chunk_type type) {
    return chunk->header.type == type && chunk->header.key == stored->chunks.begin->header.key;
}

// Lists the event chunks whose checksums hold. False if any was left out.
static bool list_event_chunks(ht_stored_launch *stored) {
    ht_chunk_range chunks = stored->chunks;
    stored->event_chunks =
        ht_must(calloc((size_t)(chunks.end - chunks.begin), sizeof *stored->event_chunks));
    ht_buffer packed = {0};
    uint64_t next = 0;
    bool whole = true;
    for (const ht_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++) {
        if (!belongs(stored, chunk, HT_CHUNK_EVENTS))
            continue;
        uint64_t end = chunk->header.first + chunk->header.count;
        if (chunk->header.first >= next && end > chunk->header.first &&
            ht_source_packed(chunks.source, chunk, &packed)) {
            stored->event_chunks[stored->event_chunk_count++].chunk = chunk;
            next = end;
        } else {
            whole = false;
        }
    }
    ht_buffer_free(&packed);
    return whole;
}

typedef struct warp_list {
    const ht_stored_launch *stored;
    uint64_t cta_count;
    uint32_t warps_per_cta;
    size_t count;
    uint64_t next_slot, next_event; // the least that the next warp may have
    size_t event_chunk;             // the first that may hold next_event
} warp_list;

static bool has_events(warp_list *list, uint64_t first, uint32_t count) {
    const ht_stored_launch *stored = list->stored;
    while (count && list->event_chunk < stored->event_chunk_count) {
        const ht_chunk_header *header = &stored->event_chunks[list->event_chunk].chunk->header;
        uint64_t end = header->first + header->count;
        if (header->first > first)
            return false;
        uint64_t held = end > first ? HT_MIN(end - first, count) : 0;
        first += held;
        count -= (uint32_t)held;
        list->event_chunk += count > 0;
    }
    return !count;
}

static bool add_warp(warp_list *list, const ht_stored_warp *row) {
    const ht_warp *warp = &row->warp;
    uint64_t slot = (uint64_t)warp->cta * list->warps_per_cta + warp->warp;
    if (slot < list->next_slot || warp->cta >= list->cta_count ||
        warp->warp >= list->warps_per_cta || warp->sm >= HT_LIMIT_SMS ||
        row->first_event < list->next_event ||
        !has_events(list, row->first_event, warp->event_count))
        return false;
    list->next_slot = slot + 1;
    list->next_event = row->first_event + warp->event_count;
    list->stored->warps[list->count] = *warp;
    list->stored->first_events[list->count++] = row->first_event;
    return true;
}

static bool add_warps(warp_list *list, const ht_chunk *chunk) {
    ht_stored_warp *rows = ht_must(calloc(chunk->header.count + 1, sizeof *rows));
    bool read =
        ht_store_table(list->stored->chunks.source, chunk, &ht_stored_warp_schema, NULL, rows);
    bool whole = read;
    for (uint32_t i = 0; read && i < chunk->header.count; i++)
        whole &= add_warp(list, &rows[i]);
    free(rows);
    return whole;
}

// Half a CTA would look like a pipeline with no producer.
static void drop_partial_ctas(warp_list *list) {
    ht_warp *warps = list->stored->warps;
    uint64_t *first_events = list->stored->first_events;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        while (end < list->count && warps[end].cta == warps[first].cta)
            end++;
        if (end - first != list->warps_per_cta)
            continue;
        memmove(warps + kept, warps + first, (end - first) * sizeof *warps);
        memmove(first_events + kept, first_events + first, (end - first) * sizeof *first_events);
        kept += end - first;
    }
    list->count = kept;
}

static void set_counts(ht_traced_launch *launch, const ht_launch_totals *totals) {
    launch->warp_count = totals->warps;
    launch->event_count = totals->events;
    launch->records = totals->records;
    launch->lost_records = totals->lost_records;
}

static void load_warps(ht_trace *trace, ht_traced_launch *launch) {
    ht_stored_launch *stored = stored_launch(trace, launch);
    bool whole = list_event_chunks(stored) && launch->complete;
    size_t room = 1;
    for (const ht_chunk *chunk = stored->chunks.begin; chunk < stored->chunks.end; chunk++)
        room += belongs(stored, chunk, HT_CHUNK_WARPS) ? chunk->header.count : 0;
    stored->warps = ht_must(calloc(room, sizeof *stored->warps));
    stored->first_events = ht_must(calloc(room, sizeof *stored->first_events));
    const uint32_t *grid = launch->launch.grid, *block = launch->launch.block;
    warp_list list = {.stored = stored,
                      .cta_count = (uint64_t)grid[0] * grid[1] * grid[2],
                      .warps_per_cta = (block[0] * block[1] * block[2] + 31) / 32};
    for (const ht_chunk *chunk = stored->chunks.begin; chunk < stored->chunks.end; chunk++)
        if (belongs(stored, chunk, HT_CHUNK_WARPS))
            whole &= add_warps(&list, chunk);
    if (!whole) {
        drop_partial_ctas(&list);
        launch->complete = false;
        ht_store_damaged(trace, launch->part);
    }
    ht_launch_totals totals = {0};
    for (size_t i = 0; i < list.count; i++)
        ht_launch_totals_add(&totals, &stored->warps[i]);
    // A sound launch is never written to, so other threads may be reading it.
    if (!whole || totals.events != launch->event_count)
        set_counts(launch, &totals);
}

const ht_warp *ht_trace_warps(ht_trace *trace, const ht_traced_launch *launch, ht_error *error) {
    (void)error; // damage is left out and noted, as on opening
    ht_stored_launch *stored = stored_launch(trace, launch);
    pthread_mutex_lock(&trace->store->lock);
    if (!stored->warps)
        load_warps(trace, (ht_traced_launch *)launch);
    pthread_mutex_unlock(&trace->store->lock);
    return stored->warps;
}

void ht_trace_release(ht_trace *trace, const ht_traced_launch *launch) {
    ht_stored_launch *stored = stored_launch(trace, launch);
    pthread_mutex_lock(&trace->store->lock);
    ht_store_drop_cache(trace->store, stored);
    free(stored->event_chunks);
    free(stored->warps);
    free(stored->first_events);
    *stored = (ht_stored_launch){.chunks = stored->chunks};
    pthread_mutex_unlock(&trace->store->lock);
}

void ht_store_recount(ht_trace *trace, const ht_traced_launch *launch) {
    if (stored_launch(trace, launch)->warps)
        return;
    ht_trace_warps(trace, launch, NULL);
    ht_trace_release(trace, launch);
}

static bool is_intact(ht_chunk_range chunks, ht_buffer *packed) {
    for (const ht_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++)
        if (!ht_source_packed(chunks.source, chunk, packed))
            return false;
    return true;
}

void ht_trace_verify(ht_trace *trace) {
    ht_buffer packed = {0};
    for (size_t i = 0; i < trace->part_count; i++)
        if (!is_intact(trace->store->parts[i].chunks, &packed))
            ht_store_damaged(trace, &trace->parts[i]);
    for (size_t i = 0; i < trace->launch_count; i++)
        if (!trace->launches[i].part->complete &&
            !is_intact(stored_launch(trace, &trace->launches[i])->chunks, &packed))
            ht_store_recount(trace, &trace->launches[i]);
    ht_buffer_free(&packed);
}
