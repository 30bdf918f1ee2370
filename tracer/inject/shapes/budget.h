// Which shapes are traced by default. A program may have any number, and each costs a few launches.
#ifndef HT_INJECT_SHAPES_BUDGET_H
#define HT_INJECT_SHAPES_BUDGET_H

#include "inject/shapes/shape.h"

// With the context's lock. Returns NULL if the shape is to be traced, or why not yet.
const char *ht_budget_admit(ht_known_shape *shape);
// Two shapes have turned out to be one.
void ht_budget_merge(const ht_known_shape *shape, ht_known_shape *into);
// Whether the program is more than a benchmark of a kernel or two.
bool ht_budget_has_many_shapes(void);
void ht_budget_renew(void);

#endif
