#include "diagnose/outline.h"

static bool is_outline_of(const ht_traced_launch *other, const ht_traced_launch *launch) {
    return other->launch.detail == HT_DETAIL_OUTLINE && other->part == launch->part &&
           other->launch.shape == launch->launch.shape && other->complete &&
           !(other->launch.flags & (HT_LAUNCH_COLD | HT_LAUNCH_UNFINISHED));
}

const ht_traced_launch *ht_outline_beside(const ht_trace *trace, const ht_traced_launch *launch) {
    enum {
        FURTHEST = 4096
    };
    if (!launch->launch.shape || launch->launch.detail == HT_DETAIL_OUTLINE)
        return NULL;
    size_t at = launch - trace->launches;
    for (size_t distance = 1; distance < FURTHEST; distance++) {
        size_t sides[] = {at - distance, at + distance};
        for (size_t i = 0; i < HT_COUNT(sides); i++)
            if (sides[i] < trace->launch_count && is_outline_of(&trace->launches[sides[i]], launch))
                return &trace->launches[sides[i]];
    }
    return NULL;
}

void ht_phase_sums_add(ht_phase_sums *sums, const ht_scene *scene) {
    for (const ht_scene_sm *sm = scene->sms; sm < scene->sms + scene->sm_count; sm++) {
        bool known = true;
        for (uint32_t i = 0; i < sm->cta_count; i++)
            known &= scene->ctas[sm->ctas[i]].known_from == scene->ctas[sm->ctas[i]].begin;
        if (!known)
            continue;
        ht_tile_phases_add(scene, sm, sums->cycles);
        for (size_t i = 0; i < sm->burst_count; i++)
            sums->tensor_cycles += (double)(sm->bursts[i].end - sm->bursts[i].begin);
    }
}
