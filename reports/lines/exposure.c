#include "lines/exposure.h"

#include <math.h>

enum {
    LENGTHS_PER_OCTAVE = 3, // runs that take different paths must fall apart
    MOST_RESIDENT = 32,
    FURTHEST_BACK = 256, // ops, in one turn of a producer's loop
};

static const double HARDLY = 0.2;

typedef struct reader {
    ht_exposure *exposure;
    const ht_scene *scene;
    const ht_scene_sm *sm;
    const ht_scene_cta *resident[MOST_RESIDENT];
    uint32_t resident_count, entered;
} reader;

bool ht_cause_has_lines(ht_cause cause) {
    return cause == HT_CAUSE_EXPOSED_COMPUTE || cause == HT_CAUSE_EXPOSED_EPILOGUE ||
           cause == HT_CAUSE_PROLOGUE || cause == HT_CAUSE_SLOW_PRODUCER ||
           cause == HT_CAUSE_REGISTER_SPILLS;
}

static ht_stretch *stretch_like(ht_exposure *exposure, const ht_stretch *wanted) {
    const ht_map_value *found = ht_map_get(&exposure->by_key, wanted->key);
    if (found)
        return &exposure->stretches[found->number];
    if (!ht_map_put(&exposure->by_key, wanted->key, (ht_map_value){exposure->count}))
        ht_must(NULL);
    ht_stretch *added = HT_PUSH(&exposure->arena, exposure->stretches, exposure->count);
    *added = (ht_stretch){wanted->key, wanted->cause, wanted->from, wanted->to,
                          .is_span = wanted->is_span};
    return added;
}

ht_stretch *ht_exposure_stretch(ht_exposure *exposure, ht_cause cause, uint32_t from, uint32_t to,
                                ht_time length) {
    uint64_t class = length ? 1 + (uint64_t)(LENGTHS_PER_OCTAVE * log2((double)length)) : 0;
    uint64_t key = (cause + 1ULL) << 56 | class << 40 | (uint64_t)(from + 1) << 20 | (to + 1);
    return stretch_like(exposure, &(ht_stretch){key, cause, from, to, .is_span = !length});
}

static uint64_t in_parts(double cycles) {
    return (uint64_t)llround(cycles * HT_PARTS_OF_A_CYCLE);
}

