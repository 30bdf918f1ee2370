// Writing one record, and the small snippets that go with it.
#include "patch/emit/snippet_builder.h"

// No address has this value, and the clock has it for one cycle in four billion.
static const uint32_t NOT_CAPTURED = UINT32_MAX;

static ht_operation *count_bytes(ht_snippet_builder *out, uint32_t bytes) {
    return ht_put_uniform_add(out, HT_UR + HT_WRITTEN, HT_UR + HT_WRITTEN, bytes);
}

static void move_cursor(ht_snippet_builder *out) {
    ht_put_merge(out, HT_CURSOR, HT_WRITTEN, HT_RING_MASK);
}

static void vote(ht_snippet_builder *out, ht_predicate lanes) {
    unsigned number = out->with->spare_predicate;
    ht_put(out, ht_sass_vote_any(number, ht_predicate_bits(lanes)), HT_UNIT_VOTE, HT_UP + number,
           HT_FROM(lanes.id));
}

// Adds to a uniform register only if some lane says so. A predicate that is not borrowed has been
// voted on.
//
//     VOTEU.ANY UP6, P0
//     @UP6 UIADD3 UR2, UR2, 4
//
// A borrowed predicate waits in the low bit of the count, which the ring's mask leaves out.
static void add_if_any(ht_snippet_builder *out, ht_predicate lanes, unsigned sum, uint32_t amount) {
    unsigned number = out->with->spare_predicate;
    ht_predicate spare = {(uint16_t)(HT_UP + number), false};
    if (out->with->spare_is_borrowed) {
        ht_guard(count_bytes(out, 1), spare);
        out->pin = true;
        vote(out, lanes);
    }
    ht_guard(ht_put_uniform_add(out, sum, sum, amount), spare);
    if (out->with->spare_is_borrowed) {
        ht_put(out, ht_sass_uniform_test_bits(number, HT_WRITTEN, 1), HT_UNIT_UNIFORM, spare.id,
               HT_FROM(HT_UR + HT_WRITTEN));
        ht_put(out, ht_sass_uniform_and(HT_WRITTEN, HT_WRITTEN, ~1U), HT_UNIT_UNIFORM,
               HT_UR + HT_WRITTEN, HT_FROM(HT_UR + HT_WRITTEN));
        // The kernel may read the predicate next.
        ht_put(out, ht_sass_nop(), HT_UNIT_OTHER, HT_NO_REGISTER, HT_FROM(spare.id));
        out->pin = false;
    }
}

static void read_clock(ht_snippet_builder *out, unsigned holder) {
    ht_put(out, ht_sass_read_counter_32(holder, HT_SR_CLOCK), HT_UNIT_COUNTER, holder,
           HT_FROM(HT_NO_REGISTER))
        ->follows_barrier = true;
}

// These operations name all the registers that they use.
static ht_snippet as_movable(ht_snippet_builder *out) {
    for (uint32_t i = 0; i < out->code.count; i++) {
        ht_operation *operation = &out->code.items[i];
        operation->may_move = !operation->is_pinned && !operation[1].is_pinned &&
                              !ht_sass_get(operation->word, HT_WAIT_MASK) &&
                              !ht_sass_scoreboard_bit(operation->word, HT_WRITE_SCOREBOARD);
    }
    return out->code;
}

static ht_snippet as_start(ht_snippet_builder *out) {
    out->code.items[0].starts_record = true;
    return as_movable(out);
}

static bool is_tagged_at_capture(const ht_probe *probe, ht_held record) {
    return !record.waits && probe->address.uniform == HT_NO_REGISTER;
}

static uint32_t operand_constant(const ht_probe *probe) {
    return (uint32_t)probe->address.offset + ht_operand_tag(probe->id);
}

ht_snippet ht_snippet_capture(const ht_resources *with, const ht_probe *probe, ht_held record,
                              unsigned predicate, unsigned busy) {
    ht_snippet_builder out = {with, .waits = busy};
    if (probe->type.form == HT_FORM_VALUE)
        ht_put_value_source(&out, probe, record.holder);
    else if (probe->type.form != HT_FORM_OPERAND)
        read_clock(&out, record.holder);
    else if (is_tagged_at_capture(probe, record))
        ht_put_add(&out, record.holder, HT_MIN(probe->address.base, HT_RZ),
                   operand_constant(probe));
    else
        ht_put_sum(&out, record.holder, &probe->address);
    if (predicate != HT_NO_REGISTER) {
        ht_put(&out,
               ht_sass_from_uniform_predicate(predicate - HT_P, ht_predicate_bits(probe->guard)),
               HT_UNIT_COMPARE, predicate, HT_FROM(probe->guard.id));
        ht_put(&out, ht_sass_select(record.holder, record.holder, NOT_CAPTURED, predicate - HT_P),
               HT_UNIT_INTEGER, record.holder, HT_FROM(record.holder, predicate));
    } else if (record.obeys_guard) {
        ht_guard(&out.code.items[0], probe->guard);
    }
    return as_start(&out);
}

