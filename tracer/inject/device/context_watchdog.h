// What the watchdog knows of a context's untraced work.
#ifndef HT_INJECT_DEVICE_CONTEXT_WATCHDOG_H
#define HT_INJECT_DEVICE_CONTEXT_WATCHDOG_H

#include <stdint.h>

typedef struct ht_context_watchdog {
    _Atomic uint64_t last_work_ns, seen_idle_after;
    const struct ht_target *_Atomic last_pipeline;
} ht_context_watchdog;

#endif
