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

// Whatever the type, a WGMMA reads 32 bytes of each row of A and B, and a sparse one 64 of B.
static inline uint32_t ht_wgmma_shared_bytes(uint32_t n, bool sparse, bool a_in_registers) {
    return 32 * (n * (sparse ? 2 : 1) + (a_in_registers ? 0 : 64));
}

#endif
