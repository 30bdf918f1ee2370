// One instruction, as nvdisasm prints it: its mnemonic, and what it reads and writes.
#ifndef HT_PATCH_SASS_INSTRUCTION_H
#define HT_PATCH_SASS_INSTRUCTION_H

#include "patch/sass/opcode_table.h"
#include "patch/sass/register_set.h"

typedef struct ht_predicate {
    uint16_t id; // HT_NO_REGISTER if there is none
    bool negated;
} ht_predicate;

#define HT_ALWAYS ((ht_predicate){HT_NO_REGISTER, false})

static inline bool ht_predicate_same(ht_predicate a, ht_predicate b) {
    return a.id == b.id && a.negated == b.negated;
}

// As a guard field takes it.
unsigned ht_predicate_bits(ht_predicate predicate);

// [base + uniform + offset]; either register may be HT_NO_REGISTER.
typedef struct ht_address {
    uint16_t base, uniform;
    int32_t offset;
} ht_address;

#define HT_NO_ADDRESS ((ht_address){HT_NO_REGISTER, HT_NO_REGISTER, 0})

// From its opening bracket; `text` may be NULL.
ht_address ht_address_parse(const char *text);
ht_registers ht_address_registers(const ht_address *address);

enum {
    HT_NO_BANK = 0xff,
    HT_NAMED_BANK = 0xfe, // nvdisasm prints a constant that is still to be placed by its name
};

// c[bank][offset], or c[bank][a register + offset].
typedef struct ht_constant {
    uint8_t bank;
    bool is_indexed;
    uint32_t offset;
} ht_constant;

typedef struct ht_instruction {
    ht_sass word;
    const char *text;
    const char *mnemonic; // with its modifiers
    ht_opcode opcode;
    const char **operands;
    uint32_t operand_count;
    ht_predicate guard;
    bool never;           // guarded by !PT
    ht_registers reads;   // of a wide source, only the first register
    ht_registers writes;  // may hold more than is written
    ht_address address;   // of the first operand in brackets
    ht_constant constant; // that it reads
    ht_frame *frames;
    uint32_t frame_count;
} ht_instruction;

void ht_instruction_parse(const char *text, ht_arena *arena, ht_instruction *instruction);

// Whether it is in any of the classes.
static inline bool ht_is(const ht_instruction *instruction, ht_classes classes) {
    return instruction->opcode.classes & classes;
}

bool ht_has_modifier(const ht_instruction *instruction, const char *modifier);
// Its result is its last operand.
bool ht_is_copy(const ht_instruction *instruction);
// Its result is the sum of its sources, with no carry.
bool ht_is_sum(const ht_instruction *instruction);
static inline bool ht_is_site(const ht_instruction *instruction, ht_site_kind kind) {
    return ht_is(instruction, HT_IS_SITE) && instruction->opcode.site == kind;
}
// Reads the N and K of a WGMMA's 64xNxK shape.
bool ht_wgmma_shape(const ht_instruction *instruction, unsigned *n, unsigned *k);
// An operand that is a plain number, or HT_NO_ARGUMENT.
uint32_t ht_operand_number(const ht_instruction *instruction, uint32_t index);
bool ht_wgmma_commits(const ht_instruction *wgmma);
// A commit with no WGMMA before it becomes the least of WGMMAs, whose result nothing uses. Without
// optimization it still names registers.
bool ht_is_empty_commit(const ht_instruction *wgmma);
// Where in shared memory a TMA store reads from.
ht_address ht_store_source(const ht_instruction *store);
ht_predicate ht_operand_predicate(const ht_instruction *instruction, uint32_t index);
bool ht_operand_is_zero(const ht_instruction *instruction, uint32_t index); // RZ or URZ
// The register that `text` starts with, or HT_NO_REGISTER. RZ, URZ, PT and UPT are not registers.
unsigned ht_register_at(const char *text);
// The register that an operand is or holds in brackets, or HT_NO_REGISTER.
unsigned ht_operand_register(const ht_instruction *instruction, uint32_t index);

#endif
