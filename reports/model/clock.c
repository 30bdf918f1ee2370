// Each warp pairs its SM's counter with the device's timer at entry and at exit. The timer is
// coarse, so SMs whose counters cannot be told apart are fitted as one group. That keeps the CTAs
// of a cluster exactly aligned. Groups may run at slightly different rates.
#include "model/clock.h"

#include <math.h>

enum {
    FINEST_TIMER_STEP_NS = 32,
    COARSEST_TIMER_STEP_NS = 1024
};

typedef struct anchor {
    uint64_t clock, timer;
} anchor;

typedef struct extent {
    anchor first, last;
    bool used;
} extent;

static void extend(extent *range, anchor point) {
    if (!range->used || point.clock < range->first.clock)
        range->first = point;
    if (!range->used || point.clock > range->last.clock)
        range->last = point;
    range->used = true;
}

static double difference(uint64_t a, uint64_t b) {
    return (double)(int64_t)(a - b);
}

static double cycles_of(const extent *range) {
    return difference(range->last.clock, range->first.clock);
}

static double ns_of(const extent *range) {
    return difference(range->last.timer, range->first.timer);
}

static double timer_step(const ht_warp *warps, size_t count) {
    double step = COARSEST_TIMER_STEP_NS;
    for (size_t i = 1; i < count; i++) {
        double entries = fabs(difference(warps[i].entry_timer, warps[i - 1].entry_timer));
        double exits = fabs(difference(warps[i].exit_timer, warps[i - 1].exit_timer));
        step = fmin(step, fmin(entries > 0 ? entries : step, exits > 0 ? exits : step));
    }
    return fmax(step, FINEST_TIMER_STEP_NS);
}

static bool is_plausible(double cycles, double ns) {
    return ns > 0 && cycles / ns > 0.05 && cycles / ns < 10;
}

static void measure_rate(ht_clocks *clocks, const extent *sms, const ht_device *device) {
    double cycles = 0, ns = 0;
    for (uint32_t sm = 0; sm < clocks->sm_count; sm++) {
        cycles += cycles_of(&sms[sm]);
        ns += ns_of(&sms[sm]);
    }
    clocks->rate_measured = is_plausible(cycles, ns);
    double nominal = device->clock_khz ? device->clock_khz / 1e6 : 1;
    clocks->cycles_per_ns = clocks->rate_measured ? cycles / ns : nominal;
}

// Returns the number of groups.
static uint32_t form_groups(ht_clocks *clocks, const extent *sms, extent *groups, double slack) {
    uint32_t count = 0;
    for (uint32_t sm = 0; sm < clocks->sm_count; sm++) {
        clocks->sms[sm] = (ht_clock){.scale = 1, .group = HT_NONE};
        if (!sms[sm].used)
            continue;
        anchor mine = sms[sm].first;
        uint32_t group = 0;
        for (; group < count; group++) {
            anchor theirs = groups[group].first;
            double expected = difference(mine.timer, theirs.timer) * clocks->cycles_per_ns;
            if (fabs(difference(mine.clock, theirs.clock) - expected) <= slack)
                break;
        }
        count += group == count;
        extend(&groups[group], mine);
        extend(&groups[group], sms[sm].last);
        clocks->sms[sm].group = group;
    }
    return count;
}

// The rate may change during a launch, and then an SM that ends early does not show its mean. The
// groups do.
static void correct_rate(ht_clocks *clocks, const extent *groups) {
    double cycles = 0, ns = 0;
    for (const ht_clock *clock = clocks->sms; clock < clocks->sms + clocks->sm_count; clock++) {
        if (clock->group == HT_NONE)
            continue;
        cycles += cycles_of(&groups[clock->group]);
        ns += ns_of(&groups[clock->group]);
    }
    if (clocks->rate_measured && is_plausible(cycles, ns))
        clocks->cycles_per_ns = cycles / ns;
}

void ht_clocks_fit(ht_clocks *clocks, const ht_warp *warps, size_t count, const ht_device *device,
                   ht_arena *arena) {
    clocks->sm_count = HT_MIN(device->sm_count, (uint32_t)UINT16_MAX);
    for (size_t i = 0; i < count; i++)
        clocks->sm_count = HT_MAX(clocks->sm_count, warps[i].sm + 1U);
    clocks->sms = HT_NEW(arena, ht_clock, clocks->sm_count);

    extent *sms = HT_NEW(arena, extent, clocks->sm_count);
    for (const ht_warp *warp = warps; warp < warps + count; warp++) {
        if (warp->flags & HT_WARP_STARTED)
            extend(&sms[warp->sm], (anchor){warp->entry_clock, warp->entry_timer});
        if (warp->flags & HT_WARP_EXITED)
            extend(&sms[warp->sm], (anchor){warp->exit_clock, warp->exit_timer});
    }
    measure_rate(clocks, sms, device);
    double slack = 2.5 * timer_step(warps, count) * clocks->cycles_per_ns;
    extent *groups = HT_NEW(arena, extent, clocks->sm_count);
    uint32_t group_count = form_groups(clocks, sms, groups, slack);
    correct_rate(clocks, groups);

    uint64_t origin = UINT64_MAX;
    for (uint32_t group = 0; group < group_count; group++)
        origin = HT_MIN(origin, groups[group].first.timer);
    for (ht_clock *clock = clocks->sms; clock < clocks->sms + clocks->sm_count; clock++) {
        if (clock->group == HT_NONE)
            continue;
        const extent *group = &groups[clock->group];
        double offset = (double)(group->first.timer - origin) * clocks->cycles_per_ns;
        double on_axis = ns_of(group) * clocks->cycles_per_ns;
        clock->base = group->first.clock;
        clock->offset = (ht_time)fmin(offset, (double)HT_TIME_LIMIT);
        if (clocks->rate_measured && cycles_of(group) > 0 &&
            fabs(on_axis - cycles_of(group)) > slack)
            clock->scale = fmin(fmax(on_axis / cycles_of(group), 0.25), 4);
    }
}
