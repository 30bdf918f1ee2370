// How many cycles must pass between a write of fixed latency and a read. The hardware does not
// check: an early read gets the old value.
#ifndef HT_PATCH_LATENCY_H
#define HT_PATCH_LATENCY_H

#include "patch/instruction.h"

typedef enum ht_unit {
    HT_UNIT_OTHER,   // any instruction of the kernel's
    HT_UNIT_INTEGER, // IADD3, LEA, LOP3, SHF
    HT_UNIT_COUNTER, // CS2R
    HT_UNIT_UNIFORM,
} ht_unit;

enum {
    HT_MAX_LATENCY = 15,
    HT_SCOREBOARD_LATENCY = 2, // from setting one to waiting on it
};

static inline unsigned ht_latency(ht_unit writer, unsigned id, bool uniform_reader) {
    if (id >= HT_UP)
        return 12;
    if (id >= HT_P)
        return 13;
    if (id >= HT_UR)
        return writer != HT_UNIT_UNIFORM ? HT_MAX_LATENCY : uniform_reader ? 4 : 12;
    return writer == HT_UNIT_INTEGER ? 5 : writer == HT_UNIT_COUNTER ? 7 : 6;
}

static inline ht_unit ht_unit_of(const ht_instruction *instruction) {
    if (ht_is_uniform(instruction))
        return HT_UNIT_UNIFORM;
    if (ht_is(instruction, "CS2R"))
        return HT_UNIT_COUNTER;
    return ht_is(instruction, "IADD3 LEA LOP3 SHF") ? HT_UNIT_INTEGER : HT_UNIT_OTHER;
}

#endif
