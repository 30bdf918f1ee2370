#include "lines/pace.h"

enum {
    SCOREBOARDS = 6,
    MOST_STEPS = 1 << 16,
    WORD_BYTES = 4,
    HELD_CYCLES = 20,
};

// The executors are units too.
enum {
    UNIT_SHARED = HT_EXECUTOR_COUNT, // with L1
    UNIT_GLOBAL,
    UNIT_COUNT,
};

// In cycles. A cost is for one warp on each of the four schedulers, and for memory it is that of a
// word a thread. A warp issues on until a unit is `queue` cycles behind.
static const struct {
    float cost, latency, queue;
} UNITS[UNIT_COUNT] = {
    [HT_ON_ANY] = {0, 24, 0},      [HT_ON_FLOAT] = {1, 8, 64},    [HT_ON_MULTIPLIER] = {2, 8, 64},
    [HT_ON_LOGIC] = {2, 8, 64},    [HT_ON_SPECIAL] = {8, 16, 64}, [HT_ON_DOUBLE] = {2, 12, 64},
    [HT_ON_TENSOR] = {0, 24, 0},   [HT_ON_FENCE] = {0, 24, 0},    [UNIT_SHARED] = {4, 24, 128},
    [UNIT_GLOBAL] = {8, 300, 256},
};
static const double ISSUE_QUEUE = 16;

static ht_doubt doubt_of(const ht_work *work, ht_executor executor) {
    switch (work->kind) {
    case HT_WORK_SHARED_LOAD:
    case HT_WORK_SHARED_STORE: return HT_DOUBT_SHARED;
    case HT_WORK_GLOBAL_LOAD:
    case HT_WORK_GLOBAL_STORE:
    case HT_WORK_ASYNC_COPY: return HT_DOUBT_GLOBAL;
    case HT_WORK_SPILL: return HT_DOUBT_SPILLS;
    case HT_WORK_CALL: return HT_DOUBT_HELD;
    default: return executor == HT_ON_FENCE ? HT_DOUBT_HELD : HT_DOUBT_NONE;
    }
}

static void add_step(const ht_flow_graph *graph, uint32_t block, ht_listed listed, ht_steps *steps,
                     ht_arena *arena) {
    const ht_work *work = &graph->kernel->blocks[block].work[listed.work];
    ht_doubt doubt = doubt_of(work, listed.executor);
    bool moves = doubt && doubt != HT_DOUBT_HELD;
    unsigned unit = doubt == HT_DOUBT_GLOBAL                    ? UNIT_GLOBAL
                    : moves || listed.executor == HT_ON_SHUFFLE ? UNIT_SHARED
                                                                : listed.executor;
    float words = moves ? (float)work->bytes / (float)HT_MAX(work->count, 1) / WORD_BYTES : 1;
    *HT_PUSH(arena, steps->items, steps->count) = (ht_step){
        .block = block,
        .work = graph->first_work[block] + listed.work,
        .unit = (uint8_t)unit,
        .stall = HT_MAX(listed.stall, 1),
        .sets = listed.sets,
        .holds = listed.holds,
        .awaits = listed.awaits,
        .doubt = doubt,
        .in_loop = graph->turns_unseen[graph->kernel->blocks[block].loop],
        .cost = UNITS[unit].cost * HT_MAX(words, 1),
        .latency = UNITS[unit].latency,
    };
}

// With no listing, the block's work runs one kind after another, and waits for no result.
static void add_unlisted(const ht_flow_graph *graph, uint32_t index, ht_steps *steps,
                         ht_arena *arena) {
    static const ht_executor EXECUTORS[HT_WORK_KIND_COUNT] = {
        [HT_WORK_INTEGER] = HT_ON_LOGIC,
        [HT_WORK_FP32] = HT_ON_FLOAT,
        [HT_WORK_SPECIAL] = HT_ON_SPECIAL,
        [HT_WORK_CONVERSION] = HT_ON_LOGIC,
    };
    const ht_block *block = &graph->kernel->blocks[index];
    for (uint32_t i = 0; i < block->work_count; i++)
        for (uint32_t left = block->work[i].count; left && steps->count < MOST_STEPS; left--)
            add_step(graph, index, (ht_listed){i, .executor = EXECUTORS[block->work[i].kind]},
                     steps, arena);
}

static bool is_copy(const ht_site *site) {
    return site->kind == HT_SITE_TMA_LOAD || site->kind == HT_SITE_TMA_STORE ||
           site->kind == HT_SITE_COPY_COMMIT;
}

static bool may_hold(const ht_site *site) {
    return is_copy(site) ||
           (!(site->flags & HT_SITE_PROBED) &&
            (site->kind == HT_SITE_MBARRIER_WAIT || site->kind == HT_SITE_BARRIER_SYNC ||
             site->kind == HT_SITE_CLUSTER_WAIT || site->kind == HT_SITE_COPY_WAIT ||
             site->kind == HT_SITE_SET_REGISTERS));
}

static unsigned awaited_on(const ht_kernel *kernel, ht_path path) {
    unsigned awaited = 0;
    for (const uint32_t *index = path.blocks; index < path.blocks + path.count; index++)
        for (uint32_t i = 0; i < kernel->blocks[*index].listing_count; i++)
            awaited |= kernel->blocks[*index].listing[i].awaits;
    return awaited;
}

