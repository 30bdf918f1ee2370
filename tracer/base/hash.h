// The one checksum and hash: 64-bit XXH3.
#ifndef HT_BASE_HASH_H
#define HT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t ht_hash(const void *bytes, size_t size);

#endif
