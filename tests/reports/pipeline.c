// Each actor gets a list of instructions, and the one that is furthest behind runs next.
#include "reports/pipeline.h"

enum {
    FULL = 0,
    EMPTY = SIM_MOST_STAGES,
    TURN = 2 * SIM_MOST_STAGES,
    BARRIERS = TURN + 3
};
enum {
    STRAY = BARRIERS - 1,
    FIRST_BARRIER_ADDRESS = 0x400,
    PHASES_KEPT = 4
};
enum {
    STEP = 12,
    PASS = 40,
    WAKE = 50,
    DRAIN = 60,
    SETUP = 600
};

typedef struct instruction {
    uint32_t before; // cycles of other work
    uint16_t site, barrier;
    uint32_t argument; // a wait's phases to see complete; a plain wait's length
} instruction;

typedef struct barrier {
    uint32_t arrived, phases;
    uint64_t pending, done[PHASES_KEPT];
} barrier;

typedef struct runner {
    instruction *program;
    size_t length;
    sim_actor *actor;
    uint32_t rank;
    uint64_t now, finished[2]; // its last two batches, the newest first
} runner;

typedef struct cluster {
    const sim_kernel *kernel;
    ht_arena *arena;
    uint64_t *random;
    barrier barriers[SIM_LARGEST_CLUSTER][BARRIERS];
    uint64_t tensor_free[SIM_LARGEST_CLUSTER];
} cluster;

static void emit(cluster *sim, runner *run, uint32_t before, uint16_t site, uint16_t on,
                 uint32_t argument) {
    *HT_PUSH(sim->arena, run->program, run->length) = (instruction){before, site, on, argument};
}

static uint32_t full_barriers(const sim_kernel *kernel) {
    return kernel->stages + kernel->spare_barriers;
}

static void program_producer(cluster *sim, runner *run) {
    const sim_kernel *kernel = sim->kernel;
    if (kernel->launch_wait)
        emit(sim, run, STEP, SIM_GRID_WAIT, 0, kernel->launch_wait);
    for (uint32_t i = 0; i < kernel->tiles * kernel->steps; i++) {
        uint32_t stage = i % kernel->stages;
        emit(sim, run, i ? STEP : SETUP, SIM_EMPTY_WAIT, EMPTY + stage, i / kernel->stages);
        emit(sim, run, 3 * STEP + kernel->producer_delay, SIM_LOAD,
             FULL + i % full_barriers(kernel), 0);
    }
}

static void program_epilogue(cluster *sim, runner *run) {
    const sim_kernel *kernel = sim->kernel;
    if (kernel->spin)
        emit(sim, run, STEP, SIM_SPIN, 0, kernel->spin);
    emit(sim, run, STEP, SIM_REGION_BEGIN, 0, 0);
    if (kernel->tma_store)
        emit(sim, run, kernel->epilogue, SIM_STORE, 0, 0);
    emit(sim, run, kernel->tma_store ? STEP : kernel->epilogue, SIM_REGION_END, 0, 0);
}

static void program_tile(cluster *sim, runner *run, uint32_t tile, uint32_t consumer) {
    const sim_kernel *kernel = sim->kernel;
    uint32_t first = tile * kernel->steps, end = first + kernel->steps;
    uint32_t work = STEP + kernel->compute + (run->rank == 1 ? kernel->peer_delay : 0);
    if (kernel->ping_pong)
        emit(sim, run, STEP, SIM_TURN_WAIT, TURN + consumer, (tile + 1) / 2);
    for (uint32_t i = first; i < end; i++) {
        emit(sim, run, i > first ? work : STEP, SIM_FULL_WAIT, FULL + i % full_barriers(kernel),
             i / full_barriers(kernel) + 1);
        emit(sim, run, STEP, SIM_BATCH, 0, 0);
        emit(sim, run, STEP, SIM_LOOP_DRAIN, 0, kernel->in_flight);
        if (i >= first + kernel->in_flight)
            emit(sim, run, STEP + kernel->release_delay, SIM_RELEASE,
                 EMPTY + (i - kernel->in_flight) % kernel->stages, 0);
        if (kernel->stray_wait && !tile && i == kernel->steps / 2)
            emit(sim, run, STEP, SIM_STRAY_WAIT, STRAY, kernel->stray_wait);
    }
    if (kernel->ping_pong && !kernel->handoff_delay)
        emit(sim, run, STEP, SIM_TURN_ARRIVE, TURN + !consumer, 0);
    if (kernel->in_flight) {
        emit(sim, run, STEP, SIM_TILE_DRAIN, 0, 0);
        emit(sim, run, STEP, SIM_RELEASE, EMPTY + (end - 1) % kernel->stages, 0);
    }
    if (kernel->ping_pong && kernel->handoff_delay)
        emit(sim, run, kernel->handoff_delay, SIM_TURN_ARRIVE, TURN + !consumer, 0);
    program_epilogue(sim, run);
}

