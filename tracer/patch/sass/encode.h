// Hopper's 128-bit instruction word: its fields, and the instructions that probes are made of.
#ifndef HT_PATCH_SASS_ENCODE_H
#define HT_PATCH_SASS_ENCODE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct ht_sass {
    uint64_t low, high;
} ht_sass;

typedef struct ht_sass_field {
    uint8_t first, width;
} ht_sass_field;

#define HT_GUARD ((ht_sass_field){12, 4})
#define HT_CONSTANT_OFFSET ((ht_sass_field){38, 16})
#define HT_CONSTANT_BANK ((ht_sass_field){54, 5})
#define HT_STALL ((ht_sass_field){105, 4})
#define HT_NO_YIELD ((ht_sass_field){109, 1})
#define HT_WRITE_SCOREBOARD ((ht_sass_field){110, 3})
#define HT_READ_SCOREBOARD ((ht_sass_field){113, 3})
#define HT_WAIT_MASK ((ht_sass_field){116, 6})
#define HT_REUSE ((ht_sass_field){122, 4})

enum {
    HT_RZ = 255,
    HT_URZ = 63,
    HT_TRUE = 7,    // PT and UPT
    HT_NEGATED = 8, // added to a predicate
    HT_SCOREBOARDS = 6,
    HT_NO_SCOREBOARD = 7,
    HT_MAX_STALL = 15,
};

uint64_t ht_sass_get(ht_sass word, ht_sass_field field);
// The value must fit.
void ht_sass_set(ht_sass *word, ht_sass_field field, uint64_t value);
// Cycles until the next instruction may issue: at least one.
unsigned ht_sass_stall(ht_sass word);
void ht_sass_set_stall(ht_sass *word, unsigned cycles);
// The bit of a scoreboard field in a wait mask, or 0 if the field is unused.
unsigned ht_sass_scoreboard_bit(ht_sass word, ht_sass_field field);
ht_sass ht_sass_with(ht_sass word, ht_sass_field field, uint64_t value);
// False if its form has no operand in a constant bank.
bool ht_sass_may_read_constant(ht_sass word);

// How an instruction names a place in the code, always relative to the instruction after it.
typedef enum ht_target_form {
    HT_TARGET_NONE,
    HT_TARGET_BRANCH,       // BRA, CALL.REL, RET.REL, BRX, WARPSYNC.COLLECTIVE
    HT_TARGET_RECONVERGE,   // BSSY
    HT_TARGET_LOAD_ADDRESS, // LEPC
} ht_target_form;

int64_t ht_sass_displacement(ht_sass word, ht_target_form form); // in bytes
void ht_sass_set_displacement(ht_sass *word, ht_target_form form, int64_t bytes);

typedef enum ht_special_register {
    HT_SR_LANE = 0x00,
    HT_SR_THREAD_X = 0x21, // then Y and Z
    HT_SR_CTA_X = 0x25,    // then Y and Z
    HT_SR_SM = 0x43,
    HT_SR_CLOCK = 0x50,
    HT_SR_TIMER = 0x52,
} ht_special_register;

typedef enum ht_access_size {
    HT_ACCESS_8 = 0,
    HT_ACCESS_16 = 2,
    HT_ACCESS_32 = 4,
    HT_ACCESS_64 = 5,
    HT_ACCESS_128 = 6,
} ht_access_size;

// Each is unguarded, stalls one cycle and uses no scoreboard. d is the destination; a u before a
// name means a uniform register, and p a predicate.
ht_sass ht_sass_nop(void);
ht_sass ht_sass_branch(void);
ht_sass ht_sass_branch_if_any(unsigned p); // the whole warp goes if any lane would
ht_sass ht_sass_read_special(unsigned d, ht_special_register source);
ht_sass ht_sass_read_counter_32(unsigned d, ht_special_register source);
ht_sass ht_sass_read_counter_64(unsigned d, ht_special_register source);
ht_sass ht_sass_load_constant(unsigned d, ht_access_size size, unsigned index, unsigned offset);
ht_sass ht_sass_store(ht_access_size size, unsigned address, unsigned offset, unsigned value);
ht_sass ht_sass_store_uniform_address(unsigned uaddress, unsigned offset, unsigned value);
ht_sass ht_sass_load_uniform_address(unsigned d, ht_access_size size, unsigned uaddress,
                                     unsigned offset);
ht_sass ht_sass_empty_access(void); // a memory instruction that no lane executes
ht_sass ht_sass_bit(unsigned d, unsigned position);
ht_sass ht_sass_sum_lanes(unsigned ud, unsigned a);
ht_sass ht_sass_nonzero_and(unsigned pd, unsigned ua, unsigned p);
ht_sass ht_sass_differs(unsigned pd, unsigned a, uint32_t constant);
ht_sass ht_sass_from_uniform_predicate(unsigned pd, unsigned up);
ht_sass ht_sass_both(unsigned pd, unsigned p, unsigned q);
ht_sass ht_sass_select(unsigned d, unsigned a, uint32_t otherwise, unsigned p);
ht_sass ht_sass_add(unsigned d, unsigned a, uint32_t constant);
ht_sass ht_sass_add_uniform(unsigned d, unsigned a, unsigned ub);
ht_sass ht_sass_and(unsigned d, unsigned a, uint32_t constant);
ht_sass ht_sass_shift_add(unsigned d, unsigned a, unsigned shift, uint32_t constant);
ht_sass ht_sass_shift_right(unsigned d, unsigned a, unsigned shift);
ht_sass ht_sass_shift_right_by(unsigned d, unsigned a, unsigned amount); // modulo 32
ht_sass ht_sass_multiply_add(unsigned d, unsigned a, unsigned b, unsigned c);
ht_sass ht_sass_multiply_add_wide(unsigned d, unsigned a, unsigned b, unsigned c);
ht_sass ht_sass_scale_add_wide(unsigned d, unsigned a, uint32_t constant, unsigned c);
ht_sass ht_sass_below_and(unsigned pd, unsigned a, unsigned b, unsigned p);
ht_sass ht_sass_to_uniform(unsigned ud, unsigned a);
ht_sass ht_sass_vote_any(unsigned upd, unsigned p);
ht_sass ht_sass_uniform_add(unsigned ud, unsigned ua, uint32_t constant);
ht_sass ht_sass_uniform_add_register(unsigned ud, unsigned ua, unsigned ub, bool negate_b);
ht_sass ht_sass_uniform_and(unsigned ud, unsigned ua, uint32_t constant);
ht_sass ht_sass_uniform_test_bits(unsigned upd, unsigned ua, uint32_t bits);
// ud = (ud & ~umask) | (ub & umask)
ht_sass ht_sass_uniform_merge(unsigned ud, unsigned ub, unsigned umask);

#endif
