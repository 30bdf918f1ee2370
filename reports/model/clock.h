// Puts every SM's cycle counter on one axis.
#ifndef HT_MODEL_CLOCK_H
#define HT_MODEL_CLOCK_H

#include "format/records.h"
#include "model/terms.h"

// Far past any real launch, and small enough that sums of times from a damaged trace stay in range.
#define HT_TIME_LIMIT ((ht_time)1 << 44)

typedef struct ht_clock {
    uint64_t base; // the counter's value at `offset`
    ht_time offset;
    double scale; // axis cycles per cycle of this SM; exactly 1 unless its rate measurably differs
    uint32_t group; // equal for SMs that share a counter; HT_NONE for an SM that ran nothing
} ht_clock;

typedef struct ht_clocks {
    ht_clock *sms; // by id
    uint32_t sm_count;
    double cycles_per_ns;
    bool rate_measured; // otherwise it is the device's nominal rate
} ht_clocks;

void ht_clocks_fit(ht_clocks *clocks, const ht_warp *warps, size_t count, const ht_device *device,
                   ht_arena *arena);

static inline ht_time ht_clock_time(const ht_clock *clock, uint64_t counter) {
    uint64_t elapsed = counter > clock->base ? counter - clock->base : 0;
    ht_time cycles = (ht_time)HT_MIN(elapsed, (uint64_t)HT_TIME_LIMIT);
    return clock->offset + (clock->scale == 1 ? cycles : (ht_time)((double)cycles * clock->scale));
}

#endif
