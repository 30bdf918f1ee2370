// Turns what a warp left in the device buffer into events. Safe inside the user's program.
#ifndef HT_TWIN_DECODE_H
#define HT_TWIN_DECODE_H

#include "twin/device_buffer.h"
#include "twin/twin.h"

// Fills in `warp`, all but its cta and warp, and replaces the contents of `events` with its
// ht_events. `ring` is NULL for a warp that had none; its records then count as lost. For a warp
// that has exited, below full detail, only the first record_bytes of the ring are read.
// Fails only without memory.
bool ht_decode_warp(const ht_twin *twin, const ht_warp_header *header, const uint32_t *ring,
                    uint32_t ring_bytes, ht_warp *warp, ht_buffer *events);

// The size of ring that holds so many bytes of records.
uint32_t ht_ring_demand(const ht_twin *twin, uint32_t record_bytes);

#endif
