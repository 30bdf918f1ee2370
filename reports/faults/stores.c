// Threads' writes leave no record, but a warp that stores from one address, passes a barrier and
// stores from it again has had the buffer refilled in between. Only that warp can wait for its own
// store, so its events alone say whether it did.
#include "faults/stores.h"

enum {
    MOST_PENDING = 64,
};

typedef struct pending_store {
    const ht_event *event;
    uint64_t group;    // from 1
    uint64_t barriers; // that the warp had passed
} pending_store;

typedef struct storer {
    pending_store pending[MOST_PENDING]; // the newest, in turn
    uint64_t stores, committed, retired, barriers;
    const ht_event *wait; // the newest
} storer;

static const pending_store *find_overtaken(const storer *warp, const ht_event *store) {
    for (uint64_t i = 0; i < HT_MIN(warp->stores, (uint64_t)MOST_PENDING); i++) {
        const pending_store *earlier = &warp->pending[i];
        if (earlier->event->operand == store->operand && earlier->group > warp->retired &&
            earlier->barriers < warp->barriers)
            return earlier;
    }
    return NULL;
}

static void note_other(storer *warp, const ht_site *site, const ht_event *event) {
    switch (site->kind) {
    case HT_SITE_COPY_COMMIT: warp->committed++; break;
    case HT_SITE_COPY_WAIT:
        // Waiting for every group also covers commits that left no event.
        warp->committed += !site->argument;
        warp->retired =
            HT_MAX(warp->retired, warp->committed - HT_MIN(warp->committed, site->argument));
        warp->wait = event;
        break;
    case HT_SITE_BARRIER_SYNC:
    case HT_SITE_MBARRIER_WAIT:
    case HT_SITE_CLUSTER_WAIT: warp->barriers++; break;
    default: break;
    }
}

static ht_verdict check_warp(const ht_cluster *cluster, const ht_cluster_warp *warp,
                             uint64_t *checked) {
    storer state = {0};
    for (const ht_event *event = warp->events; event < warp->end; event++) {
        const ht_site *site = ht_cluster_site(cluster, event);
        note_other(&state, site, event);
        if (site->kind != HT_SITE_TMA_STORE || !event->operand)
            continue;
        ++*checked;
        const pending_store *earlier = find_overtaken(&state, event);
        if (earlier) {
            bool has_waited = state.wait && state.wait > earlier->event;
            return (ht_verdict){has_waited ? HT_STORE_WAIT_TOO_LAX : HT_STORE_NOT_AWAITED,
                                {warp, event},
                                .other = {warp, has_waited ? state.wait : earlier->event}};
        }
        state.pending[state.stores++ % MOST_PENDING] =
            (pending_store){event, state.committed + 1, state.barriers};
    }
    return (ht_verdict){0};
}

ht_verdict ht_stores_check(const ht_cluster *cluster, uint64_t *checked) {
    ht_verdict found = {0};
    HT_EACH_WARP (warp, cluster)
        if (!found.reason)
            found = check_warp(cluster, warp, checked);
    return found;
}
