// Finds the records that survive in a warp's ring, and parses them.
#ifndef HT_TWIN_RECORD_RING_H
#define HT_TWIN_RECORD_RING_H

#include "format/records.h"
#include "twin/device_buffer.h"
#include "twin/probe_table.h"

typedef struct ht_record {
    const ht_record_type *type; // NULL for a word that cannot be read
    uint32_t value;
} ht_record;

// A run of words in a ring whose length is a power of two, oldest first.
typedef struct ht_record_run {
    const uint32_t *ring;
    uint32_t ring_length;
    uint32_t first, count;
} ht_record_run;

// Sets the warp's lost_records. `ring` may be NULL.
ht_record_run ht_record_ring_locate(const ht_probe_table *table, const ht_warp_header *header,
                                    const uint32_t *ring, uint32_t ring_length, ht_warp *warp);
// Fills in one record for each word.
void ht_record_ring_parse(const ht_probe_table *table, const ht_record_run *run,
                          ht_record *records);
uint32_t ht_stamp_bits(const ht_probe_table *table, ht_record_form form);

// How many of the types after this one are implied by it.
uint32_t ht_implied_after(const ht_probe_table *table, const ht_record_type *type);

#endif