ht_snippet ht_snippet_copy(unsigned to, unsigned from, unsigned busy) {
    ht_snippet_builder out = {.waits = to == HT_SCRATCH ? busy : 0};
    ht_put_add(&out, to, from, 0);
    return as_start(&out);
}

ht_snippet ht_snippet_forget(unsigned leader, const ht_registers *run) {
    ht_snippet_builder out = {0};
    ht_put_add(&out, leader, HT_RZ, NOT_CAPTURED);
    ht_registers_merge(&out.code.items[0].writes, run);
    return as_start(&out);
}

ht_snippet ht_snippet_test_captured(unsigned holder, unsigned predicate) {
    ht_snippet_builder out = {0};
    ht_put(&out, ht_sass_differs(predicate - HT_P, holder, NOT_CAPTURED), HT_UNIT_COMPARE,
           predicate, HT_FROM(holder));
    return as_movable(&out);
}

static void tag(ht_snippet_builder *out, const ht_probe *probe, ht_held record) {
    unsigned holder = record.holder;
    if (probe->type.form == HT_FORM_VALUE) {
        ht_put_value(out, probe, holder);
        ht_put_shift_add(out, holder, holder, HT_VALUE_SHIFT, HT_VALUE_TAG);
    } else if (probe->type.form == HT_FORM_LONG_STAMP) {
        ht_put_shift_add(out, holder, holder, HT_LONG_STAMP_SHIFT, HT_LONG_STAMP_TAG);
    } else if (probe->type.form == HT_FORM_STAMP) {
        ht_put_shift_add(out, holder, holder, out->with->id_bits + 1, probe->id << 1 | 1);
    } else if (!is_tagged_at_capture(probe, record)) {
        ht_put_add(out, holder, holder, operand_constant(probe));
    }
}

static void store_at(ht_snippet_builder *out, unsigned offset, unsigned holder,
                     ht_predicate lanes) {
    ht_guard(ht_put_store(out, ht_sass_store_uniform_address(HT_CURSOR, offset, holder),
                          HT_FROM(holder, HT_UR + HT_CURSOR)),
             lanes);
}

// The shadow starts one record past the mask.
static void store_shadow(ht_snippet_builder *out, unsigned holder, ht_predicate lanes) {
    for (int back = 0; back < 2; back++) {
        ht_put(out, ht_sass_uniform_add_register(HT_CURSOR, HT_CURSOR, HT_RING_MASK, back),
               HT_UNIT_UNIFORM, HT_UR + HT_CURSOR,
               HT_FROM(HT_UR + HT_CURSOR, HT_UR + HT_RING_MASK));
        out->pin = !back;
        if (!back)
            store_at(out, HT_RECORD_BYTES, holder, lanes);
    }
}

//     ISETP.NE P6, RZ, UR3
//     UIADD3 UR2, UR2, 4
//     LEA R1, R1, tag, bits
//     @P6 STG.E [UR0], R1
//     ULOP3.LUT UR0, UR0, UR2, UR3
//
// A run that only some lanes write is counted as it goes, and the count is settled at its end.
ht_snippet ht_snippet_store(const ht_resources *with, const ht_probe *probe, ht_held record,
                            ht_store how) {
    ht_snippet_builder out = {.with = with};
    bool advances = probe->type.role != HT_RECORD_BLOCKED;
    bool by_lane = probe->guard.id < HT_UP, settles = advances && by_lane && how.ends_run;
    ht_predicate lanes = by_lane ? probe->guard : HT_ALWAYS;
    // A value may have to borrow the cursor, which it can only while that agrees with the count.
    bool tags_first = probe->type.form == HT_FORM_VALUE && with->spare_uniform == HT_NO_REGISTER;
    if (tags_first)
        tag(&out, probe, record);
    if (probe->rewinds) {
        count_bytes(&out, 0U - probe->rewinds * HT_RECORD_BYTES);
        move_cursor(&out);
    }
    if (how.store_guard.id != HT_NO_REGISTER) {
        if (!how.store_guard.is_set)
            ht_put(&out,
                   ht_sass_nonzero_and(how.store_guard.id - HT_P, HT_RING_MASK,
                                       ht_predicate_bits(lanes)),
                   HT_UNIT_OTHER, how.store_guard.id, HT_FROM(lanes.id));
        lanes = (ht_predicate){how.store_guard.id, false};
    }
    if (settles && !with->spare_is_borrowed)
        vote(&out, probe->guard);
    if (settles && how.ends_run > 1)
        count_bytes(&out, (1 - how.ends_run) * HT_RECORD_BYTES);
    else if (advances && !settles)
        ht_guard(count_bytes(&out, HT_RECORD_BYTES),
                 probe->once || by_lane ? HT_ALWAYS : probe->guard);
    if (!tags_first)
        tag(&out, probe, record);
    store_at(&out, 0, record.holder, lanes);
    if (probe->shadowed)
        store_shadow(&out, record.holder, lanes);
    if (settles)
        add_if_any(&out, probe->guard, HT_UR + HT_WRITTEN, how.ends_run * HT_RECORD_BYTES);
    if (advances)
        move_cursor(&out);
    return as_movable(&out);
}

