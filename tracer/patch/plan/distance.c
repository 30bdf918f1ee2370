#include "patch/plan/distance.h"

#include "patch/plan/scoreboards.h"

enum {
    SHORT_CYCLES = 160,
    SCOREBOARD_WAIT_CYCLES = 30, // a typical wait for shared memory, a constant or a TMA issue
    MEMORY_ISSUE_CYCLES = 8,
    MAX_STEPS = 4096,
};

// A backward path: the cycles that it must take, and those that it may.
typedef struct path {
    uint32_t from, to;
    uint32_t least, likely;
} path;

typedef struct walk {
    const ht_ruler *ruler;
    ht_distance result;
    path open[MAX_STEPS];
    uint32_t count;
} walk;

static unsigned awaits_global_memory(const ht_instruction *instruction) {
    return ht_is(instruction, HT_GLOBAL_LOAD | HT_LOCAL_ACCESS | HT_GLOBAL_ATOMIC | HT_TEXTURE_LOAD)
               ? ht_sass_scoreboard_bit(instruction->word, HT_WRITE_SCOREBOARD)
               : 0;
}

ht_ruler ht_ruler_make(const ht_program *program, const ht_probes *probes, ht_arena *arena) {
    return (ht_ruler){program, probes,
                      ht_scoreboards_pending(program, awaits_global_memory, arena)};
}

// Returns whether a stamp is sure to be written there, which ends the path.
static bool meet_stamps(walk *search, path here, uint32_t at, ht_side side) {
    const ht_probes *probes = search->ruler->probes;
    bool certain = false, is_delayed = false; // since the last stamp
    for (uint32_t i = 0; i < probes->count; i++) {
        const ht_probe *probe = &probes->items[i];
        if (probe->point.at != at || probe->point.side != side ||
            (side == HT_ON_EDGE && !ht_indexes_have(&probe->point.from, here.from)))
            continue;
        is_delayed |= probe->duty == HT_DELAYS;
        if (!ht_probe_sets_time(probe))
            continue;
        is_delayed &= probe->guard.id != HT_NO_REGISTER;
        search->result.least = HT_MIN(search->result.least, here.least);
        certain |= probe->guard.id == HT_NO_REGISTER;
    }
    search->result.is_short &= !is_delayed;
    return certain;
}

static void open_edges(walk *search, path here, uint32_t to, const ht_indexes *sources) {
    HT_EACH (from, *sources) {
        // A loop over the distinct operands in a warp; it nearly always runs once.
        if (from >= to && ht_is(&search->ruler->program->code[from], HT_LOOPS_ON_LANES))
            continue;
        if (search->count == MAX_STEPS)
            search->result.is_short = false;
        else
            search->open[search->count++] = (path){from, to, here.least, here.likely};
    }
}

static void go_before(walk *search, path here, uint32_t at) {
    if (meet_stamps(search, here, at, HT_BEFORE))
        return;
    if (at == 0) // the entry probe
        search->result.least = HT_MIN(search->result.least, here.least);
    open_edges(search, here, at, &search->ruler->program->nodes[at].predecessors);
}

static void go_after(walk *search, path here, uint32_t at) {
    if (meet_stamps(search, here, at, HT_AFTER))
        return;
    const ht_instruction *instruction = &search->ruler->program->code[at];
    uint64_t waits = ht_sass_get(instruction->word, HT_WAIT_MASK);
    here.likely += (waits ? SCOREBOARD_WAIT_CYCLES : 0) +
                   (ht_is(instruction, HT_READS_LATE) ? MEMORY_ISSUE_CYCLES : 0);
    if (here.likely > SHORT_CYCLES || (waits & search->ruler->slow_scoreboards[at]) ||
        ht_is(instruction, HT_TAKES_LONG))
        search->result.is_short = false;
    else
        go_before(search, here, at);
}

ht_distance ht_distance_from_stamp(const ht_ruler *ruler, const ht_point *point) {
    walk search = {.ruler = ruler, .result = {UINT32_MAX, true}};
    if (point->side == HT_AFTER)
        go_after(&search, (path){0}, point->at);
    else if (point->side == HT_BEFORE)
        go_before(&search, (path){0}, point->at);
    else
        open_edges(&search, (path){0}, point->at, &point->from);
    for (uint32_t i = 0; i < search.count && search.result.is_short; i++) {
        path here = search.open[i];
        if (meet_stamps(&search, here, here.to, HT_ON_EDGE))
            continue;
        unsigned stall = ht_sass_stall(ruler->program->code[here.from].word);
        here.least += stall;
        here.likely += stall;
        go_after(&search, here, here.from);
    }
    if (search.result.least == UINT32_MAX)
        search.result.least = 0;
    return search.result;
}
