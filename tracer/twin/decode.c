#include "twin/decode.h"

#include <stdlib.h>
#include <string.h>

#include "twin/unwrap.h"
#include "twin/values.h"

enum {
    MOST_TURNS = 1 << 16, // a barrier's phase takes no more loads, of the least size
};

typedef struct decoder {
    const ht_probe_table *table;
    ht_warp *warp;
    bool head_lost;
    ht_record *records;
    size_t record_count;
    ht_partial_stamp *stamps;
    size_t stamp_count;
    ht_event *events;
    size_t event_count;
    ht_event *peeked; // by site: the operand and value of a wait that has not ended yet
    ht_tensor_maps maps;
    uint32_t operand;  // the newest, which implied ones count from; 0 if the wrap took it
    uint64_t stamp;    // the newest, which derived times count from
    bool has_read_out; // since the newest event
    uint64_t floor;    // the end of the newest event
    size_t unspread;   // the newest events, whose times wait for the next stamp
    uint64_t spread_from;
} decoder;

static void read_header(const ht_warp_header *header, ht_warp *warp) {
    *warp = (ht_warp){.cta = warp->cta, .warp = warp->warp};
    if (!header->sm_plus_one)
        return;
    warp->sm = (uint16_t)(header->sm_plus_one - 1);
    warp->flags = HT_WARP_STARTED;
    warp->entry_clock = header->entry_clock;
    warp->entry_timer = header->entry_timer;
    if (memchr(header->running, 1, sizeof header->running))
        return;
    warp->flags |= HT_WARP_EXITED;
    warp->exit_clock = header->exit_clock;
    warp->exit_timer = header->exit_timer;
}

// Takes from the shadow the tensor maps, and the inits that the ring no longer has.
static void salvage(decoder *decode, const ht_record_run *kept) {
    ht_record_run shadow = {kept->ring + kept->ring_length, kept->ring_length, 0,
                            kept->ring_length};
    ht_record_ring_parse(decode->table, &shadow, decode->records);
    for (uint32_t i = 0; i < shadow.count; i++) {
        const ht_record *record = &decode->records[i];
        if (!record->type || record->type->form != HT_FORM_OPERAND)
            continue;
        size_t values = ht_values_after(record, shadow.count - i);
        if (record->type->role == HT_RECORD_MAP) {
            ht_values_read_map(&decode->maps, record + 1, values);
        } else if (values && shadow.ring[i] != kept->ring[i]) {
            ht_event *event = &decode->events[decode->event_count++];
            *event = (ht_event){decode->stamp, decode->stamp, record->value,
                                (uint16_t)record->type->site, .flags = HT_EVENT_SALVAGED};
            ht_values_apply(&decode->maps, record + 1, values, event);
        }
    }
}

// Records that precede the first stamp of a wrapped ring have no time, and count as lost.
static void read_records(decoder *decode, const ht_record_run *kept) {
    ht_record_ring_parse(decode->table, kept, decode->records);
    for (uint32_t i = 0; i < kept->count; i++) {
        ht_record record = decode->records[i];
        if (record.type && ht_form_is_stamp(record.type->form))
            decode->stamps[decode->stamp_count++] =
                (ht_partial_stamp){record.value, ht_stamp_bits(decode->table, record.type->form)};
        if (record.type && (decode->stamp_count || !decode->head_lost))
            decode->records[decode->record_count++] = record;
    }
    ht_warp *warp = decode->warp;
    warp->records = decode->record_count;
    warp->lost_records += kept->count - decode->record_count;
    if (warp->flags & HT_WARP_EXITED)
        decode->stamps[decode->stamp_count++] = (ht_partial_stamp){warp->exit_clock, 64};
    if (!ht_unwrap(decode->stamps, decode->stamp_count, warp->entry_clock, decode->head_lost))
        warp->flags |= HT_WARP_CLOCK_AMBIGUOUS;
}

