#include "format/kin.h"

#include <string.h>

enum {
    NEAR_SHARE = 32,
    // In a smaller grid, one CTA more can be a wave more.
    LARGE_GRID = 1024,
};
static const double ALIKE = 1.1;

bool ht_sizes_are_near(uint32_t a, uint32_t b) {
    return HT_MAX(a, b) - HT_MIN(a, b) <= HT_MIN(a, b) / NEAR_SHARE;
}

bool ht_grids_are_near(const uint32_t a[3], const uint32_t b[3]) {
    bool is_large = (uint64_t)a[0] * a[1] * a[2] >= LARGE_GRID, is_near = true;
    for (int axis = 0; axis < 3; axis++)
        is_near &= is_large ? ht_sizes_are_near(a[axis], b[axis]) : a[axis] == b[axis];
    return is_near;
}

bool ht_shapes_are_kin(const ht_shape *a, const ht_shape *b) {
    return ht_grids_are_near(a->grid, b->grid) && !memcmp(a->block, b->block, sizeof a->block) &&
           a->dynamic_shared_bytes == b->dynamic_shared_bytes &&
           a->available_sms == b->available_sms;
}

bool ht_times_are_alike(double a_ns, double b_ns) {
    return a_ns <= ALIKE * b_ns && b_ns <= ALIKE * a_ns;
}
