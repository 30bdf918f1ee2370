#include "patch/sites/blocks.h"

#include "cubin/opcodes.h"
#include "format/code.h"
#include "format/limits.h"
#include "patch/flow/accumulators.h"
#include "patch/flow/origins.h"
#include "patch/sites/read_outs.h"

enum {
    BULK_UNIT = 16,
};

typedef struct describer {
    ht_nest nest;
    const ht_origins *origins;
    const ht_accumulator_use *uses;
    ht_kernel *kernel;
    ht_arena *arena;
} describer;

static uint32_t access_bytes(const ht_instruction *instruction) {
    static const struct {
        const char *modifier;
        uint32_t bytes;
    } SIZES[] = {{"128", 16}, {"64", 8}, {"U16", 2}, {"S16", 2},
                 {"U8", 1},   {"S8", 1}, {"4", 16},  {"2", 8}};
    for (size_t i = 0; i < HT_COUNT(SIZES); i++)
        if (ht_has_modifier(instruction, SIZES[i].modifier))
            return SIZES[i].bytes;
    return sizeof(uint32_t);
}

static uint32_t pointer_parameter(ht_origin origin) {
    return origin.kind == HT_ORIGIN_POINTER || origin.kind == HT_ORIGIN_PARAMETER
               ? origin.number + 1
               : 0;
}

static bool same_work(const ht_work *a, const ht_work *b) {
    return a->kind == b->kind && a->parameter == b->parameter &&
           ht_frames_same(a->frames, a->frame_count, b->frames, b->frame_count);
}

static ht_listed listed(const ht_instruction *instruction, uint32_t work) {
    ht_sass word = instruction->word;
    return (ht_listed){work,
                       (uint8_t)ht_sass_stall(word),
                       (uint8_t)ht_sass_scoreboard_bit(word, HT_WRITE_SCOREBOARD),
                       (uint8_t)ht_sass_scoreboard_bit(word, HT_READ_SCOREBOARD),
                       (uint8_t)ht_sass_get(word, HT_WAIT_MASK),
                       instruction->guard.id != HT_NO_REGISTER,
                       instruction->frame_count ? instruction->text : NULL,
                       instruction->opcode.executor};
}

static void add_work(describer *from, ht_block *block, uint32_t at) {
    const ht_instruction *instruction = &from->nest.flow.code[at];
    ht_work_kind kind = ht_is_copy(instruction) ? HT_WORK_MOVE : instruction->opcode.work;
    if (!kind && ht_is(instruction, HT_ARITHMETIC))
        kind = HT_WORK_INTEGER;
    ht_work one = {instruction->never ? HT_WORK_OTHER : kind, HT_WORK_GUARDED,
                   .frames = instruction->frames,
                   .frame_count = HT_MIN(instruction->frame_count, HT_LIMIT_FRAMES)};
    if (one.kind >= HT_WORK_GLOBAL_LOAD && one.kind <= HT_WORK_ASYNC_COPY)
        one.parameter = pointer_parameter(from->origins[at].global);
    uint32_t index = 0;
    while (index < block->work_count && !same_work(&block->work[index], &one))
        index++;
    if (index == block->work_count)
        *HT_PUSH(from->arena, block->work, block->work_count) = one;
    ht_work *work = &block->work[index];
    work->count++;
    work->cycles += ht_sass_stall(instruction->word);
    if (one.kind >= HT_WORK_SHARED_LOAD && one.kind <= HT_WORK_SPILL)
        work->bytes += access_bytes(instruction);
    work->flags |= from->uses[at].handles ? HT_WORK_ON_ACCUMULATOR : 0;
    if (instruction->guard.id == HT_NO_REGISTER)
        work->flags &= ~HT_WORK_GUARDED;
    if (from->nest.flow.count <= HT_LIMIT_LISTED)
        *HT_PUSH(from->arena, block->listing, block->listing_count) = listed(instruction, index);
}

static void list_blocks(describer *from, const ht_places *places, ht_arena *scratch) {
    const ht_program *flow = &from->nest.flow;
    ht_kernel *kernel = from->kernel;
    uint32_t *block_of = HT_NEW(scratch, uint32_t, flow->count);
    bool *follows_site = HT_NEW(scratch, bool, flow->count + 1);
    for (uint32_t i = 0; i < places->count; i++)
        follows_site[places->items[i].site.offset / HT_INSTRUCTION_BYTES + 1] = true;
    for (uint32_t i = 0; i < flow->count; i++) {
        if (!flow->nodes[i].reachable)
            continue;
        if (!i || follows_site[i] || ht_starts_block(flow, i) ||
            kernel->blocks[kernel->block_count - 1].instructions + 1 == HT_LIMIT_BLOCKS)
            *HT_PUSH(from->arena, kernel->blocks, kernel->block_count) =
                (ht_block){.offset = i * HT_INSTRUCTION_BYTES, .loop = from->nest.loop[i]};
        block_of[i] = kernel->block_count - 1;
        ht_block *block = &kernel->blocks[block_of[i]];
        block->instructions++;
        block->reads_out |= from->uses[i].reads_out;
        add_work(from, block, i);
    }
    for (ht_block *block = kernel->blocks; block < kernel->blocks + kernel->block_count; block++) {
        uint32_t last = block->offset / HT_INSTRUCTION_BYTES + block->instructions - 1;
        HT_EACH (next, flow->nodes[last].successors)
            HT_PUSH(from->arena, block->next, block->next_count)->block = block_of[next];
    }
}

