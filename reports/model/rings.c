// Forms the stage rings from a survey, with no use of how long anything took.
//
// A full barrier is one that loads complete on. Those that share an instruction are of one ring,
// and so are those that bring the same tensors to the same product, as in an unrolled loop. Its
// stages are the buffers that are in turn: mostly a barrier each, but a stage may have a barrier
// for each slice, and a barrier may serve two buffers.
#include <stdlib.h>

#include "model/survey.h"

enum {
    NEIGHBOUR_BYTES = 16,
};

// The full barriers of one set.
typedef struct family {
    uint64_t source, waiting_groups;
    uint32_t stages;
    bool is_refilled;
    const ht_site *wait, *batch; // or NULL
} family;

typedef struct former {
    ht_survey *seen;
    ht_barrier *barriers;
    ht_arena *arena;
    uint32_t full[HT_MOST_BARRIERS], full_count; // by address
    uint32_t least_stages[HT_MOST_BARRIERS];     // by barrier: its family's
} former;

static void classify_barriers(former *form) {
    ht_survey *seen = form->seen;
    ht_barrier *barriers = form->barriers;
    for (uint32_t i = 1; i < seen->barrier_count; i++) {
        const ht_barrier_use *used = &seen->barriers[i];
        barriers[i].first_slice = i;
        if (used->loads)
            barriers[i].kind = HT_BARRIER_FULL;
        else if (used->other_arrivers && !used->math_arrivals &&
                 used->waits_before_math * 2 > used->waits)
            barriers[i].kind = HT_BARRIER_HAND_FILLED;
        for (uint32_t warp = 0; warp < HT_MOST_WARPS; warp++)
            if (barriers[i].kind == HT_BARRIER_HAND_FILLED && used->other_arrivers >> warp & 1)
                seen->does[warp] |= HT_DOES_FILL;
    }
    uint64_t rhythm = 0;
    for (uint32_t i = 1; i < seen->barrier_count; i++) {
        const ht_vote *empty = &seen->barriers[i].empty;
        if (ht_barrier_is_full(&barriers[i]) && empty->count &&
            !ht_barrier_is_full(&barriers[empty->value])) {
            barriers[i].empty = empty->value;
            barriers[empty->value].kind = HT_BARRIER_EMPTY;
            rhythm = HT_MAX(rhythm, seen->barriers[empty->value].waits);
        }
    }
    // Whatever else a producer waits for the consumers on, about as often, also frees a stage.
    for (uint32_t i = 1; rhythm && i < seen->barrier_count; i++) {
        const ht_barrier_use *used = &seen->barriers[i];
        if (!barriers[i].kind && used->math_arrivals && !used->math_waits &&
            used->waits * 2 > rhythm)
            barriers[i].kind = HT_BARRIER_EMPTY;
    }
    for (uint32_t slot = 0; slot < HT_BARRIER_SLOTS; slot++)
        if (ht_barrier_is_full(&barriers[seen->structure->barrier_at[slot]]))
            form->full[form->full_count++] = seen->structure->barrier_at[slot];
}

// The empty barrier that each of its fills waits for, or 0.
static uint32_t own_empty(const former *form, uint32_t full) {
    const ht_barrier_use *used = &form->seen->barriers[full];
    bool always = used->guarded_fills * 2 > used->fills && ht_vote_is_clear(&used->empty);
    return always && used->fills > form->seen->cta_count ? form->barriers[full].empty : 0;
}

// A loader may wait once more than it fills: at its end, or where it is stuck.
static void pair_up(former *form) {
    const ht_survey *seen = form->seen;
    for (const uint32_t *full = form->full; full < form->full + form->full_count; full++) {
        const ht_barrier_use *used = &seen->barriers[*full];
        uint32_t empty = form->barriers[*full].empty;
        if (empty && used->loads && used->empty.lead == used->empty.count &&
            seen->barriers[empty].loader_waits <= used->guarded_fills + seen->cta_count &&
            !form->barriers[empty].full)
            form->barriers[empty].full = *full;
    }
}

// One empty barrier frees both or, with none, one product always needs both.
static bool is_slice_of(const former *form, uint32_t slice, uint32_t first) {
    const ht_barrier_use *used = &form->seen->barriers[slice];
    if (!used->source || used->source != form->seen->barriers[first].source)
        return false;
    if (form->barriers[slice].empty || form->barriers[first].empty)
        return own_empty(form, slice) && own_empty(form, slice) == own_empty(form, first);
    return ht_vote_is_clear(&used->first_slice) && used->first_slice.value == first;
}

