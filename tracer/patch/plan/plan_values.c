#include "patch/plan/plan_values.h"

enum {
    // Operands: SYNCS result, [barrier], value; UTMALDG [target], [map], mask; UBLKCP [..], [..],
    // size
    MAP_OPERAND = 1,
    VALUE_OPERAND = 2,
    PARITY_BIT = 31,
    MULTICAST_MASK_BIT = 16,
    MAP_ALIGNMENT_BITS = 4,
};

static void add_value(ht_probes *probes, ht_record_role role, unsigned source, unsigned shift,
                      ht_arena *arena) {
    ht_probe value = probes->items[probes->count - 1];
    value.type = (ht_record_type){.form = HT_FORM_VALUE, .role = role, .site = value.type.site};
    value.source = (uint16_t)(source == HT_NO_REGISTER ? HT_RZ : source);
    value.shift = (uint8_t)shift;
    *HT_PUSH(arena, probes->items, probes->count) = value;
}

unsigned ht_parity_register(const ht_instruction *poll) {
    return ht_operand_register(poll, VALUE_OPERAND);
}

void ht_plan_parity(ht_probes *probes, const ht_instruction *poll, ht_arena *arena) {
    add_value(probes, HT_RECORD_PARITY, ht_parity_register(poll), PARITY_BIT, arena);
}

static bool has_tiled_map(const ht_instruction *instruction) {
    return ht_is(instruction, HT_USES_TENSOR_MAP) && !ht_has_modifier(instruction, "IM2COL") &&
           ht_operand_register(instruction, MAP_OPERAND) != HT_NO_REGISTER;
}

static void plan_load(ht_probes *probes, const ht_instruction *load, const ht_site *site,
                      ht_arena *arena) {
    unsigned value = ht_operand_register(load, VALUE_OPERAND);
    bool is_bulk = !ht_is(load, HT_USES_TENSOR_MAP);
    if (is_bulk)
        add_value(probes, HT_RECORD_BULK_SIZE, value, 0, arena);
    else if (has_tiled_map(load))
        add_value(probes, HT_RECORD_MAP_ADDRESS, ht_operand_register(load, MAP_OPERAND),
                  MAP_ALIGNMENT_BITS, arena);
    if ((site->flags & HT_SITE_MULTICAST) && (is_bulk || has_tiled_map(load)))
        add_value(probes, HT_RECORD_MULTICAST, value, MULTICAST_MASK_BIT, arena);
}

static void plan_arrival(ht_probes *probes, const ht_instruction *arrival, const ht_site *site,
                         ht_arena *arena) {
    unsigned amount = ht_operand_register(arrival, VALUE_OPERAND);
    bool has_amount = (site->flags & HT_SITE_EXPECTS_TX) || ht_has_modifier(arrival, "ART0") ||
                      ht_has_modifier(arrival, "A0TR");
    probes->items[probes->count - 1].type.counts_one =
        ht_has_modifier(arrival, "A1T0") || ht_has_modifier(arrival, "ARVCNT");
    add_value(probes, HT_RECORD_LANES, HT_NO_REGISTER, 0, arena);
    if (arrival->address.base != HT_NO_REGISTER)
        add_value(probes, HT_RECORD_OFFSET_SUM, HT_NO_REGISTER, 0, arena);
    if (has_amount)
        add_value(probes, HT_RECORD_AMOUNT, amount, 0, arena);
}

void ht_plan_values(ht_probes *probes, const ht_instruction *instruction, const ht_site *site,
                    ht_arena *arena) {
    if (site->kind == HT_SITE_TMA_LOAD) {
        plan_load(probes, instruction, site, arena);
    } else if (site->kind == HT_SITE_MBARRIER_INIT) {
        probes->items[probes->count - 1].shadowed = true;
        unsigned state = ht_operand_register(instruction, VALUE_OPERAND);
        add_value(probes, HT_RECORD_INIT_STATE, state, 0, arena);
        add_value(probes, HT_RECORD_INIT_PARITY, state + (state != HT_NO_REGISTER), PARITY_BIT,
                  arena);
    } else {
        plan_arrival(probes, instruction, site, arena);
    }
}

void ht_plan_tensor_map(ht_probes *probes, const ht_instruction *instruction, ht_point point,
                        uint32_t site, ht_arena *arena) {
    if (!has_tiled_map(instruction))
        return;
    ht_probe *start = ht_probes_add(
        probes, arena, point,
        (ht_record_type){.form = HT_FORM_OPERAND, .role = HT_RECORD_MAP, .site = site});
    start->guard = instruction->guard;
    start->shadowed = start->once = true;
    for (ht_record_role role = HT_RECORD_MAP_ADDRESS; role <= HT_RECORD_MAP_BOX_3_4; role++)
        add_value(probes, role, ht_operand_register(instruction, MAP_OPERAND),
                  role == HT_RECORD_MAP_ADDRESS ? MAP_ALIGNMENT_BITS : 0, arena);
}

bool ht_store_waits_are_sites(const ht_program *program) {
    for (uint32_t i = 0; i < program->count; i++) {
        const ht_instruction *commit = &program->code[i];
        if (!ht_is(commit, HT_COMMITS_STORES))
            continue;
        unsigned counter = ht_sass_scoreboard_bit(commit->word, HT_READ_SCOREBOARD) |
                           ht_sass_scoreboard_bit(commit->word, HT_WRITE_SCOREBOARD);
        uint32_t cycle = program->nodes[i].cycle;
        for (uint32_t at = 0; at < program->count; at++)
            if (ht_sass_get(program->code[at].word, HT_WAIT_MASK) & counter &&
                (cycle ? program->nodes[at].cycle == cycle : at > i))
                return false;
    }
    return true;
}
