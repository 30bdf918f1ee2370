// What each record in a ring means. The patcher writes this table and the decoder reads it.
//
// A record is one 32-bit word, and its low bits give its form:
//
//     cccc...c iiiii 1    a stamp: the low bits of the clock, over a stamp id of id_bits bits
//     cccc...ccccccc 10   a long stamp: 30 bits of the clock, from the probe after the last one
//     iiii rrrr iiiiii aaa...a 100   an operand: a barrier's rank and address, and an operand id
//     1vvv...vvvvvv 000   a value: 28 bits, from the probe after the last one
//
// Every record costs the kernel time, so most events take their begin from the stamp before
// them: `lead` is the least number of cycles in between.
#ifndef HT_TWIN_PROBE_TABLE_H
#define HT_TWIN_PROBE_TABLE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum ht_record_form {
    HT_FORM_STAMP,
    HT_FORM_LONG_STAMP,
    HT_FORM_OPERAND,
    HT_FORM_VALUE,
    HT_FORM_IMPLIED, // not written: an operand that always follows, at a fixed offset from the last
    HT_FORM_COUNT,
} ht_record_form;

typedef enum ht_record_role {
    HT_RECORD_MARK,     // gives the time for the events after it
    HT_RECORD_READ_OUT, // a mark in an epilogue, which flags the next event
    HT_RECORD_EPOCH,    // only there to count the wraps of the short stamps
    HT_RECORD_INSTANT,  // is an event
    HT_RECORD_END,      // ends a span
    HT_RECORD_MATH_END, // ends an outline's span; an amount may follow, of tensor cycles
    HT_RECORD_AMEND,    // the operand of the span just ended
    HT_RECORD_PEEK,     // the operand of a span that will end later
    HT_RECORD_BLOCKED,  // written without advancing, so only a wait that never ends leaves it
    HT_RECORD_MAP,      // starts the values that describe a tensor map
    // Values, at full detail. Each adds to the operand before it.
    HT_RECORD_PARITY,
    HT_RECORD_INIT_STATE, // the low word of a new barrier
    HT_RECORD_AMOUNT,     // an arrival's bytes or count
    HT_RECORD_LANES,      // the sum over the lanes of 1 + (64 << rank)
    HT_RECORD_OFFSET_SUM, // the sum over the lanes of the barrier's offset
    HT_RECORD_BULK_SIZE,  // in 16-byte units
    HT_RECORD_MULTICAST,
    HT_RECORD_MAP_ADDRESS,
    HT_RECORD_MAP_FORMAT,
    HT_RECORD_MAP_STRIDES,
    HT_RECORD_MAP_BOX_0,
    HT_RECORD_MAP_BOX_1_2,
    HT_RECORD_MAP_BOX_3_4,
    HT_RECORD_INIT_PARITY, // the top bit of a new barrier
    HT_RECORD_TURNS,       // at the default detail: how often a loop issued that load
    HT_RECORD_COUNT,
} ht_record_role;

typedef struct ht_record_type {
    ht_record_form form;
    ht_record_role role;
    uint32_t site;
    uint32_t lead;
    uint32_t difference;  // of an implied operand
    uint32_t turn_cycles; // of a span's main loop
    bool is_spread;       // a load of a run, whose times are spread evenly up to the next stamp
    bool counts_one;      // an arrival whose count is not recorded because it is 1
} ht_record_type;

// Ids number the stamps, and separately the operands, in the table's order.
typedef struct ht_probe_table {
    ht_record_type *types;
    uint32_t type_count;
    uint32_t id_bits;
    uint32_t *stamp_types, *operand_types; // by id; filled in by ht_twin_decode
    uint32_t stamp_count, operand_count;
} ht_probe_table;

enum {
    HT_MAX_ID_BITS = 13,
    HT_MAX_OPERAND_IDS = 1024,
    HT_LONG_STAMP_SHIFT = 2,
    HT_LONG_STAMP_TAG = 2,
    HT_OPERAND_TAG = 4,
    HT_VALUE_SHIFT = 3,
    HT_LANES_BITS = 6,
    HT_OPERAND_VALUE_MASK = 0x0f03fff8,
};

// Shared addresses end below 2^18 and ranks below 16, which leaves ten bits for the id.
static inline uint32_t ht_operand_tag(uint32_t id) {
    return (id & 63) << 18 | (id >> 6) << 28 | HT_OPERAND_TAG;
}

static inline uint32_t ht_operand_id(uint32_t record) {
    return (record >> 18 & 63) | (record >> 28) << 6;
}

#define HT_VALUE_TAG 0x80000000U // so that no record is zero

static inline bool ht_form_is_stamp(ht_record_form form) {
    return form == HT_FORM_STAMP || form == HT_FORM_LONG_STAMP;
}

#endif
