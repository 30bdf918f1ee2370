#include "inject/shapes/budget.h"

#include "inject/shapes/shape_set.h"

enum {
    FEW_SHAPES = 4,
    FIRST_OF_A_KERNEL = 16, // are traced from their first launch
    REPEATS = 8,            // of a later one
    MOST_SHAPES = 256,
};

static const double SHARE_THAT_MATTERS = 0.01;

static atomic_uint admitted;

static const char *objection(const ht_known_shape *shape) {
    if (shape->flags & HT_SHAPE_MIXED)
        return "its kernel has too many shapes that do not repeat; choose launches with -s and -c";
    if (ht_share_of_gpu_time(shape->progress.gpu_ns) >= SHARE_THAT_MATTERS)
        return NULL;
    if (admitted >= MOST_SHAPES)
        return "256 other shapes were traced, and it had under 1% of the GPU's time; name its "
               "kernel with -k";
    if (shape->set->admitted_shapes >= FIRST_OF_A_KERNEL && shape->progress.launches < REPEATS)
        return "16 other shapes of its kernel were traced, and it ran fewer than 8 times; choose "
               "launches with -s and -c";
    return NULL;
}

const char *ht_budget_admit(ht_known_shape *shape) {
    if (shape->progress.is_admitted)
        return NULL;
    const char *why_not = objection(shape);
    shape->progress.is_admitted = !why_not;
    shape->set->admitted_shapes += !why_not;
    admitted += !why_not;
    return why_not;
}

void ht_budget_merge(const ht_known_shape *shape, ht_known_shape *into) {
    bool were_both = shape->progress.is_admitted && into->progress.is_admitted;
    into->progress.is_admitted |= shape->progress.is_admitted;
    into->set->admitted_shapes -= were_both;
    admitted -= were_both;
}

bool ht_budget_has_many_shapes(void) {
    return admitted > FEW_SHAPES;
}

void ht_budget_renew(void) {
    admitted = 0;
}
