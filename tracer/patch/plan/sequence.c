#include "patch/plan/sequence.h"

#include "patch/plan/aliases.h"

typedef struct sequencer {
    const ht_program *program;
    const ht_probes *planned;
    ht_arena *arena;
    ht_probes ordered;
} sequencer;

static bool runs_on(const ht_probe *probe, ht_side side, uint32_t from) {
    return probe->point.side == side &&
           (side != HT_ON_EDGE || ht_indexes_have(&probe->point.from, from));
}

// Appends those of `here` that run on `side`, coming from `from`, and moves them to `point`.
static void append(sequencer *order, const ht_indexes *here, ht_side side, uint32_t from,
                   ht_point point) {
    HT_EACH (index, *here)
        if (runs_on(&order->planned->items[index], side, from)) {
            ht_probe *probe = HT_PUSH(order->arena, order->ordered.items, order->ordered.count);
            *probe = order->planned->items[index];
            probe->point = point;
        }
}

static bool same_probes(const sequencer *order, const ht_indexes *here, uint32_t a, uint32_t b) {
    HT_EACH (index, *here)
        if (runs_on(&order->planned->items[index], HT_ON_EDGE, a) !=
            runs_on(&order->planned->items[index], HT_ON_EDGE, b))
            return false;
    return true;
}

// Edges that carry the same probes share one copy of them.
static void append_edges(sequencer *order, const ht_indexes *here, uint32_t at) {
    const ht_indexes *predecessors = &order->program->nodes[at].predecessors;
    ht_indexes sources = {0}, done = {0};
    if (ht_indexes_have(predecessors, at - 1))
        ht_indexes_add(&sources, order->arena, at - 1);
    HT_EACH (from, *predecessors)
        ht_indexes_add(&sources, order->arena, from);
    HT_EACH (from, sources) {
        if (ht_indexes_have(&done, from))
            continue;
        ht_point point = {at, HT_ON_EDGE, {0}};
        HT_EACH (other, sources)
            if (same_probes(order, here, from, other)) {
                ht_indexes_add(&point.from, order->arena, other);
                ht_indexes_add(&done, order->arena, other);
            }
        bool every_edge = point.from.count == sources.count;
        append(order, here, HT_ON_EDGE, from, every_edge ? (ht_point){at, HT_BEFORE, {0}} : point);
    }
}

static ht_probes put_in_order(const ht_program *program, const ht_probes *planned,
                              ht_arena *arena) {
    sequencer order = {program, planned, arena, {0}};
    ht_indexes *by_instruction = HT_NEW(arena, ht_indexes, program->count);
    for (uint32_t i = 0; i < planned->count; i++)
        ht_indexes_add(&by_instruction[planned->items[i].point.at], arena, i);
    for (uint32_t at = 0; at < program->count; at++) {
        if (!by_instruction[at].count)
            continue;
        append_edges(&order, &by_instruction[at], at);
        append(&order, &by_instruction[at], HT_BEFORE, 0, (ht_point){at, HT_BEFORE, {0}});
        append(&order, &by_instruction[at], HT_AFTER, 0, (ht_point){at, HT_AFTER, {0}});
    }
    return order.ordered;
}

// Whether `next`'s record always comes straight after `probe`'s, so that it needs no id.
static bool always_follows(const ht_program *program, const ht_probe *probe, const ht_probe *next) {
    if (probe->guard.id != HT_NO_REGISTER || probe->type.role == HT_RECORD_BLOCKED || probe->once ||
        probe->duty != HT_RECORDS)
        return false;
    if (probe->point.side == HT_ON_EDGE || next->point.side == HT_ON_EDGE)
        return ht_point_same(&probe->point, &next->point);
    for (uint32_t i = probe->point.at + 1; i <= next->point.at; i++)
        if (ht_starts_block(program, i))
            return false;
    uint32_t end = next->point.at + (next->point.side == HT_AFTER);
    for (uint32_t i = probe->point.at + (probe->point.side == HT_AFTER); i < end; i++)
        if (ht_is(&program->code[i], HT_MAY_YIELD))
            return false;
    return true;
}

