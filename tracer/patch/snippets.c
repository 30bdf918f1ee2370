#include "patch/snippets.h"

#include <stddef.h>

#include "patch/buffer.h"

enum {
    NONE = HT_NO_REGISTER,
    SCRATCH = 1,
    CURSOR = 0,
    WRITTEN = 2,
    MASK = 3,
    RECORD_BYTES = 4,
    BLOCK_DIM_CONSTANT = 0x0,
    GRID_DIM_CONSTANT = 0xc,
    WARP_SHIFT = 5,
};

typedef struct writer {
    const ht_resources *with;
    ht_snippet code;
    unsigned waits; // for the next operation
    bool pin;
} writer;

typedef struct sources {
    unsigned a, b, c;
} sources;

#define FROM(...) FROM_THREE(__VA_ARGS__, NONE, NONE, NONE)
#define FROM_THREE(a, b, c, ...) ((sources){a, b, c})

static ht_operation *put(writer *out, ht_sass word, ht_unit unit, unsigned result, sources from) {
    ht_operation *operation = &out->code.items[out->code.count++];
    *operation =
        (ht_operation){ht_sass_with(word, HT_WAIT_MASK, out->waits), unit, .is_pinned = out->pin};
    out->waits = 0;
    ht_registers_add(&operation->writes, result);
    const unsigned read[] = {from.a, from.b, from.c};
    for (size_t i = 0; i < HT_COUNT(read); i++)
        ht_registers_add(&operation->reads, read[i] == HT_RZ ? NONE : read[i]);
    return operation;
}

static ht_operation *put_pair(writer *out, ht_sass word, ht_unit unit, unsigned d, sources from) {
    ht_operation *operation = put(out, word, unit, d, from);
    ht_registers_add(&operation->writes, d + 1);
    return operation;
}

static void guard(ht_operation *operation, ht_predicate predicate) {
    ht_sass_set(&operation->word, HT_GUARD, ht_predicate_bits(predicate));
    ht_registers_add(&operation->reads, predicate.id);
}

static void await_own(writer *out) {
    out->waits |= 1U << out->with->scoreboard;
}

static void load(writer *out, ht_sass word, unsigned index) {
    put(out, ht_sass_with(word, HT_WRITE_SCOREBOARD, out->with->scoreboard), HT_UNIT_OTHER, NONE,
        FROM(index));
}

static ht_operation *store(writer *out, ht_sass word, sources from) {
    return put(out, ht_sass_with(word, HT_READ_SCOREBOARD, out->with->scoreboard), HT_UNIT_OTHER,
               NONE, from);
}

static ht_operation *add(writer *out, unsigned d, unsigned a, uint32_t constant) {
    return put(out, ht_sass_add(d, a, constant), HT_UNIT_INTEGER, d, FROM(a));
}

static ht_operation *count_bytes(writer *out, uint32_t bytes) {
    return put(out, ht_sass_uniform_add(WRITTEN, WRITTEN, bytes), HT_UNIT_UNIFORM, HT_UR + WRITTEN,
               FROM(HT_UR + WRITTEN));
}

// Counts a record only if some lane wrote it.
//
//     VOTEU.ANY UP6, P0
//     @UP6 UIADD3 UR2, UR2, 4
//
// A borrowed predicate waits in the low bit of the count, which the ring's mask leaves out.
static void count_if_any(writer *out, ht_predicate lanes) {
    unsigned number = out->with->spare_predicate;
    ht_predicate spare = {(uint16_t)(HT_UP + number), false};
    if (out->with->spare_is_borrowed) {
        guard(count_bytes(out, 1), spare);
        out->pin = true;
    }
    put(out, ht_sass_vote_any(number, ht_predicate_bits(lanes)), HT_UNIT_OTHER, spare.id,
        FROM(lanes.id));
    guard(count_bytes(out, RECORD_BYTES), spare);
    if (out->with->spare_is_borrowed) {
        put(out, ht_sass_uniform_test_bits(number, WRITTEN, 1), HT_UNIT_UNIFORM, spare.id,
            FROM(HT_UR + WRITTEN));
        put(out, ht_sass_uniform_and(WRITTEN, WRITTEN, ~1U), HT_UNIT_UNIFORM, HT_UR + WRITTEN,
            FROM(HT_UR + WRITTEN));
        put(out, ht_sass_nop(), HT_UNIT_OTHER, NONE, FROM(spare.id)); // the kernel may read it next
        out->pin = false;
    }
}

