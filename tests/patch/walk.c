#include "patch/walk.h"

#include "base/hash.h"
#include "cubin/opcodes.h"
#include "twin/decode.h"

enum {
    MOST_STEPS = 20000,
    RING_WORDS = 1 << 16,
    BARRIER = 0x400,
};

typedef struct walk {
    const ht_patch_job *job;
    const ht_twin *twin;
    uint64_t dice, clock;
    bool is_true[HT_REGISTER_COUNT];
    uint32_t *first_probe; // by instruction
    uint32_t *ring, written, counter;
    ht_indexes loads;       // their sites, in order
    uint64_t tensor_cycles; // of all the batches
} walk;

static uint64_t roll(walk *warp) {
    return warp->dice = ht_hash(&warp->dice, sizeof warp->dice);
}

static bool holds(const walk *warp, ht_predicate guard) {
    return guard.id == HT_NO_REGISTER || warp->is_true[guard.id] != guard.negated;
}

static uint32_t record_of(walk *warp, const ht_probe *probe) {
    uint32_t clock = (uint32_t)warp->clock, count = warp->counter;
    switch (probe->type.form) {
    case HT_FORM_STAMP: return clock << (warp->twin->probes->id_bits + 1) | probe->id << 1 | 1;
    case HT_FORM_LONG_STAMP: return clock << HT_LONG_STAMP_SHIFT | HT_LONG_STAMP_TAG;
    case HT_FORM_OPERAND: return BARRIER + ht_operand_tag(probe->id);
    default: warp->counter = 0; return count << HT_VALUE_SHIFT | HT_VALUE_TAG;
    }
}

static void run_probes(walk *warp, uint32_t from, uint32_t at, ht_side side) {
    const ht_probes *probes = &warp->job->probes;
    for (const ht_probe *probe = probes->items + warp->first_probe[at];
         probe < probes->items + warp->first_probe[at + 1]; probe++) {
        if (probe->point.side != side || !holds(warp, probe->guard) ||
            (side == HT_ON_EDGE && !ht_indexes_have(&probe->point.from, from)))
            continue;
        warp->counter += probe->amount;
        if (probe->duty != HT_RECORDS || probe->type.form == HT_FORM_IMPLIED ||
            probe->type.role == HT_RECORD_BLOCKED)
            continue;
        warp->written -= probe->rewinds;
        warp->ring[warp->written++ % RING_WORDS] = record_of(warp, probe);
    }
}

static void execute(walk *warp, uint32_t at, ht_arena *arena) {
    const ht_places *places = &warp->job->places;
    for (uint32_t site = 0; site < places->count; site++) {
        const ht_place *place = &places->items[site];
        if (place->last != at || !holds(warp, place->guard))
            continue;
        warp->tensor_cycles += place->site.tensor_cycles;
        if (place->site.kind == HT_SITE_TMA_LOAD)
            *HT_PUSH(arena, warp->loads.items, warp->loads.count) = site;
    }
    HT_EACH_REGISTER (id, &warp->job->program.code[at].writes)
        warp->is_true[id] = id >= HT_P && roll(warp) & 1;
    warp->clock += ht_sass_stall(warp->job->program.code[at].word);
}

// One lane is active, so no copy turns over the lanes. HT_NOWHERE where the path ends.
static uint32_t choose_next(walk *warp, uint32_t at) {
    const ht_program *program = &warp->job->program;
    const ht_indexes *next = &program->nodes[at].successors;
    if (ht_is(&program->code[at], HT_LOOPS_ON_LANES) && program->nodes[at].target <= at)
        return at + 1;
    return next->count ? next->items[roll(warp) % next->count] : HT_NOWHERE;
}

static const char *compare(const walk *warp, const ht_event *events, uint32_t count) {
    uint64_t now = 0, counted = 0;
    uint32_t loads = 0;
    for (const ht_event *event = events; event < events + count; event++) {
        if (event->begin < now || event->end < event->begin || event->end > warp->clock)
            return "events are out of order";
        now = event->end;
        const ht_site *site = &warp->twin->kernel.sites[event->site];
        if (!(site->flags & HT_SITE_PROBED))
            return "a site that is not probed has an event";
        counted += event->flags & HT_EVENT_MATH_SPAN ? event->value : site->tensor_cycles;
        if (site->kind == HT_SITE_TMA_LOAD &&
            (loads == warp->loads.count || warp->loads.items[loads++] != event->site))
            return "a load was decoded that did not run";
    }
    if (warp->twin->detail != HT_DETAIL_OUTLINE && loads != warp->loads.count)
        return "a load is missing";
    return counted == warp->tensor_cycles ? NULL : "the tensor cycles differ";
}

const char *walk_and_decode(const ht_patch_job *job, const ht_twin *twin, uint64_t seed,
                            ht_arena *arena) {
    walk warp = {job, twin, seed, .first_probe = HT_NEW(arena, uint32_t, job->program.count + 1),
                 .ring = HT_NEW(arena, uint32_t, RING_WORDS)};
    for (uint32_t at = 0, i = 0; at <= job->program.count; warp.first_probe[at++] = i)
        while (i < job->probes.count && job->probes.items[i].point.at < at)
            i++;
    uint32_t at = 0;
    for (uint32_t from = HT_NOWHERE, steps = 0; at != HT_NOWHERE && steps < MOST_STEPS; steps++) {
        run_probes(&warp, from, at, HT_ON_EDGE);
        run_probes(&warp, from, at, HT_BEFORE);
        execute(&warp, at, arena);
        run_probes(&warp, from, at, HT_AFTER);
        from = at;
        at = choose_next(&warp, at);
    }
    if (at != HT_NOWHERE) // it may have stopped in the middle of a run
        return NULL;
    ht_warp_header header = {.exit_clock = warp.clock,
                             .sm_plus_one = 1,
                             .record_bytes = warp.written * sizeof *warp.ring};
    ht_warp decoded = {0};
    ht_buffer events = {0};
    const char *problem =
        ht_decode_warp(twin, &header, warp.ring, RING_WORDS * sizeof *warp.ring, &decoded, &events)
            ? compare(&warp, (const ht_event *)events.data, decoded.event_count)
            : "out of memory";
    ht_buffer_free(&events);
    return problem;
}
