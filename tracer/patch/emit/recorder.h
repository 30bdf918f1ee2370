// Hands the scheduler the operations of each probe, in the registers that held_records.h gives it.
#ifndef HT_PATCH_EMIT_RECORDER_H
#define HT_PATCH_EMIT_RECORDER_H

#include "patch/emit/held_records.h"
#include "patch/emit/scheduler.h"

typedef struct ht_recorder {
    const ht_program *program;
    const ht_probes *probes;
    const ht_loans *loans;
    const ht_holding *holdings;
    ht_scheduler *scheduler;
    ht_resources with; // at the probe in hand
    uint16_t
        store_guard;  // a predicate that an earlier record of the block set, and that still holds
    uint32_t records; // so far
    uint32_t last_record[HT_RZ]; // that each register was used for
} ht_recorder;

// `busy` is the scoreboards of the kernel's own accesses to R1.
void ht_recorder_probe(ht_recorder *recorder, uint32_t index, unsigned busy);

#endif