static bool starts_stage(const former *form, uint32_t full) {
    return form->barriers[full].first_slice == full;
}

static void join_slices(former *form) {
    for (const uint32_t *slice = form->full; slice < form->full + form->full_count; slice++)
        for (const uint32_t *first = form->full; first < slice && starts_stage(form, *slice);
             first++)
            if (starts_stage(form, *first) && is_slice_of(form, *slice, *first)) {
                form->barriers[*slice].first_slice = *first;
                ht_survey_unite(form->seen, *slice, *first);
            }
}

static bool feed_alike(const ht_site *a, const ht_site *b) {
    if (!a || !b)
        return a == b;
    return !a->accumulators == !b->accumulators && a->mma_n == b->mma_n &&
           !((a->flags ^ b->flags) & HT_SITE_A_IN_REGISTERS);
}

// Consumers may each have a ring of one tensor, but lone buffers that they take in turn are one.
static bool are_one_ring(const family *a, const family *b, bool are_neighbours) {
    uint64_t both = a->source & b->source;
    bool load_alike = a->source || b->source ? both && (both == a->source || both == b->source)
                                             : are_neighbours && a->wait && b->wait &&
                                                   ht_sites_share_line(a->wait, b->wait) &&
                                                   a->is_refilled == b->is_refilled;
    bool are_lone = a->stages == 1 && b->stages == 1 && a->is_refilled && b->is_refilled;
    return load_alike && feed_alike(a->batch, b->batch) &&
           (a->waiting_groups == b->waiting_groups || are_lone);
}

static void join_families(former *form) {
    ht_survey *seen = form->seen;
    const ht_site *sites = seen->launch->kernel->sites;
    family *families = HT_NEW(seen->arena, family, seen->barrier_count);
    family *of[HT_MOST_BARRIERS]; // by position
    for (uint32_t i = 0; i < form->full_count; i++) {
        const ht_barrier_use *used = &seen->barriers[form->full[i]];
        of[i] = &families[ht_survey_set(seen, form->full[i])];
        of[i]->source |= used->source;
        of[i]->waiting_groups |= used->waiting_groups;
        of[i]->stages += starts_stage(form, form->full[i]);
        of[i]->is_refilled |= used->fills > seen->cta_count;
        of[i]->wait = used->waits ? &sites[used->wait_site.value] : of[i]->wait;
        of[i]->batch = used->batch_site.count ? &sites[used->batch_site.value] : of[i]->batch;
    }
    for (uint32_t i = 0; i < form->full_count; i++) {
        form->least_stages[form->full[i]] = of[i]->stages;
        for (uint32_t lower = 0; lower < i; lower++) {
            uint32_t apart =
                seen->barriers[form->full[i]].offset - seen->barriers[form->full[lower]].offset;
            if (are_one_ring(of[lower], of[i], lower + 1 == i && apart <= NEIGHBOUR_BYTES))
                ht_survey_unite(seen, form->full[lower], form->full[i]);
        }
    }
}

static uint32_t commonest(const uint64_t *counts, uint32_t last) {
    uint32_t best = last;
    for (uint32_t i = last; i--;)
        best = counts[i] > counts[best] ? i : best;
    return best;
}

// How many stages are mostly filled from one's fill to its next. Loops that follow one another may
// each have barriers of their own for the same ring.
static uint32_t stages_in_turn(const former *form, uint32_t set, uint32_t count) {
    const ht_survey *seen = form->seen;
    uint64_t turns[HT_MOST_BARRIERS + 1] = {0};
    uint32_t recent[HT_MOST_BARRIERS], recent_count = 0, cta = 0; // the newest first
    for (const ht_stamp *fill = seen->fills; fill < seen->fills + seen->fill_count; fill++) {
        if (!starts_stage(form, fill->channel) || ht_survey_set(seen, fill->channel) != set)
            continue;
        recent_count = fill->actor == cta ? recent_count : 0;
        cta = fill->actor;
        uint32_t age = 0;
        while (age < recent_count && recent[age] != fill->channel)
            age++;
        if (age == recent_count)
            recent_count++;
        else if (age) // or else another warp's part of the same fill
            turns[age + 1]++;
        for (; age; age--)
            recent[age] = recent[age - 1];
        recent[0] = fill->channel;
    }
    return commonest(turns, count);
}

