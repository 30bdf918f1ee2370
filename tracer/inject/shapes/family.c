#include "inject/shapes/family.h"

#include <stdlib.h>

#include "format/kin.h"
#include "inject/shapes/shape_set.h"

bool ht_family_join(ht_known_shape *shape) {
    ht_family **link = &shape->set->families;
    while (*link && !ht_shapes_are_kin((*link)->eldest, &shape->record))
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link)))
        (*link)->eldest = &shape->record;
    shape->family = *link;
    return *link;
}

// 0 until the timeline has one of its launches.
static double mean_ns(const ht_known_shape *shape) {
    return (double)shape->progress.gpu_ns / (double)HT_MAX(shape->progress.timed_launches, 1);
}

bool ht_shapes_share_counters(const ht_known_shape *a, const ht_known_shape *b) {
    return a->family == b->family &&
           (!mean_ns(a) || !mean_ns(b) || ht_times_are_alike(mean_ns(a), mean_ns(b)));
}

bool ht_family_has_counted(const ht_known_shape *shape) {
    const struct ht_family_progress *progress = &shape->family->progress;
    for (uint32_t i = 0; i < progress->counted_count; i++)
        if (ht_shapes_share_counters(shape, ht_shape_resolve(progress->counted[i])))
            return true;
    return progress->counted_count == HT_MOST_COUNTED_KIN;
}

void ht_family_counted(ht_known_shape *shape) {
    struct ht_family_progress *progress = &shape->family->progress;
    if (progress->counted_count < HT_MOST_COUNTED_KIN)
        progress->counted[progress->counted_count++] = shape;
}
