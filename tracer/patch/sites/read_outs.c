#include "patch/sites/read_outs.h"

#include "cubin/opcodes.h"

typedef struct finder {
    const ht_nest *nest;
    const ht_accumulator_use *uses;
    bool *stops;        // a site that always leaves an event
    bool *is_covered;   // by a site, so that no other record may come there
    bool *in_main_loop; // a probed site of a loop that holds batches, and no other such loop
} finder;

static bool passes_no_site(const void *context, uint32_t from, uint32_t to) {
    (void)to;
    return !((const finder *)context)->stops[from];
}

static bool passes_no_read_out(const void *context, uint32_t from, uint32_t to) {
    return passes_no_site(context, from, to) && !((const finder *)context)->uses[to].reads_out;
}

// Whether it lies between two sites of a main loop that are also joined without it.
static bool is_unseen(const finder *find, uint32_t at) {
    const ht_program *flow = &find->nest->flow;
    ht_arena scratch = {0};
    ht_indexes start = {&at, 1}, onward = {0};
    const uint32_t *before =
        ht_program_search(flow, start, (ht_search){true, passes_no_site, find}, &scratch);
    const uint32_t *after =
        ht_program_search(flow, start, (ht_search){false, passes_no_site, find}, &scratch);
    for (uint32_t i = 0; i < flow->count; i++)
        HT_EACH (next, flow->nodes[i].successors)
            if (before[i] && find->in_main_loop[i] && !find->uses[next].reads_out)
                ht_indexes_add(&onward, &scratch, next);
    const uint32_t *past =
        ht_program_search(flow, onward, (ht_search){false, passes_no_read_out, find}, &scratch);
    bool is_joined = false;
    for (uint32_t i = 0; i < flow->count; i++)
        is_joined |= after[i] && past[i] && find->in_main_loop[i];
    ht_arena_free(&scratch);
    return is_joined;
}

static bool *find_main_loops(const ht_kernel *kernel, ht_arena *arena) {
    bool *is_main = HT_NEW(arena, bool, kernel->loop_count + 1);
    for (uint32_t i = 0; i < kernel->site_count; i++)
        is_main[kernel->sites[i].loop] |= kernel->sites[i].accumulators && kernel->sites[i].loop;
    for (uint32_t loop = 1; loop <= kernel->loop_count; loop++)
        for (uint32_t outer = loop; is_main[loop] && (outer = kernel->loops[outer - 1].parent);)
            is_main[outer] = false;
    return is_main;
}

ht_indexes ht_read_outs_unseen(const ht_nest *nest, const ht_accumulator_use *uses,
                               const ht_places *places, const ht_kernel *kernel, ht_arena *arena) {
    ht_arena scratch = {0};
    uint32_t count = nest->flow.count;
    finder find = {nest, uses, HT_NEW(&scratch, bool, count), HT_NEW(&scratch, bool, count),
                   HT_NEW(&scratch, bool, count)};
    const bool *is_main = find_main_loops(kernel, &scratch);
    for (const ht_place *place = places->items; place < places->items + places->count; place++) {
        uint32_t at = place->site.offset / HT_INSTRUCTION_BYTES, flags = place->site.flags;
        find.stops[at] = (flags & (HT_SITE_PROBED | HT_SITE_GUARDED)) == HT_SITE_PROBED;
        find.in_main_loop[at] = flags & HT_SITE_PROBED && is_main[nest->loop[at]];
        for (uint32_t i = place->first; i <= place->last; i++)
            find.is_covered[i] = true;
        if (place->wait)
            HT_EACH (member, place->wait->members)
                find.is_covered[member] = true;
    }
    ht_indexes unseen = {0};
    bool recorded = false; // in this block
    for (uint32_t i = 0; i < count; i++) {
        recorded &= i && !ht_starts_block(&nest->flow, i);
        // A shuffle may lie in a collective, which nothing may enter.
        bool is_plain = ht_is(&nest->flow.code[i], HT_ARITHMETIC | HT_STORE | HT_READS_LATE);
        if (!uses[i].reads_out || recorded || !is_plain || find.is_covered[i] ||
            !is_unseen(&find, i))
            continue;
        ht_indexes_add(&unseen, arena, i);
        recorded = true;
    }
    ht_arena_free(&scratch);
    return unseen;
}
