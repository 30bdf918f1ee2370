#include "patch/sites/sites.h"

#include <stdlib.h>
#include <string.h>

#include "cubin/opcodes.h"
#include "format/site_sass.h"
#include "patch/flow/polls.h"
#include "patch/sites/regions.h"

enum {
    SPAN = 1 << 0,
    BARRIER = 1 << 1,
    LISTED_ONLY = 1 << 2,
    ARGUMENT_0 = 1 << 3,
    ARGUMENT_1 = 1 << 4,
    FULL_ONLY = 1 << 5,
    MAX_BATCH_GAP = 200,  // cycles of other work between two WGMMAs of one batch
    MAX_RUN_GAP = 96,     // and between two mma.sync of one run, which a softmax exceeds
    MAX_SIGNAL_LEAD = 64, // instructions
    WGMMA_M = 64,
};

// For the kinds that are one instruction, as its row of the opcode table names them.
static const unsigned TRAITS[HT_SITE_KIND_COUNT] = {
    [HT_SITE_TMA_LOAD] = BARRIER,
    [HT_SITE_COPY_COMMIT] = FULL_ONLY, // unless it commits loads
    [HT_SITE_COPY_WAIT] = SPAN | ARGUMENT_1,
    [HT_SITE_MBARRIER_INIT] = BARRIER | FULL_ONLY,
    [HT_SITE_MBARRIER_EXPECT] = LISTED_ONLY,
    [HT_SITE_MBARRIER_WAIT] = LISTED_ONLY, // until it proves to be part of a wait
    [HT_SITE_MBARRIER_ARRIVE] = BARRIER,
    [HT_SITE_WGMMA_WAIT] = SPAN | ARGUMENT_1,
    [HT_SITE_BARRIER_ARRIVE] = ARGUMENT_0,
    [HT_SITE_BARRIER_SYNC] = SPAN | ARGUMENT_0,
    [HT_SITE_CLUSTER_WAIT] = SPAN,
    [HT_SITE_GRID_WAIT] = SPAN,
    [HT_SITE_SET_REGISTERS] = LISTED_ONLY | ARGUMENT_1, // a request is a wait, too
    [HT_SITE_EXIT] = LISTED_ONLY,
};

static unsigned traits_of(const ht_instruction *instruction) {
    if (ht_is(instruction, HT_SETS_REGISTERS) && ht_has_modifier(instruction, "DEALLOC"))
        return FULL_ONLY | ARGUMENT_0;
    return ht_is(instruction, HT_COMMITS_LOADS) ? 0 : TRAITS[instruction->opcode.site];
}

typedef struct finder {
    const ht_program *program;
    const ht_cubin *cubin;
    ht_arena *arena;
    ht_detail detail;
    unsigned copy_scoreboards; // those that count groups of copies
    bool *is_work;
    ht_places places;
} finder;

static ht_place place_at(const finder *find, uint32_t index, ht_site_kind kind) {
    const ht_instruction *instruction = &find->program->code[index];
    return (ht_place){
        .site = {.offset = index * HT_INSTRUCTION_BYTES,
                 .kind = kind,
                 .flags = (find->program->nodes[index].cycle ? HT_SITE_IN_LOOP : 0) |
                          (instruction->guard.id != HT_NO_REGISTER ? HT_SITE_GUARDED : 0),
                 .argument = HT_NO_ARGUMENT,
                 .sass = instruction->text,
                 .frames = instruction->frames,
                 .frame_count = instruction->frame_count},
        .first = index,
        .last = index,
        .barrier = instruction->address,
        .guard = instruction->guard,
    };
}

// Nothing may come between WARPSYNC.COLLECTIVE and ENDCOLLECTIVE.
static void cover_collective(const ht_program *program, ht_place *place) {
    for (uint32_t i = place->first; !ht_starts_block(program, i); i--) {
        if (ht_is(&program->code[i - 1], HT_ENDS_COLLECTIVE))
            return;
        if (ht_is(&program->code[i - 1], HT_BEGINS_COLLECTIVE)) {
            place->first = i - 1;
            while (place->last + 1 < program->count &&
                   !ht_is(&program->code[place->last], HT_ENDS_COLLECTIVE))
                place->last++;
            return;
        }
    }
}

static void refine_arrival(const ht_instruction *instruction, ht_site *site) {
    bool counts_only = !ht_is(instruction, HT_MBARRIER_ARRIVE) ||
                       ht_has_modifier(instruction, "A1T0") || ht_has_modifier(instruction, "ART0");
    if (strstr(instruction->mnemonic, ".A0T"))
        site->kind = HT_SITE_MBARRIER_EXPECT;
    else if (!counts_only)
        site->flags |= HT_SITE_EXPECTS_TX;
    if (ht_has_modifier(instruction, "RED"))
        site->flags |= HT_SITE_REMOTE;
}

