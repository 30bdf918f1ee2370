// What a warp does once: finding its header and its ring at entry, and signing off at exit.
#include <stddef.h>

#include "patch/emit/snippet_builder.h"
#include "twin/device_buffer.h"

enum {
    BLOCK_DIM_CONSTANT = 0x0,
    GRID_DIM_CONSTANT = 0xc,
    WARP_SHIFT = 5,
};

// The registers of the entry and exit probes.
enum {
    HEADER = 0, // a pair
    SLOT = 2,
    WARP = 3,
    LANE = 13,
};

static void load_argument(ht_snippet_builder *out, unsigned d, ht_access_size size, size_t field) {
    ht_put_load(out, ht_sass_load_constant(d, size, HT_RZ, out->with->arguments + (unsigned)field),
                HT_NO_REGISTER);
}

static void multiply_add(ht_snippet_builder *out, unsigned a, unsigned b, unsigned sum) {
    ht_put(out, ht_sass_multiply_add(sum, a, b, sum), HT_UNIT_OTHER, sum, HT_FROM(a, b, sum));
}

// Leaves HEADER, SLOT, WARP and LANE, using R0 to R13.
static void find_header(ht_snippet_builder *out) {
    enum {
        THREAD = SLOT, // x, y and z
        CTA = 5,       // x, y and z
        BLOCK_DIM = 8, // x and y
        GRID_DIM = 10, // x and y
        WARPS = 12,
    };
    load_argument(out, HEADER, HT_ACCESS_64, offsetof(ht_probe_args, headers));
    load_argument(out, WARPS, HT_ACCESS_32, offsetof(ht_probe_args, warps_per_cta));
    ht_put_load(out, ht_sass_load_constant(BLOCK_DIM, HT_ACCESS_64, HT_RZ, BLOCK_DIM_CONSTANT),
                HT_NO_REGISTER);
    for (unsigned axis = 0; axis < 3; axis++) {
        ht_put_load(out, ht_sass_read_special(THREAD + axis, HT_SR_THREAD_X + axis),
                    HT_NO_REGISTER);
        ht_put_load(out, ht_sass_read_special(CTA + axis, HT_SR_CTA_X + axis), HT_NO_REGISTER);
        if (axis < 2)
            ht_put_load(out,
                        ht_sass_load_constant(GRID_DIM + axis, HT_ACCESS_32, HT_RZ,
                                              GRID_DIM_CONSTANT + axis * 4),
                        HT_NO_REGISTER);
    }
    ht_put_load(out, ht_sass_read_special(LANE, HT_SR_LANE), HT_NO_REGISTER);
    ht_await_own(out);
    for (unsigned axis = 2; axis-- > 0;) {
        multiply_add(out, THREAD + axis + 1, BLOCK_DIM + axis, THREAD + axis);
        multiply_add(out, CTA + axis + 1, GRID_DIM + axis, CTA + axis);
    }
    ht_put_shift_right(out, WARP, THREAD, WARP_SHIFT);
    ht_put(out, ht_sass_multiply_add(SLOT, CTA, WARPS, WARP), HT_UNIT_OTHER, SLOT,
           HT_FROM(CTA, WARP));
    ht_put_pair(out, ht_sass_scale_add_wide(HEADER, SLOT, sizeof(ht_warp_header), HEADER),
                HT_UNIT_OTHER, HEADER, HT_FROM(SLOT));
}

static void read_times(ht_snippet_builder *out, unsigned first_of_four) {
    ht_put_pair(out, ht_sass_read_counter_64(first_of_four, HT_SR_CLOCK), HT_UNIT_COUNTER,
                first_of_four, HT_FROM(HT_NO_REGISTER));
    ht_put_pair(out, ht_sass_read_counter_64(first_of_four + 2, HT_SR_TIMER), HT_UNIT_COUNTER,
                first_of_four + 2, HT_FROM(HT_NO_REGISTER));
}

static void store_field(ht_snippet_builder *out, ht_access_size size, size_t field,
                        unsigned value) {
    ht_put_store(out, ht_sass_store(size, HEADER, (unsigned)field, value),
                 HT_FROM(HEADER, value, size == HT_ACCESS_128 ? value + 2 : HT_NO_REGISTER));
}

static void set_running(ht_snippet_builder *out, unsigned value) {
    enum {
        FLAG = 10, // a pair
    };
    ht_put_pair(out, ht_sass_scale_add_wide(FLAG, LANE, 1, HEADER), HT_UNIT_OTHER, FLAG,
                HT_FROM(HEADER));
    ht_put_store(out, ht_sass_store(HT_ACCESS_8, FLAG, offsetof(ht_warp_header, running), value),
                 HT_FROM(FLAG, value));
}

// More registers of the entry probe.
enum {
    SM = 15,
    MUTED = 14,
    TIMES = 16, // four
    RING = 20,  // a pair
};

