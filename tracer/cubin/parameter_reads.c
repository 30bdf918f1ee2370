#include "cubin/parameter_reads.h"

#include <string.h>

#include "cubin/opcodes.h"

enum {
    // With the bits of the operand form.
    LDC = 0xb82,
    ULDC = 0xab9,
    ULDC_INDEXED = 0xabb,
    FIRST_NOT_ARITHMETIC = 0x140,
    THIRD_IS_CONSTANT = 3,
    SECOND_IS_CONSTANT = 5,
    ZERO_REGISTER = 0xff,
    ZERO_UNIFORM = 0x3f,
    PARAMETERS_ADDRESS = 0x198, // in the bank: lets the code reach them as ordinary memory
    INDEXED_BYTES = 32,
};

// How many bytes of a constant bank the instruction reads, from the offset that it names.
static uint32_t bytes_read(uint64_t low, uint64_t high) {
    static const uint8_t LOAD_BYTES[] = {1, 1, 2, 2, 4, 8, 16, 16};
    uint32_t opcode = low & 0xfff, form = opcode >> 9, index = low >> 24 & 0xff;
    if ((opcode == LDC && index != ZERO_REGISTER) ||
        (opcode == ULDC_INDEXED && index != ZERO_UNIFORM))
        return INDEXED_BYTES;
    if (opcode == LDC || opcode == ULDC || opcode == ULDC_INDEXED)
        return LOAD_BYTES[high >> 9 & 7];
    bool is_arithmetic = (opcode & HT_OPCODE_MASK) < FIRST_NOT_ARITHMETIC;
    return is_arithmetic && (form == SECOND_IS_CONSTANT || form == THIRD_IS_CONSTANT) ? 4 : 0;
}

void ht_parameter_reads_find(const uint8_t *code, size_t size, ht_parameter_reads *reads) {
    *reads = (ht_parameter_reads){0};
    bool takes_address = false;
    for (size_t at = 0; at + HT_INSTRUCTION_BYTES <= size; at += HT_INSTRUCTION_BYTES) {
        uint64_t words[2];
        memcpy(words, code + at, sizeof words);
        uint32_t opcode = words[0] & HT_OPCODE_MASK;
        reads->uses_maps |= opcode >= HT_OP_UTMALDG && opcode <= HT_OP_UTMAREDG;
        uint32_t count = bytes_read(words[0], words[1]);
        uint32_t offset = words[0] >> 38 & 0xffff, bank = words[0] >> 54 & 31;
        // An index may include the array's own offset, and the instruction then tells nothing.
        if (!count || bank || (count == INDEXED_BYTES && offset <= HT_FIRST_PARAMETER))
            continue;
        takes_address |= offset == PARAMETERS_ADDRESS;
        for (uint32_t byte = offset - HT_FIRST_PARAMETER; count--; byte++)
            if (byte < HT_FOLLOWED_BYTES)
                reads->bytes[byte / 8] |= 1U << byte % 8;
    }
    if (takes_address && !reads->uses_maps)
        memset(reads->bytes, 0xff, sizeof reads->bytes);
}
