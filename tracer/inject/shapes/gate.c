#include "inject/shapes/gate.h"

#include <stdatomic.h>

#include "inject/host/options.h"

static atomic_bool ever_started, stopped, is_yielded, is_shut;
static atomic_int open_ranges;
static _Atomic uint64_t yielded_launches;

const char *ht_gate_reason(void) {
    if (is_shut)
        return "tracing had been turned off after a problem";
    if (ht_options_are_paused())
        return "it ran only outside the block";
    if (is_yielded)
        return "it ran only while the program's own profiler was recording";
    if (stopped || (!ever_started && !ht_options()->from_start))
        return "it ran only outside cudaProfilerStart and cudaProfilerStop";
    if (ht_options()->nvtx && open_ranges <= 0)
        return "it ran only outside the range that --nvtx names";
    return NULL;
}

bool ht_gate_is_open(void) {
    return !ht_gate_reason();
}

void ht_gate_profiler(bool started) {
    if (started)
        ever_started = true;
    stopped = !started;
}

bool ht_gate_profiler_has_started(void) {
    return ever_started;
}

void ht_gate_range(int opened) {
    open_ranges += opened;
}

void ht_gate_yield(bool yielded) {
    yielded_launches = 0;
    is_yielded = yielded;
}

void ht_gate_count_missed(void) {
    yielded_launches++;
}

uint64_t ht_gate_yielded_launches(void) {
    return yielded_launches;
}

void ht_gate_shut(void) {
    is_shut = true;
}
