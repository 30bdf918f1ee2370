// Writing one record, and the small snippets that go with it.
#include "patch/draft.h"

static ht_operation *count_bytes(ht_draft *out, uint32_t bytes) {
    return ht_put_uniform_add(out, HT_UR + HT_WRITTEN, HT_UR + HT_WRITTEN, bytes);
}

static void move_cursor(ht_draft *out) {
    ht_put(out, ht_sass_uniform_merge(HT_CURSOR, HT_WRITTEN, HT_RING_MASK), HT_UNIT_UNIFORM,
           HT_UR + HT_CURSOR, HT_FROM(HT_UR + HT_CURSOR, HT_UR + HT_WRITTEN));
}

static void vote(ht_draft *out, ht_predicate lanes) {
    unsigned number = out->with->spare_predicate;
    ht_put(out, ht_sass_vote_any(number, ht_predicate_bits(lanes)), HT_UNIT_OTHER, HT_UP + number,
           HT_FROM(lanes.id));
}

// Counts a record only if some lane wrote it.
//
//     VOTEU.ANY UP6, P0
//     @UP6 UIADD3 UR2, UR2, 4
//
// A borrowed predicate waits in the low bit of the count, which the ring's mask leaves out.
static void count_if_any(ht_draft *out, ht_predicate lanes) {
    unsigned number = out->with->spare_predicate;
    ht_predicate spare = {(uint16_t)(HT_UP + number), false};
    if (out->with->spare_is_borrowed) {
        ht_guard(count_bytes(out, 1), spare);
        out->pin = true;
        vote(out, lanes);
    }
    ht_guard(count_bytes(out, HT_RECORD_BYTES), spare);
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

static void compose(ht_draft *out, const ht_probe *probe) {
    if (probe->type.form == HT_FORM_OPERAND) {
        ht_put_address(out, &probe->address, ht_operand_tag(probe->id));
    } else if (probe->type.form == HT_FORM_VALUE) {
        ht_put_value(out, probe);
        ht_put_shift_add(out, HT_SCRATCH, HT_SCRATCH, HT_VALUE_SHIFT, HT_VALUE_TAG);
    } else {
        ht_put(out, ht_sass_read_counter_32(HT_SCRATCH, HT_SR_CLOCK), HT_UNIT_COUNTER, HT_SCRATCH,
               HT_FROM(HT_NO_REGISTER))
            ->follows_barrier = true;
        if (probe->type.form == HT_FORM_LONG_STAMP)
            ht_put_shift_add(out, HT_SCRATCH, HT_SCRATCH, HT_LONG_STAMP_SHIFT, HT_LONG_STAMP_TAG);
        else
            ht_put_shift_add(out, HT_SCRATCH, HT_SCRATCH, out->with->id_bits + 1,
                             probe->id << 1 | 1);
    }
    out->code.items[0].takes_scratch = true;
}

// Moves the operations from `first` on to just after the very first, into its latency.
static void hoist(ht_snippet *code, uint32_t first) {
    for (uint32_t to = 1; first < code->count; first++, to++)
        for (uint32_t i = first; i > to; i--) {
            ht_operation later = code->items[i];
            code->items[i] = code->items[i - 1];
            code->items[i - 1] = later;
        }
}

static void store_scratch(ht_draft *out, unsigned offset, ht_predicate lanes) {
    ht_guard(ht_put_store(out, ht_sass_store_uniform_address(HT_CURSOR, offset, HT_SCRATCH),
                          HT_FROM(HT_SCRATCH, HT_UR + HT_CURSOR)),
             lanes);
}

// The shadow starts one record past the mask.
static void store_shadow(ht_draft *out, ht_predicate lanes) {
    for (int back = 0; back < 2; back++) {
        ht_put(out, ht_sass_uniform_add_register(HT_CURSOR, HT_CURSOR, HT_RING_MASK, back),
               HT_UNIT_UNIFORM, HT_UR + HT_CURSOR, HT_FROM(HT_UR + HT_CURSOR));
        out->pin = !back;
        if (!back)
            store_scratch(out, HT_RECORD_BYTES, lanes);
    }
}

//     CS2R.32 R1, SR_CLOCKLO
//     ISETP.NE P6, RZ, UR3
//     UIADD3 UR2, UR2, 4
//     LEA R1, R1, tag, bits
//     @P6 STG.E [UR0], R1
//     ULOP3.LUT UR0, UR0, UR2, UR3
ht_snippet ht_snippet_record(const ht_resources *with, const ht_probe *probe, ht_gate gate,
                             unsigned busy) {
    ht_draft out = {with, .waits = busy};
    bool advances = probe->type.role != HT_ROLE_BLOCKED;
    bool by_lane = probe->guard.id < HT_UP;
    ht_predicate lanes = by_lane ? probe->guard : HT_ALWAYS;
    ht_await_own(&out);
    compose(&out, probe);
    uint32_t composed = out.code.count;
    if (probe->rewinds) {
        count_bytes(&out, 0U - probe->rewinds * HT_RECORD_BYTES);
        move_cursor(&out);
    }
    if (gate.id != HT_NO_REGISTER) {
        if (!gate.is_set)
            ht_put(&out,
                   ht_sass_nonzero_and(gate.id - HT_P, HT_RING_MASK, ht_predicate_bits(lanes)),
                   HT_UNIT_OTHER, gate.id, HT_FROM(lanes.id));
        lanes = (ht_predicate){gate.id, false};
    }
    if (advances && by_lane && !with->spare_is_borrowed)
        vote(&out, probe->guard);
    else if (advances && !by_lane)
        ht_guard(count_bytes(&out, HT_RECORD_BYTES), probe->once ? HT_ALWAYS : probe->guard);
    hoist(&out.code, composed);
    store_scratch(&out, 0, lanes);
    if (probe->shadowed)
        store_shadow(&out, lanes);
    if (advances && by_lane)
        count_if_any(&out, probe->guard);
    if (advances)
        move_cursor(&out);
    return out.code;
}

ht_snippet ht_snippet_stop_at_barrier(void) {
    ht_draft out = {0};
    ht_put(&out, ht_sass_empty_access(), HT_UNIT_OTHER, HT_NO_REGISTER, HT_FROM(HT_NO_REGISTER))
        ->follows_barrier = true;
    return out.code;
}

ht_snippet ht_snippet_await(unsigned scoreboards) {
    ht_draft out = {.waits = scoreboards};
    ht_put(&out, ht_sass_nop(), HT_UNIT_OTHER, HT_NO_REGISTER, HT_FROM(HT_NO_REGISTER));
    return out.code;
}

ht_snippet ht_snippet_restore_stack(const ht_resources *with, const ht_stack_value *value,
                                    unsigned busy) {
    ht_draft out = {with, .waits = busy};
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
