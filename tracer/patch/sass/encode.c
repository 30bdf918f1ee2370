#include "patch/sass/encode.h"

#include <assert.h>

#define DESTINATION ((ht_sass_field){16, 8})
#define SOURCE_A ((ht_sass_field){24, 8})
#define NEGATE_B ((ht_sass_field){63, 1})
#define IMMEDIATE ((ht_sass_field){32, 32})
#define OPERAND_FORM ((ht_sass_field){9, 3})
#define ADDRESS_OFFSET ((ht_sass_field){40, 23})
#define SOURCE_C ((ht_sass_field){64, 8})
#define THIRD_PREDICATE ((ht_sass_field){68, 4})
#define SECOND_PREDICATE ((ht_sass_field){77, 4})
#define SPECIAL_REGISTER ((ht_sass_field){72, 8})
#define ACCESS_SIZE ((ht_sass_field){73, 3})
#define LEA_SHIFT ((ht_sass_field){75, 5})
#define PREDICATE_DESTINATION ((ht_sass_field){81, 3})
#define PREDICATE_SOURCE ((ht_sass_field){87, 4})
#define BRANCH_LOW ((ht_sass_field){16, 8})
#define BRANCH_HIGH ((ht_sass_field){34, 48})
#define RECONVERGE_WORDS ((ht_sass_field){34, 30})
#define LOAD_ADDRESS_BYTES ((ht_sass_field){24, 58})

enum {
    MAX_STALL_WITHOUT_YIELD = 11,
};

__extension__ typedef unsigned __int128 wide;

static uint64_t field_mask(ht_sass_field field) {
    return (UINT64_C(1) << field.width) - 1;
}

uint64_t ht_sass_get(ht_sass word, ht_sass_field field) {
    return (uint64_t)(((wide)word.high << 64 | word.low) >> field.first) & field_mask(field);
}

void ht_sass_set(ht_sass *word, ht_sass_field field, uint64_t value) {
    assert(value <= field_mask(field));
    wide bits = (wide)word->high << 64 | word->low;
    bits = (bits & ~((wide)field_mask(field) << field.first)) | (wide)value << field.first;
    *word = (ht_sass){(uint64_t)bits, (uint64_t)(bits >> 64)};
}

ht_sass ht_sass_with(ht_sass word, ht_sass_field field, uint64_t value) {
    ht_sass_set(&word, field, value);
    return word;
}

unsigned ht_sass_stall(ht_sass word) {
    unsigned stall = (unsigned)ht_sass_get(word, HT_STALL);
    return stall ? stall : 1;
}

void ht_sass_set_stall(ht_sass *word, unsigned cycles) {
    if (cycles == ht_sass_stall(*word))
        return;
    ht_sass_set(word, HT_STALL, cycles);
    ht_sass_set(word, HT_NO_YIELD, cycles <= MAX_STALL_WITHOUT_YIELD);
}

unsigned ht_sass_scoreboard_bit(ht_sass word, ht_sass_field field) {
    uint64_t scoreboard = ht_sass_get(word, field);
    return scoreboard < HT_SCOREBOARDS ? 1U << scoreboard : 0;
}

bool ht_sass_may_read_constant(ht_sass word) {
    enum {
        CONSTANT_THIRD = 3,
        CONSTANT_SECOND = 5,
    };
    uint64_t form = ht_sass_get(word, OPERAND_FORM);
    return form == CONSTANT_THIRD || form == CONSTANT_SECOND;
}

static int64_t get_signed(ht_sass word, ht_sass_field field) {
    uint64_t sign = UINT64_C(1) << (field.width - 1);
    return (int64_t)((ht_sass_get(word, field) ^ sign) - sign);
}

static void set_signed(ht_sass *word, ht_sass_field field, int64_t value) {
    ht_sass_set(word, field, (uint64_t)value & field_mask(field));
}

int64_t ht_sass_displacement(ht_sass word, ht_target_form form) {
    if (form == HT_TARGET_LOAD_ADDRESS)
        return get_signed(word, LOAD_ADDRESS_BYTES);
    if (form == HT_TARGET_RECONVERGE)
        return get_signed(word, RECONVERGE_WORDS) * 4;
    return (get_signed(word, BRANCH_HIGH) * 256 + (int64_t)ht_sass_get(word, BRANCH_LOW)) * 4;
}

void ht_sass_set_displacement(ht_sass *word, ht_target_form form, int64_t bytes) {
    int64_t words = bytes / 4, low = (int64_t)((uint64_t)words & 0xff);
    if (form == HT_TARGET_LOAD_ADDRESS) {
        set_signed(word, LOAD_ADDRESS_BYTES, bytes);
    } else if (form == HT_TARGET_RECONVERGE) {
        set_signed(word, RECONVERGE_WORDS, words);
    } else {
        set_signed(word, BRANCH_LOW, low);
        set_signed(word, BRANCH_HIGH, (words - low) / 256);
    }
}

