// What happens around the program's calls that add work to a context, or wait for it.
#ifndef HT_INJECT_LAUNCH_LAUNCH_H
#define HT_INJECT_LAUNCH_LAUNCH_H

#include "inject/kernels/target.h"
#include "inject/launch/swap.h"

void ht_launch_enter(const CUpti_CallbackData *data, ht_launch_call call, bool per_thread);
void ht_launch_exit(const CUpti_CallbackData *data, ht_launch_call call);

// Around any other call that adds work which may wait for something.
void ht_work_enter(const CUpti_CallbackData *data);
// With the context's lock: the same for a caller that has more to do.
void ht_work_begin(ht_context *context, CUstream stream);
void ht_work_end(void);

void ht_synchronised(const CUpti_CallbackData *data);

// The rest are called with the context's lock.

// Counts a launch of the target. False if it can never be traced, or not now; the shape says why.
bool ht_launch_admit(ht_target *target, ht_known_shape *shape);
// Whether the budget has room for the shape. If not, the shape and the target say why.
bool ht_launch_is_in_budget(ht_target *target, ht_known_shape *shape);
// Whether the twin of a chosen launch is loaded. If not, the target says so.
bool ht_launch_is_ready(ht_target *target);
// The target of its outline, if one is added by default and has been loaded.
ht_target *ht_launch_outline(ht_target *target);
// A chosen launch runs untraced, for the reason that the target gives. It is `counted` as dropped
// unless it only stood in for an earlier one.
void ht_launch_drop(const ht_target *target, ht_known_shape *shape, bool counted);

#endif
