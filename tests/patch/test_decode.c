// Decodes synthetic rings, written the way that the probes write them.
#include <string.h>

#include "format/check.h"
#include "twin/decode.h"
#include "twin/probe_table.h"

enum {
    WAIT,
    LOAD,
    COMMIT,
    INIT,
    ARRIVE,
    SITES,
    ID_BITS = 9, // so a short stamp wraps every 2^22 cycles
    RING_WORDS = 64,
    BARRIER = 0x01000400,
};

static const uint64_t ENTRY = 0x7fffff000;

// A step is the first three records. Stamp and operand ids count down this table.
static ht_record_type TYPES[] = {
    {HT_FORM_STAMP, HT_RECORD_END, WAIT, .lead = 10},
    {HT_FORM_OPERAND, HT_RECORD_AMEND, WAIT, .lead = 0},
    {HT_FORM_IMPLIED, HT_RECORD_INSTANT, LOAD, .lead = 5, .difference = 0x40},
    {HT_FORM_LONG_STAMP, HT_RECORD_END, COMMIT, .lead = 20},
    {HT_FORM_OPERAND, HT_RECORD_BLOCKED, WAIT, .lead = 10},
    {HT_FORM_OPERAND, HT_RECORD_INSTANT, INIT, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_INIT_STATE, INIT, .lead = 0},
    {HT_FORM_OPERAND, HT_RECORD_INSTANT, ARRIVE, .counts_one = true},
    {HT_FORM_VALUE, HT_RECORD_LANES, ARRIVE, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_OFFSET_SUM, ARRIVE, .lead = 0},
    {HT_FORM_OPERAND, HT_RECORD_MAP, LOAD, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_MAP_ADDRESS, LOAD, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_MAP_FORMAT, LOAD, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_MAP_STRIDES, LOAD, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_MAP_BOX_0, LOAD, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_MAP_BOX_1_2, LOAD, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_MAP_BOX_3_4, LOAD, .lead = 0},
    {HT_FORM_OPERAND, HT_RECORD_INSTANT, LOAD, .lead = 0},
    {HT_FORM_VALUE, HT_RECORD_MAP_ADDRESS, LOAD, .lead = 0},
    {HT_FORM_STAMP, HT_RECORD_READ_OUT, WAIT, .lead = 0},
    {HT_FORM_OPERAND, HT_RECORD_INSTANT, LOAD, .is_spread = true},
    {HT_FORM_IMPLIED, HT_RECORD_INSTANT, LOAD, .is_spread = true},
    {HT_FORM_STAMP, HT_RECORD_MARK, LOAD, .lead = 0},
    {HT_FORM_STAMP, HT_RECORD_MATH_END, COMMIT, .turn_cycles = 512},
    {HT_FORM_VALUE, HT_RECORD_AMOUNT, COMMIT, .lead = 0},
    {HT_FORM_OPERAND, HT_RECORD_INSTANT, LOAD, .is_spread = true},
    {HT_FORM_VALUE, HT_RECORD_TURNS, LOAD, .lead = 0},
};
enum {
    AMEND_ID,
    BLOCKED_ID,
    INIT_ID,
    ARRIVE_ID,
    MAP_ID,
    LOAD_ID,
    RUN_ID,
    LOOP_ID,
};
enum {
    READ_OUT_STAMP = 1,
    MARK_STAMP,
    MATH_END_STAMP,
};

typedef struct warp {
    uint32_t ring[2 * RING_WORDS];
    uint32_t written;
    uint64_t clock;
    bool shadowing;
    ht_warp decoded;
    ht_event events[2 * RING_WORDS];
} warp;

static void put(warp *self, uint32_t word) {
    if (self->shadowing)
        self->ring[RING_WORDS + self->written % RING_WORDS] = word;
    self->ring[self->written++ % RING_WORDS] = word;
}

static void put_values(warp *self, uint32_t operand, const uint32_t *values, size_t count) {
    put(self, operand);
    for (size_t i = 0; i < count; i++)
        put(self, values[i] << HT_VALUE_SHIFT | HT_VALUE_TAG);
}

static uint32_t stamp_after(warp *self, uint64_t cycles, uint32_t id) {
    return (uint32_t)(ENTRY + (self->clock += cycles)) << (ID_BITS + 1) | id << 1 | 1;
}