// Adds what the traits do not say. Returns false if the instruction is no site after all.
static bool refine(const finder *find, const ht_instruction *instruction, ht_place *place) {
    ht_site *site = &place->site;
    switch (site->kind) {
    case HT_SITE_TMA_LOAD:
        place->barrier.uniform++; // the operand names the destination; the barrier is next to it
        site->flags |= ht_has_modifier(instruction, "MULTICAST") ? HT_SITE_MULTICAST : 0;
        return instruction->address.uniform != HT_NO_REGISTER;
    case HT_SITE_MBARRIER_ARRIVE: refine_arrival(instruction, site); return true;
    case HT_SITE_COPY_WAIT: {
        const char *name = instruction->operand_count ? instruction->operands[0] : "";
        return strncmp(name, "SB", 2) == 0 && (find->copy_scoreboards >> (name[2] & 7) & 1);
    }
    case HT_SITE_SET_REGISTERS:
        site->flags |= ht_has_modifier(instruction, "DEALLOC") ? HT_SITE_RELEASES : 0;
        return true;
    case HT_SITE_REGION_BEGIN:
        site->label = ht_region_name(find->cubin, ht_operand_number(instruction, 0), find->arena);
        if (ht_region_ends(ht_operand_number(instruction, 0)))
            site->kind = HT_SITE_REGION_END;
        return site->label;
    default: return true;
    }
}

static void find_simple_site(finder *find, uint32_t index) {
    const ht_instruction *instruction = &find->program->code[index];
    if (!ht_is(instruction, HT_IS_SITE))
        return;
    unsigned traits = traits_of(instruction);
    ht_place place = place_at(find, index, instruction->opcode.site);
    place.is_span = traits & SPAN;
    place.has_barrier = traits & BARRIER;
    unsigned unprobed = LISTED_ONLY | (find->detail == HT_DETAIL_FULL ? 0 : FULL_ONLY);
    place.site.flags |= traits & unprobed ? 0 : HT_SITE_PROBED;
    if (traits & (ARGUMENT_0 | ARGUMENT_1))
        place.site.argument = ht_operand_number(instruction, traits & ARGUMENT_1 ? 1 : 0);
    if (!refine(find, instruction, &place))
        return;
    cover_collective(find->program, &place);
    find->is_work[index] = !ht_is_poll(instruction);
    *HT_PUSH(find->arena, find->places.items, find->places.count) = place;
}

static void add_warp_work(const ht_instruction *mma, ht_site *site) {
    ht_mma_shape shape;
    if (!ht_mma_shape_read(mma->mnemonic, &shape))
        return;
    site->mma_count++;
    site->tensor_cycles += ht_mma_cycles(&shape);
    site->flops += UINT64_C(2) * shape.m * shape.n * shape.k;
    site->label = mma->mnemonic;
}

// Whatever the type, a 64xN WGMMA keeps the four tensor cores busy for N/2 cycles.
static void add_work(const ht_instruction *wgmma, ht_site *site) {
    unsigned n, k;
    if (!ht_wgmma_shape(wgmma, &n, &k) || ht_is_empty_commit(wgmma))
        return;
    site->mma_count++;
    site->tensor_cycles += n / 2;
    site->flops += UINT64_C(2) * WGMMA_M * n * k;
    site->shared_bytes += ht_wgmma_shared_bytes(n, ht_has_modifier(wgmma, "SP"),
                                                ht_operand_register(wgmma, 1) != HT_NO_REGISTER);
    site->label = wgmma->mnemonic;
}

// The next WGMMA of the same batch, or mma.sync of the same run; or HT_NOWHERE.
static uint32_t batch_continues(const finder *find, uint32_t index) {
    const ht_program *program = find->program;
    if (ht_wgmma_commits(&program->code[index]))
        return HT_NOWHERE;
    ht_predicate guard = program->code[index].guard;
    bool is_run = ht_is(&program->code[index], HT_WARP_MMA);
    unsigned gap = 0;
    for (uint32_t i = index + 1; i < program->count && !ht_starts_block(program, i); i++) {
        const ht_instruction *next = &program->code[i];
        if (ht_is(next, HT_MULTIPLIES) && !next->never)
            return ht_predicate_bits(next->guard) == ht_predicate_bits(guard) &&
                           next->guard.id == guard.id && ht_is(next, HT_WARP_MMA) == is_run
                       ? i
                       : HT_NOWHERE;
        gap += ht_sass_stall(next->word);
        if (find->is_work[i] || gap > (is_run ? MAX_RUN_GAP : MAX_BATCH_GAP) ||
            ht_registers_have(&next->writes, guard.id) ||
            ht_is(next, HT_BEGINS_COLLECTIVE | HT_ENDS_COLLECTIVE))
            break;
    }
    return HT_NOWHERE;
}

// The wait that follows a commit with no other work in between, if it waits for everything.
static bool is_waited_for_at_once(const finder *find, uint32_t index) {
    const ht_program *program = find->program;
    for (uint32_t i = index + 1; i < program->count && !ht_starts_block(program, i); i++)
        if (find->is_work[i] || ht_is(&program->code[i], HT_WGMMA))
            return ht_is(&program->code[i], HT_WGMMA_WAIT) &&
                   ht_operand_number(&program->code[i], 1) == 0;
    return false;
}