// Two instructions: the first takes the value, and the second, if any is needed, tags it.
static void take_value(writer *out, const ht_probe *probe) {
    const ht_address *address = &probe->address;
    unsigned base = address->base == NONE ? HT_RZ : address->base;
    if (probe->type.form != HT_FORM_OPERAND)
        put(out, ht_sass_read_counter_32(SCRATCH, HT_SR_CLOCK), HT_UNIT_COUNTER, SCRATCH,
            FROM(NONE));
    else if (address->uniform != NONE)
        put(out, ht_sass_add_uniform(SCRATCH, base, address->uniform - HT_UR), HT_UNIT_INTEGER,
            SCRATCH, FROM(base, address->uniform));
    else
        add(out, SCRATCH, base, (uint32_t)address->offset + ht_operand_tag(probe->id));
    out->code.items[0].takes_scratch = true;
}

static void tag_value(writer *out, const ht_probe *probe) {
    bool is_long = probe->type.form == HT_FORM_LONG_STAMP;
    if (probe->type.form != HT_FORM_OPERAND)
        put(out,
            ht_sass_shift_add(SCRATCH, SCRATCH,
                              is_long ? HT_LONG_STAMP_SHIFT : out->with->id_bits + 1,
                              is_long ? HT_LONG_STAMP_TAG : probe->id << 1 | 1),
            HT_UNIT_INTEGER, SCRATCH, FROM(SCRATCH));
    else if (probe->address.uniform != NONE)
        add(out, SCRATCH, SCRATCH, (uint32_t)probe->address.offset + ht_operand_tag(probe->id));
}

//     CS2R.32 R1, SR_CLOCKLO
//     UIADD3 UR2, UR2, 4
//     LEA R1, R1, tag, bits
//     STG.E [UR0], R1
//     ULOP3.LUT UR0, UR0, UR2, UR3
ht_snippet ht_snippet_record(const ht_resources *with, const ht_probe *probe, unsigned busy) {
    writer out = {with, .waits = busy};
    bool advances = probe->type.role != HT_ROLE_BLOCKED;
    bool by_lane = probe->guard.id < HT_UP;
    if (!KNOB(6))
        await_own(&out);
    take_value(&out, probe);
    if (KNOB(7))
        return out.code;
    if (advances && !by_lane)
        guard(count_bytes(&out, RECORD_BYTES), probe->guard);
    tag_value(&out, probe);
    ht_operation *write =
        store(&out, ht_sass_store_uniform_address(CURSOR, SCRATCH), FROM(SCRATCH, HT_UR + CURSOR));
    if (KNOB(5))
        write->word = ht_sass_nop();
    if (by_lane) {
        guard(write, probe->guard);
        count_if_any(&out, probe->guard);
    }
    if (advances)
        put(&out, ht_sass_uniform_merge(CURSOR, WRITTEN, MASK), HT_UNIT_UNIFORM, HT_UR + CURSOR,
            FROM(HT_UR + CURSOR, HT_UR + WRITTEN));
    return out.code;
}

ht_snippet ht_snippet_restore_stack(const ht_resources *with, const ht_stack_value *value,
                                    unsigned busy) {
    writer out = {with, .waits = busy};
    await_own(&out);
    load(&out, ht_sass_load_constant(SCRATCH, HT_ACCESS_32, HT_RZ, HT_STACK_TOP_CONSTANT), NONE);
    await_own(&out);
    add(&out, SCRATCH, SCRATCH, value->before);
    if (value->mask != UINT32_MAX) {
        put(&out, ht_sass_and(SCRATCH, SCRATCH, value->mask), HT_UNIT_INTEGER, SCRATCH,
            FROM(SCRATCH));
        add(&out, SCRATCH, SCRATCH, value->after);
    }
    put(&out, ht_sass_nop(), HT_UNIT_OTHER, NONE, FROM(SCRATCH)); // the kernel reads it next
    return out.code;
}

