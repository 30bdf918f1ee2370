#include "format/read/store.h"

void ht_store_note_damage(ht_trace *trace, const char *sentence) {
    trace->complete = false;
    if (!trace->damage)
        trace->damage = sentence;
}

void ht_store_damaged(ht_trace *trace, const ht_part *part) {
    size_t index = (size_t)(part - trace->parts);
    trace->parts[index].complete = false;
    if (!trace->damage)
        ht_store_note_damage(trace,
                             ht_arena_printf(&trace->store->arena,
                                             "%s is damaged; what could not be read is left out",
                                             trace->store->parts[index].chunks.source->name));
}

bool ht_store_table(const ht_source *source, const ht_chunk *chunk, const ht_schema *schema,
                    ht_string_pool *strings, void *rows) {
    ht_buffer payload = {0};
    bool ok = ht_source_payload(source, chunk, &payload) &&
              ht_table_decode(schema, ht_cursor_over(payload.data, payload.size), strings, rows,
                              chunk->header.count);
    ht_buffer_free(&payload);
    return ok;
}

void ht_store_drop_cache(ht_trace_store *store, ht_stored_launch *launch) {
    for (size_t i = 0; i < launch->event_chunk_count; i++) {
        store->cached_bytes -= launch->event_chunks[i].cached.size;
        ht_buffer_free(&launch->event_chunks[i].cached);
    }
}
