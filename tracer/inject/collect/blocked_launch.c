#include "inject/collect/blocked_launch.h"

#include "inject/collect/heartbeat.h"
#include "inject/collect/readback.h"
#include "inject/collect/watchdog.h"
#include "inject/host/host.h"

// Held by the worker while it looks, which the launch's end cuts short.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ht_flight *_Atomic lent;

bool ht_blocked_launch_lend(ht_flight *flight) {
    ht_flight *none = NULL;
    return ht_options()->launches_block && atomic_compare_exchange_strong(&lent, &none, flight);
}

bool ht_blocked_launch_take_back(ht_flight *flight, CUresult result) {
    // Another thread's kernel may be waiting for this one's next, and holding the worker up.
    if (lent == flight) {
        pthread_mutex_lock(&lock);
        lent = NULL;
        pthread_mutex_unlock(&lock);
    }
    if (result == CUDA_SUCCESS || !ht_options()->launches_block)
        return false;
    ht_scope scope = ht_scope_enter(NULL);
    bool faulted = !HT_CU(cuStreamSynchronize, flight->target->context->memory.stream);
    ht_scope_leave(scope);
    return faulted;
}

bool ht_blocked_launch_exists(void) {
    return lent;
}

static bool save_if_still(ht_flight *flight) {
    ht_watchdog_last_look(flight);
    if (!flight->watch.saved && flight->launch.flags & HT_LAUNCH_STUCK)
        flight->watch.saved = ht_readback_save(flight);
    return false;
}

bool ht_blocked_launch_look(bool is_last) {
    pthread_mutex_lock(&lock);
    ht_flight *flight = lent;
    bool saved = false;
    if (flight) {
        ht_scope scope = ht_scope_enter(flight->target->context->handle);
        ht_heartbeat();
        saved = is_last ? save_if_still(flight) : ht_watchdog_look(flight);
        ht_scope_leave(scope);
    }
    pthread_mutex_unlock(&lock);
    return saved;
}