static void arrive(barrier *on, uint32_t expected, uint64_t time) {
    on->pending = HT_MAX(on->pending, time);
    if (++on->arrived == expected) {
        on->done[on->phases++ % PHASES_KEPT] = on->pending;
        on->arrived = 0;
    }
}

static bool waits_on_barrier(const instruction *next) {
    return next->site == SIM_EMPTY_WAIT || next->site == SIM_FULL_WAIT ||
           next->site == SIM_TURN_WAIT;
}

// When the next instruction can take effect, or UINT64_MAX if that is not known yet.
static uint64_t due(const cluster *sim, const runner *run) {
    if (run->actor->event_count == run->length)
        return UINT64_MAX;
    const instruction *next = &run->program[run->actor->event_count];
    const barrier *on = &sim->barriers[run->rank][next->barrier];
    if (waits_on_barrier(next) && on->phases < next->argument)
        return UINT64_MAX;
    return run->now + next->before;
}

static uint64_t load_latency(cluster *sim) {
    *sim->random = *sim->random * 6364136223846793005U + 1442695040888963407U;
    return sim->kernel->latency + (*sim->random >> 33) % (sim->kernel->jitter + 1);
}

static uint64_t issue_batch(cluster *sim, runner *run, uint64_t now) {
    uint64_t *free_from = &sim->tensor_free[run->rank];
    *free_from = HT_MAX(*free_from, now) + sim->kernel->batch_cycles;
    run->finished[1] = run->finished[0];
    run->finished[0] = *free_from;
    return HT_MAX(now + STEP, *free_from - sim->kernel->batch_cycles / 2);
}

// Returns when the instruction ends.
static uint64_t execute(cluster *sim, runner *run, const instruction *next, uint64_t now) {
    const sim_kernel *kernel = sim->kernel;
    barrier *own = &sim->barriers[run->rank][next->barrier];
    uint32_t readers = kernel->ping_pong ? 1 : kernel->consumers;
    if (waits_on_barrier(next))
        return HT_MAX(now + PASS,
                      next->argument ? own->done[(next->argument - 1) % PHASES_KEPT] + WAKE : 0);
    switch (next->site) {
    case SIM_LOAD:
        for (uint32_t rank = 0; rank < kernel->cluster; rank++)
            arrive(&sim->barriers[rank][next->barrier], kernel->cluster, now + load_latency(sim));
        return now;
    case SIM_RELEASE:
        for (uint32_t rank = 0; rank < kernel->cluster; rank++)
            arrive(&sim->barriers[rank][next->barrier], kernel->cluster * readers, now);
        return now;
    case SIM_TURN_ARRIVE: arrive(own, 1, now); return now;
    case SIM_BATCH: return issue_batch(sim, run, now);
    case SIM_LOOP_DRAIN:
    case SIM_TILE_DRAIN: return HT_MAX(now + 2 * STEP, run->finished[next->argument > 0] + DRAIN);
    default: return now + next->argument;
    }
}

void sim_run_cluster(const sim_kernel *kernel, uint64_t entry, uint64_t *random, ht_arena *arena,
                     sim_cta *ctas) {
    cluster sim = {.kernel = kernel, .arena = arena, .random = random};
    runner runners[SIM_LARGEST_CLUSTER * (1 + SIM_MOST_CONSUMERS)];
    runner *end = runners;
    for (uint32_t rank = 0; rank < kernel->cluster; rank++) {
        for (uint32_t i = 0; i <= kernel->consumers; i++, end++) {
            *end = (runner){.actor = &ctas[rank][i], .rank = rank, .now = entry + (i ? SETUP : 0)};
            if (!i)
                program_producer(&sim, end);
            for (uint32_t tile = 0; i && tile < kernel->tiles; tile++)
                if (!kernel->ping_pong || tile % 2 == i - 1)
                    program_tile(&sim, end, tile, i - 1);
            *end->actor = (sim_actor){HT_NEW(arena, ht_event, end->length), 0, end->now};
        }
    }
    for (;;) {
        runner *run = NULL;
        uint64_t now = UINT64_MAX;
        for (runner *other = runners; other < end; other++) {
            uint64_t time = due(&sim, other);
            run = time < now ? other : run;
            now = HT_MIN(now, time);
        }
        if (!run)
            return;
        const instruction *next = &run->program[run->actor->event_count];
        run->now = execute(&sim, run, next, now);
        run->actor->events[run->actor->event_count++] =
            (ht_event){.begin = now,
                       .end = run->now,
                       .operand = run->rank << 24 | (FIRST_BARRIER_ADDRESS + 8U * next->barrier),
                       .site = next->site};
        run->actor->exit = run->now + STEP;
    }
}