static void step(warp *self, uint64_t wait_cycles) {
    self->clock += wait_cycles;
    put(self, (uint32_t)(ENTRY + self->clock) << (ID_BITS + 1) | 1);
    put(self, BARRIER + ht_operand_tag(AMEND_ID));
    self->clock += 500;
    put(self, (uint32_t)(ENTRY + self->clock) << HT_LONG_STAMP_SHIFT | HT_LONG_STAMP_TAG);
}

static void decode(warp *self, ht_detail detail, bool exited) {
    uint32_t stamps[] = {0, 19, 22, 23}, operands[] = {1, 4, 5, 7, 10, 17, 20, 25};
    ht_probe_table table = {TYPES,    HT_COUNT(TYPES),  ID_BITS,           stamps,
                            operands, HT_COUNT(stamps), HT_COUNT(operands)};
    ht_twin twin = {.kernel.site_count = SITES, .detail = detail, .probes = &table};
    ht_warp_header header = {.entry_clock = ENTRY,
                             .exit_clock = ENTRY + self->clock + 50,
                             .sm_plus_one = 8,
                             .record_bytes = self->written * 4,
                             .running = {[9] = !exited}};
    ht_buffer events = {0};
    assert_true(ht_decode_warp(&twin, &header, self->ring, ht_ring_demand(&twin, 4 * RING_WORDS),
                               &self->decoded, &events));
    assert_in_range(events.size, 1, sizeof self->events);
    memcpy(self->events, events.data, events.size);
    ht_buffer_free(&events);
}

static const ht_event *from_end(const warp *self, uint32_t back) {
    return &self->events[self->decoded.event_count - back];
}

static void a_step_becomes_three_events(void **state) {
    (void)state;
    warp self = {0};
    step(&self, 300);
    decode(&self, HT_DETAIL_PIPELINE, true);
    const ht_event expected[] = {
        {ENTRY + 10, ENTRY + 300, BARRIER, WAIT, .flags = HT_EVENT_BEGIN_DERIVED},
        {ENTRY + 305, ENTRY + 305, BARRIER + 0x40, LOAD,
         .flags = HT_EVENT_BEGIN_DERIVED | HT_EVENT_END_DERIVED},
        {ENTRY + 320, ENTRY + 800, 0, COMMIT, .flags = HT_EVENT_BEGIN_DERIVED},
    };
    assert_int_equal(self.decoded.event_count, HT_COUNT(expected));
    assert_memory_equal(self.events, expected, sizeof expected);
    assert_int_equal(self.decoded.sm, 7);
    assert_int_equal(self.decoded.flags, HT_WARP_STARTED | HT_WARP_EXITED);
}

static void waits_longer_than_a_stamp_keep_their_length(void **state) {
    (void)state;
    const uint64_t waits[] = {100, 17000000, 90, 17000000, 400000000, 80};
    warp self = {0};
    for (size_t i = 0; i < HT_COUNT(waits); i++)
        step(&self, waits[i]);
    decode(&self, HT_DETAIL_PIPELINE, true);
    for (size_t i = 0; i < HT_COUNT(waits); i++)
        assert_int_equal(self.events[3 * i].end - self.events[3 * i].begin, waits[i] - 10);
}

static void a_wait_of_seconds_is_measured_from_the_exit(void **state) {
    (void)state;
    warp self = {0};
    step(&self, 100);
    step(&self, 9000000000);
    step(&self, 100);
    decode(&self, HT_DETAIL_PIPELINE, true);
    assert_int_equal(self.events[3].end - self.events[3].begin, 9000000000 - 10);
    assert_false(self.decoded.flags & HT_WARP_CLOCK_AMBIGUOUS);
}

static void equal_waits_past_every_stamp_share_the_wraps_and_say_so(void **state) {
    (void)state;
    warp self = {0};
    for (int i = 0; i < 3; i++)
        step(&self, 1700000000);
    decode(&self, HT_DETAIL_PIPELINE, true);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(self.events[3 * i].end - self.events[3 * i].begin, 1700000000 - 10);
    assert_true(self.decoded.flags & HT_WARP_CLOCK_AMBIGUOUS);
}

static void a_wrapped_ring_keeps_the_newest_and_counts_the_rest(void **state) {
    (void)state;
    for (uint32_t steps = 22; steps < 150; steps++) {
        warp self = {0};
        for (uint32_t i = 0; i < steps; i++)
            step(&self, i == 0 ? 3000000000 : 100 + i);
        decode(&self, HT_DETAIL_PIPELINE, true);
        assert_int_equal(self.decoded.records + self.decoded.lost_records, 3 * steps);
        assert_in_range(self.decoded.records, RING_WORDS - 3, RING_WORDS - 1);
        assert_int_equal(from_end(&self, 1)->end, ENTRY + self.clock);
        assert_int_equal(from_end(&self, 3)->end - from_end(&self, 3)->begin, 100 + steps - 1 - 10);
    }
}

