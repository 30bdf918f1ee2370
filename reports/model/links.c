// Links each wait to the signal that ended it.
#include <string.h>

#include "model/passes.h"
#include "model/timing.h"

uint32_t ht_channel_of(const ht_structure *structure, const ht_site *site, uint32_t operand) {
    switch (site->kind) {
    case HT_SITE_TMA_LOAD:
    case HT_SITE_MBARRIER_WAIT:
    case HT_SITE_MBARRIER_ARRIVE:
        return HT_CHANNEL_FIRST_MBARRIER + structure->barrier_at[ht_barrier_slot(operand)];
    case HT_SITE_BARRIER_SYNC:
    case HT_SITE_BARRIER_ARRIVE:
        return HT_MIN(site->argument, (uint32_t)HT_CHANNEL_COMPUTED_BARRIER);
    case HT_SITE_CLUSTER_ARRIVE:
    case HT_SITE_CLUSTER_WAIT: return HT_CHANNEL_CLUSTER;
    case HT_SITE_COPY_COMMIT: return HT_CHANNEL_COPIES;
    default: return HT_NONE;
    }
}

void ht_channels_sort(ht_scene *scene, uint32_t first, ht_stamp *scratch, ht_channels *channels) {
    uint32_t count = scene->signal_count - first, *starts = channels->starts;
    channels->count = HT_CHANNEL_FIRST_MBARRIER + scene->model->structure.barrier_count;
    memcpy(scratch, scene->signals + first, count * sizeof *scratch);
    memset(starts, 0, (channels->count + 1) * sizeof *starts);
    starts[0] = first;
    for (uint32_t i = 0; i < count; i++)
        starts[scratch[i].channel]++;
    for (uint32_t channel = 1; channel <= channels->count; channel++)
        starts[channel] += starts[channel - 1];
    for (uint32_t i = count; i--;)
        scene->signals[--starts[scratch[i].channel]] = scratch[i];
    for (uint32_t channel = 0; channel < channels->count; channel++)
        ht_stamps_sort(scene->signals + starts[channel], starts[channel + 1] - starts[channel],
                       scratch);
}

// A multicast's mask is not recorded. In a cluster of rows and columns, tiles are shared along
// those.
bool ht_signal_reaches(const ht_scene *scene, const ht_stamp *signal, const ht_scene_cta *to) {
    if (signal->target != HT_WHOLE_CLUSTER)
        return signal->target == to->rank;
    uint32_t width = scene->model->layout.launch->launch.cluster[0];
    if (width <= 1 || width >= scene->model->layout.cluster_size ||
        signal->channel == HT_CHANNEL_CLUSTER)
        return true;
    uint32_t from = scene->ctas[scene->actors[signal->actor].cta].rank;
    return from % width == to->rank % width || from / width == to->rank / width;
}

uint32_t ht_channels_last(const ht_scene *scene, const ht_channels *channels, uint32_t channel,
                          const ht_scene_cta *to, ht_time time) {
    enum {
        FURTHEST_BACK = 1024
    }; // over signals for other CTAs
    uint32_t first = channels->starts[channel];
    const ht_stamp *signals = scene->signals + first;
    size_t at = ht_stamps_until(signals, channels->starts[channel + 1] - first, time);
    for (uint32_t tries = 0; at-- && tries < FURTHEST_BACK; tries++)
        if (ht_signal_reaches(scene, &signals[at], to))
            return first + at;
    return HT_NONE;
}

// Another consumer of the CTA arrived without waiting itself.
static bool is_handoff(const ht_scene *scene, const ht_actor *waiter, const ht_op *wait) {
    const ht_stamp *signal = &scene->signals[wait->link];
    const ht_actor *sender = &scene->actors[signal->actor];
    ht_site_kind kind = scene->kernel->sites[signal->site].kind;
    return wait->state == HT_STATE_BARRIER && waiter->consumer && sender->consumer &&
           sender != waiter && sender->cta == waiter->cta &&
           (kind == HT_SITE_MBARRIER_ARRIVE || kind == HT_SITE_BARRIER_ARRIVE);
}

static void link_wait(ht_scene *scene, const ht_channels *channels, const ht_actor *actor,
                      ht_op *op) {
    if (op->kind == HT_SITE_MBARRIER_WAIT && op[1].kind == HT_SITE_MBARRIER_WAIT &&
        op->operand == op[1].operand) {
        op->flags |= HT_OP_PEEK;
        return;
    }
    uint32_t channel =
        ht_channel_of(&scene->model->structure, &scene->kernel->sites[op->site], op->operand);
    if (channel == HT_CHANNEL_FIRST_MBARRIER || op->flags & HT_EVENT_UNFINISHED)
        return;
    // A load cannot end a wait at once, and the warp's own next signal cannot end it at all.
    const ht_scene_cta *cta = &scene->ctas[actor->cta];
    ht_time skew = op->state == HT_STATE_EMPTY_WAIT ? HT_STAMP_SKEW : 0;
    op->link = ht_channels_last(scene, channels, channel, cta, op->end - 1 + skew);
    if (op->link == HT_NONE)
        return;
    if (is_handoff(scene, actor, op))
        op->flags |= HT_OP_HANDOFF;
    bool by_load = scene->kernel->sites[scene->signals[op->link].site].kind == HT_SITE_TMA_LOAD;
    if (scene->signals[op->link].time + (by_load ? HT_FASTEST_LOAD : 0) > op->begin + HT_STAMP_SKEW)
        op->flags |= HT_OP_BLOCKED;
}

void ht_waits_link(ht_scene *scene, const ht_channels *channels, uint32_t cta_index) {
    const ht_scene_cta *cta = &scene->ctas[cta_index];
    for (uint32_t i = 0; i < cta->actor_count; i++) {
        const ht_actor *actor = &scene->actors[cta->first_actor + i];
        for (ht_op *op = ht_actor_ops(scene, actor), *end = op + actor->op_count - 1; op < end;
             op++)
            if (op->kind == HT_SITE_MBARRIER_WAIT || op->kind == HT_SITE_BARRIER_SYNC ||
                op->kind == HT_SITE_CLUSTER_WAIT)
                link_wait(scene, channels, actor, op);
    }
}