static uint32_t common_loop(const ht_kernel *kernel, uint32_t loop, uint32_t other) {
    while (!ht_loop_holds(kernel, loop, other))
        loop = kernel->loops[loop - 1].parent;
    return loop;
}

// An epilogue may skip its read-out, as for rows past the edge. The tile has still ended if the
// loop that holds both the read-out and the main loop turns.
static void mark_renewals(describer *from, uint32_t accumulator) {
    ht_kernel *kernel = from->kernel;
    ht_block *end = kernel->blocks + kernel->block_count;
    uint32_t tile_loop = 0, whole = HT_NOWHERE;
    bool is_nested = false;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const ht_site *site = &kernel->sites[i];
        if (!(site->accumulators & accumulator))
            continue;
        whole = whole == HT_NOWHERE ? site->loop : common_loop(kernel, whole, site->loop);
        for (const ht_block *block = kernel->blocks; block < end; block++)
            if (block->reads_out & accumulator)
                tile_loop = HT_MAX(tile_loop, common_loop(kernel, site->loop, block->loop));
    }
    if (!tile_loop || !ht_loop_holds(kernel, tile_loop, whole))
        return;
    for (uint32_t i = 0; i < kernel->site_count; i++)
        is_nested |=
            kernel->sites[i].accumulators & accumulator && kernel->sites[i].loop != tile_loop;
    for (ht_block *block = kernel->blocks; is_nested && block < end; block++)
        if (block->loop == tile_loop && from->nest.is_head[block->offset / HT_INSTRUCTION_BYTES])
            block->renews |= accumulator;
}

static uint32_t constant_size(const ht_site *site, ht_origin size) {
    bool holds =
        size.kind == HT_ORIGIN_CONSTANT && (!size.guarded || site->flags & HT_SITE_GUARDED);
    return holds ? size.number : 0;
}

static void describe_copy(const ht_instruction *copy, ht_origins origins, ht_site *site) {
    site->parameter = pointer_parameter(origins.global);
    if (!ht_is(copy, HT_USES_TENSOR_MAP)) {
        site->bytes = (constant_size(site, origins.size) & UINT16_MAX) * BULK_UNIT;
        return;
    }
    site->flags |= ht_has_modifier(copy, "IM2COL") ? HT_SITE_IM2COL_MAP : HT_SITE_TILED_MAP;
    if (origins.global.kind == HT_ORIGIN_ADDRESS) {
        site->flags |= HT_SITE_MAP_IN_PARAMETER;
        site->parameter = origins.global.number + 1;
    }
}

static void describe_arrival(ht_origin size, ht_site *site) {
    site->bytes = constant_size(site, size);
    site->size_parameter = size.kind == HT_ORIGIN_PARAMETER ? size.number + 1 : 0;
}

static void describe_site(const describer *from, const ht_place *place, ht_site *site) {
    uint32_t at = site->offset / HT_INSTRUCTION_BYTES;
    site->loop = from->nest.loop[at];
    if (site->kind == HT_SITE_TMA_LOAD || site->kind == HT_SITE_TMA_STORE)
        describe_copy(&from->nest.flow.code[at], from->origins[at], site);
    if (site->flags & HT_SITE_EXPECTS_TX || site->kind == HT_SITE_MBARRIER_EXPECT)
        describe_arrival(from->origins[at].size, site);
    for (uint32_t i = place->first; site->mma_count && i <= place->last; i++)
        site->accumulators |= from->uses[i].adds_to;
    if (site->mma_count && !from->uses[place->first].continues)
        site->flags |= HT_SITE_STARTS_SUM;
}

void ht_blocks_describe(const ht_program *program, ht_places *places, ht_kernel *kernel,
                        ht_arena *arena) {
    ht_arena scratch = {0};
    describer from = {ht_nest_find(program, places, &scratch), .kernel = kernel, .arena = arena};
    from.origins = ht_origins_find(&from.nest.flow, &scratch);
    from.uses = ht_accumulators_follow(&from.nest.flow, &scratch);
    for (uint32_t i = 0; i < from.nest.loop_count; i++)
        *HT_PUSH(arena, kernel->loops, kernel->loop_count) = from.nest.loops[i];
    for (uint32_t i = 0; i < places->count; i++)
        describe_site(&from, &places->items[i], &kernel->sites[i]);
    places->read_outs = ht_read_outs_unseen(&from.nest, from.uses, places, kernel, arena);
    kernel->recorded_read_outs = places->read_outs.count;
    list_blocks(&from, places, &scratch);
    for (uint32_t accumulator = 1; accumulator; accumulator <<= 1)
        mark_renewals(&from, accumulator);
    if (kernel->block_count > HT_LIMIT_BLOCKS)
        kernel->block_count = 0;
    ht_arena_free(&scratch);
}
