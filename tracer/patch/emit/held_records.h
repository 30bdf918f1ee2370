// Decides which registers hold the records, and when they are stored.
//
// Reading a clock or an address is one instruction; storing it takes a dozen cycles. So in a hot
// loop a record is held in a register that the loop leaves alone, until the next store point:
//
//     wait      CS2R R160                     held
//     HGMMA     STG R161; STG R162; STG R160  the store point: two old ones, and this
//     DEPBAR    CS2R R161                     held across the loop's branch
//     release   MOV R162, barrier             held across the loop's branch
//
// Records keep their order, so one that cannot be held makes those before it go out at once too.
#ifndef HT_PATCH_EMIT_HELD_RECORDS_H
#define HT_PATCH_EMIT_HELD_RECORDS_H

#include "patch/emit/borrow.h"
#include "patch/plan/loop_order.h"

// Held records that are captured together or not at all.
typedef struct ht_run {
    ht_indexes probes;
    bool is_doubtful; // so the first one's register must say whether they were
} ht_run;

typedef struct ht_holding {
    ht_registers spare; // for what is stored at once
    uint16_t holder;    // the register that holds the record, or HT_NO_REGISTER
    uint16_t vote;      // a uniform predicate that is free here, or HT_NO_REGISTER
    ht_run *runs;       // what is held at a store point, a way out or a blocked wait, oldest first
    uint32_t run_count;
    ht_registers forgotten; // after a store point or a way in, until they are captured
    unsigned awaits; // at a way in or out: the scoreboards of accesses to the loop's registers
} ht_holding;

// One for each of the probes, which have been marked and sequenced.
const ht_holding *ht_held_records_plan(const ht_program *program, const ht_loops *loops,
                                       const ht_probes *probes, const ht_loans *loans,
                                       ht_arena *arena);

#endif
