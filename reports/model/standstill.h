// A launch whose waits have a timeout ends even if it hangs. Its time is then the timeout's, and
// says nothing of its speed.
#ifndef HT_MODEL_STANDSTILL_H
#define HT_MODEL_STANDSTILL_H

#include "model/scene.h"

// No healthy CTA has all of its warps waiting for each other for this many cycles.
#define HT_LEAST_STANDSTILL 10000000
// One of this many, about 0.1 s, is named as a fault even at the default detail: no other process's
// turn on the GPU lasts as long.
#define HT_LEAST_TIMEOUT 200000000

// A moment at which every warp of one of the SM's CTAs had exited or was in a long wait at a
// barrier, and one of those waits then ended with no signal. 0 if there is none.
ht_time ht_standstill_of(const ht_scene *scene, const ht_scene_sm *sm);

#endif