// Where no full barrier keeps to one empty barrier, the empty ones are the stages.
static void count_by_empty_barriers(const former *form, ht_ring_shape *ring, uint32_t first) {
    const ht_survey *seen = form->seen;
    uint32_t *empties = NULL, count = 0;
    const ht_vote *pairing = &seen->barriers[first].empty;
    for (uint32_t slot = 0; !ht_vote_is_clear(pairing) && slot < HT_BARRIER_SLOTS; slot++) {
        uint32_t index = seen->structure->barrier_at[slot];
        if (form->barriers[index].kind == HT_BARRIER_EMPTY &&
            ht_survey_set(seen, seen->barriers[index].feeds) == ht_survey_set(seen, first))
            *HT_PUSH(form->arena, empties, count) = seen->barriers[index].offset;
    }
    if (count > 1 && (count < ring->stages || ring->stages == 1)) {
        ring->barriers = empties;
        ring->stages = count;
        ring->by_empty_barriers = true;
    }
}

// `first` is the position of its lowest barrier.
static ht_ring_shape ring_of_barriers(const former *form, uint32_t first) {
    const ht_survey *seen = form->seen;
    const ht_barrier_use *lowest = &seen->barriers[form->full[first]];
    uint32_t set = ht_survey_set(seen, form->full[first]), least = 1;
    ht_ring_shape ring = {.load_site = lowest->load_site.value,
                          .wait_site = lowest->waits ? lowest->wait_site.value : HT_NONE};
    uint64_t fills = 0, loads = 0, announced = 0, known = 0, unknown = 0, products = 0, scores = 0;
    for (const uint32_t *full = form->full + first; full < form->full + form->full_count; full++) {
        const ht_barrier_use *used = &seen->barriers[*full];
        if (ht_survey_set(seen, *full) != set)
            continue;
        loads += used->issued;
        announced += used->announced_bytes;
        known += used->known_bytes;
        unknown += used->unknown_loads;
        products += used->waits_before_math;
        scores += used->waits_before_scores;
        least = HT_MAX(least, form->least_stages[*full]);
        if (!starts_stage(form, *full))
            continue;
        *HT_PUSH(form->arena, ring.barriers, ring.stages) = used->offset;
        ring.waits += used->math_waits ? used->math_waits : used->waits;
        fills += used->fills;
    }
    fills = HT_MAX(fills, 1);
    ring.fills_per_step = scores ? (uint32_t)((products + scores / 2) / scores) : 1;
    ring.loads_per_fill = (double)loads / (double)fills;
    ring.stage_bytes = (uint32_t)((announced || unknown ? announced : known) / fills);
    if (ring.stages > least)
        ring.stages = HT_MAX(stages_in_turn(form, set, ring.stages), least);
    count_by_empty_barriers(form, &ring, form->full[first]);
    if (ring.stages == 1 && lowest->early_fills * 2 > lowest->fills) {
        *HT_PUSH(form->arena, ring.barriers, ring.stages) = lowest->offset;
        ring.shares_barrier = true;
    }
    return ring;
}

// Beside a busier ring, the math's own copies are of small things such as a bias.
static void add_copy_rings(const former *form) {
    const ht_survey *seen = form->seen;
    ht_structure *structure = seen->structure;
    uint64_t busiest = 0;
    uint32_t warps = 0;
    for (uint32_t i = 0; i < structure->ring_count; i++)
        busiest = HT_MAX(busiest, structure->rings[i].waits);
    for (uint32_t warp = 0; warp < HT_MOST_WARPS; warp++)
        warps += seen->does[warp] & HT_DOES_MATH && seen->does[warp] & HT_DOES_COPIES;
    for (uint32_t kind = 0; kind < HT_COPY_KINDS; kind++) {
        const ht_copy_use *used = &seen->copies[kind];
        uint32_t stages = HT_MAX(commonest(used->depths, HT_DEEPEST_COPIES), 1);
        if (used->waits > busiest)
            structure->rings[structure->ring_count++] = (ht_ring_shape){
                .stages = stages,
                .barriers = HT_NEW(form->arena, uint32_t, stages),
                .load_site = used->commit_site.value,
                .wait_site = used->wait_site.value,
                .waits = used->waits,
                .stage_bytes = used->warp_bytes.value * warps,
                .fills_per_step = 1,
                .of_copies = true,
                .copy_kind = (uint8_t)kind,
            };
    }
}

