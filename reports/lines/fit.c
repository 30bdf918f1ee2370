#include "lines/fit.h"

#include <math.h>

enum {
    PROBE_CYCLES = 40, // that the two sites' probes may add
    COLD_FETCH = 16,   // cycles that an instruction may wait when it first runs
    BISECTIONS = 10,
};

static const double AGREES = 1.3;  // code may take this much longer than its rates say
static const double TOLERATED = 2; // and this much, with nothing in it to doubt
static const double NEARLY = 1.2, CLEARLY_NEARER = 0.1;
static const double USUAL_SLOWNESS = 4;

// The most times longer that each can take. 32 lanes may share a bank, behind another warp's 32.
static const double MOST_SLOWNESS[HT_DOUBT_COUNT] = {
    [HT_DOUBT_TURNS] = 1e6, [HT_DOUBT_SHARED] = 64, [HT_DOUBT_GLOBAL] = 64,
    [HT_DOUBT_SPILLS] = 64, [HT_DOUBT_HELD] = 1e6,
};

static double cycles_of(const ht_fit *fit) {
    return ht_steps_run(fit->steps, fit->pace, NULL, NULL);
}

static uint32_t read_out_on(const ht_kernel *kernel, ht_path path) {
    uint32_t accumulators = 0;
    for (uint32_t i = 0; i < path.count; i++)
        accumulators |= kernel->blocks[path.blocks[i]].reads_out;
    return accumulators;
}

// However long a run took inside a tile, it did not pass an epilogue that would have left a record.
static bool may_have_run(const ht_kernel *kernel, const ht_stretch *stretch, ht_paths paths,
                         uint32_t index) {
    return stretch->cause != HT_CAUSE_EXPOSED_COMPUTE || !kernel->recorded_read_outs ||
           !(read_out_on(kernel, paths.items[index]) & ~read_out_on(kernel, paths.items[0]));
}

static void choose_path(ht_fit *fit, const ht_flow_graph *graph, const ht_stretch *stretch,
                        double took, ht_arena *arena) {
    ht_paths paths = ht_paths_between(graph, stretch->from, stretch->to, arena);
    double nearest = INFINITY;
    for (uint32_t i = 0; i < paths.count; i++) {
        if (!may_have_run(graph->kernel, stretch, paths, i))
            continue;
        ht_steps steps = ht_steps_of(graph, stretch->from, paths.items[i], arena);
        double cycles = ht_steps_run(steps, fit->pace, NULL, NULL) + PROBE_CYCLES;
        double distance = fabs(log(cycles / took)) - (i ? 0 : CLEARLY_NEARER);
        if (distance < nearest) {
            nearest = distance;
            fit->steps = steps;
        }
    }
}

// Sets one of the pace's figures, with which the time grows, to between 1 and `most`.
static void solve(ht_fit *fit, double *figure, double most, double took) {
    double least = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        *figure = sqrt(least * most);
        *(cycles_of(fit) > took ? &most : &least) = *figure;
    }
}

// A few accesses must not take the blame for code that is merely crowded.
static double most_slowness(ht_doubt doubt, bool is_near, bool banks_conflict) {
    bool has_evidence = doubt == HT_DOUBT_TURNS || (doubt == HT_DOUBT_SHARED && banks_conflict);
    return is_near && !has_evidence ? USUAL_SLOWNESS : MOST_SLOWNESS[doubt];
}

// Gives the time that is left over to the first thing that can take so long.
static void settle_doubt(ht_fit *fit, double took, bool banks_conflict) {
    const ht_doubt likeliest[] = {HT_DOUBT_SHARED, // if conflicts were counted
                                  HT_DOUBT_TURNS,  HT_DOUBT_SPILLS, HT_DOUBT_GLOBAL,
                                  HT_DOUBT_SHARED, HT_DOUBT_HELD};
    bool is_near = cycles_of(fit) * TOLERATED >= took;
    for (size_t i = !banks_conflict; i < HT_COUNT(likeliest); i++) {
        double most = most_slowness(likeliest[i], is_near, banks_conflict);
        fit->pace.doubt = likeliest[i];
        fit->pace.slowness = most;
        if (cycles_of(fit) * NEARLY >= took) {
            solve(fit, &fit->pace.slowness, most, took);
            return;
        }
    }
    fit->pace.doubt = HT_DOUBT_NONE;
}

// The rates of arithmetic are surer than those of memory. So where loads and stores are much of the
// code, even a little time that is left over is theirs.
static void settle_on_memory(ht_fit *fit, double took) {
    static const ht_doubt likeliest[] = {HT_DOUBT_SPILLS, HT_DOUBT_GLOBAL};
    double cycles = cycles_of(fit);
    fit->pace.slowness = USUAL_SLOWNESS;
    for (size_t i = 0; i < HT_COUNT(likeliest); i++) {
        fit->pace.doubt = likeliest[i];
        if (cycles_of(fit) >= cycles * TOLERATED) {
            solve(fit, &fit->pace.slowness, USUAL_SLOWNESS, took);
            return;
        }
    }
    fit->pace.doubt = HT_DOUBT_NONE;
}

ht_fit ht_fit_stretch(const ht_flow_graph *graph, const ht_stretch *stretch, bool banks_conflict,
                      ht_arena *arena) {
    double runs = (double)stretch->runs, took = (double)stretch->cycles / runs;
    ht_fit fit = {.pace.crowd = (double)stretch->crowd / HT_CROWD_SAMPLES / runs};
    choose_path(&fit, graph, stretch, took, arena);
    if (!fit.steps.count)
        return fit;
    double cycles = cycles_of(&fit);
    double fetching = stretch->cause == HT_CAUSE_PROLOGUE ? COLD_FETCH * fit.steps.count : 0;
    if (cycles > took) // the scheduler has favoured this warp
        solve(&fit, &fit.pace.crowd, fit.pace.crowd, took);
    else if (cycles * AGREES + fetching + PROBE_CYCLES < took)
        settle_doubt(&fit, took - PROBE_CYCLES, banks_conflict);
    else if (cycles + fetching + PROBE_CYCLES < took)
        settle_on_memory(&fit, took - fetching - PROBE_CYCLES);
    fit.explained = fmin((cycles_of(&fit) * TOLERATED + fetching + PROBE_CYCLES) / took, 1);
    return fit;
}
