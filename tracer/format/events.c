#include "format/events.h"

#include "format/schema.h"

enum {
    MIN_SEGMENT_EVENTS = 512,
    HISTORY_SLOTS = 256, // sites share slots beyond this many
    SMALL_ESCAPE = 255,
    MAX_VARINT_BYTES = 10,
    // The low bits of an event's first number; its site is above them.
    HAS_DURATION = 1 << 0,
    HAS_OPERAND = 1 << 1, // that differs from the site's last
    HAS_FLAGS = 1 << 2,   // the same
    SITE_SHIFT = 3,
    // Stored above an event's own flags: its value, lanes and ranks follow.
    HAS_DETAIL = 1 << 16,
    MAX_PATH_NUMBERS = 6,
};

typedef struct site_history {
    uint64_t gap, duration;
    uint32_t operand, flags;
} site_history;

static uint8_t *put_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

typedef struct stream_ends {
    uint8_t *path, *small, *large;
} stream_ends;

static void put_time(stream_ends *out, uint64_t value, uint64_t *last) {
    uint64_t code = ht_zigzag(value - *last);
    *last = value;
    *out->small++ = (uint8_t)HT_MIN(code, SMALL_ESCAPE);
    if (code >= SMALL_ESCAPE)
        out->large = put_varint(out->large, code - SMALL_ESCAPE);
}

static stream_ends encode_segment(const ht_event *events, size_t count, stream_ends out) {
    site_history history[HISTORY_SLOTS] = {0};
    uint64_t now = 0;
    for (const ht_event *event = events; event < events + count; event++) {
        site_history *last = &history[event->site % HISTORY_SLOTS];
        uint32_t flags =
            event->flags | (event->value || event->lanes || event->ranks ? HAS_DETAIL : 0);
        unsigned has = (event->end != event->begin ? HAS_DURATION : 0) |
                       (event->operand != last->operand ? HAS_OPERAND : 0) |
                       (flags != last->flags ? HAS_FLAGS : 0);
        out.path = put_varint(out.path, (unsigned)event->site << SITE_SHIFT | has);
        if (has & HAS_OPERAND)
            out.path = put_varint(out.path, ht_zigzag((uint64_t)event->operand - last->operand));
        if (has & HAS_FLAGS)
            out.path = put_varint(out.path, flags);
        if (flags & HAS_DETAIL)
            out.path = put_varint(put_varint(put_varint(out.path, event->value), event->lanes),
                                  event->ranks);
        last->operand = event->operand;
        last->flags = flags;
        put_time(&out, event->begin - now, &last->gap);
        if (has & HAS_DURATION)
            put_time(&out, event->end - event->begin, &last->duration);
        now = event->end;
    }
    return out;
}

static void trim(ht_event_encoder *encoder, ht_buffer *stream, const uint8_t *start,
                 const uint8_t *end) {
    stream->size = (size_t)(end - stream->data);
    ht_buffer_varint(&encoder->segments, (uint64_t)(end - start));
}

static void close_segment(ht_event_encoder *encoder) {
    size_t count = encoder->waiting.size / sizeof(ht_event);
    stream_ends start = {
        .path = ht_buffer_extend(&encoder->path, count * MAX_PATH_NUMBERS * MAX_VARINT_BYTES),
        .small = ht_buffer_extend(&encoder->small, count * 2),
        .large = ht_buffer_extend(&encoder->large, count * 2 * MAX_VARINT_BYTES),
    };
    bool ok = start.path && start.small && start.large && !encoder->waiting.failed;
    encoder->segments.failed |= !ok;
    encoder->waiting.size = 0;
    if (!count || !ok)
        return;
    stream_ends end = encode_segment((const ht_event *)encoder->waiting.data, count, start);
    ht_buffer_varint(&encoder->segments, count);
    trim(encoder, &encoder->path, start.path, end.path);
    trim(encoder, &encoder->small, start.small, end.small);
    trim(encoder, &encoder->large, start.large, end.large);
}

void ht_events_add(ht_event_encoder *encoder, const ht_event *events, uint32_t count) {
    ht_buffer_append(&encoder->waiting, events, count * sizeof *events);
    encoder->count += count;
    if (encoder->waiting.size >= MIN_SEGMENT_EVENTS * sizeof *events)
        close_segment(encoder);
}

