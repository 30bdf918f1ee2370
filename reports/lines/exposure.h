// What the blamed warps were doing while the tensor cores idled: which stretches of code they were
// in, and in which parts of them. All of it is measured.
#ifndef HT_LINES_EXPOSURE_H
#define HT_LINES_EXPOSURE_H

#include "base/map.h"
#include "diagnose/blame/blame.h"

enum {
    HT_STRETCH_PARTS = 32,
    HT_CROWD_SAMPLES = 3,
    HT_PARTS_OF_A_CYCLE = 64,
};

// The code from one site to the next, for its runs of about one length; or one site's own span.
// The sums are whole numbers, so that they do not depend on which thread read what.
typedef struct ht_stretch {
    uint64_t key;
    ht_cause cause;
    uint32_t from, to; // HT_NONE for the entry; for the exit
    bool is_span;      // of `to`
    uint64_t runs;
    uint64_t cycles;  // that they took
    uint64_t crowd;   // warps seen running on its scheduler, at HT_CROWD_SAMPLES moments of each
    uint64_t exposed; // in parts of a cycle, as are all below
    uint64_t exposed_in[HT_STRETCH_PARTS];
} ht_stretch;

// A zeroed one is empty and ready.
typedef struct ht_exposure {
    ht_stretch *stretches;
    uint32_t count;
    uint64_t totals[HT_CAUSE_COUNT]; // while a CTA was resident, in a stretch or not
    ht_map by_key;
    ht_arena arena;
} ht_exposure;

// Whether a warp's own code can be what a cause's cycles go to.
bool ht_cause_has_lines(ht_cause cause);

void ht_exposure_add(ht_exposure *exposure, const ht_scene *scene, const ht_scene_sm *sm,
                     const ht_blame *blames, size_t count);
// Made on first use. A length of 0 stands for the span of `to`.
ht_stretch *ht_exposure_stretch(ht_exposure *exposure, ht_cause cause, uint32_t from, uint32_t to,
                                ht_time length);
void ht_stretch_add(ht_stretch *stretch, const ht_stretch *more);
void ht_exposure_merge(ht_exposure *into, const ht_exposure *from);
void ht_exposure_free(ht_exposure *exposure);

#endif
