// Perfetto's own format: a stream of TracePacket messages that hold TrackEvents. A group is a
// process and a track is a thread, which every version of the UI folds and orders. The field
// numbers are those of perfetto_trace.proto.
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "render/export/protobuf.h"
#include "render/export/sink.h"

enum {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,
    SEQUENCE_STATE_CLEARED = 1,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,

    EVENT_CATEGORY_IID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK_UUID = 11,
    EVENT_COUNTER_VALUE = 44,
    EVENT_FLOW_ID = 47,
    EVENT_TERMINATING_FLOW_ID = 48,
    TYPE_SLICE_BEGIN = 1,
    TYPE_SLICE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4,

    ANNOTATION_NAME_IID = 1,
    ANNOTATION_UINT = 3,
    ANNOTATION_STRING_IID = 17,

    INTERNED_CATEGORIES = 1,
    INTERNED_EVENT_NAMES = 2,
    INTERNED_ANNOTATION_NAMES = 3,
    INTERNED_ANNOTATION_STRINGS = 29,
    INTERNED_IID = 1,
    INTERNED_TEXT = 2,
};

typedef struct interned {
    unsigned table; // a field of InternedData
    const char *text;
    uint64_t id;
} interned;

typedef struct perfetto {
    ht_buffer packet;
    size_t packet_start;
    ht_buffer fresh; // strings that this packet is the first to use
    void *strings;   // a search tree of `interned`
    uint64_t last_string;
    ht_arena arena;
} perfetto;

static int compare_interned(const void *left, const void *right) {
    const interned *a = left, *b = right;
    return a->table != b->table ? (int)a->table - (int)b->table : strcmp(a->text, b->text);
}

static uint64_t intern(perfetto *state, unsigned table, const char *text) {
    interned key = {.table = table, .text = text};
    interned **found = tfind(&key, &state->strings, compare_interned);
    if (found)
        return (*found)->id;
    interned *entry = HT_NEW(&state->arena, interned, 1);
    *entry = (interned){table, ht_must(ht_arena_strdup(&state->arena, text)), ++state->last_string};
    ht_must(tsearch(entry, &state->strings, compare_interned));
    size_t start = ht_proto_open(&state->fresh, table);
    ht_proto_uint(&state->fresh, INTERNED_IID, entry->id);
    ht_proto_string(&state->fresh, INTERNED_TEXT, text);
    ht_proto_close(&state->fresh, start);
    return entry->id;
}

static ht_buffer *open_packet(ht_export_sink *sink) {
    perfetto *state = sink->state;
    state->packet.size = state->fresh.size = 0;
    state->packet_start = ht_proto_open(&state->packet, TRACE_PACKET);
    ht_proto_uint(&state->packet, PACKET_SEQUENCE_ID, 1);
    return &state->packet;
}

static void close_packet(ht_export_sink *sink) {
    perfetto *state = sink->state;
    ht_buffer *packet = &state->packet;
    if (state->fresh.size) {
        size_t start = ht_proto_open(packet, PACKET_INTERNED_DATA);
        ht_buffer_append(packet, state->fresh.data, state->fresh.size);
        ht_proto_close(packet, start);
    }
    ht_proto_close(packet, state->packet_start);
    fwrite(ht_must(packet->failed || state->fresh.failed ? NULL : packet->data), 1, packet->size,
           sink->out);
}

