#include "format/read/launch_timer.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"

enum {
    // Few enough to share the traced launch's clocks and temperature, enough for a steady median.
    NEIGHBOURS = 9,
    // On each side. More than are kept, since a timeline is stored only roughly in order.
    CANDIDATES = 16,
};

typedef struct run {
    uint64_t start_ns, duration_ns;
} run;

typedef struct timed_launch {
    ht_traced_launch *launch;
    run nearest[NEIGHBOURS];
    uint32_t nearest_count, later_candidates;
    bool is_traced_run; // its time is the twin's, for sure
    size_t sum;
} timed_launch;

typedef struct waiter {
    timed_launch *timed;
    struct waiter *next;
} waiter;

// Of one kernel at one shape.
typedef struct history {
    run latest[CANDIDATES];
    uint64_t count;
    waiter *waiting; // for later candidates
} history;

struct ht_launch_timer {
    ht_part *part;
    timed_launch *launches;
    size_t launch_count;
    ht_map places;      // in `launches`
    history *histories; // by sum
    size_t history_count;
    ht_arena arena;
};

static uint64_t key_of(uint64_t correlation, uint32_t graph_node) {
    return ht_work_key(correlation, graph_node) + 1;
}

ht_launch_timer *ht_launch_timer_start(ht_part *part, ht_traced_launch *launches, size_t count) {
    ht_launch_timer *timer = ht_must(calloc(1, sizeof *timer));
    timer->part = part;
    timer->launches = HT_NEW(&timer->arena, timed_launch, count);
    timer->launch_count = count;
    for (size_t i = 0; i < count; i++) {
        const ht_launch *launch = &launches[i].launch;
        uint64_t key = key_of(launch->correlation, launch->graph_node);
        timer->launches[i].launch = &launches[i];
        if (key)
            ht_map_set(&timer->places, key, i);
    }
    return timer;
}

static uint64_t distance(const timed_launch *timed, run other) {
    uint64_t own = timed->launch->start_ns;
    return own > other.start_ns ? own - other.start_ns : other.start_ns - own;
}

static void offer(timed_launch *timed, run candidate) {
    if (timed->nearest_count < NEIGHBOURS) {
        timed->nearest[timed->nearest_count++] = candidate;
        return;
    }
    run *farthest = timed->nearest;
    for (run *kept = timed->nearest; kept < timed->nearest + NEIGHBOURS; kept++)
        farthest = distance(timed, *kept) > distance(timed, *farthest) ? kept : farthest;
    if (distance(timed, candidate) <= distance(timed, *farthest))
        *farthest = candidate;
}

static void time_traced(ht_launch_timer *timer, timed_launch *timed, const ht_activity *kernel,
                        size_t sum) {
    ht_traced_launch *launch = timed->launch;
    *timed =
        (timed_launch){launch, .is_traced_run = kernel->flags & HT_ACTIVITY_TRACED, .sum = sum};
    launch->start_ns = kernel->start_ns;
    launch->duration_ns = kernel->end_ns - kernel->start_ns;
    if (!launch->launch.shape)
        launch->launch.shape = kernel->size_or_shape;
    const ht_shape *shape = ht_part_shape(timer->part, kernel->size_or_shape);
    if (!timer->part->sums[sum].shape || (shape && shape->flags & HT_SHAPE_MIXED))
        return;
    history *past = &timer->histories[sum];
    for (uint64_t i = 0; i < HT_MIN(past->count, CANDIDATES); i++)
        offer(timed, past->latest[i]);
    waiter *added = HT_NEW(&timer->arena, waiter, 1);
    *added = (waiter){timed, past->waiting};
    past->waiting = added;
}

static void time_untraced(ht_launch_timer *timer, run untraced, size_t sum) {
    history *past = &timer->histories[sum];
    past->latest[past->count++ % CANDIDATES] = untraced;
    for (waiter **link = &past->waiting; *link;) {
        timed_launch *timed = (*link)->timed;
        if (timed->sum != sum || timed->later_candidates++ >= CANDIDATES) {
            *link = (*link)->next;
            continue;
        }
        offer(timed, untraced);
        link = &(*link)->next;
    }
}

void ht_launch_timer_see(ht_launch_timer *timer, const ht_activity *kernel, size_t sum) {
    while (timer->history_count <= sum)
        HT_PUSH(&timer->arena, timer->histories, timer->history_count);
    uint64_t duration_ns = kernel->end_ns - kernel->start_ns;
    if (kernel->flags & HT_ACTIVITY_COUNTED) {
        ht_shape *shape = (ht_shape *)ht_part_shape(timer->part, kernel->size_or_shape);
        if (shape && shape->metric_count &&
            shape->counted == ht_work_key(kernel->correlation, kernel->graph_node))
            shape->counted_ns = duration_ns;
    }
    const ht_map_value *place =
        ht_map_get(&timer->places, key_of(kernel->correlation, kernel->graph_node));
    timed_launch *timed = place ? &timer->launches[place->number] : NULL;
    bool is_traced = kernel->flags & HT_ACTIVITY_TRACED;
    // CUPTI can run a kernel of its own within a traced launch's call.
    if (timed && (!timed->launch->duration_ns || (is_traced && !timed->is_traced_run)))
        time_traced(timer, timed, kernel, sum);
    else if (duration_ns && !is_traced)
        time_untraced(timer, (run){kernel->start_ns, duration_ns}, sum);
}

static int by_duration(const void *left, const void *right) {
    const run *a = left, *b = right;
    return (a->duration_ns > b->duration_ns) - (a->duration_ns < b->duration_ns);
}

// With no record of it, a shape's id may be noise, such as a seed's: it counts if it came again.
// A launch that the timeline lacks is taken to be like the last one of its kernel and grid.
static void identify(const ht_launch_timer *timer, const timed_launch *timed) {
    ht_traced_launch *launch = timed->launch;
    if (launch->shape) {
        launch->identity = launch->shape->identity;
    } else if (launch->start_ns) {
        launch->identity = timer->part->sums[timed->sum].calls > 1 ? launch->launch.shape : 0;
    } else {
        for (const timed_launch *before = timed;
             before > timer->launches && timed - before < CANDIDATES;) {
            const ht_traced_launch *other = (--before)->launch;
            if (other->kernel == launch->kernel && !other->shape && !launch->identity &&
                !memcmp(other->launch.grid, launch->launch.grid, sizeof other->launch.grid))
                launch->identity = other->identity;
        }
    }
}

void ht_launch_timer_finish(ht_launch_timer *timer) {
    for (size_t i = 0; i < timer->launch_count; i++) {
        identify(timer, &timer->launches[i]);
        ht_traced_launch *launch = timer->launches[i].launch;
        run *nearest = timer->launches[i].nearest;
        uint32_t count = launch->untraced_count = timer->launches[i].nearest_count;
        if (!count)
            continue;
        qsort(nearest, count, sizeof *nearest, by_duration);
        uint64_t low = nearest[(count - 1) / 2].duration_ns, high = nearest[count / 2].duration_ns;
        launch->untraced_min_ns = nearest[0].duration_ns;
        launch->untraced_median_ns = low + (high - low) / 2;
        launch->untraced_max_ns = nearest[count - 1].duration_ns;
    }
    ht_map_clear(&timer->places);
    ht_arena_free(&timer->arena);
    free(timer);
}
