// How many cycles must pass between a write of fixed latency and a read. The hardware does not
// check: an early read gets the old value.
#ifndef HT_PATCH_SASS_LATENCY_H
#define HT_PATCH_SASS_LATENCY_H

#include "patch/sass/instruction.h"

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

unsigned ht_latency(ht_unit writer, unsigned id, ht_reader reader);
ht_reader ht_reader_of(ht_sass word, bool is_uniform);

#endif
