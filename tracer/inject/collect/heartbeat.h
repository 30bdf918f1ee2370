// The worker's sign of life, by which those who wait for it tell long work from being stuck.
#ifndef HT_INJECT_COLLECT_HEARTBEAT_H
#define HT_INJECT_COLLECT_HEARTBEAT_H

#include <stdint.h>

// Both may be called from a signal handler.
void ht_heartbeat(void);
uint64_t ht_heartbeat_last_ns(void);

#endif