static void begin(ht_export_sink *sink) {
    sink->state = ht_must(calloc(1, sizeof(perfetto)));
    ht_proto_uint(open_packet(sink), PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    close_packet(sink);
}

static void keep_entry(void *entry) {
    (void)entry; // it lives in the arena
}

static void end(ht_export_sink *sink) {
    perfetto *state = sink->state;
    tdestroy(state->strings, keep_entry);
    ht_buffer_free(&state->packet);
    ht_buffer_free(&state->fresh);
    ht_arena_free(&state->arena);
    free(state);
}

static void write_group(ht_export_sink *sink, const ht_export_group *group) {
    ht_buffer *packet = open_packet(sink);
    size_t descriptor = ht_proto_open(packet, PACKET_TRACK_DESCRIPTOR);
    ht_proto_uint(packet, TRACK_UUID, group->id);
    size_t process = ht_proto_open(packet, TRACK_PROCESS);
    ht_proto_uint(packet, PROCESS_PID, group->id);
    ht_proto_string(packet, PROCESS_NAME, group->name);
    ht_proto_close(packet, process);
    ht_proto_close(packet, descriptor);
    close_packet(sink);
}

static void write_track(ht_export_sink *sink, const ht_export_track *track) {
    ht_buffer *packet = open_packet(sink);
    size_t descriptor = ht_proto_open(packet, PACKET_TRACK_DESCRIPTOR);
    ht_proto_uint(packet, TRACK_UUID, track->id);
    ht_proto_uint(packet, TRACK_PARENT, track->group->id);
    if (track->is_counter) {
        ht_proto_string(packet, TRACK_NAME, track->name);
        ht_proto_close(packet, ht_proto_open(packet, TRACK_COUNTER));
    } else {
        size_t thread = ht_proto_open(packet, TRACK_THREAD);
        ht_proto_uint(packet, THREAD_PID, track->group->id);
        ht_proto_uint(packet, THREAD_TID, track->id);
        ht_proto_string(packet, THREAD_NAME, track->name);
        ht_proto_close(packet, thread);
    }
    ht_proto_close(packet, descriptor);
    close_packet(sink);
}

// Yields the start of the TrackEvent, for close_event.
static size_t open_event(ht_export_sink *sink, const ht_export_track *track, unsigned type,
                         int64_t time) {
    ht_buffer *packet = open_packet(sink);
    ht_proto_uint(packet, PACKET_TIMESTAMP, (uint64_t)time);
    size_t event = ht_proto_open(packet, PACKET_TRACK_EVENT);
    ht_proto_uint(packet, EVENT_TYPE, type);
    ht_proto_uint(packet, EVENT_TRACK_UUID, track->id);
    return event;
}

static void close_event(ht_export_sink *sink, size_t event) {
    ht_proto_close(&((perfetto *)sink->state)->packet, event);
    close_packet(sink);
}

static void put_arguments(perfetto *state, const ht_export_slice *slice) {
    ht_buffer *packet = &state->packet;
    ht_export_argument arguments[HT_EXPORT_ARGUMENTS];
    size_t count = ht_export_arguments(slice, arguments);
    for (const ht_export_argument *at = arguments; at < arguments + count; at++) {
        size_t start = ht_proto_open(packet, EVENT_ANNOTATION);
        ht_proto_uint(packet, ANNOTATION_NAME_IID,
                      intern(state, INTERNED_ANNOTATION_NAMES, at->name));
        if (at->text)
            ht_proto_uint(packet, ANNOTATION_STRING_IID,
                          intern(state, INTERNED_ANNOTATION_STRINGS, at->text));
        else
            ht_proto_uint(packet, ANNOTATION_UINT, at->number);
        ht_proto_close(packet, start);
    }
}

static void put_flows(ht_buffer *packet, const ht_export_slice *slice, bool ending) {
    for (size_t i = 0; i < slice->flow_count; i++)
        if (slice->flows[i].ends == ending)
            ht_proto_fixed64(packet, ending ? EVENT_TERMINATING_FLOW_ID : EVENT_FLOW_ID,
                             slice->flows[i].id);
}

// A wait may begin before the load that ends it, and a flow cannot end before it starts. So flows
// leave from a slice's first event and arrive at its last.
static void write_slice(ht_export_sink *sink, const ht_export_track *track,
                        const ht_export_slice *slice) {
    perfetto *state = sink->state;
    size_t event =
        open_event(sink, track, slice->is_instant ? TYPE_INSTANT : TYPE_SLICE_BEGIN, slice->begin);
    ht_proto_uint(&state->packet, EVENT_NAME_IID, intern(state, INTERNED_EVENT_NAMES, slice->name));
    ht_proto_uint(&state->packet, EVENT_CATEGORY_IID,
                  intern(state, INTERNED_CATEGORIES, slice->state));
    put_arguments(state, slice);
    put_flows(&state->packet, slice, false);
    if (!slice->is_instant) {
        close_event(sink, event);
        event = open_event(sink, track, TYPE_SLICE_END, slice->end);
    }
    put_flows(&state->packet, slice, true);
    close_event(sink, event);
}

static void write_sample(ht_export_sink *sink, const ht_export_track *track, int64_t time,
                         double value) {
    size_t event = open_event(sink, track, TYPE_COUNTER, time);
    ht_proto_double(&((perfetto *)sink->state)->packet, EVENT_COUNTER_VALUE, value);
    close_event(sink, event);
}

const ht_export_format ht_export_perfetto = {"perfetto",  begin,        write_group, write_track,
                                             write_slice, write_sample, end};