// The registers of the entry and exit probes.
enum {
    HEADER = 0, // a pair
    SLOT = 2,
    LANE = 13,
};

static void load_argument(writer *out, unsigned d, ht_access_size size, size_t field) {
    load(out, ht_sass_load_constant(d, size, HT_RZ, out->with->arguments + (unsigned)field), NONE);
}

static void multiply_add(writer *out, unsigned a, unsigned b, unsigned sum) {
    put(out, ht_sass_multiply_add(sum, a, b, sum), HT_UNIT_OTHER, sum, FROM(a, b, sum));
}

// Leaves HEADER, SLOT and LANE, using R0 to R13.
static void find_header(writer *out) {
    enum {
        THREAD = SLOT, // x, y and z
        CTA = 5,       // x, y and z
        BLOCK_DIM = 8, // x and y
        GRID_DIM = 10, // x and y
        WARPS = 12,
    };
    load_argument(out, HEADER, HT_ACCESS_64, offsetof(ht_probe_args, headers));
    load_argument(out, WARPS, HT_ACCESS_32, offsetof(ht_probe_args, warps_per_cta));
    load(out, ht_sass_load_constant(BLOCK_DIM, HT_ACCESS_64, HT_RZ, BLOCK_DIM_CONSTANT), NONE);
    for (unsigned axis = 0; axis < 3; axis++) {
        load(out, ht_sass_read_special(THREAD + axis, HT_SR_THREAD_X + axis), NONE);
        load(out, ht_sass_read_special(CTA + axis, HT_SR_CTA_X + axis), NONE);
        if (axis < 2)
            load(out,
                 ht_sass_load_constant(GRID_DIM + axis, HT_ACCESS_32, HT_RZ,
                                       GRID_DIM_CONSTANT + axis * 4),
                 NONE);
    }
    load(out, ht_sass_read_special(LANE, HT_SR_LANE), NONE);
    await_own(out);
    for (unsigned axis = 2; axis-- > 0;) {
        multiply_add(out, THREAD + axis + 1, BLOCK_DIM + axis, THREAD + axis);
        multiply_add(out, CTA + axis + 1, GRID_DIM + axis, CTA + axis);
    }
    put(out, ht_sass_shift_right(SLOT, THREAD, WARP_SHIFT), HT_UNIT_INTEGER, SLOT, FROM(THREAD));
    multiply_add(out, CTA, WARPS, SLOT);
    put_pair(out, ht_sass_scale_add_wide(HEADER, SLOT, sizeof(ht_warp_header), HEADER),
             HT_UNIT_OTHER, HEADER, FROM(SLOT));
}

static void read_times(writer *out, unsigned first_of_four) {
    put_pair(out, ht_sass_read_counter_64(first_of_four, HT_SR_CLOCK), HT_UNIT_COUNTER,
             first_of_four, FROM(NONE));
    put_pair(out, ht_sass_read_counter_64(first_of_four + 2, HT_SR_TIMER), HT_UNIT_COUNTER,
             first_of_four + 2, FROM(NONE));
}

static void store_field(writer *out, ht_access_size size, size_t field, unsigned value) {
    store(out, ht_sass_store(size, HEADER, (unsigned)field, value),
          FROM(HEADER, value, size == HT_ACCESS_128 ? value + 2 : NONE));
}

static void set_running(writer *out, unsigned value) {
    enum {
        FLAG = 10, // a pair
    };
    put_pair(out, ht_sass_scale_add_wide(FLAG, LANE, 1, HEADER), HT_UNIT_OTHER, FLAG, FROM(HEADER));
    store(out, ht_sass_store(HT_ACCESS_8, FLAG, offsetof(ht_warp_header, running), value),
          FROM(FLAG, value));
}