void ht_events_flush(ht_event_encoder *encoder, ht_buffer *out) {
    close_segment(encoder);
    ht_buffer *streams[] = {&encoder->segments, &encoder->path, &encoder->small, &encoder->large};
    for (size_t i = 0; i < HT_COUNT(streams); i++) {
        ht_buffer_varint(out, streams[i]->size);
        ht_buffer_append(out, streams[i]->data, streams[i]->size);
        out->failed |= streams[i]->failed;
        streams[i]->size = 0;
    }
    encoder->count = 0;
}

void ht_events_free(ht_event_encoder *encoder) {
    ht_buffer_free(&encoder->segments);
    ht_buffer_free(&encoder->path);
    ht_buffer_free(&encoder->small);
    ht_buffer_free(&encoder->large);
    ht_buffer_free(&encoder->waiting);
}

typedef struct streams {
    ht_cursor path, small, large;
} streams;

static inline uint64_t get_varint(ht_cursor *in) {
    if (in->end - in->at >= 2) {
        uint64_t low = in->at[0], high = in->at[1];
        if ((low & high) < 0x80) {
            in->at += 1 + (low >> 7);
            return low < 0x80 ? low : (low & 0x7f) | high << 7;
        }
    }
    return ht_cursor_varint(in);
}

static inline uint64_t get_time(streams *in, uint64_t *last) {
    if (in->small.at == in->small.end) {
        in->small.failed = true;
        return 0;
    }
    uint64_t code = *in->small.at++;
    if (code == SMALL_ESCAPE)
        code += get_varint(&in->large);
    return *last += ht_unzigzag(code);
}

static bool decode_segment(streams in, uint64_t first, size_t count, ht_event *events) {
    site_history history[HISTORY_SLOTS] = {0};
    uint64_t now = 0;
    for (uint64_t i = 0; i < first + count; i++) {
        uint64_t head = get_varint(&in.path);
        uint16_t site = (uint16_t)(head >> SITE_SHIFT);
        site_history *last = &history[site % HISTORY_SLOTS];
        if (head & HAS_OPERAND)
            last->operand += (uint32_t)ht_unzigzag(get_varint(&in.path));
        if (head & HAS_FLAGS)
            last->flags = (uint32_t)get_varint(&in.path);
        uint64_t begin = now + get_time(&in, &last->gap);
        now = head & HAS_DURATION ? begin + get_time(&in, &last->duration) : begin;
        ht_event event = {begin, now, last->operand, site, .flags = (uint16_t)last->flags};
        if (last->flags & HAS_DETAIL) {
            event.value = (uint32_t)get_varint(&in.path);
            event.lanes = (uint16_t)get_varint(&in.path);
            event.ranks = (uint16_t)get_varint(&in.path);
        }
        if (i >= first)
            events[i - first] = event;
    }
    return !in.path.failed && !in.small.failed && !in.large.failed;
}

static ht_cursor take(ht_cursor *stream, ht_cursor *segments) {
    uint64_t size = ht_cursor_varint(segments);
    const uint8_t *bytes = ht_cursor_bytes(stream, size);
    segments->failed |= stream->failed;
    return ht_cursor_over(bytes, stream->failed ? 0 : size);
}

bool ht_events_decode(ht_cursor payload, uint64_t first, size_t count, ht_event *events) {
    ht_cursor segments = ht_section_read(&payload);
    streams all;
    all.path = ht_section_read(&payload);
    all.small = ht_section_read(&payload);
    all.large = ht_section_read(&payload);
    while (count) {
        uint64_t held = ht_cursor_varint(&segments);
        streams segment;
        segment.path = take(&all.path, &segments);
        segment.small = take(&all.small, &segments);
        segment.large = take(&all.large, &segments);
        if (segments.failed)
            return false;
        if (first >= held) {
            first -= held;
            continue;
        }
        size_t wanted = HT_MIN(count, held - first);
        if (!decode_segment(segment, first, wanted, events))
            return false;
        first = 0;
        events += wanted;
        count -= wanted;
    }
    return true;
}
