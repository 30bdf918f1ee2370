// A suspect is what can take far longer than its code says: a loop that leaves no event, or one
// line's global and local accesses, fences and calls. Marks go between different suspects, and then
// round them, to part them from other work.
#include "twin/marks.h"

#include <stdlib.h>

#include "format/code.h"

enum {
    LEAST_SHARE_PCT = 10, // of its warps' time
    FAR_SLOWER = 2,       // times the estimate, which takes the warp to have its scheduler alone
    // Cycles. The reports have a finer estimate; this one only spares the sound kernels a patch.
    SPECIAL_CYCLES = 8,
    LOAD_LATENCY = 300,
    COLD_FETCH = 16,
    PROBE_CYCLES = 40,
    SCOREBOARDS = 6,
    WORTH_PARTING = 16, // instructions
};

static const uint64_t LOOP_SUSPECT = UINT64_C(1) << 63, LINE_SUSPECT = UINT64_C(1) << 62;
static const uint32_t NO_STEP = UINT32_MAX;

typedef struct step {
    uint64_t suspect; // that it is part of or waits for; or 0
    uint32_t offset;
    bool takes_mark;
    bool load_is_pending; // after it
} step;

typedef struct stretch_code {
    const ht_kernel *kernel;
    const ht_stretch_time *time;
    step *steps;
    uint32_t count;
    uint64_t stalls, specials, load_waits;
    uint64_t loader[SCOREBOARDS]; // the suspect whose load it counts, or 0
} stretch_code;

static const ht_site *site_at(const stretch_code *code, uint32_t site) {
    return site == HT_WARP_END ? NULL : &code->kernel->sites[site];
}

// The outermost that holds the block and neither end of the stretch, or 0.
static uint32_t inner_loop(const stretch_code *code, const ht_block *block) {
    const ht_kernel *kernel = code->kernel;
    const ht_site *from = site_at(code, code->time->from), *to = site_at(code, code->time->to);
    uint32_t found = 0;
    for (uint32_t loop = block->loop; loop; loop = kernel->loops[loop - 1].parent)
        if (!(from && ht_loop_holds(kernel, loop, from->loop)) &&
            !(to && ht_loop_holds(kernel, loop, to->loop)))
            found = loop;
    return found;
}

static uint64_t line_suspect(const ht_kernel *kernel, const ht_work *work, ht_executor executor) {
    if (work->kind < HT_WORK_GLOBAL_LOAD && executor != HT_ON_FENCE)
        return 0;
    const ht_frame *frame = ht_user_frame(kernel, work->frames, work->frame_count);
    return LINE_SUSPECT | (frame ? (uint64_t)frame->file << 32 | frame->line : 0);
}

static void follow_loads(stretch_code *code, const ht_listed *listed, bool loads, step *own) {
    bool waits = false;
    for (int i = 0; i < SCOREBOARDS; i++) {
        if (listed->awaits >> i & 1 && code->loader[i]) {
            own->suspect = own->suspect ? own->suspect : code->loader[i];
            code->loader[i] = 0;
            waits = true;
        }
        if (listed->sets >> i & 1 && loads)
            code->loader[i] = own->suspect;
        own->load_is_pending |= code->loader[i] != 0;
    }
    code->load_waits += waits && !own->load_is_pending;
}

// A batch begins at its first MMA.
static void add_block(stretch_code *code, const ht_block *block) {
    uint32_t loop = inner_loop(code, block);
    for (uint32_t i = 0; i < block->listing_count && block->listing[i].executor != HT_ON_TENSOR;
         i++) {
        const ht_listed *listed = &block->listing[i];
        const ht_work *work = &block->work[listed->work];
        step *own = &code->steps[code->count++];
        *own = (step){
            .suspect =
                loop ? LOOP_SUSPECT | loop : line_suspect(code->kernel, work, listed->executor),
            .offset = block->offset + i * HT_CODE_INSTRUCTION_BYTES,
            .takes_mark = !loop && work->kind >= HT_WORK_INTEGER &&
                          work->kind <= HT_WORK_CONVERSION && !listed->sets,
        };
        follow_loads(code, listed, work->kind == HT_WORK_GLOBAL_LOAD || work->kind == HT_WORK_SPILL,
                     own);
        code->stalls += HT_MAX(listed->stall, 1);
        code->specials += listed->executor == HT_ON_SPECIAL;
    }
}

enum {
    REACHED = 1,
    LEADS_ON = 2, // to the stretch's end
};

static bool ends_stretch(const stretch_code *code, const ht_site *site) {
    const ht_site *to = site_at(code, code->time->to);
    return site && (to ? site == to : site->kind == HT_SITE_EXIT);
}

static uint32_t onward_count(const ht_kernel *kernel, const ht_block *block) {
    const ht_site *site = ht_block_site(kernel, block);
    bool stops = site && (site->flags & (HT_SITE_PROBED | HT_SITE_GUARDED)) == HT_SITE_PROBED;
    return stops ? 0 : block->next_count;
}

