// A kernel's third twin, with marks in a stretch that its code does not explain. Nothing ever waits
// for it: it is patched in the background, and loaded when the program has itself waited for the
// GPU.
#ifndef HT_INJECT_KERNELS_MARKED_TWIN_H
#define HT_INJECT_KERNELS_MARKED_TWIN_H

#include "inject/kernels/target.h"
#include "twin/marks.h"

// For the worker, during a flight of the target. A kernel keeps the first marks that it was given.
void ht_marked_twin_order(ht_target *target, const ht_marks *marks);

// These two are called with the context's lock.
void ht_marked_twins_synchronised(ht_context *context);
// Its target, if the shape's next launch should run it; or NULL.
ht_target *ht_marked_twin_due(ht_target *target, const ht_known_shape *shape);

#endif
