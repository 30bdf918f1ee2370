// A traced launch, from the choice to trace it until its records are in the trace.
#ifndef HT_INJECT_COLLECT_FLIGHT_H
#define HT_INJECT_COLLECT_FLIGHT_H

#include "inject/device/arguments.h"
#include "inject/kernels/target.h"

// The watchdog's. Times are from ht_steady_ns.
typedef struct ht_watch {
    uint64_t next_look, started, changed;
    uint64_t stillness, longest_pause;
    uint64_t fingerprint;
    struct ht_snapshot *kept; // of the launch as it stands still, in case it traps; or NULL
    bool saved;               // it is in the trace already, as stuck
} ht_watch;

typedef struct ht_flight {
    struct ht_flight *next;
    ht_target *target;
    ht_launch launch;
    ht_arguments described;
    ht_known_shape *shape;
    ht_arena origin; // holds the launch's
    uint64_t work_number;
    CUstream stream;
    uint32_t warp_count;
    ht_piece piece;
    ht_probe_args args;
    ht_watch watch;
    bool ended;        // CUPTI has reported its end
    void *arguments[]; // for the twin; good only during the call that launches it
} ht_flight;

// With the context's lock, for a target that is ready. Claims a piece of at most `limit` bytes and
// readies the twin. On NULL the target says why not.
ht_flight *ht_flight_open(ht_target *target, const ht_request *request, ht_known_shape *shape,
                          uint64_t limit);

// Reads its arguments and takes its origin, unless that has been done. This is slow, and a kernel
// that starts after a longer pause runs at a lower clock. So where it can, it follows the launch.
void ht_flight_describe(ht_flight *flight, const ht_request *request);

// With the context's lock, once the program has waited for the GPU. A shape's first launch takes
// much of the buffer, so this waits briefly for such launches to be read.
void ht_flights_synchronised(ht_context *context);

// Before a chosen launch. The first one's records say how much room the later ones need and which
// warps they can mute. So in a small program the second waits briefly for them, while it is still
// warming up. In a large one it goes without; this returns false if a later one is to be put off.
bool ht_flight_await_first(ht_known_shape *shape, const ht_schedule *schedule);

static inline ht_shape_lessons *ht_flight_lessons(const ht_flight *flight) {
    return flight->launch.flags & HT_LAUNCH_MARKED ? &flight->shape->marked_lessons
                                                   : &flight->shape->lessons[flight->launch.detail];
}

// Gives the piece back, which must be zero.
void ht_flight_close(ht_flight *flight);
// For a piece that something may still write to: it stays claimed for good.
void ht_flight_abandon(ht_flight *flight);

#endif
