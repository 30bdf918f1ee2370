// The few things about an instruction that can be told from its opcode bits alone.
#ifndef HT_CUBIN_OPCODES_H
#define HT_CUBIN_OPCODES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HT_HOPPER = 90,
    HT_INSTRUCTION_BYTES = 16,
};

// Bits 0 to 8. Bits 9 to 11 choose between the operand forms.
enum {
    HT_OPCODE_MASK = 0x1ff,
    HT_OP_SEL = 0x007,
    HT_OP_ISETP = 0x00c,
    HT_OP_IMMA = 0x037,
    HT_OP_HMMA = 0x03c,
    HT_OP_BMMA = 0x03d,
    HT_OP_CALL_ABS = 0x143,
    HT_OP_EXIT = 0x14d,
    HT_OP_MBARRIER = 0x1a7,
    HT_OP_UTMALDG = 0x1b4,
    HT_OP_UTMASTG = 0x1b5,
    HT_OP_UTMAREDG = 0x1b6,
    HT_OP_UBLKCP = 0x1ba,
    HT_OP_UBLKRED = 0x1bb,
    HT_OP_HGMMA = 0x1f0,
    HT_OP_IGMMA = 0x1f1,
    HT_OP_BGMMA = 0x1f2,
    HT_OP_QGMMA = 0x1f3,
};

static inline bool ht_opcode_is_pipeline(unsigned opcode) {
    return (opcode >= HT_OP_UTMALDG && opcode <= HT_OP_UTMAREDG) || opcode == HT_OP_UBLKCP ||
           opcode == HT_OP_UBLKRED || (opcode >= HT_OP_HGMMA && opcode <= HT_OP_QGMMA) ||
           opcode == HT_OP_HMMA || opcode == HT_OP_IMMA || opcode == HT_OP_BMMA;
}

static inline bool ht_opcode_is_absolute_call(unsigned opcode) {
    return opcode == HT_OP_CALL_ABS;
}

static inline bool ht_code_has(const uint8_t *code, size_t size, bool (*matches)(unsigned)) {
    for (size_t at = 0; at + HT_INSTRUCTION_BYTES <= size; at += HT_INSTRUCTION_BYTES)
        if (matches(code[at] | (code[at + 1] & 1U) << 8))
            return true;
    return false;
}

#endif