// The first op to end after `time`, or the actor's last.
static const ht_op *op_after(const ht_scene *scene, const ht_actor *actor, ht_time time) {
    const ht_op *ops = ht_actor_ops(scene, actor);
    uint32_t low = 0;
    for (uint32_t high = actor->op_count - 1; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (ops[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return &ops[low];
}

static void update_residents(reader *read, ht_time time) {
    const ht_scene_cta *ctas = read->scene->ctas;
    for (uint32_t i = 0; i < read->resident_count; i++)
        if (read->resident[i]->end < time)
            read->resident[i--] = read->resident[--read->resident_count];
    for (; read->entered < read->sm->cta_count; read->entered++) {
        const ht_scene_cta *cta = &ctas[read->sm->ctas[read->entered]];
        if (cta->begin > time)
            break;
        if (cta->end >= time && read->resident_count < MOST_RESIDENT)
            read->resident[read->resident_count++] = cta;
    }
}

// A warpgroup has a warp on each scheduler, so it shares them with the others that are between
// sites. A producer runs other code than they do, and gets its turns.
static uint32_t crowd_at(const reader *read, const ht_actor *own, ht_time time) {
    const ht_scene *scene = read->scene;
    uint32_t crowd = 1;
    for (uint32_t i = 0; own->consumer && i < read->resident_count; i++) {
        const ht_actor *first = &scene->actors[read->resident[i]->first_actor];
        for (const ht_actor *other = first; other < first + read->resident[i]->actor_count; other++)
            crowd += other != own && other->consumer && other->begin <= time &&
                     op_after(scene, other, time)->begin > time;
    }
    return crowd;
}

typedef struct window {
    ht_cause cause;
    const ht_actor *actor;
    ht_time begin, end;
    double weight; // of each of its cycles
} window;

static ht_time overlap(const window *idle, ht_time begin, ht_time end) {
    return HT_MAX(HT_MIN(end, idle->end) - HT_MAX(begin, idle->begin), (ht_time)0);
}

static ht_time tensor_time(const ht_scene_sm *sm, ht_time begin, ht_time end) {
    size_t at = 0;
    for (size_t high = sm->burst_count; at < high;) {
        size_t middle = at + (high - at) / 2;
        if (sm->bursts[middle].end <= begin)
            at = middle + 1;
        else
            high = middle;
    }
    ht_time busy = 0;
    for (; at < sm->burst_count && sm->bursts[at].begin < end; at++)
        busy += HT_MIN(sm->bursts[at].end, end) - HT_MAX(sm->bursts[at].begin, begin);
    return busy;
}

// Warps that run side by side are blamed in turn. Where hardly any of a run was hidden behind math,
// all of it has made its warp late, and not just the part that is blamed.
static window exposed_part(const reader *read, const window *idle, ht_time begin, ht_time end) {
    double length = (double)(end - begin);
    if ((double)tensor_time(read->sm, begin, end) > HARDLY * length)
        return *idle;
    return (window){idle->cause, idle->actor, begin, end,
                    idle->weight * (double)overlap(idle, begin, end) / length};
}

static void add_lead_in(const reader *read, const window *idle, const ht_op *op) {
    const ht_scene *scene = read->scene;
    ht_time begin = ht_lead_in_begin(scene, idle->actor, op), length = op->begin - begin;
    if (!overlap(idle, begin, op->begin) || op->lead_in == HT_STATE_MISSING)
        return;
    uint32_t from = op == ht_actor_ops(scene, idle->actor) ? HT_NONE : op[-1].site;
    ht_stretch *stretch =
        ht_exposure_stretch(read->exposure, idle->cause, from, ht_op_site(op), length);
    stretch->runs++;
    stretch->cycles += length;
    for (int i = 0; i < HT_CROWD_SAMPLES; i++)
        stretch->crowd +=
            crowd_at(read, idle->actor, begin + length * (2 * i + 1) / HT_CROWD_SAMPLES / 2);
    double part = (double)length / HT_STRETCH_PARTS;
    window own = exposed_part(read, idle, begin, op->begin);
    double first = (double)(own.begin - begin), last = (double)(own.end - begin);
    for (int i = 0; i < HT_STRETCH_PARTS; i++) {
        double cycles = HT_MIN(last, (i + 1) * part) - HT_MAX(first, i * part);
        uint64_t exposed = cycles > 0 ? (uint64_t)(cycles * own.weight * HT_PARTS_OF_A_CYCLE) : 0;
        stretch->exposed_in[i] += exposed;
        stretch->exposed += exposed;
    }
}

// A producer that waits for a free stage is not late.
static ht_time idle_in_span(const window *idle, const ht_op *op) {
    bool counts = idle->cause != HT_CAUSE_SLOW_PRODUCER || op->state != HT_STATE_EMPTY_WAIT;
    return counts ? overlap(idle, op->begin, op->end) : 0;
}

static void add_window(const reader *read, const window *idle) {
    const ht_op *end = ht_actor_ops(read->scene, idle->actor) + idle->actor->op_count;
    for (const ht_op *op = op_after(read->scene, idle->actor, idle->begin);
         op < end && ht_lead_in_begin(read->scene, idle->actor, op) < idle->end; op++) {
        add_lead_in(read, idle, op);
        if (idle_in_span(idle, op))
            ht_exposure_stretch(read->exposure, idle->cause, HT_NONE, op->site, 0)->exposed +=
                in_parts((double)idle_in_span(idle, op) * idle->weight);
    }
}

// The tensor cores idle later than the producer is slow. The cycles go to its turn for that fill,
// or to a run that is most of the turn and could save them all.
static window turn_of_producer(const ht_scene *scene, const ht_blame *blame) {
    const ht_scene_fill *fill = &scene->fills[blame->fill];
    const ht_stamp *load =
        &scene->signals[fill->last_local != HT_NONE ? fill->last_local : fill->last];
    const ht_actor *loader = &scene->actors[load->actor];
    const ht_op *last = &scene->ops[load->op], *op = last, *first = ht_actor_ops(scene, loader);
    while (op > first && last - op < FURTHEST_BACK &&
           (op[-1].site != last->site || op[-1].fill == last->fill))
        op--;
    window turn = {blame->use, loader, ht_lead_in_begin(scene, loader, op), last->begin, 0};
    window longest = {0};
    ht_time busy = 0, late = blame->end - blame->begin;
    for (; op <= last; op++) {
        ht_time begin = ht_lead_in_begin(scene, loader, op);
        busy += op->begin - begin + idle_in_span(&turn, op);
        if (op->begin - begin > longest.end - longest.begin)
            longest = (window){blame->use, loader, begin, op->begin, 0};
    }
    if (longest.end - longest.begin >= HT_MAX(late, busy / 2)) {
        turn = longest;
        busy = longest.end - longest.begin;
    }
    turn.weight = busy ? (double)late / (double)busy : 0;
    return turn;
}

void ht_exposure_add(ht_exposure *exposure, const ht_scene *scene, const ht_scene_sm *sm,
                     const ht_blame *blames, size_t count) {
    // An outline's spans do not begin and end at their sites.
    if (!scene->kernel->block_count ||
        scene->model->layout.launch->launch.detail == HT_DETAIL_OUTLINE)
        return;
    reader read = {.exposure = exposure, .scene = scene, .sm = sm};
    for (const ht_blame *blame = blames; blame < blames + count; blame++) {
        if (!ht_cause_has_lines(blame->use) || blame->place == HT_PLACE_OUTSIDE)
            continue;
        exposure->totals[blame->use] += in_parts((double)(blame->end - blame->begin));
        if (blame->actor == HT_NONE)
            continue;
        update_residents(&read, blame->begin);
        window idle = {blame->use, &scene->actors[blame->actor], blame->begin, blame->end, 1};
        if (blame->use == HT_CAUSE_SLOW_PRODUCER && blame->fill != HT_NONE)
            idle = turn_of_producer(scene, blame);
        add_window(&read, &idle);
    }
}

void ht_stretch_add(ht_stretch *stretch, const ht_stretch *more) {
    stretch->runs += more->runs;
    stretch->cycles += more->cycles;
    stretch->crowd += more->crowd;
    stretch->exposed += more->exposed;
    for (int part = 0; part < HT_STRETCH_PARTS; part++)
        stretch->exposed_in[part] += more->exposed_in[part];
}

void ht_exposure_merge(ht_exposure *into, const ht_exposure *from) {
    for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
        into->totals[cause] += from->totals[cause];
    for (uint32_t i = 0; i < from->count; i++)
        ht_stretch_add(stretch_like(into, &from->stretches[i]), &from->stretches[i]);
}

void ht_exposure_free(ht_exposure *exposure) {
    ht_map_clear(&exposure->by_key);
    ht_arena_free(&exposure->arena);
    *exposure = (ht_exposure){0};
}