// Points the cursor at the warp's ring or, with a mask of zero, at the sink in its header.
static void claim_ring(writer *out, unsigned sm, unsigned ring, unsigned ring_bytes) {
    enum {
        SELECTED = 8,
        HAS_RING = 0, // a predicate
    };
    put(out, ht_sass_shift_right(SELECTED, sm, WARP_SHIFT), HT_UNIT_INTEGER, SELECTED, FROM(sm));
    put(out, ht_sass_shift_add(SELECTED, SELECTED, 2, 0), HT_UNIT_INTEGER, SELECTED,
        FROM(SELECTED));
    load(out,
         ht_sass_load_constant(SELECTED, HT_ACCESS_32, SELECTED,
                               out->with->arguments + offsetof(ht_probe_args, sms)),
         SELECTED);
    put_pair(out, ht_sass_multiply_add_wide(ring, SLOT, ring_bytes, ring), HT_UNIT_OTHER, ring,
             FROM(SLOT));
    add(out, ring_bytes, ring_bytes, (uint32_t)-RECORD_BYTES);
    await_own(out);
    put(out, ht_sass_shift_right_by(SELECTED, SELECTED, sm), HT_UNIT_INTEGER, SELECTED, FROM(sm));
    put(out, ht_sass_test_bits(HAS_RING, SELECTED, 1), HT_UNIT_INTEGER, HT_P + HAS_RING,
        FROM(SELECTED));
    put(out, ht_sass_below_and(HAS_RING, SLOT, ring_bytes + 1, HAS_RING), HT_UNIT_OTHER,
        HT_P + HAS_RING, FROM(HT_P + HAS_RING));
    ht_predicate no_ring = {HT_P + HAS_RING, true};
    guard(add(out, ring, HEADER, offsetof(ht_warp_header, sink)), no_ring);
    guard(add(out, ring + 1, HEADER + 1, 0), no_ring);
    guard(add(out, ring_bytes, HT_RZ, 0), no_ring);
    const unsigned state[HT_PROBE_UNIFORM_REGISTERS] = {ring, ring + 1, HT_RZ, ring_bytes};
    for (unsigned i = 0; i < HT_COUNT(state); i++)
        put(out, ht_sass_to_uniform(i, state[i]), HT_UNIT_OTHER, HT_UR + i, FROM(state[i]));
}

ht_snippet ht_snippet_entry(const ht_resources *with) {
    enum {
        ONE = 3,
        RING_BYTES = 14, // and the number of rings
        TIMES = 16,
        RING = 20, // a pair
        SM = 4,
    };
    writer out = {.with = with};
    read_times(&out, TIMES);
    load_argument(&out, RING, HT_ACCESS_64, offsetof(ht_probe_args, rings));
    load_argument(&out, RING_BYTES, HT_ACCESS_64, offsetof(ht_probe_args, ring_bytes));
    find_header(&out);
    load(&out, ht_sass_read_special(SM, HT_SR_SM), NONE);
    add(&out, ONE, HT_RZ, 1);
    set_running(&out, ONE);
    store_field(&out, HT_ACCESS_128, offsetof(ht_warp_header, entry_clock), TIMES);
    await_own(&out);
    claim_ring(&out, SM, RING, RING_BYTES);
    add(&out, SM, SM, 1);
    store_field(&out, HT_ACCESS_32, offsetof(ht_warp_header, sm_plus_one), SM);
    await_own(&out);
    put(&out, ht_sass_nop(), HT_UNIT_OTHER, NONE, FROM(HT_UR + MASK));
    return out.code;
}

ht_snippet ht_snippet_exit(const ht_resources *with, ht_predicate lanes, unsigned busy) {
    enum {
        TIMES = 4,
        BYTES = 8,
    };
    writer out = {with, .waits = busy};
    await_own(&out);
    find_header(&out);
    read_times(&out, TIMES);
    put(&out, ht_sass_add_uniform(BYTES, HT_RZ, WRITTEN), HT_UNIT_INTEGER, BYTES,
        FROM(HT_UR + WRITTEN));
    store_field(&out, HT_ACCESS_128, offsetof(ht_warp_header, exit_clock), TIMES);
    store_field(&out, HT_ACCESS_32, offsetof(ht_warp_header, record_bytes), BYTES);
    set_running(&out, HT_RZ);
    for (uint32_t i = 0; i < out.code.count; i++)
        guard(&out.code.items[i], lanes);
    return out.code;
}
