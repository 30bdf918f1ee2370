// The coding of events inside a chunk.
//
// A warp goes round a loop, so its sites, flags and operands repeat with a short period: they go
// into one stream, `path`, which zstd reduces to almost nothing. Each gap and duration is stored as
// its difference from the last one at the same site: a byte in `small`, and any excess in `large`.
// The coding starts afresh at each segment, so reading one warp does not decode the whole chunk.
#ifndef HT_FORMAT_EVENTS_H
#define HT_FORMAT_EVENTS_H

#include "format/records.h"

// A zeroed encoder is empty and ready.
typedef struct ht_event_encoder {
    uint32_t count; // of events since the last flush
    ht_buffer segments, path, small, large;
    ht_buffer waiting; // the events of the open segment
} ht_event_encoder;

// Adds all or part of one warp's events.
void ht_events_add(ht_event_encoder *encoder, const ht_event *events, uint32_t count);
// Appends a chunk's payload to `out` and empties the encoder.
void ht_events_flush(ht_event_encoder *encoder, ht_buffer *out);
void ht_events_free(ht_event_encoder *encoder);

// Decodes events [first, first + count) of a payload.
bool ht_events_decode(ht_cursor payload, uint64_t first, size_t count, ht_event *events);

#endif