// A load from before a mark may hold the warp after it, for however long it still has to go.
static void add_loads_in_flight(const ht_flow_graph *graph, uint32_t mark, ht_path path,
                                ht_steps *steps, ht_arena *arena) {
    const ht_kernel *kernel = graph->kernel;
    unsigned open = awaited_on(kernel, path);
    for (uint32_t index = graph->block_of[mark] + 1; open && index--;) {
        const ht_block *block = &kernel->blocks[index];
        if (graph->site_of[index] != HT_NONE && !ht_is_mark(kernel, graph->site_of[index]))
            break;
        for (uint32_t i = block->listing_count; i--;) {
            const ht_listed *listed = &block->listing[i];
            ht_work_kind kind = block->work[listed->work].kind;
            if (listed->sets & open && (kind == HT_WORK_GLOBAL_LOAD || kind == HT_WORK_SPILL)) {
                add_step(graph, index, (ht_listed){.work = listed->work}, steps, arena);
                steps->items[steps->count - 1].doubt = HT_DOUBT_HELD;
                steps->items[steps->count - 1].in_loop = false;
                open &= ~listed->sets;
            }
            open &= ~listed->awaits;
        }
    }
}

// A stall count is the wait for the next instruction's operands or unit, so it goes with that one.
static void pass_stalls_on(ht_steps steps) {
    for (uint32_t i = steps.count; i--;)
        steps.items[i].stall = i ? steps.items[i - 1].stall : 1;
}

ht_steps ht_steps_of(const ht_flow_graph *graph, uint32_t from, ht_path path, ht_arena *arena) {
    ht_steps steps = {0};
    const ht_site *site = from == HT_NONE ? NULL : &graph->kernel->sites[from];
    const ht_block *before = site ? &graph->kernel->blocks[graph->block_of[from]] : NULL;
    // A copy has one stamp, and may hold the warp on either side of it.
    if (site && is_copy(site) && before->listing_count) {
        add_step(graph, graph->block_of[from], before->listing[before->listing_count - 1], &steps,
                 arena);
        steps.items->doubt = HT_DOUBT_HELD;
    }
    if (site && site->kind == HT_SITE_MARK)
        add_loads_in_flight(graph, from, path, &steps, arena);
    for (const uint32_t *index = path.blocks; index < path.blocks + path.count; index++) {
        const ht_block *block = &graph->kernel->blocks[*index];
        if (!block->listing_count)
            add_unlisted(graph, *index, &steps, arena);
        for (uint32_t i = 0; i < block->listing_count && steps.count < MOST_STEPS; i++)
            add_step(graph, *index, block->listing[i], &steps, arena);
        uint32_t ending = graph->site_of[*index];
        site = ending == HT_NONE ? NULL : &graph->kernel->sites[ending];
        if (site && block->listing_count && may_hold(site))
            steps.items[steps.count - 1].doubt = HT_DOUBT_HELD;
    }
    for (uint32_t at = steps.count, left = site ? site->mma_count : 0; left && at--;)
        if (steps.items[at].unit == HT_ON_TENSOR) {
            steps.count = at + 1;
            left--;
        }
    pass_stalls_on(steps);
    return steps;
}

typedef struct machine {
    double now, issued; // the second is how far the scheduler's slots are taken
    double busy[UNIT_COUNT];
    double clear[SCOREBOARDS];
    uint32_t setter[SCOREBOARDS];
} machine;

static void await(machine *warp, unsigned scoreboards, ht_step_time *times) {
    for (int i = 0; i < SCOREBOARDS && scoreboards >> i; i++) {
        if (!(scoreboards >> i & 1) || warp->clear[i] <= warp->now)
            continue;
        if (times)
            times[warp->setter[i]].weight += warp->clear[i] - warp->now;
        warp->now = warp->clear[i];
    }
}

static void set(machine *warp, unsigned scoreboards, double until, uint32_t step) {
    for (int i = 0; i < SCOREBOARDS && scoreboards >> i; i++)
        if (scoreboards >> i & 1 && until > warp->clear[i]) {
            warp->clear[i] = until;
            warp->setter[i] = step;
        }
}

// A loop's turns stretch the time of its one pass.
double ht_steps_run(ht_steps steps, ht_pace pace, const bool *left_out, ht_step_time *times) {
    machine warp = {0};
    for (uint32_t i = 0; i < steps.count; i++) {
        const ht_step *step = &steps.items[i];
        if (left_out && (left_out[step->line] || left_out[step->goes_with])) {
            await(&warp, step->awaits, times); // or else another line would have to
            continue;
        }
        double slowness = ht_step_has_doubt(step, pace.doubt) ? pace.slowness : 1;
        double turns = pace.doubt == HT_DOUBT_TURNS ? slowness : 1;
        double cost = step->cost * pace.crowd * slowness, *busy = &warp.busy[step->unit];
        double stall = step->stall * turns;
        stall += step->doubt == HT_DOUBT_HELD ? HELD_CYCLES * slowness : 0;
        double begin = warp.now;
        warp.now += stall;
        await(&warp, step->awaits, times);
        warp.now = HT_MAX(warp.now, warp.issued - ISSUE_QUEUE * turns);
        warp.now = HT_MAX(warp.now, *busy - UNITS[step->unit].queue * turns);
        warp.issued = HT_MAX(warp.issued, warp.now) + pace.crowd * turns;
        *busy = HT_MAX(*busy, warp.now) + cost;
        // Conflicts take the unit's time, and add no latency of their own.
        double latency = step->latency * (pace.doubt == HT_DOUBT_SHARED ? 1 : slowness);
        set(&warp, step->sets, *busy + latency, i);
        set(&warp, step->holds, *busy, i);
        if (times)
            times[i] = (ht_step_time){begin, HT_MAX(HT_MAX(cost, stall), pace.crowd * turns)};
    }
    return warp.now;
}
