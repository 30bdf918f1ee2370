#include "faults/gave_up.h"

#include "model/standstill.h"

enum {
    MOST_CYCLES_PER_NS = 2,
};

bool ht_may_have_given_up(ht_trace *trace, const ht_traced_launch *launch) {
    if (launch->launch.detail != HT_DETAIL_PIPELINE ||
        launch->launch.flags & (HT_LAUNCH_UNFINISHED | HT_LAUNCH_FAILED))
        return false;
    if (launch->duration_ns)
        return launch->duration_ns >= HT_LEAST_TIMEOUT / MOST_CYCLES_PER_NS;
    const ht_warp *warps = ht_trace_warps(trace, launch, NULL);
    for (size_t i = 0; warps && i < launch->warp_count; i++)
        if (warps[i].flags & HT_WARP_EXITED &&
            warps[i].exit_clock - warps[i].entry_clock >= HT_LEAST_TIMEOUT)
            return true;
    return false;
}

static ht_warp_event first_long_wait(const ht_cluster *cluster, uint32_t rank) {
    ht_warp_event first = {0};
    HT_EACH_WARP (warp, cluster)
        for (const ht_event *event = warp->events; warp->rank == rank && event < warp->end; event++)
            if (event->end - event->begin >= HT_LEAST_TIMEOUT &&
                ht_cluster_kind(cluster, event) == HT_SITE_MBARRIER_WAIT &&
                (!first.event || event->end < first.event->end))
                first = (ht_warp_event){warp, event};
    return first;
}

bool ht_gave_up_find(const ht_cluster *cluster, const ht_model *model, uint64_t *moment,
                     ht_error *error) {
    *moment = 0;
    bool ok = true;
    for (uint32_t rank = 0; ok && !*moment && cluster->is_ordered && rank < cluster->size; rank++) {
        ht_warp_event wait = first_long_wait(cluster, rank);
        if (!wait.event)
            continue;
        ht_scene scene;
        uint32_t sm = wait.warp->traced->sm;
        ok = ht_scene_read(&scene, model, &sm, 1, false, error);
        if (ok && scene.sm_count && ht_standstill_of(&scene, scene.sms))
            *moment = wait.event->begin + (wait.event->end - wait.event->begin) / 2 +
                      wait.warp->clock_shift;
        ht_scene_free(&scene);
    }
    return ok;
}
