// The NVTX ranges that each thread has pushed and not yet popped.
#ifndef HT_INJECT_HOST_OPEN_RANGES_H
#define HT_INJECT_HOST_OPEN_RANGES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct ht_open_range {
    struct ht_open_range *outer;
    const char *domain; // a domain's handle is its name
    uint64_t start_ns, correlation;
    uint32_t thread, depth;
    bool selects;
    char name[];
} ht_open_range;

// Each domain nests by itself. Pushing sets the depth; popping gives NULL if none is open.
void ht_open_ranges_push(ht_open_range *range);
ht_open_range *ht_open_ranges_pop(const void *domain);

// As "decode/step 5", or NULL. Those of `caller`, a pthread_t or 0, come before this thread's.
const char *ht_open_ranges_path(uintptr_t caller, ht_arena *arena);

// Ranges are in the host's time and kernels run later, so a range is tied to the calls in it.
void ht_open_ranges_note_call(uint32_t correlation);
uint32_t ht_open_ranges_last_call(void);

#endif
