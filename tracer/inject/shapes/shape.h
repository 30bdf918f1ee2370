// A kernel at one geometry and problem: the unit that is traced, counted and reported.
#ifndef HT_INJECT_SHAPES_SHAPE_H
#define HT_INJECT_SHAPES_SHAPE_H

#include "inject/device/context.h"
#include "inject/shapes/problem.h"
#include "inject/shapes/schedule.h"

// What one of a shape's twins has taught about its records.
typedef struct ht_shape_lessons {
    _Atomic uint32_t warp_bytes; // the most that one warp wrote; 0 until a launch has been read
    _Atomic uint32_t muted_warps;
} ht_shape_lessons;

// All that starts again with each block.
typedef struct ht_shape_progress {
    _Atomic uint64_t launches, traced, dropped, counted;
    _Atomic uint64_t gpu_ns, timed_launches; // from the timeline, a moment late
    const char *_Atomic not_traced, *_Atomic not_counted;
    ht_schedule schedule, outline_schedule;
    bool is_admitted;         // to the budget
    bool has_awaited;         // the reading of its first traced launch
    bool is_waited_for;       // the program has waited for it before adding other work
    bool ended_timed_stretch; // the same of its last launch, which the program was timing
    bool has_captured_origin;
    atomic_bool wants_marks;
    uint32_t counted_launches, marked_tries;
} ht_shape_progress;

// Never freed. The context's lock guards what is not atomic.
typedef struct ht_known_shape {
    struct ht_known_shape *next;            // of all in the process
    struct ht_known_shape *_Atomic same_as; // see ht_shape_resolve
    struct ht_shape_set *set;
    struct ht_family *family;
    ht_shape record; // the fields that never change
    _Atomic uint32_t flags;
    const ht_launch_origin *_Atomic origin;
    _Atomic uint32_t revision; // rises when the trace is to have a new record of it
    ht_shape_progress progress;
    ht_shape_lessons lessons[HT_DETAIL_COUNT], marked_lessons;
    struct {
        uint32_t revision;
        uint64_t launches;
    } written; // the worker's

    // Private to shape_set.c.
    struct ht_known_shape *less_recent;
    bool is_exact; // it takes in only launches that are the same in every word
    ht_geometry geometry;
    uint32_t words[];
} ht_known_shape;

// Makes the record of a new shape, inside the program's call. `request` must be whole. False
// without memory.
bool ht_shape_describe(ht_known_shape *shape, const ht_request *request, uint64_t key);

// Shapes that were first taken to differ may be found to be one. This gives the one that stayed.
ht_known_shape *ht_shape_resolve(ht_known_shape *shape);
void ht_shape_merge(ht_known_shape *shape, ht_known_shape *into);
void ht_shape_flag(ht_known_shape *shape, uint32_t flag);

// Counts a launch that this thread is making, and now and then takes its origin.
void ht_shape_launched(ht_known_shape *shape);
void ht_shape_captured(ht_known_shape *shape);
// For the worker: the timeline has one of its launches.
void ht_shape_timed(ht_known_shape *shape, uint64_t duration_ns);
// Of all the kernels' time so far, from 0 to 1.
double ht_share_of_gpu_time(uint64_t ns);

size_t ht_shapes_count(void);
// With the context's lock, for a new block.
void ht_shapes_renew(const ht_context *context);
// For the worker. Writes those that have changed; with `final`, also for their counts alone.
void ht_shapes_write(bool final);

#endif
