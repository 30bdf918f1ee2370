// Encoded twins on disk, shared by all of a user's runs. An entry appears in one step and carries
// its own checksum, so processes need no lock and damage only costs a patch.
#ifndef HT_INJECT_KERNELS_CACHE_H
#define HT_INJECT_KERNELS_CACHE_H

#include "base/bytes.h"

typedef struct ht_cache {
    const char *directory; // NULL for none
    uint64_t limit_bytes;
} ht_cache;

// Both do nothing with a directory that others could write to, since its entries are code.
bool ht_cache_read(const ht_cache *cache, uint64_t key, ht_buffer *contents);
// Removes the entries unused for longest, to stay within the limit.
void ht_cache_write(const ht_cache *cache, uint64_t key, const void *bytes, size_t size);

#endif