// `modifiers` is bits 64 and up, with unused predicates and registers set to PT and RZ.
static ht_sass make(unsigned opcode, uint64_t modifiers, unsigned d, unsigned a, uint32_t b) {
    ht_sass word = {opcode, modifiers};
    ht_sass_set(&word, HT_GUARD, HT_TRUE);
    ht_sass_set(&word, DESTINATION, d);
    ht_sass_set(&word, SOURCE_A, a);
    ht_sass_set(&word, IMMEDIATE, b);
    ht_sass_set(&word, HT_STALL, 1);
    ht_sass_set(&word, HT_NO_YIELD, 1);
    ht_sass_set(&word, HT_WRITE_SCOREBOARD, HT_NO_SCOREBOARD);
    ht_sass_set(&word, HT_READ_SCOREBOARD, HT_NO_SCOREBOARD);
    return word;
}

ht_sass ht_sass_nop(void) { // NOP
    return make(0x918, 0, 0, 0, 0);
}

ht_sass ht_sass_branch(void) { // BRA
    ht_sass word = make(0x947, 0x03800000, 0, 0, 0);
    ht_sass_set_stall(&word, 5);
    return word;
}

ht_sass ht_sass_branch_if_any(unsigned p) { // @p BRA.U.ANY
    ht_sass word = make(0x947, 0x03900000, 0, 0, 1);
    ht_sass_set_stall(&word, 5);
    return ht_sass_with(word, HT_GUARD, p);
}

ht_sass ht_sass_read_special(unsigned d, ht_special_register source) { // S2R
    return ht_sass_with(make(0x919, 0, d, 0, 0), SPECIAL_REGISTER, source);
}

ht_sass ht_sass_read_counter_32(unsigned d, ht_special_register source) { // CS2R.32
    return ht_sass_with(make(0x805, 0, d, 0, 0), SPECIAL_REGISTER, source);
}

ht_sass ht_sass_read_counter_64(unsigned d, ht_special_register source) { // CS2R
    return ht_sass_with(make(0x805, 0x10000, d, 0, 0), SPECIAL_REGISTER, source);
}

ht_sass ht_sass_load_constant(unsigned d, ht_access_size size, unsigned index, unsigned offset) {
    ht_sass word = make(0xb82, 0, d, index, 0); // LDC d, c[0x0][index + offset]
    return ht_sass_with(ht_sass_with(word, ACCESS_SIZE, size), HT_CONSTANT_OFFSET, offset);
}

ht_sass ht_sass_store(ht_access_size size, unsigned address, unsigned offset, unsigned value) {
    ht_sass word = make(0x386, 0x100100, 0, address, value); // STG.E [address + offset], value
    return ht_sass_with(ht_sass_with(word, ACCESS_SIZE, size), ADDRESS_OFFSET, offset);
}

ht_sass ht_sass_store_uniform_address(unsigned uaddress, unsigned offset, unsigned value) {
    ht_sass word = make(0x986, 0x08100900, 0, HT_RZ, value); // STG.E [RZ.U32 + uaddress + offset]
    return ht_sass_with(ht_sass_with(word, SOURCE_C, uaddress), ADDRESS_OFFSET, offset);
}

ht_sass ht_sass_load_uniform_address(unsigned d, ht_access_size size, unsigned uaddress,
                                     unsigned offset) {
    ht_sass word = make(0x981, 0x081e0100, d, HT_RZ, uaddress); // LDG.E
    return ht_sass_with(ht_sass_with(word, ACCESS_SIZE, size), ADDRESS_OFFSET, offset);
}

ht_sass ht_sass_empty_access(void) { // @!PT LDS RZ, [RZ]
    return ht_sass_with(make(0x984, 0x800, HT_RZ, HT_RZ, 0), HT_GUARD, HT_TRUE + HT_NEGATED);
}

ht_sass ht_sass_bit(unsigned d, unsigned position) { // BMSK d, position, 1
    return make(0x81b, 0, d, position, 1);
}

ht_sass ht_sass_sum_lanes(unsigned ud, unsigned a) { // REDUX.SUM
    return make(0x3c4, 0xc000, ud, a, 0);
}

ht_sass ht_sass_nonzero_and(unsigned pd, unsigned ua, unsigned p) { // ISETP.NE.U32.AND
    ht_sass word = make(0xc0c, 0x08705070, 0, HT_RZ, ua);
    return ht_sass_with(ht_sass_with(word, PREDICATE_DESTINATION, pd), PREDICATE_SOURCE, p);
}

ht_sass ht_sass_differs(unsigned pd, unsigned a, uint32_t constant) { // ISETP.NE.U32.AND
    return ht_sass_with(make(0x80c, 0x03f05070, 0, a, constant), PREDICATE_DESTINATION, pd);
}

