// One instruction, as nvdisasm prints it: its mnemonic, and what it reads and writes.
#ifndef HT_PATCH_SASS_INSTRUCTION_H
#define HT_PATCH_SASS_INSTRUCTION_H

#include "format/kernel.h"
#include "patch/sass/encode.h"

// All four register files in one numbering.
enum {
    HT_R = 0,
    HT_UR = 256,
    HT_P = 320,
    HT_UP = 328,
    HT_REGISTER_COUNT = 336,
    HT_NO_REGISTER = 0xffff,
};

typedef struct ht_registers {
    uint64_t bits[(HT_REGISTER_COUNT + 63) / 64];
} ht_registers;

bool ht_registers_have(const ht_registers *set, unsigned id);
bool ht_registers_have_any(const ht_registers *set, unsigned first, unsigned count);
bool ht_registers_overlap(const ht_registers *a, const ht_registers *b);
void ht_registers_add(ht_registers *set, unsigned id); // ignores HT_NO_REGISTER
void ht_registers_merge(ht_registers *set, const ht_registers *more);
void ht_registers_remove(ht_registers *set, const ht_registers *gone);
// The first member at or after `id`, or HT_REGISTER_COUNT.
unsigned ht_registers_next(const ht_registers *set, unsigned id);
// NOLINTBEGIN(bugprone-macro-parentheses): `id` is declared here
#define HT_EACH_REGISTER(id, set)                                                                  \
    for (unsigned id = ht_registers_next(set, 0); (id) < HT_REGISTER_COUNT;                        \
         (id) = ht_registers_next(set, (id) + 1))
// NOLINTEND(bugprone-macro-parentheses)

typedef struct ht_predicate {
    uint16_t id; // HT_NO_REGISTER if there is none
    bool negated;
} ht_predicate;

#define HT_ALWAYS ((ht_predicate){HT_NO_REGISTER, false})

// As a guard field takes it.
unsigned ht_predicate_bits(ht_predicate predicate);

// [base + uniform + offset]; either register may be HT_NO_REGISTER.
typedef struct ht_address {
    uint16_t base, uniform;
    int32_t offset;
} ht_address;

#define HT_NO_ADDRESS ((ht_address){HT_NO_REGISTER, HT_NO_REGISTER, 0})

ht_registers ht_address_registers(const ht_address *address);

typedef struct ht_instruction {
    ht_sass word;
    const char *text;
    const char *mnemonic; // with its modifiers
    const char **operands;
    uint32_t operand_count;
    ht_predicate guard;
    bool never;          // guarded by !PT
    ht_registers reads;  // of a wide source, only the first register
    ht_registers writes; // may hold more than is written
    ht_address address;  // of the first operand in brackets
    ht_frame *frames;
    uint32_t frame_count;
} ht_instruction;

void ht_instruction_parse(const char *text, ht_arena *arena, ht_instruction *instruction);

// Whether the mnemonic is, or continues with a dot from, one of `names`, separated by spaces.
bool ht_is(const ht_instruction *instruction, const char *names);
bool ht_has_modifier(const ht_instruction *instruction, const char *modifier);
bool ht_is_wgmma(const ht_instruction *instruction);
// Reads the N and K of a WGMMA's 64xNxK shape.
bool ht_wgmma_shape(const ht_instruction *instruction, unsigned *n, unsigned *k);
// An operand that is a plain number, or HT_NO_ARGUMENT.
uint32_t ht_operand_number(const ht_instruction *instruction, uint32_t index);
ht_predicate ht_operand_predicate(const ht_instruction *instruction, uint32_t index);
// The register that an operand is or holds in brackets, or HT_NO_REGISTER.
unsigned ht_operand_register(const ht_instruction *instruction, uint32_t index);
ht_target_form ht_target_form_of(const ht_instruction *instruction);

// Hands work to the tensor cores or the copy engine, or a stage to another warp.
bool ht_feeds_pipeline(const ht_instruction *instruction);
// Arithmetic of fixed latency, whose stall count only waits for results.
bool ht_is_arithmetic(const ht_instruction *instruction);
// Runs once for the warp, on the uniform datapath.
bool ht_is_uniform(const ht_instruction *instruction);
// May read its registers some time after it issues.
bool ht_reads_late(const ht_instruction *instruction);
// May block on another warp, or hand over to the other half of a diverged warp.
bool ht_may_yield(const ht_instruction *instruction);

#endif