static ht_event *add_event(decoder *decode, const ht_record *record, uint64_t next_stamp) {
    const ht_record_type *type = record->type;
    ht_event event = decode->peeked[type->site];
    decode->peeked[type->site] = (ht_event){0};
    event.site = (uint16_t)type->site;
    event.begin = event.end = next_stamp;
    // A derived time may not pass the next stamp, or the events would overlap.
    if (!ht_form_is_stamp(type->form) || type->role != HT_RECORD_INSTANT) {
        event.begin = HT_MIN(HT_MAX(decode->stamp + type->lead, decode->floor), next_stamp);
        event.flags |= type->lead ? HT_EVENT_BEGIN_DERIVED : 0;
    }
    if (!ht_form_is_stamp(type->form)) {
        event.end = event.begin;
        event.operand = record->value ? record->value : event.operand;
        event.flags |= type->lead ? HT_EVENT_END_DERIVED : 0;
    }
    if (type->role == HT_RECORD_BLOCKED)
        event.flags |= HT_EVENT_UNFINISHED;
    if (type->role == HT_RECORD_MATH_END) {
        event.flags |= HT_EVENT_MATH_SPAN;
        event.operand = type->turn_cycles;
    }
    if (type->counts_one) {
        event.value = 1;
        event.flags |= HT_EVENT_HAS_VALUE;
    }
    event.flags |= decode->has_read_out ? HT_EVENT_AFTER_READ_OUT : 0;
    decode->has_read_out = false;
    if (!decode->unspread)
        decode->spread_from = HT_MAX(decode->stamp, decode->floor);
    decode->unspread = type->is_spread ? decode->unspread + 1 : 0;
    decode->floor = event.end;
    decode->events[decode->event_count] = event;
    return &decode->events[decode->event_count++];
}

static void spread_up_to(decoder *decode, uint64_t stamp) {
    uint64_t from = HT_MIN(decode->spread_from, stamp), count = decode->unspread;
    for (uint64_t i = 1; i <= count; i++) {
        ht_event *event = &decode->events[decode->event_count - count + i - 1];
        event->begin = event->end = decode->floor = from + (stamp - from) * i / count;
        event->flags |= HT_EVENT_BEGIN_DERIVED | HT_EVENT_END_DERIVED;
    }
    decode->unspread = 0;
}

// The event that the record starts or adds to, if any.
static ht_event *place_record(decoder *decode, const ht_record *record, uint64_t next_stamp) {
    const ht_record_type *type = record->type;
    ht_event *newest = decode->event_count ? &decode->events[decode->event_count - 1] : NULL;
    switch (type->role) {
    case HT_RECORD_INSTANT:
    case HT_RECORD_END:
    case HT_RECORD_MATH_END:
    case HT_RECORD_BLOCKED: return add_event(decode, record, next_stamp);
    case HT_RECORD_READ_OUT: decode->has_read_out = true; return NULL;
    case HT_RECORD_PEEK:
        decode->peeked[type->site] = (ht_event){.operand = record->value};
        return &decode->peeked[type->site];
    case HT_RECORD_AMEND:
        if (!newest || newest->site != type->site)
            return NULL;
        newest->operand = record->value;
        return newest;
    default: return NULL;
    }
}

static uint64_t stamp_at(const decoder *decode, size_t index) {
    return index < decode->stamp_count ? decode->stamps[index].clock : UINT64_MAX;
}

static void add_implied(decoder *decode, const ht_record *record, uint64_t next_stamp) {
    if (record->type->form == HT_FORM_OPERAND)
        decode->operand = record->value;
    uint32_t count = decode->operand ? ht_implied_after(decode->table, record->type) : 0;
    for (const ht_record_type *type = record->type + 1; type <= record->type + count; type++) {
        decode->operand += type->difference;
        add_event(decode, &(ht_record){type, decode->operand}, next_stamp);
    }
}

// A warp may pass through a main loop and multiply nothing. The count of its cycles has wrapped if
// it could have.
static void settle_math_span(decoder *decode, ht_event *span) {
    if (span->end - span->begin > ~HT_VALUE_TAG >> HT_VALUE_SHIFT) {
        span->flags &= ~HT_EVENT_HAS_VALUE;
        span->value = 0;
    }
    decode->event_count -= span->flags & HT_EVENT_HAS_VALUE && !span->value;
}

