// Reads the events of a run of warps, through a cache of the chunks that were only partly wanted.
#include "format/events.h"
#include "format/read/store.h"

enum {
    CACHE_BYTES = 96 << 20,
};

static void remember(ht_trace *trace, ht_event_chunk *chunk, const ht_buffer *payload) {
    ht_trace_store *store = trace->store;
    pthread_mutex_lock(&store->lock);
    if (store->cached_bytes + payload->size > CACHE_BYTES)
        for (size_t i = 0; i < store->launch_count; i++)
            ht_store_drop_cache(store, &store->launches[i]);
    if (!chunk->cached.size) {
        ht_buffer_append(&chunk->cached, payload->data, payload->size);
        store->cached_bytes += chunk->cached.size;
    }
    pthread_mutex_unlock(&store->lock);
}

// Copies the payload out, so that another thread may empty the cache while this one decodes.
static bool recall(ht_trace *trace, const ht_event_chunk *chunk, ht_buffer *payload) {
    payload->size = 0;
    pthread_mutex_lock(&trace->store->lock);
    ht_buffer_append(payload, chunk->cached.data, chunk->cached.size);
    pthread_mutex_unlock(&trace->store->lock);
    return payload->size > 0;
}

static ht_event_chunk *chunk_holding(const ht_stored_launch *launch, uint64_t event) {
    size_t low = 0, high = launch->event_chunk_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (launch->event_chunks[middle].chunk->header.first <= event)
            low = middle;
        else
            high = middle;
    }
    return &launch->event_chunks[low];
}

// Loading the warps made sure that chunks hold all of these.
static bool read_events(ht_trace *trace, const ht_stored_launch *launch, uint64_t first,
                        uint64_t count, ht_event *events) {
    ht_buffer payload = {0};
    bool ok = true;
    while (count && ok) {
        ht_event_chunk *chunk = chunk_holding(launch, first);
        const ht_chunk_header *header = &chunk->chunk->header;
        uint64_t skipped = first - header->first;
        size_t wanted = HT_MIN(count, header->count - skipped);
        if (!recall(trace, chunk, &payload)) {
            ok = ht_source_payload(launch->chunks.source, chunk->chunk, &payload);
            if (ok && wanted < header->count)
                remember(trace, chunk, &payload);
        }
        ok = ok &&
             ht_events_decode(ht_cursor_over(payload.data, payload.size), skipped, wanted, events);
        first += wanted;
        count -= wanted;
        events += wanted;
    }
    ht_buffer_free(&payload);
    return ok;
}

// Holds a warp's events to their contract: known sites, in order, with no overlap.
static bool check_events(ht_event *events, uint32_t count, uint32_t site_count) {
    uint64_t now = 0;
    bool known = true;
    for (ht_event *event = events; event < events + count; event++) {
        known &= event->site < site_count;
        event->begin = HT_MAX(event->begin, now);
        now = event->end = HT_MAX(event->end, event->begin);
    }
    return known;
}

bool ht_trace_events(ht_trace *trace, const ht_traced_launch *launch, size_t first, size_t count,
                     ht_event *events, ht_error *error) {
    const ht_warp *warps = ht_trace_warps(trace, launch, error);
    const ht_stored_launch *stored = &trace->store->launches[launch->id - 1];
    uint64_t warp_count = launch->warp_count;
    bool ok = first <= warp_count && count <= warp_count - first;
    for (size_t i = first; ok && i < first + count;) {
        uint64_t start = stored->first_events[i], held = 0;
        size_t end = i;
        while (end < first + count && stored->first_events[end] == start + held)
            held += warps[end++].event_count;
        ok = read_events(trace, stored, start, held, events);
        for (; ok && i < end; i++) {
            if (!warps[i].event_count)
                continue;
            ok = check_events(events, warps[i].event_count, launch->kernel->site_count);
            events += warps[i].event_count;
        }
    }
    return ok || HT_FAIL(error, "%s is damaged: the events of launch %u cannot be read",
                         stored->chunks.source->name, launch->id);
}
