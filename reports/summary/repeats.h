// The longest stretch of a sequence that repeats.
#ifndef HT_SUMMARY_REPEATS_H
#define HT_SUMMARY_REPEATS_H

#include <stddef.h>
#include <stdint.h>

// The items from `first` to `past` repeat every `period`, at least twice. All 0 if none do.
typedef struct ht_repeat {
    size_t first, past, period;
} ht_repeat;

// It is looked for three quarters of the way along, where start-up is over.
ht_repeat ht_repeat_find(const uint64_t *labels, size_t count);

#endif
