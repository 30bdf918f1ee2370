#include "twin/record_ring.h"

uint32_t ht_stamp_bits(const ht_probe_table *table, ht_record_form form) {
    return 32 - (form == HT_FORM_STAMP ? table->id_bits + 1 : HT_LONG_STAMP_SHIFT);
}

uint32_t ht_implied_after(const ht_probe_table *table, const ht_record_type *type) {
    uint32_t count = 0;
    while (++type < table->types + table->type_count && type->form == HT_FORM_IMPLIED)
        count++;
    return count;
}

// A record with no id is of the type after its predecessor's.
static ht_record follow(const ht_probe_table *table, const ht_record_type *previous,
                        ht_record_form form, uint32_t value) {
    const ht_record_type *next = previous ? previous + 1 + ht_implied_after(table, previous) : NULL;
    bool fits = next && next < table->types + table->type_count && next->form == form;
    return (ht_record){fits ? next : NULL, value};
}

static ht_record parse(const ht_probe_table *table, uint32_t word, const ht_record_type *previous) {
    if (word & 1) {
        uint32_t id = word >> 1 & ((1U << table->id_bits) - 1);
        return (ht_record){id < table->stamp_count ? &table->types[table->stamp_types[id]] : NULL,
                           word >> (table->id_bits + 1)};
    }
    if (word & HT_LONG_STAMP_TAG)
        return follow(table, previous, HT_FORM_LONG_STAMP, word >> HT_LONG_STAMP_SHIFT);
    if (word & HT_OPERAND_TAG) {
        uint32_t id = ht_operand_id(word);
        return (ht_record){id < table->operand_count ? &table->types[table->operand_types[id]]
                                                     : NULL,
                           word & HT_OPERAND_VALUE_MASK};
    }
    return follow(table, word ? previous : NULL, HT_FORM_VALUE,
                  (word & ~HT_VALUE_TAG) >> HT_VALUE_SHIFT);
}

// Where the newest record of a full ring meets the oldest. A blocked wait marks the place; failing
// that, time runs backwards there, which the clock's low bits show as the longest step.
static uint32_t find_seam(const ht_probe_table *table, const uint32_t *ring, uint32_t length) {
    uint32_t seam = 0, longest = 0, last_clock = 0, last_stamp = 0;
    uint32_t clock_mask = UINT32_MAX >> HT_MAX(table->id_bits + 1, (uint32_t)HT_LONG_STAMP_SHIFT);
    const ht_record_type *previous = NULL;
    for (uint32_t i = 0; i < 2 * length; i++) {
        ht_record read = parse(table, ring[i & (length - 1)], previous);
        previous = read.type;
        if (read.type && read.type->role == HT_RECORD_BLOCKED)
            return i + 1;
        if (!read.type || !ht_form_is_stamp(read.type->form))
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

ht_record_run ht_record_ring_locate(const ht_probe_table *table, const ht_warp_header *header,
                                    const uint32_t *ring, uint32_t ring_length, ht_warp *warp) {
    ht_record_run kept = {.ring = ring, .ring_length = ring ? ring_length : 0};
    if (warp->flags & HT_WARP_EXITED) {
        uint32_t written = header->record_bytes / sizeof *ring;
        // The word at the cursor may hold a record that was written and not kept.
        kept.count = ring ? HT_MIN(written, kept.ring_length - 1) : 0;
        kept.first = written - kept.count;
        warp->lost_records = kept.first;
    } else if (ring && ring[kept.ring_length - 1]) {
        kept.first = find_seam(table, ring, kept.ring_length);
        kept.count = kept.ring_length;
        // A ring that is exactly full looks like one that has wrapped, and is taken for one.
        warp->lost_records = HT_MAX(kept.first & (kept.ring_length - 1), 1);
        warp->flags |= HT_WARP_LOSS_INEXACT;
    } else {
        while (kept.count < kept.ring_length && ring[kept.count])
            kept.count++;
    }
    return kept;
}

void ht_record_ring_parse(const ht_probe_table *table, const ht_record_run *run,
                          ht_record *records) {
    for (uint32_t i = 0; i < run->count; i++)
        records[i] = parse(table, run->ring[(run->first + i) & (run->ring_length - 1)],
                           i ? records[i - 1].type : NULL);
}
