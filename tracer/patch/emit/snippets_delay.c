// The delays of --jitter. They spin: a sleep would let the other half of a divided warp run where
// the compiler has not allowed for it.
#include <stddef.h>

#include "patch/emit/snippet_builder.h"
#include "twin/device_buffer.h"

enum {
    TURN_BITS = 10,
};

static const uint32_t GOLDEN_RATIO = 0x9e3779b9;

static void square(ht_snippet_builder *out) {
    ht_put(out, ht_sass_multiply_add(HT_SCRATCH, HT_SCRATCH, HT_SCRATCH, HT_RZ), HT_UNIT_OTHER,
           HT_SCRATCH, HT_FROM(HT_SCRATCH));
}

static void add_uniform(ht_snippet_builder *out, unsigned number) {
    ht_put_sum(out, HT_SCRATCH, &(ht_address){HT_SCRATCH, (uint16_t)(HT_UR + number), 0});
}

// A hash of the launch's salt, the warp's cursor and the place, by middle squares. Shifted right by
// its own low five bits, it is zero two times in three, and otherwise as likely to be of one order
// of magnitude as of another. So one warp often runs on for a while as another stands still.
ht_snippet ht_snippet_pick_delay(const ht_resources *with, const ht_probe *probe, unsigned busy) {
    ht_snippet_builder out = {with, .waits = busy};
    ht_await_own(&out);
    ht_put_load(&out,
                ht_sass_load_constant(HT_SCRATCH, HT_ACCESS_32, HT_RZ,
                                      with->arguments + offsetof(ht_probe_args, jitter)),
                HT_NO_REGISTER);
    ht_await_own(&out);
    add_uniform(&out, HT_CURSOR);
    square(&out);
    ht_put_shift_right(&out, HT_SCRATCH, HT_SCRATCH, 8);
    add_uniform(&out, HT_WRITTEN);
    ht_put_add(&out, HT_SCRATCH, HT_SCRATCH, probe->point.at * GOLDEN_RATIO);
    square(&out);
    ht_put_shift_right(&out, HT_SCRATCH, HT_SCRATCH, 32 - TURN_BITS);
    ht_put(&out, ht_sass_shift_right_by(HT_SCRATCH, HT_SCRATCH, HT_SCRATCH), HT_UNIT_INTEGER,
           HT_SCRATCH, HT_FROM(HT_SCRATCH));
    return out.code;
}

ht_snippet ht_snippet_delay_turn(unsigned predicate) {
    ht_snippet_builder out = {0};
    ht_put(&out, ht_sass_differs(predicate - HT_P, HT_SCRATCH, 0), HT_UNIT_COMPARE, predicate,
           HT_FROM(HT_SCRATCH));
    ht_put_add(&out, HT_SCRATCH, HT_SCRATCH, UINT32_MAX);
    return out.code;
}
