// How many cycles must pass between a write of fixed latency and a read. The hardware does not
// check: an early read gets the old value.
#ifndef HT_PATCH_SASS_LATENCY_H
#define HT_PATCH_SASS_LATENCY_H

#include "cubin/opcodes.h"
#include "patch/sass/instruction.h"

typedef enum ht_unit {
    HT_UNIT_OTHER,   // any instruction of the kernel's
    HT_UNIT_INTEGER, // IADD3, LEA, LOP3, SHF, SEL
    HT_UNIT_COUNTER, // CS2R
    HT_UNIT_UNIFORM,
    HT_UNIT_VOTE,    // VOTEU
    HT_UNIT_COMPARE, // ISETP, PLOP3
} ht_unit;

enum {
    HT_PROBE_UNIFORM_REGISTERS = 4,
    HT_MAX_LATENCY = 15,
    HT_SCOREBOARD_LATENCY = 2, // from setting one to waiting on it
};

typedef enum ht_reader {
    HT_READ_BY_VECTOR,
    HT_READ_BY_UNIFORM,
    HT_READ_AS_INPUT, // by an unguarded ISETP or SEL, which takes a predicate late
} ht_reader;

// The shorter figures are the least that ptxas leaves between the same instructions.
static inline unsigned ht_latency(ht_unit writer, unsigned id, ht_reader reader) {
    if (id >= HT_UP)
        return writer == HT_UNIT_VOTE && reader == HT_READ_BY_UNIFORM ? 6 : 12;
    if (id >= HT_P)
        return writer == HT_UNIT_COMPARE && reader == HT_READ_AS_INPUT ? 5 : 13;
    if (id >= HT_UR && writer != HT_UNIT_UNIFORM)
        return HT_MAX_LATENCY;
    if (id >= HT_UR)
        return reader == HT_READ_BY_UNIFORM ? 4 : id < HT_UR + HT_PROBE_UNIFORM_REGISTERS ? 9 : 12;
    return writer == HT_UNIT_INTEGER ? 5 : writer == HT_UNIT_COUNTER ? 7 : 6;
}

static inline ht_reader ht_reader_of(ht_sass word, bool is_uniform) {
    unsigned opcode = word.low & HT_OPCODE_MASK;
    if ((opcode == HT_OP_ISETP || opcode == HT_OP_SEL) && ht_sass_get(word, HT_GUARD) == HT_TRUE)
        return HT_READ_AS_INPUT;
    return is_uniform ? HT_READ_BY_UNIFORM : HT_READ_BY_VECTOR;
}

static inline ht_unit ht_unit_of(const ht_instruction *instruction) {
    if (ht_is_uniform(instruction))
        return HT_UNIT_UNIFORM;
    if (ht_is(instruction, "VOTEU"))
        return HT_UNIT_VOTE;
    if (ht_is(instruction, "ISETP PLOP3"))
        return HT_UNIT_COMPARE;
    if (ht_is(instruction, "CS2R"))
        return HT_UNIT_COUNTER;
    return ht_is(instruction, "IADD3 LEA LOP3 SHF SEL") ? HT_UNIT_INTEGER : HT_UNIT_OTHER;
}

#endif
