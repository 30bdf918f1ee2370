// One kernel's shapes in one context, whether or not it can be patched.
#ifndef HT_INJECT_SHAPES_SHAPE_SET_H
#define HT_INJECT_SHAPES_SHAPE_SET_H

#include "inject/shapes/shape.h"

enum {
    HT_RECENT_PROBLEMS = 32,
};

// Never freed. The context's lock guards it.
typedef struct ht_shape_set {
    ht_context *context;
    const char *name;
    uint64_t code;
    bool has_pipeline;
    ht_signature signature;
    const ht_parameter_reads *reads;
    uint32_t cluster[3]; // that its code requires, or 1
    ht_problem_form form;
    struct ht_family *families;
    uint32_t admitted_shapes, counter_failures;
    bool is_uncountable;
    const char *_Atomic not_counted; // the last failure
    struct {
        const void *options; // under which `matches` was worked out
        bool matches;
    } filter;

    // Private to shape_set.c.
    bool has_form, drifts;
    ht_map by_key;
    ht_known_shape *most_recent, *mixed;
    uint32_t count;
    struct {
        uint64_t key;
        uint32_t repeats;
    } recent[HT_RECENT_PROBLEMS]; // of launches that were lumped in with others
} ht_shape_set;

// Both are called with the context's lock, and return NULL without memory.

// `code` is equal for equal code under one name.
ht_shape_set *ht_shape_set_get(ht_context *context, CUfunction function, const char *name,
                               uint64_t code, const ht_parameter_reads *reads);
// The request must be whole. Its stream is NULL for a graph's node.
ht_known_shape *ht_shape_set_find(ht_shape_set *set, const ht_request *request);

#endif
