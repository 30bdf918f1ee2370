#include "patch/sass/latency.h"

#include "cubin/opcodes.h"

enum {
    ANY = -1,
    OWN_UNIFORM_END = HT_UR + HT_PROBE_UNIFORM_REGISTERS,
};

// The first row that fits. A row that names a writer or a reader has the least distance that ptxas
// leaves between such instructions; the rest cover any instruction.
static const struct latency {
    unsigned first, end; // registers
    int writer, reader;
    unsigned cycles;
} LATENCIES[] = {
    {HT_R, HT_UR, HT_UNIT_INTEGER, ANY, 5},
    {HT_R, HT_UR, HT_UNIT_COUNTER, ANY, 7},
    {HT_R, HT_UR, ANY, ANY, 6},
    {HT_UR, HT_P, HT_UNIT_UNIFORM, HT_READ_BY_UNIFORM, 4},
    {HT_UR, OWN_UNIFORM_END, HT_UNIT_UNIFORM, ANY, 9}, // read by a probe's store or test
    {HT_UR, HT_P, HT_UNIT_UNIFORM, ANY, 12},
    {HT_P, HT_UP, HT_UNIT_COMPARE, HT_READ_AS_INPUT, 5},
    {HT_P, HT_UP, ANY, ANY, 13},
    {HT_UP, HT_REGISTER_COUNT, HT_UNIT_VOTE, HT_READ_BY_UNIFORM, 6},
    {HT_UP, HT_REGISTER_COUNT, ANY, ANY, 12},
};

unsigned ht_latency(ht_unit writer, unsigned id, ht_reader reader) {
    for (const struct latency *row = LATENCIES; row < LATENCIES + HT_COUNT(LATENCIES); row++)
        if (id >= row->first && id < row->end &&
            (row->writer == ANY || row->writer == (int)writer) &&
            (row->reader == ANY || row->reader == (int)reader))
            return row->cycles;
    return HT_MAX_LATENCY;
}

// From the word, since a probe's operations have no text.
ht_reader ht_reader_of(ht_sass word, bool is_uniform) {
    unsigned opcode = word.low & HT_OPCODE_MASK;
    if ((opcode == HT_OP_ISETP || opcode == HT_OP_SEL) && ht_sass_get(word, HT_GUARD) == HT_TRUE)
        return HT_READ_AS_INPUT;
    return is_uniform ? HT_READ_BY_UNIFORM : HT_READ_BY_VECTOR;
}
