// Where a kernel leaves no uniform register spare, probes work in the ring's mask. Their code is
// run here, to see that the mask and the cursor come back.
#include "patch/support.h"

#include "patch/emit/snippet_builder.h"
#include "patch/sass/disassemble.h"
#include "patch/warnings/arithmetic.h"
#include "twin/device_buffer.h"

static const ht_resources CROWDED = {
    .spare_uniform = HT_NO_REGISTER, .unread_maps = HT_NO_REGISTER, .detail = HT_DETAIL_FULL};

static void expect_state(const ht_program *code, uint32_t base, uint32_t mask, uint32_t written,
                         uint32_t more) {
    ht_thread_state state = {0};
    ht_value *own = &state.registers[HT_UR];
    own[HT_CURSOR] = (ht_value){base | (written & mask), .is_known = true};
    own[HT_WRITTEN] = (ht_value){written, .is_known = true};
    own[HT_RING_MASK] = (ht_value){mask, .is_known = true};
    for (uint32_t i = 0; i < code->count; i++)
        ht_thread_run(&state, &code->code[i]);
    assert_true(own[HT_CURSOR].is_known && own[HT_RING_MASK].is_known);
    assert_int_equal(own[HT_RING_MASK].bits, mask);
    assert_int_equal(own[HT_CURSOR].bits, base | ((written + more) & mask));
}

static void check(ht_snippet snippet, uint32_t more) {
    ht_arena arena = {0};
    ht_sass words[HT_COUNT(snippet.items)];
    bool takes_mask = false;
    for (uint32_t i = 0; i < snippet.count; i++) {
        words[i] = snippet.items[i].word;
        takes_mask |= ht_registers_have(&snippet.items[i].writes, HT_UR + HT_RING_MASK);
    }
    assert_true(takes_mask);
    ht_program code;
    assert_true(ht_disassemble_words(HT_NVDISASM, words, snippet.count, &arena, &code, NULL));
    for (uint32_t ring = HT_MIN_RING_BYTES; ring; ring *= 2) {
        uint32_t mask = ring / 2 - HT_RECORD_BYTES;
        expect_state(&code, ring, mask, 8, more);
        expect_state(&code, 0U - ring, mask, ring + mask, more);
    }
    expect_state(&code, 7 * sizeof(ht_warp_header) + offsetof(ht_warp_header, sink), 0, 12, more);
    ht_arena_free(&arena);
}

static void the_mask_comes_back(void **state) {
    (void)state;
    ht_probe lanes = {.type = {HT_FORM_VALUE, .role = HT_RECORD_LANES},
                      .guard = HT_ALWAYS,
                      .address = {HT_R + 4, HT_NO_REGISTER, 0}};
    check(ht_snippet_store(&CROWDED, &lanes, (ht_held){.holder = HT_SCRATCH},
                           (ht_store){.store_guard.id = HT_NO_REGISTER}),
          HT_RECORD_BYTES);
    check(ht_snippet_first_time(&CROWDED, &(ht_probe){.guard = HT_ALWAYS}, 0, HT_P), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_mask_comes_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
