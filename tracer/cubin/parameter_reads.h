// Which bytes of its parameters a kernel's code reads. The rest, such as padding, cannot matter.
#ifndef HT_CUBIN_PARAMETER_READS_H
#define HT_CUBIN_PARAMETER_READS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HT_FIRST_PARAMETER = 0x210, // in the constant bank
    HT_FOLLOWED_BYTES = 4096,   // of the parameters
};

typedef struct ht_parameter_reads {
    uint8_t bytes[HT_FOLLOWED_BYTES / 8]; // a bit for each
    bool uses_maps; // tensor maps are read by the hardware, and are not among `bytes`
} ht_parameter_reads;

// From Hopper's opcode bits alone. Of an array that is indexed, at most the start counts: the rest
// is often left uninitialised.
void ht_parameter_reads_find(const uint8_t *code, size_t size, ht_parameter_reads *reads);

static inline bool ht_parameter_is_read(const ht_parameter_reads *reads, uint32_t offset) {
    return offset < HT_FOLLOWED_BYTES && reads->bytes[offset / 8] >> offset % 8 & 1;
}

#endif