static void a_stuck_warp_ends_with_its_wait(void **state) {
    (void)state;
    for (uint32_t steps = 1; steps < 90; steps++) {
        warp self = {0};
        for (uint32_t i = 0; i < steps; i++)
            step(&self, 100);
        self.ring[self.written % RING_WORDS] = BARRIER + 8 + ht_operand_tag(BLOCKED_ID);
        decode(&self, HT_DETAIL_PIPELINE, false);
        assert_false(self.decoded.flags & HT_WARP_EXITED);
        assert_true(from_end(&self, 1)->flags & HT_EVENT_UNFINISHED);
        assert_int_equal(from_end(&self, 1)->operand, BARRIER + 8);
        assert_int_equal(from_end(&self, 2)->end, ENTRY + self.clock);
        assert_int_equal(self.decoded.lost_records > 0, 3 * steps + 1 >= RING_WORDS);
    }
}

static void a_running_warp_is_cut_where_time_runs_backwards(void **state) {
    (void)state;
    for (uint32_t steps = 30; steps < 90; steps++) {
        warp self = {0};
        for (uint32_t i = 0; i < steps; i++)
            step(&self, 100);
        decode(&self, HT_DETAIL_PIPELINE, false);
        assert_true(self.decoded.flags & HT_WARP_LOSS_INEXACT);
        assert_int_equal(from_end(&self, 1)->end, ENTRY + self.clock);
    }
}

static void inits_and_boxes_outlive_a_wrap(void **state) {
    (void)state;
    warp self = {.shadowing = true};
    put_values(&self, BARRIER + ht_operand_tag(INIT_ID), (uint32_t[]){(0x100000 - 16) << 1}, 1);
    const uint32_t bf16_64_by_128[] = {0x1234, 10 << 7 | 1 << 4, 0, 63, 127, 0xffff};
    put_values(&self, ht_operand_tag(MAP_ID), bf16_64_by_128, HT_COUNT(bf16_64_by_128));
    self.shadowing = false;
    for (int i = 0; i < 40; i++)
        step(&self, 100);
    put_values(&self, BARRIER + ht_operand_tag(LOAD_ID), (uint32_t[]){0x1234}, 1);
    put_values(&self, BARRIER + ht_operand_tag(LOAD_ID), (uint32_t[]){0x9999}, 1);
    decode(&self, HT_DETAIL_FULL, true);
    assert_int_equal(self.events[0].flags, HT_EVENT_SALVAGED | HT_EVENT_HAS_VALUE);
    assert_int_equal(self.events[0].value, 16);
    assert_int_equal(from_end(&self, 2)->value, 64 * 128 * 2);
    assert_false(from_end(&self, 1)->flags & HT_EVENT_HAS_VALUE);
}

static void arrivals_know_their_lanes(void **state) {
    (void)state;
    const struct {
        uint32_t lanes, rank_sum, offset_sum, ranks, scattered;
    } cases[] = {
        {32, 32 << 1, 32 * 0x400, 0, 0},                   // all to the operand's CTA
        {2, 0x3, 2 * 0x400, 0x3, 0},                       // one to each of a pair
        {4, 2 * 0x3, 4 * 0x400, 0, HT_EVENT_SCATTERED},    // the sum cannot tell
        {2, 2 << 1, 2 * 0x400 + 8, 0, HT_EVENT_SCATTERED}, // two barriers
    };
    for (size_t i = 0; i < HT_COUNT(cases); i++) {
        warp self = {0};
        uint32_t values[] = {cases[i].lanes + (cases[i].rank_sum << HT_LANES_BITS),
                             cases[i].offset_sum};
        put_values(&self, BARRIER + ht_operand_tag(ARRIVE_ID), values, 2);
        decode(&self, HT_DETAIL_FULL, true);
        assert_int_equal(self.events[0].lanes, cases[i].lanes);
        assert_int_equal(self.events[0].ranks, cases[i].ranks);
        assert_int_equal(self.events[0].value, 1);
        assert_int_equal(self.events[0].flags, HT_EVENT_HAS_VALUE | cases[i].scattered);
    }
}

