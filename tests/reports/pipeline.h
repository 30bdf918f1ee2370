// Runs one cluster of the simulator's kernel.
#ifndef HT_TESTS_PIPELINE_H
#define HT_TESTS_PIPELINE_H

#include "reports/simulator.h"

// Site i is on line SIM_FIRST_LINE + i.
enum {
    SIM_GRID_WAIT,
    SIM_EMPTY_WAIT,
    SIM_LOAD,
    SIM_TURN_WAIT,
    SIM_FULL_WAIT,
    SIM_BATCH,
    SIM_LOOP_DRAIN,
    SIM_RELEASE,
    SIM_TURN_ARRIVE,
    SIM_TILE_DRAIN,
    SIM_SPIN,
    SIM_REGION_BEGIN,
    SIM_STORE,
    SIM_REGION_END,
    SIM_STRAY_WAIT,
    SIM_SITE_COUNT,
    SIM_FIRST_LINE = 10,
    SIM_WGMMAS_PER_BATCH = 4,
    SIM_MOST_CONSUMERS = 3,
    SIM_LARGEST_CLUSTER = 4,
    SIM_MOST_STAGES = 16,
};

typedef struct sim_actor {
    ht_event *events; // times are on the launch's own axis
    size_t event_count;
    uint64_t exit;
} sim_actor;

// The producer, then the consumers.
typedef sim_actor sim_cta[1 + SIM_MOST_CONSUMERS];

void sim_run_cluster(const sim_kernel *kernel, uint64_t entry, uint64_t *random, ht_arena *arena,
                     sim_cta *ctas);

#endif
