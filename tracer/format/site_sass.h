// The one place outside the patcher that reads SASS. Every trace has each site's instruction, so
// what is read from it is known of old traces too.
#ifndef HT_FORMAT_SITE_SASS_H
#define HT_FORMAT_SITE_SASS_H

#include "format/kernel.h"

// Fills in the fields and flags that follow from `sass` and `label`.
void ht_site_read_sass(ht_site *site);

typedef struct ht_mma_shape {
    uint32_t m, n, k;
    uint32_t bits; // of an input
    const char *type;
    bool is_sparse;
} ht_mma_shape;

// Of an mma.sync, from a mnemonic such as "HMMA.16816.F32.BF16".
bool ht_mma_shape_read(const char *mnemonic, ht_mma_shape *shape);

// Of one tensor core at the card's peak, which takes the same bits of A and B whatever the type.
static inline uint32_t ht_mma_peak_cycles(const ht_mma_shape *shape) {
    return (shape->m * shape->n * shape->k * shape->bits >> shape->is_sparse) / (512 * 16);
}

// By the hardware's counter, an mma.sync holds its core for 2 cycles more, or 4 if it is sparse,
// and 8 rows take as long as 16.
static inline uint32_t ht_mma_cycles(const ht_mma_shape *shape) {
    return ht_mma_peak_cycles(shape) * (16 / shape->m) + (2 << shape->is_sparse);
}

// Whatever the type, a WGMMA reads 32 bytes of each row of A and B, and a sparse one 64 of B.
static inline uint32_t ht_wgmma_shared_bytes(uint32_t n, bool sparse, bool a_in_registers) {
    return 32 * (n * (sparse ? 2 : 1) + (a_in_registers ? 0 : 64));
}

#endif
