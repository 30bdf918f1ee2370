// The times for which the tracer holds up one of the program's calls, so that reports can leave
// them out of the program's own.
#ifndef HT_INJECT_HOST_STALLS_H
#define HT_INJECT_HOST_STALLS_H

#include <stdint.h>

// Before anything slow. The stall lasts until the callback is over.
void ht_stall_begin(void);
void ht_stall_end(void);

// How long the program may be kept waiting for one purpose, over its whole run.
typedef struct ht_allowance {
    uint64_t base_ns;
    uint32_t percent; // of the time since it was first asked for
    _Atomic uint64_t start_ns, spent_ns;
} ht_allowance;

uint64_t ht_allowance_left_ns(ht_allowance *allowance);

#endif
