#include "patch/decode.h"

#include <stdlib.h>
#include <string.h>

#include "patch/probe_table.h"
#include "patch/unwrap.h"

// The records that survive in a ring, oldest first.
typedef struct window {
    const uint32_t *ring;
    uint32_t ring_length;
    uint32_t first, count;
} window;

typedef struct record {
    const ht_record_type *type;
    uint32_t value;
} record;

static uint32_t window_at(const window *kept, uint32_t index) {
    return kept->ring[(kept->first + index) & (kept->ring_length - 1)];
}

static uint32_t stamp_bits(const ht_probe_table *table, ht_record_form form) {
    return 32 - (form == HT_FORM_STAMP ? table->id_bits + 1 : HT_LONG_STAMP_SHIFT);
}

// The type is NULL for a long stamp whose predecessor is gone, and for a word that is no record.
static record parse(const ht_probe_table *table, uint32_t word, const ht_record_type *previous) {
    if (word & 1) {
        uint32_t id = word >> 1 & ((1U << table->id_bits) - 1);
        if (id < table->stamp_count)
            return (record){&table->types[table->stamp_types[id]], word >> (table->id_bits + 1)};
    } else if (word & HT_LONG_STAMP_TAG) {
        if (previous && previous + 1 < table->types + table->type_count &&
            previous[1].form == HT_FORM_LONG_STAMP)
            return (record){previous + 1, word >> HT_LONG_STAMP_SHIFT};
    } else if ((word & HT_OPERAND_TAG) && ht_operand_id(word) < table->operand_count) {
        return (record){&table->types[table->operand_types[ht_operand_id(word)]],
                        word & HT_OPERAND_VALUE_MASK};
    }
    return (record){0};
}

// Where the newest record of a full ring meets the oldest. A blocked wait marks the place; failing
// that, time runs backwards there, which the clock's low bits show as the longest step.
static uint32_t find_seam(const ht_probe_table *table, const uint32_t *ring, uint32_t length) {
    uint32_t seam = 0, longest = 0, last_clock = 0, last_stamp = 0;
    uint32_t clock_mask = UINT32_MAX >> HT_MAX(table->id_bits + 1, (uint32_t)HT_LONG_STAMP_SHIFT);
    const ht_record_type *previous = NULL;
    for (uint32_t i = 0; i < 2 * length; i++) {
        record read = parse(table, ring[i & (length - 1)], previous);
        previous = read.type;
        if (read.type && read.type->role == HT_ROLE_BLOCKED)
            return i + 1;
        if (!read.type || read.type->form == HT_FORM_OPERAND)
            continue;
        uint32_t step = (read.value - last_clock) & clock_mask;
        if (i >= length && step > longest) {
            longest = step;
            seam = last_stamp + 1;
        }
        last_clock = read.value;
        last_stamp = i;
    }
    return seam;
}

static window locate(const ht_probe_table *table, const ht_warp_header *header,
                     const uint32_t *ring, uint32_t ring_bytes, ht_warp *warp) {
    window kept = {.ring = ring, .ring_length = ring ? ring_bytes / sizeof *ring : 0};
    if (warp->flags & HT_WARP_EXITED) {
        uint32_t written = header->record_bytes / sizeof *ring;
        // The word at the cursor may hold a record that was written and not kept.
        kept.count = ring ? HT_MIN(written, kept.ring_length - 1) : 0;
        kept.first = written - kept.count;
        warp->lost_records = kept.first;
    } else if (ring && ring[kept.ring_length - 1]) {
        kept.first = find_seam(table, ring, kept.ring_length);
        kept.count = kept.ring_length;
        warp->lost_records = 1 + ((kept.first - 1) & (kept.ring_length - 1));
        warp->flags |= HT_WARP_LOSS_INEXACT;
    } else {
        while (kept.count < kept.ring_length && ring[kept.count])
            kept.count++;
    }
    return kept;
}

// Parses the window. Records that precede the first stamp of a wrapped ring have no time, and are
// dropped as lost.
static size_t read_records(const ht_probe_table *table, const window *kept, record *records,
                           ht_warp *warp) {
    size_t count = 0;
    bool timed = !warp->lost_records;
    const ht_record_type *previous = NULL;
    for (uint32_t i = 0; i < kept->count; i++) {
        record read = parse(table, window_at(kept, i), previous);
        previous = read.type;
        timed |= read.type && read.type->form != HT_FORM_OPERAND;
        if (read.type && timed)
            records[count++] = read;
    }
    warp->records = count;
    warp->lost_records += kept->count - count;
    return count;
}