static void a_read_out_flags_only_the_next_event(void **state) {
    (void)state;
    warp self = {0};
    step(&self, 300);
    put(&self, stamp_after(&self, 40, READ_OUT_STAMP));
    step(&self, 300);
    decode(&self, HT_DETAIL_PIPELINE, true);
    assert_int_equal(self.decoded.event_count, 6);
    for (uint32_t i = 0; i < 6; i++)
        assert_int_equal(self.events[i].flags & HT_EVENT_AFTER_READ_OUT,
                         i == 3 ? HT_EVENT_AFTER_READ_OUT : 0);
}

static void the_loads_of_a_run_are_spread_between_its_stamps(void **state) {
    (void)state;
    warp self = {0};
    put(&self, stamp_after(&self, 100, MARK_STAMP));
    for (uint32_t turn = 0; turn < 2; turn++)
        put(&self, BARRIER + 8 * turn + ht_operand_tag(RUN_ID));
    put(&self, stamp_after(&self, 400, MARK_STAMP));
    step(&self, 300);
    decode(&self, HT_DETAIL_PIPELINE, true);
    assert_int_equal(self.decoded.event_count, 7);
    for (uint32_t i = 0; i < 4; i++) {
        assert_int_equal(self.events[i].begin, ENTRY + 200 + 100 * i);
        assert_int_equal(self.events[i].operand, BARRIER + i / 2 * 8);
        assert_true(self.events[i].flags & HT_EVENT_BEGIN_DERIVED);
    }
    assert_int_equal(self.events[4].begin, ENTRY + 510);
}

static void a_counted_loop_gives_a_load_for_each_turn(void **state) {
    (void)state;
    const uint32_t turns = 50;
    warp self = {0};
    put(&self, stamp_after(&self, 100, MARK_STAMP));
    put_values(&self, BARRIER + ht_operand_tag(LOOP_ID), &turns, 1);
    put(&self, stamp_after(&self, 40 * turns, MARK_STAMP));
    decode(&self, HT_DETAIL_PIPELINE, true);
    assert_int_equal(self.decoded.event_count, turns);
    for (uint32_t i = 0; i < turns; i++) {
        assert_int_equal(self.events[i].begin, ENTRY + 140 + 40 * i);
        assert_int_equal(self.events[i].operand, BARRIER);
        assert_false(self.events[i].flags & HT_EVENT_HAS_VALUE);
    }
}

static void a_math_span_has_its_work_unless_that_is_none_or_may_have_wrapped(void **state) {
    (void)state;
    const uint32_t lengths[] = {5000, 20, (1 << 28) + 200000}, work[] = {4096, 0, 77};
    warp self = {0};
    for (size_t i = 0; i < HT_COUNT(lengths); i++) {
        put(&self, stamp_after(&self, 100, MARK_STAMP));
        put_values(&self, stamp_after(&self, lengths[i], MATH_END_STAMP), &work[i], 1);
    }
    decode(&self, HT_DETAIL_OUTLINE, true);
    const ht_event first = {
        ENTRY + 100,  ENTRY + 5100, 512, COMMIT, HT_EVENT_MATH_SPAN | HT_EVENT_HAS_VALUE,
        .value = 4096};
    assert_int_equal(self.decoded.event_count, 2);
    assert_memory_equal(self.events, &first, sizeof first);
    assert_int_equal(self.events[1].flags, HT_EVENT_MATH_SPAN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_out_flags_only_the_next_event),
        cmocka_unit_test(the_loads_of_a_run_are_spread_between_its_stamps),
        cmocka_unit_test(a_counted_loop_gives_a_load_for_each_turn),
        cmocka_unit_test(a_math_span_has_its_work_unless_that_is_none_or_may_have_wrapped),
        cmocka_unit_test(a_step_becomes_three_events),
        cmocka_unit_test(waits_longer_than_a_stamp_keep_their_length),
        cmocka_unit_test(a_wait_of_seconds_is_measured_from_the_exit),
        cmocka_unit_test(equal_waits_past_every_stamp_share_the_wraps_and_say_so),
        cmocka_unit_test(a_wrapped_ring_keeps_the_newest_and_counts_the_rest),
        cmocka_unit_test(a_stuck_warp_ends_with_its_wait),
        cmocka_unit_test(a_running_warp_is_cut_where_time_runs_backwards),
        cmocka_unit_test(inits_and_boxes_outlive_a_wrap),
        cmocka_unit_test(arrivals_know_their_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