// Returns the batch's last instruction.
static uint32_t find_batch(finder *find, uint32_t first) {
    const ht_instruction *code = find->program->code;
    uint32_t last = first;
    for (uint32_t next; (next = batch_continues(find, last)) != HT_NOWHERE;)
        last = next;
    bool is_run = ht_is(&code[last], HT_WARP_MMA);
    ht_site_kind kind = ht_wgmma_commits(&code[last]) ? HT_SITE_WGMMA_COMMIT : HT_SITE_WGMMA_ISSUE;
    ht_place place = place_at(find, last, is_run ? HT_SITE_MMA_RUN : kind);
    for (uint32_t i = first; i <= last; i++)
        if (ht_is(&code[i], HT_MULTIPLIES) && !code[i].never) {
            (is_run ? add_warp_work : add_work)(&code[i], &place.site);
            find->is_work[i] = true;
        }
    place.first = first;
    // The compiler gives the WGMMA that commits the line of whatever it scheduled before it.
    place.site.frames = code[first].frames;
    place.site.frame_count = code[first].frame_count;
    place.is_span = true;
    place.site.flags |= HT_SITE_PROBED;
    if (place.site.mma_count == 1 && ht_wgmma_commits(&code[last]) &&
        is_waited_for_at_once(find, last))
        place.site.flags |= HT_SITE_SERIALIZED;
    if (is_run)
        cover_collective(find->program, &place);
    *HT_PUSH(find->arena, find->places.items, find->places.count) = place;
    return last;
}

// A volatile poll has the system's scope, as does one that waits for the host or another GPU. What
// tells a barrier over the grid is then the signal of its own, just before.
static bool awaits_grid(const ht_program *program, uint32_t poll) {
    for (uint32_t i = poll; i-- > 0 && poll - i <= MAX_SIGNAL_LEAD;)
        if (ht_is(&program->code[i], HT_STORE | HT_GLOBAL_ATOMIC) &&
            ht_has_modifier(&program->code[i], "GPU"))
            return true;
    return ht_has_modifier(&program->code[poll], "GPU");
}

// A wait's events go to the site of its first poll.
static void attach_wait(finder *find, const ht_wait *wait) {
    const ht_program *program = find->program;
    uint32_t poll = HT_NOWHERE;
    HT_EACH (index, wait->polls)
        if (ht_indexes_have(&wait->members, index))
            poll = HT_MIN(poll, index);
    ht_place *place = NULL;
    for (uint32_t i = 0; i < find->places.count && !place; i++)
        if (find->places.items[i].site.offset == poll * HT_INSTRUCTION_BYTES)
            place = &find->places.items[i];
    if (!place) {
        place = HT_PUSH(find->arena, find->places.items, find->places.count);
        *place = place_at(find, poll, HT_SITE_SPIN_WAIT);
    }
    place->wait = wait;
    place->is_span = true;
    place->has_barrier = place->site.kind == HT_SITE_MBARRIER_WAIT;
    place->guard.id = HT_NO_REGISTER;
    place->site.flags = HT_SITE_PROBED;
    if (place->site.kind == HT_SITE_SPIN_WAIT && awaits_grid(program, poll))
        place->site.flags |= HT_SITE_AWAITS_GRID;
    HT_EACH (member, wait->members)
        HT_EACH (next, program->nodes[member].successors)
            if (program->nodes[next].cycle == program->nodes[wait->loop.items[0]].cycle &&
                !ht_indexes_have(&wait->members, next))
                place->site.flags |= HT_SITE_IN_LOOP;
}

static int by_offset(const void *a, const void *b) {
    uint32_t left = ((const ht_place *)a)->site.offset, right = ((const ht_place *)b)->site.offset;
    return left < right ? -1 : left > right;
}

ht_places ht_places_find(const ht_program *program, const ht_cubin *cubin, ht_detail detail,
                         ht_arena *arena) {
    finder find = {program, cubin, arena, detail, .is_work = HT_NEW(arena, bool, program->count)};
    for (uint32_t i = 0; i < program->count; i++)
        if (ht_is(&program->code[i], HT_COMMITS_COPIES))
            find.copy_scoreboards |=
                ht_sass_scoreboard_bit(program->code[i].word, HT_READ_SCOREBOARD) |
                ht_sass_scoreboard_bit(program->code[i].word, HT_WRITE_SCOREBOARD);
    for (uint32_t i = 0; i < program->count; i++)
        if (program->nodes[i].reachable && !program->code[i].never)
            find_simple_site(&find, i);
    for (uint32_t i = 0; i < program->count; i++)
        if (program->nodes[i].reachable && !program->code[i].never &&
            ht_is(&program->code[i], HT_MULTIPLIES))
            i = find_batch(&find, i);
    ht_waits waits = ht_waits_find(program, find.is_work, arena);
    for (uint32_t i = 0; i < waits.count; i++)
        attach_wait(&find, &waits.items[i]);
    if (find.places.count)
        qsort(find.places.items, find.places.count, sizeof(ht_place), by_offset);
    return find.places;
}
