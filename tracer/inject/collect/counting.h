// The one range of counters that may be open: from just before a launch until its context is idle.
//
// The launch call returns at once, and the worker closes the range. Counters take in all of the
// context's work, so until then the worker copies nothing, and the program's next call waits a
// moment. If the kernel outlasts that, the call goes ahead and the counts are thrown away.
//
// A model's step has dozens of kernels to count, so the counters are held from one to the next,
// until the program synchronises.
#ifndef HT_INJECT_COLLECT_COUNTING_H
#define HT_INJECT_COLLECT_COUNTING_H

#include "inject/host/stalls.h"
#include "inject/shapes/shape_set.h"

// For counters that the user did not ask for.
extern ht_allowance ht_counting_waits;

// The context whose range is open, or NULL.
ht_context *ht_counting_context(void);
// Whether a range is open, or another context holds the counters.
bool ht_counting_is_taken(const ht_context *asking);
// False once the counters have failed.
bool ht_counting_is_available(void);
// For a new block, which may ask for other metrics.
void ht_counting_renew(void);

// How long counters may hold up a call of the program's, for which a kernel may be waiting.
uint64_t ht_counting_patience_ns(void);

// Says why a launch of the shape has no counters. The text must last.
void ht_counting_explain(ht_known_shape *shape, bool is_traced, const char *why);

// These are called with the context's lock.

// The context must be quiet, with no flights, and stay locked until ht_counting_launched.
bool ht_counting_open(ht_known_shape *shape, bool is_traced);
void ht_counting_launched(uint64_t key, bool succeeded);
// Closes the range in this call, whose extra activity must be hidden, and so keeps the lock. False
// if the kernel outlasts the patience, which spoils the counts.
bool ht_counting_close(ht_context *context);
// Before the program adds work. May give up the lock for a while.
void ht_counting_make_way(ht_context *context);
// It is adding work, or has to.
void ht_counting_spoil(ht_context *context);
// It has waited for the GPU. May give up the lock for a while.
void ht_counting_synchronised(ht_context *context);

// For the worker. Closes the range if it can. Returns the context that it must not copy from yet,
// or NULL, as it always does with `giving_up`.
ht_context *ht_counting_tend(bool giving_up);

#endif