ht_sass ht_sass_from_uniform_predicate(unsigned pd, unsigned up) { // PLOP3.LUT
    ht_sass word = ht_sass_with(make(0x81c, 0x03f0f008, 0, 0, 0), THIRD_PREDICATE, up);
    return ht_sass_with(word, PREDICATE_DESTINATION, pd);
}

ht_sass ht_sass_both(unsigned pd, unsigned p, unsigned q) { // PLOP3.LUT pd, PT, p, q, PT
    ht_sass word = ht_sass_with(make(0x81c, 0x00701070, 0, 0, 0), PREDICATE_SOURCE, p);
    return ht_sass_with(ht_sass_with(word, SECOND_PREDICATE, q), PREDICATE_DESTINATION, pd);
}

ht_sass ht_sass_select(unsigned d, unsigned a, uint32_t otherwise, unsigned p) { // SEL
    return ht_sass_with(make(0x807, 0, d, a, otherwise), PREDICATE_SOURCE, p);
}

ht_sass ht_sass_uniform_add_register(unsigned ud, unsigned ua, unsigned ub,
                                     bool negate_b) { // UIADD3
    return ht_sass_with(make(0x290, 0x0fffe03f, ud, ua, ub), NEGATE_B, negate_b);
}

ht_sass ht_sass_add(unsigned d, unsigned a, uint32_t constant) { // IADD3
    return make(0x810, 0x07ffe0ff, d, a, constant);
}

ht_sass ht_sass_add_uniform(unsigned d, unsigned a, unsigned ub) { // IADD3
    return make(0xc10, 0x0fffe0ff, d, a, ub);
}

ht_sass ht_sass_and(unsigned d, unsigned a, uint32_t constant) { // LOP3.LUT
    return make(0x812, 0x078ec0ff, d, a, constant);
}

ht_sass ht_sass_shift_add(unsigned d, unsigned a, unsigned shift, uint32_t constant) { // LEA
    return ht_sass_with(make(0x811, 0x078e00ff, d, a, constant), LEA_SHIFT, shift);
}

ht_sass ht_sass_shift_right(unsigned d, unsigned a, unsigned shift) { // SHF.R.U32.HI
    return ht_sass_with(make(0x819, 0x11600, d, HT_RZ, shift), SOURCE_C, a);
}

ht_sass ht_sass_shift_right_by(unsigned d, unsigned a, unsigned amount) { // SHF.R.W.U32.HI
    return ht_sass_with(make(0x219, 0x11e00, d, HT_RZ, amount), SOURCE_C, a);
}

ht_sass ht_sass_multiply_add(unsigned d, unsigned a, unsigned b, unsigned c) { // IMAD
    return ht_sass_with(make(0x224, 0x078e0200, d, a, b), SOURCE_C, c);
}

ht_sass ht_sass_multiply_add_wide(unsigned d, unsigned a, unsigned b, unsigned c) {
    return ht_sass_with(make(0x225, 0x078e0000, d, a, b), SOURCE_C, c); // IMAD.WIDE.U32
}

ht_sass ht_sass_scale_add_wide(unsigned d, unsigned a, uint32_t constant, unsigned c) {
    return ht_sass_with(make(0x825, 0x078e0000, d, a, constant), SOURCE_C, c); // IMAD.WIDE.U32
}

ht_sass ht_sass_below_and(unsigned pd, unsigned a, unsigned b, unsigned p) { // ISETP.LT.U32.AND
    ht_sass word = make(0x20c, 0x00701070, 0, a, b);
    return ht_sass_with(ht_sass_with(word, PREDICATE_DESTINATION, pd), PREDICATE_SOURCE, p);
}

ht_sass ht_sass_to_uniform(unsigned ud, unsigned a) { // R2UR
    return make(0x2ca, 0xe0000, ud, a, 0);
}

ht_sass ht_sass_vote_any(unsigned upd, unsigned p) { // VOTEU.ANY
    ht_sass word = make(0x886, 0x100, HT_URZ, 0, 0);
    return ht_sass_with(ht_sass_with(word, PREDICATE_DESTINATION, upd), PREDICATE_SOURCE, p);
}

ht_sass ht_sass_uniform_add(unsigned ud, unsigned ua, uint32_t constant) { // UIADD3
    return make(0x890, 0x0fffe03f, ud, ua, constant);
}

ht_sass ht_sass_uniform_and(unsigned ud, unsigned ua, uint32_t constant) { // ULOP3.LUT
    return make(0x892, 0x0f8ec03f, ud, ua, constant);
}

ht_sass ht_sass_uniform_test_bits(unsigned upd, unsigned ua, uint32_t bits) { // ULOP3.LUT upd
    return ht_sass_with(ht_sass_uniform_and(HT_URZ, ua, bits), PREDICATE_DESTINATION, upd);
}

ht_sass ht_sass_uniform_merge(unsigned ud, unsigned ub, unsigned umask) { // ULOP3.LUT
    return ht_sass_with(make(0x292, 0x0f8ed800, ud, ud, ub), SOURCE_C, umask);
}