static uint32_t later_turns(const ht_record *value) {
    return value->type->role == HT_RECORD_TURNS && value->value
               ? HT_MIN(value->value, (uint32_t)MOST_TURNS) - 1
               : 0;
}

static void build_events(decoder *decode) {
    size_t next = 0;
    for (size_t i = 0; i < decode->record_count; i++) {
        const ht_record *record = &decode->records[i];
        // The oldest stamp of a wrapped ring may end a span whose begin is gone.
        bool is_oldest = decode->head_lost && !next;
        if (ht_form_is_stamp(record->type->form))
            spread_up_to(decode, stamp_at(decode, next));
        ht_event *event = is_oldest ? NULL : place_record(decode, record, stamp_at(decode, next));
        size_t values = ht_values_after(record, decode->record_count - i);
        if (record->type->role == HT_RECORD_MAP)
            ht_values_read_map(&decode->maps, record + 1, values);
        else if (event)
            ht_values_apply(&decode->maps, record + 1, values, event);
        if (event && event->flags & HT_EVENT_MATH_SPAN)
            settle_math_span(decode, event);
        for (uint32_t left = event && values ? later_turns(record + 1) : 0; left; left--)
            add_event(decode, record, stamp_at(decode, next));
        i += values;
        if (ht_form_is_stamp(record->type->form)) {
            if (record->type->role != HT_RECORD_EPOCH || is_oldest)
                decode->stamp = stamp_at(decode, next);
            next++;
        }
        add_implied(decode, record, stamp_at(decode, next));
    }
}

// Makes room for the events of the records, besides those salvaged.
static bool reserve_events(decoder *decode, ht_buffer *events) {
    size_t count = decode->record_count;
    for (size_t i = 0; i < decode->record_count; i++)
        count += ht_implied_after(decode->table, decode->records[i].type) +
                 later_turns(&decode->records[i]);
    bool ok = ht_buffer_extend(events, count * sizeof(ht_event));
    decode->events = (ht_event *)events->data;
    return ok;
}

uint32_t ht_ring_demand(const ht_twin *twin, uint32_t record_bytes) {
    return twin->detail == HT_DETAIL_FULL ? 2 * HT_MIN(record_bytes, UINT32_MAX / 2) : record_bytes;
}

bool ht_decode_warp(const ht_twin *twin, const ht_warp_header *header, const uint32_t *ring,
                    uint32_t ring_bytes, ht_warp *warp, ht_buffer *events) {
    read_header(header, warp);
    events->size = 0;
    uint32_t ring_length = ring_bytes / ht_ring_demand(twin, sizeof *ring);
    ht_record_run kept = ht_record_ring_locate(twin->probes, header, ring, ring_length, warp);
    if (!kept.count)
        return true;
    bool salvages = warp->lost_records && twin->detail == HT_DETAIL_FULL;
    size_t shadow = salvages ? ring_length : 0, room = HT_MAX(kept.count + (size_t)1, shadow);
    decoder decode = {
        .table = twin->probes,
        .warp = warp,
        .head_lost = warp->lost_records > 0,
        .records = malloc(room * sizeof(ht_record)),
        .stamps = malloc(room * sizeof(ht_partial_stamp)),
        .events = (ht_event *)ht_buffer_extend(events, shadow * sizeof(ht_event)),
        .peeked = calloc(twin->kernel.site_count + (size_t)1, sizeof(ht_event)),
        .stamp = warp->entry_clock,
    };
    bool ok = decode.records && decode.stamps && decode.events && decode.peeked;
    if (ok) {
        if (salvages)
            salvage(&decode, &kept);
        read_records(&decode, &kept);
        ok = reserve_events(&decode, events);
    }
    if (ok)
        build_events(&decode);
    warp->event_count = (uint32_t)decode.event_count;
    events->size = decode.event_count * sizeof(ht_event);
    free(decode.records);
    free(decode.stamps);
    free(decode.peeked);
    return ok;
}
