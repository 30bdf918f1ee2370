// The steps of ht_scene_read, in their order. Private to this directory.
#ifndef HT_MODEL_PASSES_H
#define HT_MODEL_PASSES_H

#include "model/scene.h"

// A channel is what a signal travels on: one of these, or an mbarrier.
enum {
    HT_CHANNEL_COMPUTED_BARRIER = 16, // after the named barriers
    HT_CHANNEL_CLUSTER,
    HT_CHANNEL_COPIES, // a consumer's commits of cp.async groups
    HT_CHANNEL_FIRST_MBARRIER,
};

// One cluster's signals, by channel and then by time.
typedef struct ht_channels {
    uint32_t *starts; // into ht_scene.signals, with one more for the end
    uint32_t count;
} ht_channels;

// Adds a CTA's actors with their ops, and its signals.
void ht_actors_add(ht_scene *scene, uint32_t cta, const ht_event *events, bool every_warp);

ht_cta_traffic ht_traffic_of_cta(const ht_model *model, const ht_cta_summary *cta,
                                 const ht_event *events, ht_arena *arena);

// HT_NONE for a site that neither sends nor waits for a signal.
uint32_t ht_channel_of(const ht_structure *structure, const ht_site *site, uint32_t operand);
// Sorts the signals from `first` on.
void ht_channels_sort(ht_scene *scene, uint32_t first, ht_stamp *scratch, ht_channels *channels);
bool ht_signal_reaches(const ht_scene *scene, const ht_stamp *signal, const ht_scene_cta *to);
// The last signal to a CTA by `time`, or HT_NONE.
uint32_t ht_channels_last(const ht_scene *scene, const ht_channels *channels, uint32_t channel,
                          const ht_scene_cta *to, ht_time time);
void ht_waits_link(ht_scene *scene, const ht_channels *channels, uint32_t cta);

void ht_fills_add(ht_scene *scene, const ht_channels *channels, uint32_t cta, ht_stamp *scratch);
// Called by that.
void ht_copy_fills_add(ht_scene *scene, const ht_channels *channels, uint32_t cta);
// One that nobody has loaded, waited for, used or released yet.
static inline ht_scene_fill ht_fill_unseen(const ht_scene *scene, uint32_t cta, uint32_t ring) {
    ht_time end = scene->ctas[cta].end;
    return (ht_scene_fill){
        .cta = cta,
        .ring = (uint16_t)ring,
        .last = HT_NONE,
        .last_local = HT_NONE,
        .release = HT_NONE,
        .local_release = HT_NONE,
        .batch = HT_NONE,
        .bytes = scene->model->structure.rings[ring].stage_bytes,
        .ready = end,
        .used = end,
        .released = end,
    };
}

// Marks an actor's steps and tiles, and names the time between its ops. Returns the tile count.
uint32_t ht_tiles_mark(ht_scene *scene, const ht_actor *actor);
// Marks what a CTA's epilogues may have slowed down.
void ht_epilogue_shadow_mark(ht_scene *scene, const ht_scene_cta *cta);

// Places every batch on its SM's tensor cores.
void ht_tensor_schedule(ht_scene *scene);

#endif
