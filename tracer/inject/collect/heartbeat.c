#include "inject/collect/heartbeat.h"

#include "inject/host/host.h"

static _Atomic uint64_t last_ns;

void ht_heartbeat(void) {
    last_ns = ht_steady_ns();
}

uint64_t ht_heartbeat_last_ns(void) {
    return last_ns;
}
