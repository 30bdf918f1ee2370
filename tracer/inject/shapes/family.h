// The shapes of a kernel that are kin (see format/kin.h). They earn counters together, and only one
// of those that take alike times gets them.
#ifndef HT_INJECT_SHAPES_FAMILY_H
#define HT_INJECT_SHAPES_FAMILY_H

#include "inject/shapes/shape.h"

enum {
    HT_MOST_COUNTED_KIN = 8,
};

// Never freed. The context's lock guards what is not atomic.
typedef struct ht_family {
    struct ht_family *next; // of its kernel
    const ht_shape *eldest;
    struct ht_family_progress {
        uint64_t launches;
        uint64_t last_work; // its last launch's number among the calls that add work
        _Atomic uint64_t gpu_ns, timed_launches;
        ht_known_shape *counted[HT_MOST_COUNTED_KIN];
        uint32_t counted_count;
    } progress; // starts again with each block
} ht_family;

// For a new shape, once it has its geometry. False without memory.
bool ht_family_join(ht_known_shape *shape);

bool ht_shapes_share_counters(const ht_known_shape *a, const ht_known_shape *b);
// Whether the counters of another may stand for this shape's, or no more are to be taken.
bool ht_family_has_counted(const ht_known_shape *shape);
void ht_family_counted(ht_known_shape *shape);

#endif