ht_snippet ht_snippet_step_back(const ht_resources *with, unsigned records, ht_predicate lanes) {
    ht_snippet_builder out = {.with = with};
    uint32_t bytes = 0U - records * HT_RECORD_BYTES;
    if (lanes.id == HT_NO_REGISTER) {
        count_bytes(&out, bytes);
    } else {
        if (!with->spare_is_borrowed)
            vote(&out, lanes);
        add_if_any(&out, lanes, HT_UR + HT_WRITTEN, bytes);
    }
    move_cursor(&out);
    return out.code;
}

ht_snippet ht_snippet_count(const ht_resources *with, const ht_probe *probe) {
    ht_snippet_builder out = {.with = with};
    if (probe->guard.id >= HT_UP) {
        ht_guard(ht_put_uniform_add(&out, with->counter, with->counter, probe->amount),
                 probe->guard);
        return out.code;
    }
    if (!with->spare_is_borrowed)
        vote(&out, probe->guard);
    add_if_any(&out, probe->guard, with->counter, probe->amount);
    return out.code;
}

ht_snippet ht_snippet_clear_count(const ht_resources *with) {
    ht_snippet_builder out = {.with = with};
    ht_put_uniform_add(&out, with->counter, HT_NO_REGISTER, 0);
    return out.code;
}

ht_snippet ht_snippet_stop_at_barrier(void) {
    ht_snippet_builder out = {0};
    ht_put(&out, ht_sass_empty_access(), HT_UNIT_OTHER, HT_NO_REGISTER, HT_FROM(HT_NO_REGISTER))
        ->follows_barrier = true;
    return out.code;
}

ht_snippet ht_snippet_both(unsigned predicate, ht_predicate a, ht_predicate b, unsigned busy) {
    ht_snippet_builder out = {.waits = busy};
    ht_put(&out, ht_sass_both(predicate - HT_P, ht_predicate_bits(a), ht_predicate_bits(b)),
           HT_UNIT_COMPARE, predicate, HT_FROM(a.id, b.id));
    return out.code;
}

ht_snippet ht_snippet_await(unsigned scoreboards) {
    ht_snippet_builder out = {.waits = scoreboards};
    ht_put(&out, ht_sass_nop(), HT_UNIT_OTHER, HT_NO_REGISTER, HT_FROM(HT_NO_REGISTER));
    return out.code;
}

ht_snippet ht_snippet_restore_stack(const ht_resources *with, const ht_stack_value *value,
                                    unsigned busy) {
    ht_snippet_builder out = {with, .waits = busy};
    ht_await_own(&out);
    ht_put_load(&out, ht_sass_load_constant(HT_SCRATCH, HT_ACCESS_32, HT_RZ, HT_STACK_TOP_CONSTANT),
                HT_NO_REGISTER);
    ht_await_own(&out);
    ht_put_add(&out, HT_SCRATCH, HT_SCRATCH, value->before);
    if (value->mask != UINT32_MAX) {
        ht_put(&out, ht_sass_and(HT_SCRATCH, HT_SCRATCH, value->mask), HT_UNIT_INTEGER, HT_SCRATCH,
               HT_FROM(HT_SCRATCH));
        ht_put_add(&out, HT_SCRATCH, HT_SCRATCH, value->after);
    }
    ht_put(&out, ht_sass_nop(), HT_UNIT_OTHER, HT_NO_REGISTER,
           HT_FROM(HT_SCRATCH)); // the kernel reads it next
    return out.code;
}