// A record that follows from the one before needs less, or need not be written at all.
static void shorten(const ht_program *program, ht_probes *probes, ht_detail detail) {
    const ht_probe *operand = NULL; // the newest of this run
    const ht_probe *last = NULL;
    for (uint32_t i = 0; i < probes->count; i++) {
        ht_probe *probe = &probes->items[i];
        if (probe->duty == HT_STORES_HELD)
            continue;
        bool follows = last && always_follows(program, last, probe);
        // The loads of a run may go out once for each lane, after as many records of the first.
        last = probe->type.form == HT_FORM_IMPLIED ? NULL : probe;
        operand = follows ? operand : NULL;
        if (follows && probe->type.form == HT_FORM_STAMP)
            probe->type.form = HT_FORM_LONG_STAMP;
        if (probe->type.form != HT_FORM_OPERAND)
            continue;
        if (operand && detail == HT_DETAIL_PIPELINE && probe->type.role == HT_RECORD_INSTANT &&
            probe->guard.id == HT_NO_REGISTER &&
            ht_addresses_differ_by(program, operand, probe, &probe->type.difference))
            probe->type.form = HT_FORM_IMPLIED;
        operand = probe;
    }
}

static bool lacks_long_stamp(const void *context, uint32_t from, uint32_t to) {
    (void)from;
    return !((const bool *)context)[to];
}

// A wait can outlast a short stamp's range any number of times, so every loop around one needs a
// long stamp. Outside loops, only the polled waits are worth the extra record.
static bool needs_epoch(const ht_program *program, const ht_place *place, const ht_probe *end,
                        const bool *has_long_stamp) {
    uint32_t at = end->point.at;
    if (end->type.role != HT_RECORD_END || end->guard.id != HT_NO_REGISTER || has_long_stamp[at] ||
        place->site.kind == HT_SITE_WGMMA_ISSUE || place->site.kind == HT_SITE_WGMMA_COMMIT ||
        place->site.kind == HT_SITE_WGMMA_WAIT)
        return false;
    if (!(place->site.flags & HT_SITE_IN_LOOP))
        return place->wait;
    ht_arena scratch = {0};
    const uint32_t *reached =
        ht_program_search(program, (ht_indexes){&at, 1},
                          (ht_search){false, lacks_long_stamp, has_long_stamp}, &scratch);
    bool comes_round = false;
    HT_EACH (from, program->nodes[at].predecessors)
        comes_round |=
            reached[from] && (!place->wait || ht_indexes_have(&place->wait->members, from));
    ht_arena_free(&scratch);
    return comes_round;
}

static ht_probes add_epochs(const ht_program *program, const ht_places *places, ht_probes probes,
                            ht_arena *arena) {
    bool *has_long_stamp = HT_NEW(arena, bool, program->count);
    for (uint32_t i = 0; i < probes.count; i++)
        if (probes.items[i].type.form == HT_FORM_LONG_STAMP &&
            probes.items[i].point.side != HT_ON_EDGE)
            has_long_stamp[probes.items[i].point.at] = true;
    ht_probes all = {0};
    for (uint32_t i = 0; i < probes.count; i++) {
        ht_probe probe = probes.items[i];
        *HT_PUSH(arena, all.items, all.count) = probe;
        if (!needs_epoch(program, &places->items[probe.type.site], &probe, has_long_stamp))
            continue;
        while (i + 1 < probes.count && (probes.items[i + 1].type.role == HT_RECORD_AMEND ||
                                        probes.items[i + 1].type.form == HT_FORM_VALUE))
            *HT_PUSH(arena, all.items, all.count) = probes.items[++i];
        probe.type.form = HT_FORM_LONG_STAMP;
        probe.type.role = HT_RECORD_EPOCH;
        *HT_PUSH(arena, all.items, all.count) = probe;
        has_long_stamp[probe.point.at] |= probe.point.side != HT_ON_EDGE;
    }
    return all;
}

ht_refusal ht_sequence_probes(const ht_program *program, const ht_places *places, ht_detail detail,
                              ht_probes *probes, ht_probe_table *table, ht_arena *arena) {
    *probes = put_in_order(program, probes, arena);
    shorten(program, probes, detail);
    *probes = add_epochs(program, places, *probes, arena);
    *table = (ht_probe_table){HT_NEW(arena, ht_record_type, probes->count),
                              .id_bits = HT_LONG_STAMP_SHIFT};
    for (uint32_t i = 0; i < probes->count; i++) {
        ht_probe *probe = &probes->items[i];
        if (probe->duty != HT_RECORDS)
            continue;
        table->types[table->type_count++] = probe->type;
        if (probe->type.form == HT_FORM_STAMP)
            probe->id = table->stamp_count++;
        if (probe->type.form == HT_FORM_OPERAND)
            probe->id = table->operand_count++;
    }
    while (table->stamp_count > UINT64_C(1) << table->id_bits)
        table->id_bits++;
    if (table->id_bits > HT_MAX_ID_BITS || table->operand_count > HT_MAX_OPERAND_IDS ||
        places->count > UINT16_MAX)
        return HT_REFUSE(HT_REFUSED_TOO_MANY_SITES);
    return HT_ACCEPTED;
}
