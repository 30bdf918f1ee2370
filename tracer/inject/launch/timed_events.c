#include "inject/launch/timed_events.h"

#include <pthread.h>

#include "base/map.h"

enum {
    // A destroyed event stays until its address is used again.
    MOST_EVENTS = 1 << 20,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ht_map timed;

void ht_timed_events_created(CUevent event, unsigned flags) {
    pthread_mutex_lock(&lock);
    if (timed.count >= MOST_EVENTS)
        ht_map_clear(&timed);
    if (flags & CU_EVENT_DISABLE_TIMING)
        ht_map_remove(&timed, (uintptr_t)event);
    else
        ht_map_put(&timed, (uintptr_t)event, (ht_map_value){0});
    pthread_mutex_unlock(&lock);
}

bool ht_timed_events_has(CUevent event) {
    pthread_mutex_lock(&lock);
    bool is_timed = ht_map_get(&timed, (uintptr_t)event);
    pthread_mutex_unlock(&lock);
    return is_timed;
}
