#include "patch/sass/program.h"

#include "cubin/opcodes.h"

bool ht_indexes_have(const ht_indexes *list, uint32_t index) {
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] == index)
            return true;
    return false;
}

void ht_indexes_add(ht_indexes *list, ht_arena *arena, uint32_t index) {
    if (!ht_indexes_have(list, index))
        *HT_PUSH(arena, list->items, list->count) = index;
}

// The attribute lists, for each branch: its offset, a word of flags, a count and the targets.
static void read_jump_tables(const ht_attribute *attribute, ht_indirect_flow *flow,
                             ht_arena *arena) {
    size_t words = attribute->size / sizeof(uint32_t);
    for (size_t at = 0; at + 3 <= words;) {
        ht_jump_table *table = HT_PUSH(arena, flow->tables, flow->table_count);
        table->branch = ht_attribute_word(attribute, at) / HT_INSTRUCTION_BYTES;
        size_t end = HT_MIN(words, at + 3 + ht_attribute_word(attribute, at + 2));
        for (at += 3; at < end; at++)
            ht_indexes_add(&table->targets, arena,
                           ht_attribute_word(attribute, at) / HT_INSTRUCTION_BYTES);
    }
}

ht_indirect_flow ht_indirect_flow_read(const ht_cubin *cubin, const ht_symbol *kernel,
                                       const ht_program *program, ht_arena *arena) {
    ht_indirect_flow flow = {0};
    ht_cursor cursor = ht_attributes(ht_cubin_section(cubin, ".nv.info.", kernel->name));
    for (ht_attribute attribute; ht_attribute_next(&cursor, &attribute);)
        if (attribute.id == HT_INFO_INDIRECT_TARGETS)
            read_jump_tables(&attribute, &flow, arena);
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        const ht_symbol *symbol = &cubin->symbols[i];
        if (ht_symbol_is_function(symbol) && symbol->section == kernel->section &&
            symbol->entry.st_value && symbol->entry.st_value < kernel->section->size)
            ht_indexes_add(&flow.functions, arena,
                           (uint32_t)(symbol->entry.st_value / HT_INSTRUCTION_BYTES));
    }
    for (uint32_t i = 0; i + 1 < program->count; i++)
        if (ht_is(&program->code[i], HT_CALL) && !ht_is(&program->code[i], HT_CALLS_OUT))
            ht_indexes_add(&flow.returns, arena, i + 1);
    return flow;
}

static uint32_t named_target(const ht_program *program, uint32_t index) {
    const ht_instruction *instruction = &program->code[index];
    int64_t bytes = ht_sass_displacement(instruction->word, instruction->opcode.target);
    int64_t target = index + 1 + bytes / HT_INSTRUCTION_BYTES;
    bool valid = bytes % HT_INSTRUCTION_BYTES == 0 && target >= 0 && target < program->count;
    return valid ? (uint32_t)target : HT_NOWHERE;
}

static bool is_conditional(const ht_instruction *instruction) {
    return instruction->guard.id != HT_NO_REGISTER || instruction->never ||
           (ht_is(instruction, HT_BRANCH) && instruction->operand_count > 1) ||
           ht_operand_predicate(instruction, 0).id != HT_NO_REGISTER;
}

static const ht_indexes *indirect_targets(const ht_instruction *instruction, uint32_t index,
                                          const ht_indirect_flow *indirect) {
    if (ht_is(instruction, HT_RETURN))
        return &indirect->returns;
    if (ht_is(instruction, HT_CALL))
        return &indirect->functions;
    for (uint32_t i = 0; i < indirect->table_count; i++)
        if (indirect->tables[i].branch == index)
            return &indirect->tables[i].targets;
    return NULL;
}

static ht_refusal find_successors(ht_program *program, uint32_t index,
                                  const ht_indirect_flow *indirect, ht_arena *arena) {
    const ht_instruction *instruction = &program->code[index];
    ht_node *node = &program->nodes[index];
    if (ht_is(instruction, HT_JUMPS_ABSOLUTE))
        return HT_REFUSE(HT_REFUSED_ABSOLUTE_JUMP);
    if (instruction->opcode.target != HT_TARGET_NONE) {
        node->target = named_target(program, index);
        if (node->target == HT_NOWHERE)
            return HT_REFUSE(HT_REFUSED_BRANCH_OUTSIDE);
    }
    bool leaves = ht_is(instruction, HT_ENDS_BLOCK) && !ht_is(instruction, HT_CALLS_OUT);
    node->falls_through = (!leaves || is_conditional(instruction)) && index + 1 < program->count;
    if (node->falls_through)
        ht_indexes_add(&node->successors, arena, index + 1);
    program->has_indirect_flow |= ht_is(instruction, HT_MAY_JUMP_INDIRECTLY | HT_TAKES_ADDRESS);
    if (!leaves || instruction->never || ht_is(instruction, HT_EXIT))
        return HT_ACCEPTED;
    // An indirect jump adds a register to the start of the section, and so names instruction 0.
    if (ht_is(instruction, HT_BRANCH) || (ht_is(instruction, HT_CALL) && node->target != 0)) {
        ht_indexes_add(&node->successors, arena, node->target);
        return HT_ACCEPTED;
    }
    const ht_indexes *targets = indirect_targets(instruction, index, indirect);
    if (!targets || node->target != 0)
        return HT_REFUSE(HT_REFUSED_JUMP_TABLE);
    HT_EACH (target, *targets) {
        if (target >= program->count)
            return HT_REFUSE(HT_REFUSED_BRANCH_OUTSIDE);
        ht_indexes_add(&node->successors, arena, target);
    }
    return HT_ACCEPTED;
}

