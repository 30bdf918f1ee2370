#include "inject/host/stalls.h"

#include <stdatomic.h>

#include "inject/host/host.h"
#include "inject/host/output.h"

static const uint64_t SHORTEST_KEPT = 200 * HT_MICROSECOND;

static _Thread_local uint64_t since_ns;

void ht_stall_begin(void) {
    if (!since_ns)
        since_ns = ht_wall_ns();
}

void ht_stall_end(void) {
    if (!since_ns)
        return;
    ht_period stall = {HT_PERIOD_STALL, since_ns, ht_wall_ns()};
    since_ns = 0;
    if (stall.end_ns >= stall.start_ns + SHORTEST_KEPT && !ht_options_are_paused())
        ht_post_period(&stall);
}

uint64_t ht_allowance_left_ns(ht_allowance *allowance) {
    uint64_t never = 0;
    atomic_compare_exchange_strong(&allowance->start_ns, &never, ht_steady_ns());
    uint64_t earned = (ht_steady_ns() - allowance->start_ns) / 100 * allowance->percent;
    uint64_t spent = allowance->spent_ns;
    return allowance->base_ns + earned - HT_MIN(spent, allowance->base_ns + earned);
}