static int by_use(const void *left, const void *right) {
    const ht_ring_shape *a = left, *b = right;
    if (a->waits != b->waits)
        return a->waits > b->waits ? -1 : 1;
    if (a->barriers[0] != b->barriers[0])
        return a->barriers[0] < b->barriers[0] ? -1 : 1;
    return a->copy_kind - b->copy_kind;
}

static void number_stages(const former *form, uint32_t index) {
    const ht_survey *seen = form->seen;
    const ht_ring_shape *ring = &seen->structure->rings[index];
    uint32_t first = seen->structure->barrier_at[ht_barrier_slot(ring->barriers[0])], count = 0;
    uint32_t set =
        ht_survey_set(seen, ring->by_empty_barriers ? seen->barriers[first].feeds : first);
    for (const uint32_t *full = form->full; full < form->full + form->full_count; full++) {
        ht_barrier *barrier = &form->barriers[*full];
        if (ht_survey_set(seen, *full) != set)
            continue;
        barrier->ring = index;
        barrier->stage = starts_stage(form, *full) ? count++ % ring->stages
                                                   : form->barriers[barrier->first_slice].stage;
    }
    for (uint32_t stage = 0; ring->by_empty_barriers && stage < ring->stages; stage++) {
        ht_barrier *empty =
            &form->barriers[seen->structure->barrier_at[ht_barrier_slot(ring->barriers[stage])]];
        empty->ring = index;
        empty->stage = stage;
    }
}

// The empty barriers of a ring are one array, however the code names them.
static void number_arrays(former *form) {
    ht_survey *seen = form->seen;
    uint32_t empty_of_set[HT_MOST_BARRIERS] = {0}, sets[HT_MOST_BARRIERS];
    for (uint32_t i = 0; i < form->full_count; i++)
        sets[i] = ht_survey_set(seen, form->full[i]);
    for (uint32_t i = 0; i < form->full_count; i++) {
        uint32_t empty = form->barriers[form->full[i]].empty;
        if (empty && empty_of_set[sets[i]])
            ht_survey_unite(seen, empty, empty_of_set[sets[i]]);
        empty_of_set[sets[i]] = empty ? empty : empty_of_set[sets[i]];
    }
    for (uint32_t i = 1; i < seen->barrier_count; i++)
        form->barriers[i].array = ht_survey_set(seen, i);
}

void ht_rings_form(ht_survey *seen, ht_arena *arena) {
    ht_structure *structure = seen->structure;
    structure->barrier_count = seen->barrier_count;
    former *form = HT_NEW(seen->arena, former, 1);
    form->seen = seen;
    form->arena = arena;
    form->barriers = structure->barriers = HT_NEW(arena, ht_barrier, seen->barrier_count);
    classify_barriers(form);
    pair_up(form);
    join_slices(form);
    join_families(form);
    structure->rings = HT_NEW(arena, ht_ring_shape, form->full_count + HT_COPY_KINDS);
    bool has_ring[HT_MOST_BARRIERS] = {0}; // by set
    for (uint32_t i = 0; i < form->full_count; i++) {
        if (!has_ring[ht_survey_set(seen, form->full[i])])
            structure->rings[structure->ring_count++] = ring_of_barriers(form, i);
        has_ring[ht_survey_set(seen, form->full[i])] = true;
    }
    add_copy_rings(form);
    qsort(structure->rings, structure->ring_count, sizeof *structure->rings, by_use);
    for (uint32_t i = 0; i < structure->ring_count; i++) {
        ht_ring_shape *ring = &structure->rings[i];
        ring->per_step = ring->waits * 3 > structure->rings[0].waits * 2;
        structure->loads_per_step +=
            ring->per_step ? ring->loads_per_fill * ring->fills_per_step : 0;
        if (!ring->of_copies)
            number_stages(form, i);
    }
    number_arrays(form);
    const ht_kernel *kernel = seen->launch->kernel;
    for (uint32_t i = 0; kernel->block_count && i < kernel->site_count; i++)
        structure->steps_at_scores |= structure->feeds[i].barrier &&
                                      !kernel->sites[i].accumulators &&
                                      !form->barriers[structure->feeds[i].barrier].ring;
}