// The reachable instructions, each after all that a depth-first search finds below it.
static ht_indexes post_order(ht_program *program, ht_arena *arena) {
    ht_indexes order = {HT_NEW(arena, uint32_t, program->count), 0};
    uint32_t *stack = HT_NEW(arena, uint32_t, program->count), depth = 1;
    uint32_t *tried = HT_NEW(arena, uint32_t, program->count);
    program->nodes[0].reachable = true;
    while (depth) {
        uint32_t index = stack[depth - 1];
        const ht_indexes *successors = &program->nodes[index].successors;
        if (tried[index] == successors->count) {
            order.items[order.count++] = stack[--depth];
            continue;
        }
        uint32_t next = successors->items[tried[index]++];
        ht_indexes_add(&program->nodes[next].predecessors, arena, index);
        if (!program->nodes[next].reachable) {
            program->nodes[next].reachable = true;
            stack[depth++] = next;
        }
    }
    return order;
}

// Kosaraju's second pass: the strongly connected components.
static void find_cycles(ht_program *program, ht_indexes order, ht_arena *arena) {
    bool *seen = HT_NEW(arena, bool, program->count);
    uint32_t *members = HT_NEW(arena, uint32_t, program->count);
    for (uint32_t at = order.count; at-- > 0;) {
        uint32_t root = order.items[at], count = 1;
        if (seen[root])
            continue;
        seen[root] = true;
        members[0] = root;
        for (uint32_t i = 0; i < count; i++)
            HT_EACH (from, program->nodes[members[i]].predecessors) {
                if (!seen[from])
                    members[count++] = from;
                seen[from] = true;
            }
        for (uint32_t i = 0; i < count && count > 1; i++)
            program->nodes[members[i]].cycle = root + 1;
    }
}

ht_refusal ht_program_connect(ht_program *program, const ht_indirect_flow *indirect,
                              ht_arena *arena) {
    program->nodes = HT_NEW(arena, ht_node, program->count);
    ht_refusal refusal = HT_ACCEPTED;
    for (uint32_t i = 0; i < program->count; i++) {
        program->nodes[i].target = HT_NOWHERE;
        program->calls_out |= ht_is(&program->code[i], HT_CALLS_OUT);
        ht_refusal found = find_successors(program, i, indirect, arena);
        refusal = refusal.kind ? refusal : found;
    }
    find_cycles(program, post_order(program, arena), arena);
    return refusal;
}

bool ht_starts_block(const ht_program *program, uint32_t index) {
    const ht_indexes *from = &program->nodes[index].predecessors;
    return from->count != 1 || from->items[0] + 1 != index ||
           ht_is(&program->code[index - 1], HT_ENDS_BLOCK);
}

static bool turns_over_lanes(const ht_program *program, uint32_t from, uint32_t to) {
    return to <= from && ht_is(&program->code[from], HT_LOOPS_ON_LANES);
}

bool ht_starts_lanes_block(const ht_program *program, uint32_t index) {
    if (!index || !program->nodes[index - 1].falls_through)
        return true;
    HT_EACH (from, program->nodes[index].predecessors)
        if (from != index - 1 && !turns_over_lanes(program, from, index))
            return true;
    HT_EACH (next, program->nodes[index - 1].successors)
        if (next != index && !turns_over_lanes(program, index - 1, next))
            return true;
    return ht_is(&program->code[index - 1], HT_MAY_JUMP_INDIRECTLY | HT_EXIT);
}

uint32_t *ht_program_search(const ht_program *program, ht_indexes starts, ht_search search,
                            ht_arena *arena) {
    uint32_t *distance = HT_NEW(arena, uint32_t, program->count);
    uint32_t *queue = HT_NEW(arena, uint32_t, program->count), count = 0;
    HT_EACH (start, starts) {
        if (!distance[start])
            queue[count++] = start;
        distance[start] = 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        const ht_node *node = &program->nodes[queue[i]];
        HT_EACH (next, search.backwards ? node->predecessors : node->successors) {
            if (distance[next] || !search.enter(search.context, queue[i], next))
                continue;
            distance[next] = distance[queue[i]] + 1;
            queue[count++] = next;
        }
    }
    return distance;
}

uint32_t *ht_program_flow(const ht_program *program, ht_transfer *transfer, const void *context,
                          ht_arena *arena) {
    uint32_t *before = HT_NEW(arena, uint32_t, program->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < program->count; i++) {
            if (!program->nodes[i].reachable)
                continue;
            uint32_t after = transfer(context, i, before[i]);
            HT_EACH (next, program->nodes[i].successors) {
                changed |= next <= i && (after & ~before[next]);
                before[next] |= after;
            }
        }
    }
    return before;
}