static size_t collect_stamps(const ht_probe_table *table, const record *records, size_t count,
                             const ht_warp *warp, ht_stamp *stamps) {
    size_t stamp_count = 0;
    for (size_t i = 0; i < count; i++)
        if (records[i].type->form != HT_FORM_OPERAND)
            stamps[stamp_count++] =
                (ht_stamp){records[i].value, stamp_bits(table, records[i].type->form)};
    if (warp->flags & HT_WARP_EXITED)
        stamps[stamp_count++] = (ht_stamp){warp->exit_clock, 64};
    return stamp_count;
}

typedef struct builder {
    ht_event *events;
    size_t count;
    uint32_t *peeked; // by site
    uint64_t stamp;   // the newest, which derived times count from
    uint64_t floor;   // the end of the newest event
} builder;

// A derived time may not pass the next stamp, or the events would overlap.
static uint64_t derive(const builder *out, const ht_record_type *type, uint64_t limit) {
    return HT_MIN(HT_MAX(out->stamp + type->lead, out->floor), limit);
}

static void add_event(builder *out, const record *read, uint64_t next_stamp) {
    const ht_record_type *type = read->type;
    ht_event event = {.begin = next_stamp, .end = next_stamp, .site = (uint16_t)type->site};
    if (type->form == HT_FORM_OPERAND) {
        event.begin = event.end = derive(out, type, next_stamp);
        event.operand = read->value;
        event.flags = HT_EVENT_BEGIN_DERIVED | HT_EVENT_END_DERIVED;
    } else if (type->role == HT_ROLE_END) {
        event.begin = derive(out, type, next_stamp);
        event.operand = out->peeked[type->site];
        event.flags = HT_EVENT_BEGIN_DERIVED;
    }
    if (type->role == HT_ROLE_BLOCKED)
        event.flags |= HT_EVENT_UNFINISHED;
    if (!type->lead)
        event.flags &= ~(HT_EVENT_BEGIN_DERIVED | HT_EVENT_END_DERIVED);
    out->floor = event.end;
    out->events[out->count++] = event;
}

static void build_events(builder *out, const record *records, size_t count, const ht_stamp *stamps,
                         size_t stamp_count, bool head_lost) {
    size_t next = 0;
    for (size_t i = 0; i < count; i++) {
        const ht_record_type *type = records[i].type;
        uint64_t next_stamp = next < stamp_count ? stamps[next].clock : UINT64_MAX;
        if (type->role == HT_ROLE_PEEK)
            out->peeked[type->site] = records[i].value;
        else if (type->role == HT_ROLE_AMEND && out->count)
            out->events[out->count - 1].operand = records[i].value;
        bool is_event = type->role == HT_ROLE_INSTANT || type->role == HT_ROLE_END ||
                        type->role == HT_ROLE_BLOCKED;
        // The oldest stamp of a wrapped ring may end a span whose begin is gone.
        if (is_event && (next > 0 || !head_lost))
            add_event(out, &records[i], next_stamp);
        if (type->form != HT_FORM_OPERAND && (type->role != HT_ROLE_EPOCH || (!next && head_lost)))
            out->stamp = next_stamp;
        next += type->form != HT_FORM_OPERAND;
    }
}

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

bool ht_decode_warp(const ht_twin *twin, const ht_warp_header *header, const uint32_t *ring,
                    uint32_t ring_bytes, ht_warp *warp, ht_buffer *events) {
    const ht_probe_table *table = twin->probes;
    read_header(header, warp);
    events->size = 0;
    window kept = locate(table, header, ring, ring_bytes, warp);
    if (!kept.count)
        return true;
    bool head_lost = warp->lost_records > 0;
    record *records = malloc(kept.count * sizeof *records);
    ht_stamp *stamps = malloc((kept.count + (size_t)1) * sizeof *stamps);
    builder out = {
        .events = (ht_event *)ht_buffer_extend(events, kept.count * sizeof(ht_event)),
        .peeked = calloc(twin->kernel.site_count + (size_t)1, sizeof(uint32_t)),
        .stamp = warp->entry_clock,
    };
    bool ok = records && stamps && out.events && out.peeked;
    if (ok) {
        size_t count = read_records(table, &kept, records, warp);
        size_t stamp_count = collect_stamps(table, records, count, warp, stamps);
        if (!ht_unwrap(stamps, stamp_count, warp->entry_clock, head_lost))
            warp->flags |= HT_WARP_CLOCK_AMBIGUOUS;
        build_events(&out, records, count, stamps, stamp_count, head_lost);
    }
    warp->event_count = (uint32_t)out.count;
    events->size = out.count * sizeof(ht_event);
    free(records);
    free(stamps);
    free(out.peeked);
    return ok;
}