// Takes the blocks in the order of their addresses, from the stretch's start and round again. That
// leaves out the slow paths that the compiler has put after the kernel's end.
static void list_steps(stretch_code *code, uint8_t *states) {
    const ht_kernel *kernel = code->kernel;
    const ht_site *from = site_at(code, code->time->from);
    uint32_t first = 0, count = kernel->block_count;
    while (from && first < count && kernel->blocks[first].offset <= from->offset)
        first++;
    states[0] = from ? 0 : REACHED;
    for (uint32_t i = 0; first && i < kernel->blocks[first - 1].next_count; i++)
        states[kernel->blocks[first - 1].next[i].block] = REACHED;
    for (uint32_t i = first; i < first + count; i++) {
        const ht_block *block = &kernel->blocks[i % count];
        for (uint32_t next = 0; states[i % count] && next < onward_count(kernel, block); next++)
            states[block->next[next].block] = REACHED;
    }
    for (uint32_t i = first + count; i-- > first;) {
        const ht_block *block = &kernel->blocks[i % count];
        bool leads_on = ends_stretch(code, ht_block_site(kernel, block));
        for (uint32_t next = 0; next < onward_count(kernel, block); next++)
            leads_on |= states[block->next[next].block] == LEADS_ON;
        if (states[i % count] && leads_on)
            states[i % count] = LEADS_ON;
    }
    for (uint32_t i = first; i < first + count; i++)
        if (states[i % count] == LEADS_ON)
            add_block(code, &kernel->blocks[i % count]);
}

static bool is_unexplained(const stretch_code *code) {
    const ht_stretch_time *time = code->time;
    uint64_t estimate = HT_MAX(code->stalls, code->specials * SPECIAL_CYCLES) +
                        code->load_waits * LOAD_LATENCY + PROBE_CYCLES;
    uint64_t fetching = (uint64_t)time->warps * code->count * COLD_FETCH;
    return time->cycles > FAR_SLOWER * estimate * time->runs + fetching;
}

// The steps from one suspect's last up to the next one's first, and those that can take a mark.
typedef struct gap {
    uint64_t before, after; // the suspects; 0 at the stretch's ends
    uint32_t begin, end;
    uint32_t earliest, latest; // or NO_STEP
} gap;

// A mark between two loads in flight tells nothing of which was slow.
static gap gap_from(const stretch_code *code, uint32_t begin, uint64_t before) {
    gap found = {before, 0, begin, begin + (before != 0), NO_STEP, NO_STEP};
    while (found.end < code->count && !(found.after = code->steps[found.end].suspect))
        found.end++;
    bool borders_loop = (before | found.after) & LOOP_SUSPECT;
    for (uint32_t i = begin; i < found.end; i++)
        if (code->steps[i].takes_mark && (borders_loop || !code->steps[i].load_is_pending)) {
            found.earliest = HT_MIN(found.earliest, i);
            found.latest = i;
        }
    return found;
}

// A gap has at most one mark of each sort. Returns its step, or NO_STEP.
static uint32_t mark_in(const gap *between, bool parts_suspects) {
    if (between->before == between->after || between->earliest == NO_STEP)
        return NO_STEP;
    if (parts_suspects)
        return between->before && between->after ? between->earliest : NO_STEP;
    if (!between->after)
        return between->end - between->earliest > WORTH_PARTING ? between->earliest : NO_STEP;
    uint32_t previous = between->before ? between->earliest : 0;
    return between->latest - previous > WORTH_PARTING ? between->latest : NO_STEP;
}

static void add_marks(const stretch_code *code, bool parts_suspects, ht_marks *marks) {
    for (gap between = {0}; between.end < code->count && marks->count < HT_MOST_MARKS;) {
        between = gap_from(code, between.end, between.after);
        uint32_t at = mark_in(&between, parts_suspects);
        if (at != NO_STEP)
            marks->offsets[marks->count++] = code->steps[at].offset;
    }
}

static ht_marks marks_for(const ht_kernel *kernel, const ht_stretch_time *time) {
    size_t listed = 1;
    for (uint32_t i = 0; i < kernel->block_count; i++)
        listed += kernel->blocks[i].listing_count;
    stretch_code code = {kernel, time, .steps = malloc(listed * sizeof(step))};
    uint8_t *states = calloc(kernel->block_count, sizeof *states);
    ht_marks marks = {0};
    if (code.steps && states)
        list_steps(&code, states);
    if (is_unexplained(&code))
        add_marks(&code, true, &marks);
    if (marks.count)
        add_marks(&code, false, &marks);
    free(code.steps);
    free(states);
    return marks;
}

ht_marks ht_marks_choose(const ht_kernel *kernel, const ht_stretch_times *times) {
    const ht_stretch_time *all = (const ht_stretch_time *)times->items.data;
    size_t count = kernel->file_count && kernel->block_count ? times->items.size / sizeof *all : 0;
    ht_marks best = {0};
    uint64_t worst = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].cycles <= worst || all[i].cycles * 100 < all[i].warp_cycles * LEAST_SHARE_PCT)
            continue;
        ht_marks marks = marks_for(kernel, &all[i]);
        if (marks.count) {
            best = marks;
            worst = all[i].cycles;
        }
    }
    return best;
}