// Sets a predicate if the warp's SM is selected, the warp is not muted, and its slot has a ring.
static void test_ring(ht_snippet_builder *out, unsigned predicate, unsigned ring_count) {
    enum {
        SELECTED = 8,
    };
    ht_put_shift_right(out, SELECTED, SM, WARP_SHIFT);
    ht_put_shift_add(out, SELECTED, SELECTED, 2, 0);
    ht_put_load(out,
                ht_sass_load_constant(SELECTED, HT_ACCESS_32, SELECTED,
                                      out->with->arguments + offsetof(ht_probe_args, sms)),
                SELECTED);
    ht_put(out, ht_sass_shift_right_by(MUTED, MUTED, WARP), HT_UNIT_INTEGER, MUTED, HT_FROM(WARP));
    ht_put_and(out, MUTED, MUTED, 1);
    ht_await_own(out);
    ht_put(out, ht_sass_shift_right_by(SELECTED, SELECTED, SM), HT_UNIT_INTEGER, SELECTED,
           HT_FROM(SM));
    ht_put_and(out, SELECTED, SELECTED, 1);
    ht_put(out, ht_sass_below_and(predicate, MUTED, SELECTED, HT_TRUE), HT_UNIT_OTHER,
           HT_P + predicate, HT_FROM(MUTED, SELECTED));
    ht_put(out, ht_sass_below_and(predicate, SLOT, ring_count, predicate), HT_UNIT_OTHER,
           HT_P + predicate, HT_FROM(HT_P + predicate));
}

// Points the cursor at the warp's ring or, with a mask of zero, at the sink in its header.
static void claim_ring(ht_snippet_builder *out) {
    enum {
        MASK = 4, // first the ring's size; the number of rings is next to it
    };
    const ht_resources *with = out->with;
    ht_predicate no_ring = {
        with->steady_store_guard != HT_NO_REGISTER ? with->steady_store_guard : HT_P, true};
    load_argument(out, MASK, HT_ACCESS_64, offsetof(ht_probe_args, ring_bytes));
    test_ring(out, no_ring.id - HT_P, MASK + 1);
    ht_put_pair(out, ht_sass_multiply_add_wide(RING, SLOT, MASK, RING), HT_UNIT_OTHER, RING,
                HT_FROM(SLOT));
    if (with->detail == HT_DETAIL_FULL)
        ht_put_shift_right(out, MASK, MASK, 1);
    ht_put_add(out, MASK, MASK, (uint32_t)-HT_RECORD_BYTES);
    ht_guard(ht_put_add(out, RING, HEADER, offsetof(ht_warp_header, sink)), no_ring);
    ht_guard(ht_put_add(out, RING + 1, HEADER + 1, 0), no_ring);
    ht_guard(ht_put_add(out, MASK, HT_RZ, 0), no_ring);
    if (with->unread_maps != HT_NO_REGISTER)
        ht_put_uniform_add(out, with->unread_maps, HT_NO_REGISTER, UINT32_MAX);
    if (with->counter != HT_NO_REGISTER)
        ht_put_uniform_add(out, with->counter, HT_NO_REGISTER, 0);
    const unsigned state[HT_PROBE_UNIFORM_REGISTERS] = {RING, RING + 1, HT_RZ, MASK};
    for (unsigned i = 0; i < HT_COUNT(state); i++)
        ht_put(out, ht_sass_to_uniform(i, state[i]), HT_UNIT_OTHER, HT_UR + i, HT_FROM(state[i]));
}

ht_snippet ht_snippet_entry(const ht_resources *with) {
    enum {
        ONE = 9,
    };
    ht_snippet_builder out = {.with = with};
    read_times(&out, TIMES);
    load_argument(&out, RING, HT_ACCESS_64, offsetof(ht_probe_args, rings));
    load_argument(&out, MUTED, HT_ACCESS_32, offsetof(ht_probe_args, muted_warps));
    ht_put_load(&out, ht_sass_read_special(SM, HT_SR_SM), HT_NO_REGISTER);
    find_header(&out);
    claim_ring(&out);
    ht_put_add(&out, ONE, HT_RZ, 1);
    ht_put_add(&out, SM, SM, 1);
    set_running(&out, ONE);
    store_field(&out, HT_ACCESS_128, offsetof(ht_warp_header, entry_clock), TIMES);
    store_field(&out, HT_ACCESS_32, offsetof(ht_warp_header, sm_plus_one), SM);
    ht_await_own(&out);
    ht_put(&out, ht_sass_nop(), HT_UNIT_OTHER, HT_NO_REGISTER, HT_FROM(HT_UR + HT_RING_MASK));
    return out.code;
}

ht_snippet ht_snippet_exit(const ht_resources *with, ht_predicate lanes, unsigned busy) {
    enum {
        EXIT_TIMES = 4,
        BYTES = 8,
    };
    ht_snippet_builder out = {with, .waits = busy};
    for (unsigned cycles = 0; cycles < with->exit_stalls; cycles += HT_MAX_STALL)
        ht_sass_set_stall(
            &ht_put(&out, ht_sass_nop(), HT_UNIT_OTHER, HT_NO_REGISTER, HT_FROM(HT_NO_REGISTER))
                 ->word,
            HT_MAX_STALL);
    ht_await_own(&out);
    find_header(&out);
    read_times(&out, EXIT_TIMES);
    ht_put(&out, ht_sass_add_uniform(BYTES, HT_RZ, HT_WRITTEN), HT_UNIT_INTEGER, BYTES,
           HT_FROM(HT_UR + HT_WRITTEN));
    store_field(&out, HT_ACCESS_128, offsetof(ht_warp_header, exit_clock), EXIT_TIMES);
    store_field(&out, HT_ACCESS_32, offsetof(ht_warp_header, record_bytes), BYTES);
    set_running(&out, HT_RZ);
    for (uint32_t i = 0; i < out.code.count; i++)
        ht_guard(&out.code.items[i], lanes);
    return out.code;
}
