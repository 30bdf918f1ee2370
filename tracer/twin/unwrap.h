// Restores whole times from stamps that hold only the low bits of the clock.
#ifndef HT_TWIN_UNWRAP_H
#define HT_TWIN_UNWRAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ht_partial_stamp {
    uint64_t clock; // in: the low `bits` bits; out: the whole value
    uint32_t bits;
} ht_partial_stamp;

// `entry` is the clock before the first stamp. A last stamp of 64 bits anchors the other end; with
// `head_lost`, time that nothing accounts for then goes before the first stamp. Returns false if
// several gaps were long enough to hide a wrap, so that sharing them out took a guess.
bool ht_unwrap(ht_partial_stamp *stamps, size_t count, uint64_t entry, bool head_lost);

#endif
