// Moments in the lives of a scene's actors, and putting them in time order.
#ifndef HT_MODEL_STAMPS_H
#define HT_MODEL_STAMPS_H

#include <stddef.h>

#include "model/terms.h"

typedef struct ht_stamp {
    ht_time time;
    uint32_t actor;
    uint32_t op;      // index into ht_scene.ops: the actor's last to begin by then
    uint16_t site;    // these describe a signal, which may come from another warp of the actor
    uint16_t channel; // the barrier
    uint8_t warp;
    uint8_t target; // the rank of the CTA that receives it, or HT_WHOLE_CLUSTER
} ht_stamp;

enum {
    HT_WHOLE_CLUSTER = 0xff
};

// Stable, and quick on what is a few sorted runs. `scratch` has room for as many.
void ht_stamps_sort(ht_stamp *stamps, size_t count, ht_stamp *scratch);
// How many of the sorted stamps are at or before `time`.
size_t ht_stamps_until(const ht_stamp *stamps, size_t count, ht_time time);

#endif
